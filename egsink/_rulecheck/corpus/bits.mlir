// guards: move-bit-up
func.func @bit_copied_down(%x: i8, %y: i8) -> i8 {
  %c16_i8 = arith.constant 16 : i8
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %bit = arith.andi %y, %c16_i8 : i8
  %set = arith.cmpi ne, %bit, %c0_i8 : i8
  %with = arith.ori %x, %c1_i8 : i8
  %r = arith.select %set, %with, %x : i8
  return %r : i8
}

// -----

// guards: move-bit-down
func.func @bit_copied_up(%x: i8, %y: i8) -> i8 {
  %c4_i8 = arith.constant 4 : i8
  %c0_i8 = arith.constant 0 : i8
  %c16_i8 = arith.constant 16 : i8
  %bit = arith.andi %y, %c4_i8 : i8
  %set = arith.cmpi ne, %bit, %c0_i8 : i8
  %with = arith.ori %x, %c16_i8 : i8
  %r = arith.select %set, %with, %x : i8
  return %r : i8
}

// -----

func.func @range_of_letters(%x: i8) -> i1 {
  %c65_i8 = arith.constant 65 : i8
  %c90_i8 = arith.constant 90 : i8
  %false = arith.constant false
  %above = arith.cmpi sge, %x, %c65_i8 : i8
  %below = arith.cmpi sle, %x, %c90_i8 : i8
  %r = arith.select %above, %below, %false : i1
  return %r : i1
}

// -----

// guards: range-test
func.func @empty_range(%x: i8) -> i1 {
  %c9_i8 = arith.constant 9 : i8
  %c3_i8 = arith.constant 3 : i8
  %above = arith.cmpi sge, %x, %c9_i8 : i8
  %below = arith.cmpi sle, %x, %c3_i8 : i8
  %r = arith.andi %above, %below : i1
  return %r : i1
}

// -----

func.func @floored_remainder_by_eight(%x: i8) -> i8 {
  %c8_i8 = arith.constant 8 : i8
  %c0_i8 = arith.constant 0 : i8
  %rest = arith.remsi %x, %c8_i8 : i8
  %natural = arith.cmpi sge, %rest, %c0_i8 : i8
  %sum = arith.addi %rest, %c8_i8 : i8
  %r = arith.select %natural, %rest, %sum : i8
  return %r : i8
}

// -----

// guards: floored-remainder-by-mask
func.func @floored_remainder_by_six(%x: i8) -> i8 {
  %c6_i8 = arith.constant 6 : i8
  %c0_i8 = arith.constant 0 : i8
  %rest = arith.remsi %x, %c6_i8 : i8
  %natural = arith.cmpi sge, %rest, %c0_i8 : i8
  %sum = arith.addi %rest, %c6_i8 : i8
  %r = arith.select %natural, %rest, %sum : i8
  return %r : i8
}

// -----

func.func @residue_of_four(%x: i8) -> i1 {
  %c4_i8 = arith.constant 4 : i8
  %c3_i8 = arith.constant 3 : i8
  %rest = arith.remsi %x, %c4_i8 : i8
  %r = arith.cmpi eq, %rest, %c3_i8 : i8
  return %r : i1
}

// -----

// guards: residue-by-mask
func.func @residue_of_six(%x: i8) -> i1 {
  %c6_i8 = arith.constant 6 : i8
  %c1_i8 = arith.constant 1 : i8
  %rest = arith.remsi %x, %c6_i8 : i8
  %r = arith.cmpi eq, %rest, %c1_i8 : i8
  return %r : i1
}

// -----

// guards: residue-by-mask
func.func @residue_in_order(%x: i8) -> i1 {
  %c4_i8 = arith.constant 4 : i8
  %c2_i8 = arith.constant 2 : i8
  %rest = arith.remsi %x, %c4_i8 : i8
  %r = arith.cmpi ult, %rest, %c2_i8 : i8
  return %r : i1
}

// -----

// guards: residue-by-mask
func.func @negative_residue(%x: i8) -> i1 {
  %c4_i8 = arith.constant 4 : i8
  %c-1_i8 = arith.constant -1 : i8
  %rest = arith.remsi %x, %c4_i8 : i8
  %r = arith.cmpi eq, %rest, %c-1_i8 : i8
  return %r : i1
}

