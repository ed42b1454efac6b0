// guards: branch-always-then
func.func @if_false(%x: i32, %y: i32) {
  %false = arith.constant false
  scf.if %false {
    vector.print %x : i32
  } else {
    vector.print %y : i32
  }
  return
}

// -----

// guards: branch-always-else
func.func @if_true(%x: i32, %y: i32) {
  %true = arith.constant true
  scf.if %true {
    vector.print %x : i32
  } else {
    vector.print %y : i32
  }
  return
}

// -----

// guards: merge-ifs
// stays: probe.emit
// never: merge-ifs
func.func @unique_op_in_second_if(%x: i32, %y: i32, %c: i1) {
  scf.if %c {
    vector.print %x : i32
  }
  scf.if %c {
    "probe.emit"(%y) : (i32) -> ()
  }
  return
}

// -----

// guards: skip-region variable-passes-through variable-is-reset
func.func @sum_in_loop(%x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
    %q = arith.addi %p, %y : i32
    scf.yield %q : i32
  }
  return %r : i32
}

// -----

// The result is the first value if the loop does not run.
// guards: result-is-initial-value result-is-yielded-invariant
func.func @loop_that_yields_invariant(%x: i32, %y: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
    scf.yield %y : i32
  }
  return %r : i32
}

// -----

// guards: inline-region
func.func @loop_of_no_trips(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7_i32 = arith.constant 7 : i32
  %r = scf.for %i = %c0 to %c0 step %c1 iter_args(%p = %x) -> i32 {
    vector.print %p : i32
    scf.yield %c7_i32 : i32
  }
  return %r : i32
}

// -----

// guards: inline-region
func.func @loop_of_two_trips(%x: i32) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c2 step %c1 {
    vector.print %x : i32
  }
  return
}

// -----

// The loop ends the alloca's life.
// guards: inline-region
// stays: memref.alloca
func.func @alloca_in_loop_of_one_trip() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c1 step %c1 {
    %cell = memref.alloca() : memref<4xi32>
    func.call @keep(%cell) : (memref<4xi32>) -> ()
  }
  return
}
func.func private @keep(memref<4xi32>)

// -----

// guards: inline-loop-that-stops
// never: inline-loop-that-stops
func.func @endless_loop(%x: i32, %c: i1) {
  %true = arith.constant true
  scf.if %c {
    scf.while : () -> () {
      scf.condition(%true)
    } do {
      func.call @use(%x) : (i32) -> ()
      scf.yield
    }
  }
  return
}
func.func private @use(i32)

// -----

// guards: empty-block
func.func @block_that_prints_and_jumps(%x: i32, %y: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^print, ^end(%y : i32)
^print:
  vector.print %x : i32
  cf.br ^end(%x : i32)
^end(%r: i32):
  return %r : i32
}

// -----

// The block that is jumped to lies inside the one that would be skipped.
// guards: empty-block
// never: empty-block
func.func @empty_block_that_dominates(%x: i32, %y: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^empty, ^other
^empty:
  cf.br ^end(%x : i32)
^end(%r: i32):
  return %r : i32
^other:
  return %y : i32
}

// -----

// Each arm knows its condition and the opposites of it, NaN included.
func.func @opposite_conditions(%a: f32, %b: f32, %c: i1) {
  %true = arith.constant true
  %less = arith.cmpf olt, %a, %b : f32
  %not_less = arith.cmpf uge, %a, %b : f32
  scf.if %less {
    vector.print %not_less : i1
  }
  %not_c = arith.xori %c, %true : i1
  scf.if %not_c {
    vector.print %c : i1
  }
  return
}

// -----

func.func @compound_conditions(%c: i1, %d: i1) {
  %both = arith.andi %c, %d : i1
  scf.if %both {
    vector.print %c : i1
  } else {
    vector.print %d : i1
  }
  %either = arith.ori %c, %d : i1
  scf.if %either {
    vector.print %c : i1
  } else {
    vector.print %d : i1
  }
  return
}

// -----

func.func @ifs_that_only_choose(%x: i32, %c: i1) -> (i32, i32, i1, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %poison = ub.poison : i32
  %r:4 = scf.if %c -> (i32, i32, i1, i1) {
    scf.yield %x, %poison, %true, %false : i32, i32, i1, i1
  } else {
    scf.yield %poison, %x, %false, %true : i32, i32, i1, i1
  }
  return %r#0, %r#1, %r#2, %r#3 : i32, i32, i1, i1
}

// -----

func.func @switch_of_one_case(%k: index, %x: i32, %y: i32) {
  scf.index_switch %k
  case 2 {
    vector.print %x : i32
    scf.yield
  }
  default {
    vector.print %y : i32
  }
  return
}

// -----

// A value that was branched on is no poison, so a select on it may become an if.
func.func @select_on_tested_value(%x: i32, %y: i32) {
  %c1_i32 = arith.constant 1 : i32
  %c3_i32 = arith.constant 3 : i32
  %large = arith.cmpi sgt, %x, %c1_i32 : i32
  scf.if %large {
    %c = arith.cmpi eq, %x, %c3_i32 : i32
    %square = arith.muli %y, %y : i32
    %cube = arith.muli %square, %y : i32
    %a = arith.select %c, %cube, %x : i32
    vector.print %a : i32
  }
  return
}

