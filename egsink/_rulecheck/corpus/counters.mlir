func.func @scaled_and_shifted_counter() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c5 step %c1 {
    %a = arith.muli %i, %c3 : index
    %b = arith.shli %a, %c1 : index
    %c = arith.subi %b, %c5 : index
    %v = arith.addi %c, %c2 : index
    vector.print %v : index
  }
  return
}

// -----

// A for loop cannot count down.
// guards: linear-product
// never: linear-product
func.func @counter_times_a_negative_number() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %c-3 = arith.constant -3 : index
  scf.for %i = %c0 to %c5 step %c1 {
    %v = arith.muli %i, %c-3 : index
    vector.print %v : index
  }
  return
}

// -----

// guards: fold-into-range
func.func @scaled_start_that_wraps() {
  %c-50_i8 = arith.constant -50 : i8
  %c5_i8 = arith.constant 5 : i8
  %c1_i8 = arith.constant 1 : i8
  %c3_i8 = arith.constant 3 : i8
  scf.for %i = %c-50_i8 to %c5_i8 step %c1_i8 : i8 {
    %v = arith.muli %i, %c3_i8 : i8
    vector.print %v : i8
  }
  return
}

// -----

// guards: fold-into-range
func.func @scaled_end_that_wraps() {
  %c0_i8 = arith.constant 0 : i8
  %c50_i8 = arith.constant 50 : i8
  %c1_i8 = arith.constant 1 : i8
  %c3_i8 = arith.constant 3 : i8
  scf.for %i = %c0_i8 to %c50_i8 step %c1_i8 : i8 {
    %v = arith.muli %i, %c3_i8 : i8
    vector.print %v : i8
  }
  return
}

// -----

// guards: fold-into-range
// never: fold-into-range
func.func @scaled_step_that_wraps() {
  %c-40_i8 = arith.constant -40 : i8
  %c-30_i8 = arith.constant -30 : i8
  %c50_i8 = arith.constant 50 : i8
  %c3_i8 = arith.constant 3 : i8
  scf.for %i = %c-40_i8 to %c-30_i8 step %c50_i8 : i8 {
    %v = arith.muli %i, %c3_i8 : i8
    vector.print %v : i8
  }
  return
}

// -----

func.func @counter_read_as_an_index(%n: i32) {
  %c-2_i32 = arith.constant -2 : i32
  %c1_i32 = arith.constant 1 : i32
  scf.for %i = %c-2_i32 to %n step %c1_i32 : i32 {
    %v = arith.index_cast %i : i32 to index
    vector.print %v : index
  }
  return
}

// -----

// guards: widen-counter
func.func @counter_read_as_unsigned() {
  %c-2_i8 = arith.constant -2 : i8
  %c2_i8 = arith.constant 2 : i8
  %c1_i8 = arith.constant 1 : i8
  scf.for %i = %c-2_i8 to %c2_i8 step %c1_i8 : i8 {
    %v = arith.extui %i : i8 to i32
    vector.print %v : i32
  }
  return
}

// -----

// guards: widen-counter
func.func @counter_read_in_part() {
  %c126_i32 = arith.constant 126 : i32
  %c130_i32 = arith.constant 130 : i32
  %c1_i32 = arith.constant 1 : i32
  scf.for %i = %c126_i32 to %c130_i32 step %c1_i32 : i32 {
    %v = arith.trunci %i : i32 to i8
    vector.print %v : i8
  }
  return
}

// -----

func.func @multiple_of_the_counter(%n: index, %k: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  scf.for %i = %c1 to %n step %c2 {
    %a = arith.muli %c7, %i : index
    %v = arith.addi %a, %k : index
    vector.print %v : index
  }
  return
}

// -----

// guards: invariant-on-the-left
// never: invariant-on-the-left
func.func @multiple_that_is_subtracted(%n: index, %k: index) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  scf.for %i = %c1 to %n step %c2 {
    %a = arith.muli %i, %c7 : index
    %v = arith.subi %k, %a : index
    vector.print %v : index
  }
  return
}

// -----

// Each trip would see the factor anew.
// guards: reduce-strength
// never: reduce-strength
func.func @multiple_of_what_may_be_undef(%n: i32) {
  %c1_i32 = arith.constant 1 : i32
  %c7_i32 = arith.constant 7 : i32
  %k = "llvm.mlir.undef"() : () -> i32
  scf.for %i = %c1_i32 to %n step %c1_i32 : i32 {
    %a = arith.addi %i, %k : i32
    %v = arith.muli %a, %c7_i32 : i32
    vector.print %v : i32
  }
  return
}

// -----

func.func @second_counter(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %n step %c2 iter_args(%j = %c0) -> index {
    vector.print %j : index
    %next = arith.addi %j, %c2 : index
    scf.yield %next : index
  }
  return %r : index
}

// -----

// guards: variable-is-counter
func.func @counter_from_elsewhere(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c2 iter_args(%j = %c1) -> index {
    vector.print %j : index
    %next = arith.addi %j, %c2 : index
    scf.yield %next : index
  }
  return %r : index
}

// -----

// guards: variable-is-counter
func.func @counter_at_another_pace(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c2 iter_args(%j = %c0) -> index {
    vector.print %j : index
    %next = arith.addi %j, %c1 : index
    scf.yield %next : index
  }
  return %r : index
}

// -----

// The variable has the counter's type, and none of what is known of the counter holds for it.
func.func @variable_beside_the_counter(%first: i32, %m: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c5 = arith.constant 5 : i32
  %a = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %first) -> i32 : i32 {
    %v = arith.muli %i, %c3 : i32
    %negative = arith.cmpi slt, %x, %c0 : i32
    vector.print %negative : i1
    vector.print %v : i32
    %next = arith.xori %x, %m : i32
    scf.yield %next : i32
  }
  %b = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %a) -> i32 : i32 {
    %early = arith.cmpi slt, %i, %m : i32
    scf.if %early {
      vector.print %x : i32
    }
    %next = arith.muli %x, %c3 : i32
    scf.yield %next : i32
  }
  return %b : i32
}
