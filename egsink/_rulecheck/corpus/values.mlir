// guards: constant-to-the-right
func.func @constant_minus_value(%x: i32) -> i32 {
  %c5_i32 = arith.constant 5 : i32
  %a = arith.subi %c5_i32, %x : i32
  return %a : i32
}

// -----

// guards: commuted-twins
func.func @both_differences(%x: i32, %y: i32) -> (i32, i32) {
  %a = arith.subi %x, %y : i32
  %b = arith.subi %y, %x : i32
  return %a, %b : i32, i32
}

// -----

// guards: identity absorb
func.func @plus_five(%x: i32) -> i32 {
  %c5_i32 = arith.constant 5 : i32
  %a = arith.addi %x, %c5_i32 : i32
  return %a : i32
}

// -----

// guards: idempotent cancel
func.func @square(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32
  return %a : i32
}

// -----

// A shift rounds down, and a division toward zero.
// guards: divide-natural-by-shift natural-remainder-by-mask
func.func @divide_negative_range(%x: i32) -> (i32, i32) {
  %c-8_i32 = arith.constant -8 : i32
  %c4_i32 = arith.constant 4 : i32
  %large = arith.cmpi sgt, %x, %c-8_i32 : i32
  %r:2 = scf.if %large -> (i32, i32) {
    %a = arith.divsi %x, %c4_i32 : i32
    %b = arith.remsi %x, %c4_i32 : i32
    scf.yield %a, %b : i32, i32
  } else {
    scf.yield %x, %x : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// -----

// A remainder can be negative, and a mask cannot.
// guards: divisibility-by-mask
func.func @sign_of_remainder(%x: i32) -> i1 {
  %c4_i32 = arith.constant 4 : i32
  %c0_i32 = arith.constant 0 : i32
  %a = arith.remsi %x, %c4_i32 : i32
  %b = arith.cmpi slt, %a, %c0_i32 : i32
  return %b : i1
}

// -----

// guards: cast-there-and-back
func.func @narrow_then_widen(%x: i32) -> i32 {
  %a = arith.trunci %x : i32 to i8
  %b = arith.extsi %a : i8 to i32
  return %b : i32
}

// -----

// guards: cast-once
func.func @zero_then_sign_extension(%x: i8) -> i32 {
  %a = arith.extui %x : i8 to i16
  %b = arith.extsi %a : i16 to i32
  return %b : i32
}

// -----

// guards: compare-before-widening
func.func @order_of_widened_value(%x: i8) -> i1 {
  %c5_i32 = arith.constant 5 : i32
  %a = arith.extui %x : i8 to i32
  %b = arith.cmpi slt, %a, %c5_i32 : i32
  return %b : i1
}

// -----

// guards: compare-before-widening
func.func @widened_value_out_of_range(%x: i8) -> (i1, i1) {
  %c256_i32 = arith.constant 256 : i32
  %c0_i8 = arith.constant 0 : i8
  %a = arith.extui %x : i8 to i32
  %b = arith.cmpi eq, %a, %c256_i32 : i32
  %zero = arith.cmpi eq, %x, %c0_i8 : i8
  return %b, %zero : i1, i1
}

// -----

// As an unsigned number, this constant needs a 65th bit.
// guards: unsigned-wide
// never: unsigned-wide
func.func @unsigned_cast_of_negative(%x: i64) -> index {
  %c-1_i64 = arith.constant -1 : i64
  %a = arith.addi %x, %c-1_i64 : i64
  %b = arith.index_castui %a : i64 to index
  return %b : index
}

// -----

// guards: range-of-mask
func.func @sign_of_negative_mask(%x: i32) -> i1 {
  %c-2_i32 = arith.constant -2 : i32
  %c0_i32 = arith.constant 0 : i32
  %a = arith.andi %x, %c-2_i32 : i32
  %b = arith.cmpi slt, %a, %c0_i32 : i32
  return %b : i1
}

// -----

// guards: range-of-remainder
func.func @sign_of_huge_remainder(%x: i32) -> i1 {
  %c-1_i32 = arith.constant -1 : i32
  %c0_i32 = arith.constant 0 : i32
  %a = arith.remui %x, %c-1_i32 : i32
  %b = arith.cmpi slt, %a, %c0_i32 : i32
  return %b : i1
}

// -----

// guards: range-of-shift
func.func @sign_of_shift_by_zero(%x: i32) -> i1 {
  %c0_i32 = arith.constant 0 : i32
  %a = arith.shrui %x, %c0_i32 : i32
  %b = arith.cmpi slt, %a, %c0_i32 : i32
  return %b : i1
}

// -----

// The two ranges overlap.
// guards: ranges-less ranges-at-most ranges-greater ranges-at-least
func.func @order_of_two_masks(%x: i32, %y: i32) -> (i1, i1) {
  %c7_i32 = arith.constant 7 : i32
  %c3_i32 = arith.constant 3 : i32
  %a = arith.andi %x, %c7_i32 : i32
  %b = arith.andi %y, %c3_i32 : i32
  %less = arith.cmpi slt, %a, %b : i32
  %greater = arith.cmpi sgt, %a, %b : i32
  return %less, %greater : i1, i1
}

// -----

// Below a natural number there are negative ones, which are huge as unsigned.
// guards: natural-order negative-above-natural natural-below-negative
func.func @unsigned_order_below_mask(%x: i32, %y: i32) {
  %c7_i32 = arith.constant 7 : i32
  %b = arith.andi %y, %c7_i32 : i32
  %less = arith.cmpi slt, %x, %b : i32
  scf.if %less {
    %below = arith.cmpi ult, %x, %b : i32
    %above = arith.cmpi ugt, %b, %x : i32
    vector.print %below : i1
    vector.print %above : i1
  }
  return
}

// -----

// Above a negative number there are both negative and natural ones.
// guards: negative-order negative-above-natural natural-below-negative
func.func @unsigned_order_above_negative(%x: i8) {
  %c-100_i8 = arith.constant -100 : i8
  %greater = arith.cmpi sgt, %x, %c-100_i8 : i8
  scf.if %greater {
    %above = arith.cmpi ugt, %x, %c-100_i8 : i8
    %below = arith.cmpi ult, %c-100_i8, %x : i8
    vector.print %above : i1
    vector.print %below : i1
  }
  return
}

// -----

// guards: implied-comparison refuted-comparison
func.func @less_where_at_most(%x: i32, %y: i32) {
  %at_most = arith.cmpi sle, %x, %y : i32
  scf.if %at_most {
    %less = arith.cmpi slt, %x, %y : i32
    vector.print %less : i1
  }
  return
}

// -----

// Ten is no power of two.
// guards: remainder-by-mask divisibility-by-mask
func.func @remainders_by_ten(%x: i32) -> (i32, i1) {
  %c10_i32 = arith.constant 10 : i32
  %c0_i32 = arith.constant 0 : i32
  %a = arith.remui %x, %c10_i32 : i32
  %b = arith.remsi %x, %c10_i32 : i32
  %c = arith.cmpi eq, %b, %c0_i32 : i32
  return %a, %c : i32, i1
}

// -----

// These ranges are not negative, so no rounding is needed.
func.func @divide_natural_ranges(%x: i32, %y: i32) -> (i32, i32, i1) {
  %c1_i32 = arith.constant 1 : i32
  %c100_i32 = arith.constant 100 : i32
  %c4_i32 = arith.constant 4 : i32
  %c8_i32 = arith.constant 8 : i32
  %a = arith.shrui %x, %c1_i32 : i32
  %b = arith.remui %y, %c100_i32 : i32
  %quotient = arith.divsi %a, %c4_i32 : i32
  %rest = arith.remsi %b, %c8_i32 : i32
  %same = arith.cmpi sle, %x, %x : i32
  return %quotient, %rest, %same : i32, i32, i1
}

// -----

// Constants, some of which only rules uncover.
func.func @constants_and_flags(%x: i8) -> (i8, i32, i8) {
  %c100_i8 = arith.constant 100 : i8
  %c7_i8 = arith.constant 7 : i8
  %c-3_i8 = arith.constant -3 : i8
  %c3_i8 = arith.constant 3 : i8
  %c-100_i8 = arith.constant -100 : i8
  %a = arith.divsi %c100_i8, %c7_i8 : i8
  %zero = arith.subi %x, %x : i8
  %b = arith.addi %zero, %c-3_i8 overflow<nsw> : i8
  %c = arith.extui %b : i8 to i32
  %d = arith.subi %x, %c3_i8 : i8
  %e = arith.addi %d, %c100_i8 : i8
  %f = arith.subi %e, %c-100_i8 : i8
  return %a, %c, %f : i8, i32, i8
}

// -----

func.func @select_of_constants(%c: i1) -> (i64, i1) {
  %c-1_i32 = arith.constant -1 : i32
  %c7_i32 = arith.constant 7 : i32
  %c3_i32 = arith.constant 3 : i32
  %a = arith.select %c, %c-1_i32, %c7_i32 : i32
  %b = arith.extsi %a : i32 to i64
  %d = arith.cmpi slt, %a, %c3_i32 : i32
  return %b, %d : i64, i1
}

// -----

// Each use of an undef value may see another, so the dividend must be used once.
// guards: bias-toward-zero
// never: bias-toward-zero
func.func @remainder_of_what_may_be_undef(%x: i32) -> i32 {
  %four = "llvm.mlir.constant"() <{value = 4 : i32}> : () -> i32
  %r = "llvm.srem"(%x, %four) : (i32, i32) -> i32
  return %r : i32
}
