// The loop may not run, and then the division does not trap.
// guards: hoist-speculatable-op hoist-reached-op
func.func @division_in_loop(%x: i32, %y: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = arith.divsi %x, %y : i32
    vector.print %a : i32
  }
  return
}

// -----

// The minimum over -1 traps too.
// guards: hoist-safe-division
func.func @division_by_minus_one_in_loop(%x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c-1_i32 = arith.constant -1 : i32
  scf.for %i = %c0 to %n step %c1 {
    %a = arith.divsi %x, %c-1_i32 : i32
    vector.print %a : i32
  }
  return
}

// -----

// A load has a constant second operand too, and this one may be out of bounds.
// guards: hoist-safe-division hoist-load
// never: hoist-safe-division
func.func @load_in_loop(%m: memref<?xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %m[%c5] : memref<?xi32>
    vector.print %a : i32
  }
  return
}

// -----

// guards: hoist-speculatable-op hoist-reached-op
// stays: probe.unique
func.func @unique_op_in_loop(%x: i32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = "probe.unique"(%x) : (i32) -> i32
    vector.print %a : i32
  }
  return
}

// -----

// guards: invariant-load
// stays: probe.peek
func.func @unique_load_in_loop(%m: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = "probe.peek"(%m) : (memref<4xi32>) -> i32
    vector.print %a : i32
  }
  return
}

// -----

// A load leaves a loop only by the rule that asks about memory.
// guards: hoist-reached-op
// never: hoist-reached-op
func.func @load_in_loop_without_effects(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %x) -> i32 {
    %a = memref.load %m[%c0] : memref<4xi32>
    %q = arith.muli %p, %a : i32
    scf.yield %q : i32
  }
  return %r : i32
}

// -----

// All of these may leave the loop.
func.func @invariants_in_loop(%x: i32, %y: i32, %z: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %c7_i32 = arith.constant 7 : i32
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%p = %x) -> i32 {
    %a = arith.divsi %x, %y : i32
    %b = arith.divsi %z, %c7_i32 : i32
    %c = arith.muli %a, %b : i32
    %d = arith.addi %p, %y : i32
    %e = arith.addi %z, %d : i32
    %q = arith.xori %c, %e : i32
    scf.yield %q : i32
  }
  return %r : i32
}

// -----

// If the call does not return, the load is never out of bounds.
// guards: invariant-load
func.func @load_after_call_in_loop(%x: i32, %k: index) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloca() : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    func.call @use(%x) : (i32) -> ()
    %a = memref.load %m[%k] : memref<4xi32>
    vector.print %a : i32
  }
  return
}
func.func private @use(i32)

// -----

// guards: hoist-from-both-arms
// never: hoist-from-both-arms
func.func @load_in_both_arms(%m: memref<4xi32>, %c: i1) {
  %c0 = arith.constant 0 : index
  scf.if %c {
    %a = memref.load %m[%c0] : memref<4xi32>
    vector.print %a : i32
  } else {
    %a = memref.load %m[%c0] : memref<4xi32>
    func.call @use(%a) : (i32) -> ()
  }
  return
}
func.func private @use(i32)

// -----

// Either way, the division runs.
func.func @division_in_both_arms(%x: i32, %y: i32, %c: i1) {
  scf.if %c {
    %a = arith.divsi %x, %y : i32
    vector.print %a : i32
  } else {
    %a = arith.divsi %x, %y : i32
    func.call @use(%a) : (i32) -> ()
  }
  return
}
func.func private @use(i32)

// -----

// If the call does not return, nothing branches on a poison condition.
// guards: unswitch-tested-condition
func.func @if_after_call_in_loop_that_runs(%x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c3 step %c1 {
    func.call @use(%x) : (i32) -> ()
    scf.if %c {
      vector.print %x : i32
    }
  }
  return
}
func.func private @use(i32)

// -----

// guards: unswitch-guarded-condition
func.func @if_after_call_in_loop(%x: i32, %c: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    func.call @use(%x) : (i32) -> ()
    scf.if %c {
      vector.print %x : i32
    }
  }
  return
}
func.func private @use(i32)

// -----

// Nor does anything if the loop does not run.
// guards: unswitch-tested-condition
func.func @if_in_loop(%x: i32, %c: i1, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.if %c {
      vector.print %x : i32
    }
  }
  return
}

// -----

// guards: unswitch
// stays: probe.emit
// never: unswitch
func.func @if_and_unique_op_in_loop(%x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c3 step %c1 {
    scf.if %c {
      vector.print %x : i32
    }
    "probe.emit"(%x) : (i32) -> ()
  }
  return
}

// -----

// The loop surely tests the condition, and surely loads the cell.
func.func @if_and_matrix_load_in_loop_that_runs(%m: memref<4x4xi32>, %k: index, %c: i1) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.load %m[%k, %k] : memref<4x4xi32>
    scf.if %c {
      vector.print %a : i32
    }
  }
  return
}

// -----

// Unswitching copies the inner loop with its test.
func.func @while_in_unswitched_loop(%n: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  scf.for %k = %c0 to %c2 step %c1 {
    scf.if %c {
      %r = scf.while (%i = %n) : (i32) -> i32 {
        %more = arith.cmpi ne, %i, %c0_i32 : i32
        scf.condition(%more) %i : i32
      } do {
      ^bb0(%i: i32):
        %next = arith.shrui %i, %c4_i32 : i32
        scf.yield %next : i32
      }
      vector.print %r : i32
    }
  }
  return
}

// -----

// guards: hoist-op-under-guard
// stays: probe.unique
// never: hoist-op-under-guard
func.func @unique_op_in_loop_that_may_not_run(%m: memref<4xi32>, %x: i32, %n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
    %a = memref.load %m[%c0] : memref<4xi32>
    %b = "probe.unique"(%x) : (i32) -> i32
    %q = arith.muli %p, %a : i32
    %s = arith.addi %q, %b : i32
    scf.yield %s : i32
  }
  return %r : i32
}

// -----

// Either way, the cell is loaded.
func.func @matrix_load_in_both_arms(%m: memref<4x4xi32>, %k: index, %c: i1) {
  scf.if %c {
    %a = memref.load %m[%k, %k] : memref<4x4xi32>
    vector.print %a : i32
  } else {
    %a = memref.load %m[%k, %k] : memref<4x4xi32>
    func.call @use(%a) : (i32) -> ()
  }
  return
}
func.func private @use(i32)

// -----

// Behind a guard, a view or a vector would need a value for the arm that does not compute it.
// guards: hoist-op-under-guard hoist-load-under-guard
// never: hoist-op-under-guard hoist-load-under-guard
func.func @view_in_loop_that_may_not_run(%m: memref<4xi32>, %v: memref<vector<2xi32>>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %view = memref.cast %m : memref<4xi32> to memref<?xi32>
    %size = memref.dim %view, %i : memref<?xi32>
    %pair = memref.load %v[] : memref<vector<2xi32>>
    vector.print %size : index
    vector.print %pair : vector<2xi32>
  }
  return
}

// -----

// Outside the launch there is no thread.
// guards: invariant-operands
// never: invariant-operands
func.func @thread_in_launch(%n: index) {
  "gpu.launch"(%n, %n, %n, %n, %n, %n) <{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}> ({
    %lane = "gpu.lane_id"() : () -> index
    vector.print %lane : index
    "gpu.terminator"() : () -> ()
  }) : (index, index, index, index, index, index) -> ()
  return
}
