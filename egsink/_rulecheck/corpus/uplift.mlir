// The bound itself is counted too.
// guards: test-less
func.func @count_through_bound(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi sle, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// guards: test-greater
func.func @count_through_mirrored_bound(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi sge, %n, %i : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// A for loop cannot count down.
// guards: counting-loop
// never: counting-loop
func.func @count_down(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c-1_i8 = arith.constant -1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c-1_i8 overflow<nsw> : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// The counter can jump past 127, wrap, and go on.
// guards: counts-by-one counts-without-wrapping uplift
func.func @count_in_long_strides(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c101_i8 = arith.constant 101 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c101_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// guards: counts-below-the-limit
func.func @count_by_three_to_the_limit(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c127_i8 = arith.constant 127 : i8
  %c3_i8 = arith.constant 3 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %c127_i8 : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c3_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// Here it cannot.
func.func @count_by_three_below_the_limit(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c125_i8 = arith.constant 125 : i8
  %c3_i8 = arith.constant 3 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %c125_i8 : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c3_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// The final counter may lie beyond the bound.
// guards: uplift-final-counter
func.func @count_by_two_without_wrapping(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c2_i8 = arith.constant 2 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi sgt, %n, %i : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c2_i8 overflow<nsw> : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// The plainest counting loop.
func.func @count_by_one(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// The before region runs once more than the body.
// guards: uplift
func.func @print_before_test(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    vector.print %i : i8
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// A for loop would end the alloca's life after each trip.
// guards: uplift
// stays: memref.alloca
func.func @alloca_in_counting_loop(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    %cell = memref.alloca() : memref<4xi32>
    func.call @keep(%cell) : (memref<4xi32>) -> ()
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}
func.func private @keep(memref<4xi32>)

// -----

// guards: uplift
// stays: gpu.barrier
func.func @barrier_in_counting_loop(%first: i8, %n: i8) -> (i8, i8) {
  %c0_i8 = arith.constant 0 : i8
  %c1_i8 = arith.constant 1 : i8
  %r:2 = scf.while (%i = %first, %sum = %c0_i8) : (i8, i8) -> (i8, i8) {
    %more = arith.cmpi slt, %i, %n : i8
    scf.condition(%more) %i, %sum : i8, i8
  } do {
  ^bb0(%i: i8, %sum: i8):
    "gpu.barrier"() : () -> ()
    %total = arith.addi %sum, %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next, %total : i8, i8
  }
  return %r#0, %r#1 : i8, i8
}

// -----

// The counter need not come first, and a variable may only pass through.
func.func @counter_in_second_place(%x: i32, %n: i32) -> (i32, i32) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r:2 = scf.while (%p = %x, %i = %c0_i32) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %p, %i : i32, i32
  } do {
  ^bb0(%p: i32, %i: i32):
    vector.print %p : i32
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %p, %next : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// -----

// Nothing lies below the least value.
// guards: inclusive-constant-bound
// never: inclusive-constant-bound
func.func @inclusive_bound_would_wrap(%n: i8) {
  %least = arith.constant -128 : i8
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %nine = arith.constant 9 : i8
  %r = "probe.while"(%n) ({
  ^bb0(%i: i8):
    %more = arith.cmpi slt, %i, %least : i8
    "probe.test"(%more) : (i1) -> ()
  }, {
  ^bb0(%i: i8):
    vector.print %i : i8
    %j = arith.addi %i, %one : i8
    "probe.yield"(%j) : (i8) -> ()
  }) : (i8) -> i8
  return
}

// -----

// guards: inclusive-bound
// never: inclusive-bound
func.func @inclusive_bound_may_wrap(%n: i8) {
  %least = arith.constant -128 : i8
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %nine = arith.constant 9 : i8
  %r = "probe.while"(%least) ({
  ^bb0(%i: i8):
    %more = arith.cmpi slt, %i, %n : i8
    "probe.test"(%more) : (i1) -> ()
  }, {
  ^bb0(%i: i8):
    vector.print %i : i8
    %j = arith.addi %i, %one : i8
    "probe.yield"(%j) : (i8) -> ()
  }) : (i8) -> i8
  return
}

// -----

func.func @inclusive_bounds(%n: i8) {
  %least = arith.constant -128 : i8
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  %nine = arith.constant 9 : i8
  %r = "probe.while"(%zero) ({
  ^bb0(%i: i8):
    %more = arith.cmpi slt, %i, %nine : i8
    "probe.test"(%more) : (i1) -> ()
  }, {
  ^bb0(%i: i8):
    vector.print %i : i8
    %j = arith.addi %i, %one : i8
    "probe.yield"(%j) : (i8) -> ()
  }) : (i8) -> i8
  return
}

// -----

func.func @counting_down(%n: i8, %k: i8) -> i8 {
  %c1_i8 = arith.constant 1 : i8
  %r = scf.while (%i = %n) : (i8) -> i8 {
    %more = arith.cmpi sgt, %i, %k : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    vector.print %i : i8
    %next = arith.subi %i, %c1_i8 : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// -----

func.func @counting_down_to_zero(%n: i8) -> i8 {
  %c0_i8 = arith.constant 0 : i8
  %c-1_i8 = arith.constant -1 : i8
  %r = scf.while (%i = %n) : (i8) -> i8 {
    %more = arith.cmpi sge, %i, %c0_i8 : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    vector.print %i : i8
    %next = arith.addi %i, %c-1_i8 : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// -----

func.func @counting_up_to_nine(%n: i8) -> i8 {
  %c9_i8 = arith.constant 9 : i8
  %c1_i8 = arith.constant 1 : i8
  %r = scf.while (%i = %n) : (i8) -> i8 {
    %more = arith.cmpi sle, %i, %c9_i8 : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    vector.print %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// -----

// It never ends.
// guards: test-at-most
// never: test-at-most
func.func @counting_up_to_the_limit(%n: i8) -> i8 {
  %c127_i8 = arith.constant 127 : i8
  %c1_i8 = arith.constant 1 : i8
  %r = scf.while (%i = %n) : (i8) -> i8 {
    %more = arith.cmpi sle, %i, %c127_i8 : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    vector.print %i : i8
    %next = arith.addi %i, %c1_i8 : i8
    scf.yield %next : i8
  }
  return %r : i8
}

// -----

// guards: test-at-least
// never: test-at-least
func.func @counting_down_to_the_limit(%n: i8) -> i8 {
  %c-128_i8 = arith.constant -128 : i8
  %c1_i8 = arith.constant 1 : i8
  %r = scf.while (%i = %n) : (i8) -> i8 {
    %more = arith.cmpi sge, %i, %c-128_i8 : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    vector.print %i : i8
    %next = arith.subi %i, %c1_i8 : i8
    scf.yield %next : i8
  }
  return %r : i8
}
