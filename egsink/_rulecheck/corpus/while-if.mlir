// The if tests something else than the loop does.
// guards: while-if while-if-negated
func.func @if_on_another_condition(%n: i32, %c: i1) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.if %c {
      vector.print %i : i32
    } else {
      vector.print %n : i32
    }
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// Two ifs that the loop's test decides, one of them negated.
func.func @ifs_on_the_condition(%n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    %done = arith.cmpi sge, %i, %n : i32
    scf.if %more {
      vector.print %i : i32
    }
    %v = scf.if %done -> i32 {
      scf.yield %n : i32
    } else {
      %twice = arith.addi %i, %i : i32
      scf.yield %twice : i32
    }
    scf.condition(%more) %v : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// A barrier must meet the same threads as before.
// guards: while-if
// stays: gpu.barrier
func.func @barrier_under_the_condition(%n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.if %more {
      "gpu.barrier"() : () -> ()
    }
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// guards: while-if-negated
// stays: gpu.barrier
func.func @barrier_under_the_opposite(%n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    %done = arith.cmpi sge, %i, %n : i32
    scf.if %done {
      "gpu.barrier"() : () -> ()
    }
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// The store stands between the load and the test.
// guards: while-op-past-test while-load-past-test
// never: while-op-past-test while-load-past-test
func.func @load_and_store_before_test(%m: memref<4xi32>, %n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %r:2 = scf.while (%i = %c0_i32) : (i32) -> (i32, i32) {
    %a = memref.load %m[%c0] : memref<4xi32>
    memref.store %i, %m[%c0] : memref<4xi32>
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i, %a : i32, i32
  } do {
  ^bb0(%i: i32, %a: i32):
    vector.print %a : i32
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r#1 : i32
}

// -----

// Past the test, the op would stand both in the loop and behind it.
// guards: while-op-past-test
// stays: probe.unique
// never: while-op-past-test
func.func @unique_op_before_test(%n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r:2 = scf.while (%i = %c0_i32) : (i32) -> (i32, i32) {
    %a = "probe.unique"(%i) : (i32) -> i32
    %more = arith.cmpi ne, %i, %n : i32
    scf.condition(%more) %i, %a : i32, i32
  } do {
  ^bb0(%i: i32, %a: i32):
    vector.print %a : i32
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r#1 : i32
}

// -----

// guards: while-load-past-test
// stays: probe.peek
// never: while-load-past-test
func.func @unique_load_before_test(%m: memref<4xi32>, %n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %r:2 = scf.while (%i = %c0_i32) : (i32) -> (i32, i32) {
    %a = "probe.peek"(%m) : (memref<4xi32>) -> i32
    %more = arith.cmpi ne, %i, %n : i32
    scf.condition(%more) %i, %a : i32, i32
  } do {
  ^bb0(%i: i32, %a: i32):
    %next = arith.addi %i, %c1_i32 : i32
    vector.print %a : i32
    memref.store %next, %m[%c0] : memref<4xi32>
    scf.yield %next : i32
  }
  return %r#1 : i32
}

// -----

// A load and an op that only the after region needs.
func.func @work_before_test(%m: memref<4xi32>, %n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c0 = arith.constant 0 : index
  %c1_i32 = arith.constant 1 : i32
  %r:2 = scf.while (%i = %c0_i32) : (i32) -> (i32, i32) {
    %a = memref.load %m[%c0] : memref<4xi32>
    %b = arith.muli %a, %i : i32
    %more = arith.cmpi ne, %i, %n : i32
    scf.condition(%more) %i, %b : i32, i32
  } do {
  ^bb0(%i: i32, %b: i32):
    memref.store %b, %m[%c0] : memref<4xi32>
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r#0 : i32
}

// -----

// guards: exit-in-then
func.func @second_exit_in_else(%m: memref<4xi32>, %n: index, %x: i32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    %on, %next = scf.if %more -> (i1, index) {
      %a = memref.load %m[%i] : memref<4xi32>
      %fits = arith.cmpi ne, %a, %x : i32
      %j = scf.if %fits -> index {
        vector.print %a : i32
        %k = arith.addi %i, %c1 : index
        scf.yield %k : index
      } else {
        scf.yield %i : index
      }
      scf.yield %fits, %j : i1, index
    } else {
      scf.yield %false, %i : i1, index
    }
    scf.condition(%on) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return %r : index
}

// -----

// guards: exit-in-else
func.func @second_exit_in_then(%m: memref<4xi32>, %n: index, %x: i32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    %on, %next = scf.if %more -> (i1, index) {
      %a = memref.load %m[%i] : memref<4xi32>
      %fits = arith.cmpi ne, %a, %x : i32
      %found = arith.cmpi eq, %a, %x : i32
      %j = scf.if %found -> index {
        scf.yield %i : index
      } else {
        vector.print %a : i32
        %k = arith.addi %i, %c1 : index
        scf.yield %k : index
      }
      scf.yield %fits, %j : i1, index
    } else {
      scf.yield %false, %i : i1, index
    }
    scf.condition(%on) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return %r : index
}

// -----

// guards: while-if-nested
// never: while-if-nested
func.func @barrier_before_the_second_exit(%m: memref<4xi32>, %n: index, %x: i32) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    %on, %next = scf.if %more -> (i1, index) {
      %a = memref.load %m[%i] : memref<4xi32>
      %fits = arith.cmpi ne, %a, %x : i32
      %j = scf.if %fits -> index {
        "gpu.barrier"() : () -> ()
        vector.print %a : i32
        %k = arith.addi %i, %c1 : index
        scf.yield %k : index
      } else {
        scf.yield %i : index
      }
      scf.yield %fits, %j : i1, index
    } else {
      scf.yield %false, %i : i1, index
    }
    scf.condition(%on) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return %r : index
}

// -----

func.func @second_exit_after_effects(%m: memref<4xi32>, %n: index, %x: i32, %c: i1) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %r = scf.while (%i = %c0) : (index) -> index {
    %done = arith.cmpi sge, %i, %n : index
    %on, %next = scf.if %done -> (i1, index) {
      scf.yield %false, %i : i1, index
    } else {
      %a = func.call @source(%x) : (i32) -> i32
      %b = scf.if %c -> i32 {
        %loaded = memref.load %m[%i] : memref<4xi32>
        scf.yield %loaded : i32
      } else {
        scf.yield %x : i32
      }
      %fits = arith.cmpi ne, %a, %b : i32
      %j = scf.if %fits -> index {
        vector.print %a : i32
        vector.print %b : i32
        %k = arith.addi %i, %c1 : index
        scf.yield %k : index
      } else {
        scf.yield %i : index
      }
      scf.yield %fits, %j : i1, index
    }
    scf.condition(%on) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return %r : index
}
func.func private @source(i32) -> i32
