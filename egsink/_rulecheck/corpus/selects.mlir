// A select on poison gives poison, but an if on poison is undefined.
// guards: select-to-if defined-condition condition-already-tested total-op-is-defined
func.func @select_on_left_argument(%x: i32, %k: index, %p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi ult, %k, %i : index
    %y = arith.index_cast %i : index to i32
    %square = arith.muli %y, %x : i32
    %cube = arith.muli %square, %y : i32
    %a = arith.select %c, %cube, %x : i32
    vector.print %a : i32
  }
  return
}

// -----

// guards: total-op-is-defined
func.func @select_on_right_argument(%x: i32, %k: index, %p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi ult, %i, %k : index
    %y = arith.index_cast %i : index to i32
    %square = arith.muli %y, %x : i32
    %cube = arith.muli %square, %y : i32
    %a = arith.select %c, %cube, %x : i32
    vector.print %a : i32
  }
  return
}

// -----

// guards: total-op-is-defined
func.func @select_on_selected_argument(%x: i32, %k: index, %p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %zero = arith.cmpi eq, %i, %c0 : index
    %one = arith.cmpi eq, %i, %c1 : index
    %c = arith.select %zero, %one, %p : i1
    %y = arith.index_cast %i : index to i32
    %square = arith.muli %y, %x : i32
    %cube = arith.muli %square, %y : i32
    %a = arith.select %c, %cube, %x : i32
    vector.print %a : i32
  }
  return
}

// -----

// An oversized shift makes poison of defined operands.
// guards: total-op-is-defined
func.func @select_on_shift(%x: i32, %k: index, %p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  scf.for %i = %c0 to %n step %c1 {
    %far = arith.addi %i, %c63 : index
    %bit = arith.shli %c1, %far : index
    %c = arith.cmpi eq, %bit, %c0 : index
    %y = arith.index_cast %i : index to i32
    %square = arith.muli %y, %x : i32
    %cube = arith.muli %square, %y : i32
    %a = arith.select %c, %cube, %x : i32
    vector.print %a : i32
  }
  return
}

// -----

// An induction variable is never poison.
func.func @select_on_counter(%x: i32, %k: index, %p: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi eq, %i, %c1 : index
    %y = arith.index_cast %i : index to i32
    %square = arith.muli %y, %x : i32
    %cube = arith.muli %square, %y : i32
    %a = arith.select %c, %cube, %x : i32
    vector.print %a : i32
  }
  return
}

// -----

func.func @select_on_tested_condition(%x: i32, %c: i1) -> i32 {
  scf.if %c {
    vector.print %x : i32
  }
  %square = arith.muli %x, %x : i32
  %cube = arith.muli %square, %x : i32
  %fourth = arith.muli %cube, %x : i32
  %r = arith.select %c, %fourth, %x : i32
  return %r : i32
}