// -----

// A loop that surely runs gives what it yields.
func.func @loop_that_runs_and_yields_invariant(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %x) -> i32 {
    vector.print %p : i32
    scf.yield %y : i32
  }
  return %r : i32
}

// -----

func.func @loop_of_one_trip(%x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%p = %x) -> i32 {
    func.call @use(%p) : (i32) -> ()
    %q = arith.addi %p, %y : i32
    scf.yield %q : i32
  }
  %s = arith.divui %r, %y : i32
  return %s : i32
}
func.func private @use(i32)

// -----

func.func @loop_that_stops_at_once(%x: i32) -> i32 {
  %false = arith.constant false
  %r = scf.while (%i = %x) : (i32) -> i32 {
    vector.print %i : i32
    %square = arith.muli %i, %i : i32
    scf.condition(%false) %square : i32
  } do {
  ^bb0(%i: i32):
    func.call @use(%i) : (i32) -> ()
    scf.yield %i : i32
  }
  return %r : i32
}
func.func private @use(i32)

// -----

func.func @variables_that_never_change(%x: i32, %y: i32, %n: index) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %q = %y) -> (i32, i32) {
    vector.print %p : i32
    vector.print %q : i32
    scf.yield %p, %y : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// -----

func.func @constant_jumps(%x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  %false = arith.constant false
  cf.cond_br %true, ^second, ^end(%x : i32)
^second:
  vector.print %x : i32
  cf.cond_br %false, ^end(%x : i32), ^end(%y : i32)
^end(%r: i32):
  return %r : i32
}

// -----

func.func @diamond_of_empty_blocks(%x: i32, %y: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^yes, ^no
^yes:
  cf.br ^end(%x : i32)
^no:
  cf.br ^end(%y : i32)
^end(%r: i32):
  return %r : i32
}

// -----

func.func @dead_loop(%x: i8, %n: i8) {
  %step = arith.constant 3 : i8
  %r = scf.while (%i = %x) : (i8) -> i8 {
    %more = arith.cmpi ne, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    %j = arith.addi %i, %step : i8
    scf.yield %j : i8
  }
  return
}

// -----

// guards: drop-dead-loop
// never: drop-dead-loop
func.func @dead_loop_that_may_not_end(%x: i8, %n: i8) {
  %step = arith.constant 2 : i8
  %r = scf.while (%i = %x) : (i8) -> i8 {
    %more = arith.cmpi ne, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    %j = arith.addi %i, %step : i8
    scf.yield %j : i8
  }
  return
}

// -----

// guards: drop-dead-loop
// never: drop-dead-loop
func.func @ending_loop_with_an_effect(%x: i8, %n: i8) {
  %step = arith.constant 1 : i8
  %r = scf.while (%i = %x) : (i8) -> i8 {
    %more = arith.cmpi ne, %i, %n : i8
    scf.condition(%more) %i : i8
  } do {
  ^bb0(%i: i8):
    vector.print %i : i8
    %j = arith.addi %i, %step : i8
    scf.yield %j : i8
  }
  return
}

// -----

// guards: jump-on-constant
func.func @table_of_jumps(%x: i32, %y: i32, %z: i32) -> i32 {
  %k = arith.constant 5 : i32
  cf.switch %k : i32, [default: ^out(%y : i32), 2: ^out(%x : i32), 9: ^out(%z : i32)]
^out(%r: i32):
  return %r : i32
}

// -----

// Counted without a sign, it passes through the negative numbers.
// guards: least-induction-variable
func.func @unsigned_counter() {
  %zero = arith.constant 0 : i8
  %step = arith.constant 50 : i8
  %upper = arith.constant -56 : i8
  scf.for unsigned %i = %zero to %upper step %step : i8 {
    %negative = arith.cmpi slt, %i, %zero : i8
    vector.print %negative : i1
  }
  return
}

// -----

func.func @true_assertion(%x: i32, %y: i32) -> i32 {
  %true = arith.constant true
  cf.assert %true, "true"
  %r = arith.divui %x, %y : i32
  return %r : i32
}

// -----

// guards: drop-true-assertion
func.func @false_assertion(%x: i32) {
  %false = arith.constant false
  cf.assert %false, "false"
  vector.print %x : i32
  return
}

// -----

func.func @computed_condition(%x: i32, %y: i32) -> i32 {
  %three = arith.constant 3 : i32
  %c = arith.trunci %three : i32 to i1
  %r = scf.if %c -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %y : i32
  }
  return %r : i32
}

// -----

func.func @comparison_two_scopes_in(%x: i32, %y: i32, %c: i1) {
  %less = arith.cmpi slt, %x, %y : i32
  scf.if %less {
    scf.if %c {
      %at_most = arith.cmpi sle, %x, %y : i32
      vector.print %at_most : i1
    }
    vector.print %x : i32
  }
  return
}
