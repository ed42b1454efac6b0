// Sinking into a loop would repeat the op.
// guards: sink-op
// stays: arith.muli
func.func @op_used_in_loop(%x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.muli %x, %x : i32
  scf.for %i = %c0 to %n step %c1 {
    vector.print %a : i32
  }
  return
}

// -----

// Sinking into two ifs would copy the op.
// guards: sink-op
// stays: probe.unique
// never: sink-op
func.func @unique_op_used_in_two_ifs(%x: i32, %c: i1, %d: i1) {
  %a = "probe.unique"(%x) : (i32) -> i32
  scf.if %c {
    vector.print %a : i32
  }
  scf.if %d {
    vector.print %a : i32
  }
  return
}

// -----

// With one reader, it needs no copy.
func.func @unique_op_used_in_one_if(%x: i32, %c: i1) {
  %a = "probe.unique"(%x) : (i32) -> i32
  scf.if %c {
    vector.print %a : i32
  }
  return
}

// -----

// guards: sink-uncopyable-op
// stays: probe.unique
func.func @unique_op_used_in_loop(%x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = "probe.unique"(%x) : (i32) -> i32
  scf.for %i = %c0 to %n step %c1 {
    vector.print %a : i32
  }
  return
}

// -----

// The store may change the cell before the if starts.
// guards: sink-load
func.func @load_before_store_and_if(%m: memref<4xi32>, %n: memref<4xi32>, %x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  memref.store %x, %n[%c0] : memref<4xi32>
  scf.if %c {
    vector.print %a : i32
  }
  return
}

// -----

// guards: sink-load
// stays: probe.peek
// never: sink-load
func.func @unique_load_used_in_two_ifs(%m: memref<4xi32>, %c: i1, %d: i1) {
  %a = "probe.peek"(%m) : (memref<4xi32>) -> i32
  scf.if %c {
    vector.print %a : i32
  }
  scf.if %d {
    vector.print %a : i32
  }
  return
}

// -----

// guards: sink-load
// stays: memref.load
func.func @load_used_in_loop(%m: memref<4xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    vector.print %a : i32
  }
  return
}

// -----

// A load and an op with two results both sink.
func.func @load_and_pair_used_in_if(%m: memref<4xi32>, %x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  %low, %high = arith.mului_extended %a, %x : i32
  scf.if %c {
    vector.print %low : i32
    vector.print %high : i32
  }
  return
}

// -----

// A whole loop must not sink into another.
// guards: sink-path sink-region-op
// stays: arith.muli
func.func @loop_used_in_loop(%x: i32, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
    %q = arith.muli %p, %p : i32
    scf.yield %q : i32
  }
  scf.for %i = %c0 to %n step %c1 {
    vector.print %a : i32
  }
  return
}

// -----

// A loop that loads must not pass a store.
// guards: sink-region-op
// never: sink-region-op
func.func @loading_loop_before_store_and_if(%m: memref<4xi32>, %x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %c2 step %c1 iter_args(%p = %x) -> i32 {
    %a = memref.load %m[%i] : memref<4xi32>
    %q = arith.addi %p, %a : i32
    scf.yield %q : i32
  }
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.if %c {
    vector.print %sum : i32
  }
  return
}

// -----

// guards: sink-region-op
// stays: probe.unique
// never: sink-region-op
func.func @unique_loop_used_in_two_ifs(%x: i32, %n: index, %c: i1, %d: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
    %q = "probe.unique"(%p) : (i32) -> i32
    scf.yield %q : i32
  }
  scf.if %c {
    vector.print %a : i32
  }
  scf.if %d {
    vector.print %a : i32
  }
  return
}

// -----

// A loop without effects sinks with all that it holds.
func.func @loop_used_in_if(%x: i32, %n: index, %c: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3_i32 = arith.constant 3 : i32
  %a = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
    %poison = ub.poison : i32
    %q = arith.muli %p, %c3_i32 : i32
    %r = arith.select %c, %q, %poison : i32
    scf.yield %r : i32
  }
  scf.if %c {
    vector.print %a : i32
  }
  return
}