// -----

func.func @remainder_by_hand(%x: i8, %y: i8) -> i8 {
  %q = arith.divsi %x, %y : i8
  %whole = arith.muli %y, %q : i8
  %r = arith.subi %x, %whole : i8
  return %r : i8
}

// -----

func.func @divisibility_by_hand(%x: i8, %y: i8) -> i1 {
  %q = arith.divui %x, %y : i8
  %whole = arith.muli %q, %y : i8
  %r = arith.cmpi eq, %whole, %x : i8
  return %r : i1
}

// -----

// guards: divisibility-by-remainder
func.func @multiple_in_order(%x: i8, %y: i8) -> i1 {
  %q = arith.divui %x, %y : i8
  %whole = arith.muli %q, %y : i8
  %r = arith.cmpi ult, %whole, %x : i8
  return %r : i1
}

// -----

// guards: divisibility-by-remainder
// never: divisibility-by-remainder
func.func @divisibility_of_vectors(%x: vector<2xi8>, %y: vector<2xi8>) -> vector<2xi1> {
  %q = arith.divui %x, %y : vector<2xi8>
  %whole = arith.muli %q, %y : vector<2xi8>
  %r = arith.cmpi eq, %whole, %x : vector<2xi8>
  return %r : vector<2xi1>
}

// -----

func.func @quotient_and_inner_remainder(%x: i8, %y: i8, %c: i1) -> i8 {
  %q = arith.divsi %x, %y : i8
  %r = scf.if %c -> i8 {
    %rest = arith.remsi %x, %y : i8
    scf.yield %rest : i8
  } else {
    scf.yield %q : i8
  }
  return %r : i8
}

// -----

// guards: remainder-from-quotient
// never: remainder-from-quotient
func.func @quotient_of_what_may_be_undef(%x: i32, %y: i32) -> i32 {
  %q = "llvm.sdiv"(%x, %y) : (i32, i32) -> i32
  %rest = "llvm.srem"(%x, %y) : (i32, i32) -> i32
  %r = "llvm.add"(%q, %rest) : (i32, i32) -> i32
  return %r : i32
}

// -----

// guards: bias-by-sign-bit
// never: bias-by-sign-bit
func.func @half_of_what_may_be_undef(%x: i32) -> i32 {
  %two = "llvm.mlir.constant"() <{value = 2 : i32}> : () -> i32
  %r = "llvm.sdiv"(%x, %two) : (i32, i32) -> i32
  return %r : i32
}

// -----

func.func @half(%x: i8) -> i8 {
  %c2_i8 = arith.constant 2 : i8
  %r = arith.divsi %x, %c2_i8 : i8
  return %r : i8
}

// -----

// guards: range-of-signed-remainder
func.func @sign_of_a_remainder(%y: i8) -> i1 {
  %c5_i8 = arith.constant 5 : i8
  %c0_i8 = arith.constant 0 : i8
  %rest = arith.remsi %y, %c5_i8 : i8
  %natural = arith.cmpi sge, %rest, %c0_i8 : i8
  %small = arith.cmpi slt, %y, %c5_i8 : i8
  %r = arith.andi %natural, %small : i1
  return %r : i1
}

// -----

// Each of these values reaches both ends of its range, so no test is decided.
func.func @ends_of_ranges(%x: i2, %y: i8) -> (i1, i1, i1, i1, i1, i1) {
  %low = arith.constant -2 : i8
  %c0 = arith.constant 0 : i8
  %c1 = arith.constant 1 : i8
  %c2 = arith.constant 2 : i8
  %c3 = arith.constant 3 : i8
  %unsigned = arith.extui %x : i2 to i8
  %signed = arith.extsi %x : i2 to i8
  %rest = arith.remui %y, %c3 : i8
  %a = arith.cmpi sgt, %unsigned, %c0 : i8
  %b = arith.cmpi slt, %unsigned, %c3 : i8
  %c = arith.cmpi sgt, %signed, %low : i8
  %d = arith.cmpi slt, %signed, %c1 : i8
  %e = arith.cmpi sgt, %rest, %c0 : i8
  %f = arith.cmpi slt, %rest, %c2 : i8
  return %a, %b, %c, %d, %e, %f : i1, i1, i1, i1, i1, i1
}
