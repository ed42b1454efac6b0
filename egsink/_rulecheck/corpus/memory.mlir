// Two arguments may be one buffer.
// guards: cell-past-other-memory drop-redundant-store
func.func @load_after_aliasing_store(%m: memref<4xi32>, %n: memref<4xi32>, %x: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  memref.store %x, %n[%c0] : memref<4xi32>
  %b = memref.load %m[%c0] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// With a stride of 0, all indices are one cell.
// guards: cell-past-other-index
// needs: memory
func.func @indices_of_one_cell(%m: memref<4xi32, strided<[0]>>, %x: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.load %m[%c0] : memref<4xi32, strided<[0]>>
  memref.store %x, %m[%c1] : memref<4xi32, strided<[0]>>
  %b = memref.load %m[%c0] : memref<4xi32, strided<[0]>>
  return %a, %b : i32, i32
}

// -----

// Two variables may be one index.
// guards: cell-past-other-index
// needs: memory
func.func @indices_that_may_be_equal(%m: memref<4xi32>, %i: index, %j: index, %x: i32) -> (i32, i32) {
  %a = memref.load %m[%i] : memref<4xi32>
  memref.store %x, %m[%j] : memref<4xi32>
  %b = memref.load %m[%i] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// An index does not differ from itself.
// guards: indices-differ-as-constants
// needs: memory
func.func @reload_after_store(%m: memref<4xi32>, %x: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %a = memref.load %m[%c1] : memref<4xi32>
  memref.store %x, %m[%c1] : memref<4xi32>
  %b = memref.load %m[%c1] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// Stores to another row and another column leave the cell alone.
func.func @other_row_and_column(%m: memref<2x2xi32>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %x, %m[%c0, %c0] : memref<2x2xi32>
  memref.store %y, %m[%c1, %c0] : memref<2x2xi32>
  memref.store %y, %m[%c0, %c1] : memref<2x2xi32>
  %a = memref.load %m[%c0, %c0] : memref<2x2xi32>
  return %a : i32
}

// -----

// The second run of the body sees what the first one stored.
// guards: cell-into-scope invariant-load
// needs: memory
func.func @load_in_loop_that_stores(%m: memref<4xi32>, %n: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c1 = arith.constant 1 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  scf.for %i = %c0 to %c2 step %c1 {
    %b = memref.load %m[%c0] : memref<4xi32>
    vector.print %b : i32
    memref.store %x, %n[%c0] : memref<4xi32>
  }
  return %a : i32
}

// -----

// A call has the operands of a store, and is none.
// guards: forward-store
func.func @call_shaped_like_a_store(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  func.call @update(%x, %m, %c0) : (i32, memref<4xi32>, index) -> ()
  %a = memref.load %m[%c0] : memref<4xi32>
  return %a : i32
}
func.func private @update(i32, memref<4xi32>, index)

// -----

// Nobody reads the buffer.
func.func @unread_buffer(%x: i32) {
  %c0 = arith.constant 0 : index
  %unread = memref.alloc() : memref<4xi32>
  memref.store %x, %unread[%c0] : memref<4xi32>
  memref.dealloc %unread : memref<4xi32>
  return
}

// -----

// A load between two stores may see the first.
// guards: unseen-by-loads drop-dead-store
func.func @load_between_stores(%m: memref<4xi32>, %n: memref<4xi32>, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  %a = memref.load %n[%c0] : memref<4xi32>
  memref.store %y, %m[%c0] : memref<4xi32>
  return %a : i32
}

// -----

// So may a call.
// guards: unseen-by-statement
func.func @call_between_stores(%m: memref<4xi32>, %x: i32, %y: i32) {
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  func.call @use(%x) : (i32) -> ()
  memref.store %y, %m[%c0] : memref<4xi32>
  return
}
func.func private @use(i32)

// -----

// The first store is dead only where the if runs.
// guards: unseen-by-both-arms sink-partly-dead-store
func.func @store_in_one_arm(%m: memref<4xi32>, %x: i32, %y: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.if %c {
    memref.store %y, %m[%c0] : memref<4xi32>
  }
  return
}

// -----

// Both arms overwrite the first store, and the load is what they stored.
func.func @store_in_both_arms(%m: memref<4xi32>, %x: i32, %y: i32, %z: i32, %c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.if %c {
    memref.store %y, %m[%c0] : memref<4xi32>
  } else {
    memref.store %z, %m[%c0] : memref<4xi32>
  }
  %a = memref.load %m[%c0] : memref<4xi32>
  return %a : i32
}

// -----

// The last store hides those in the arms, and the one before them.
func.func @store_after_arms(%m: memref<4xi32>, %x: i32, %y: i32, %z: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  vector.print %x : i32
  scf.if %c {
    memref.store %y, %m[%c0] : memref<4xi32>
  }
  memref.store %z, %m[%c0] : memref<4xi32>
  return
}

// -----

// The cell already holds what is stored.
func.func @store_what_was_loaded(%m: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  memref.store %a, %m[%c0] : memref<4xi32>
  return
}

// -----

// It may write private memory, which nothing reads, but also the caller's.
// guards: drop-unread-write
// never: drop-unread-write
func.func @write_to_any_memory(%x: i32) {
  "probe.scribble"(%x) : (i32) -> ()
  return
}

// -----

// The first store is dead: between the two, only other cells and other memory are read.
func.func @loads_of_other_cells_between_stores(%m: memref<4xi32>, %i: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %own = memref.alloca() : memref<4xi32>
  affine.for %k = 0 to 4 {
    memref.store %x, %own[%k] : memref<4xi32>
  }
  memref.store %x, %m[%c0] : memref<4xi32>
  %a = memref.load %m[%c1] : memref<4xi32>
  %b = memref.load %own[%i] : memref<4xi32>
  memref.store %a, %m[%c0] : memref<4xi32>
  affine.store %x, %m[symbol(%i)] : memref<4xi32>
  %d = affine.load %m[symbol(%i) + 1] : memref<4xi32>
  affine.store %d, %m[symbol(%i)] : memref<4xi32>
  return %b : i32
}

// -----

// The second of these loads may see the first store.
// guards: load-of-other-index load-of-other-memory
func.func @load_at_any_index_between_stores(%m: memref<2xi32>, %i: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %x, %m[%c0] : memref<2xi32>
  %a = memref.load %m[%c1] : memref<2xi32>
  %b = memref.load %m[%i] : memref<2xi32>
  memref.store %a, %m[%c0] : memref<2xi32>
  return %b : i32
}

// -----

// These vectors start at other indices, and overlap all the same.
// guards: load-of-other-index
// never: load-of-other-index
func.func @overlapping_load_between_stores(%m: memref<4xi32>, %x: vector<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  vector.store %x, %m[%c0] : memref<4xi32>, vector<2xi32>
  %a = vector.load %m[%c1] : memref<4xi32>, vector<2xi32>
  vector.store %a, %m[%c0] : memref<4xi32>, vector<2xi32>
  return
}

// -----

// guards: load-of-other-map
// never: load-of-other-map
func.func @load_by_a_map_that_may_meet(%m: memref<4xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  affine.store %x, %m[symbol(%i) * 2] : memref<4xi32>
  %a = affine.load %m[symbol(%i) + 1] : memref<4xi32>
  affine.store %y, %m[symbol(%i) * 2] : memref<4xi32>
  return %a : i32
}

// -----

// The load beside it reads another cell, but the one in the arm may see the first store.
// guards: unseen-by-regions
func.func @region_reads_between_stores(%m: memref<2xi32>, %i: index, %c: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %x, %m[%c0] : memref<2xi32>
  %a = memref.load %m[%c1] : memref<2xi32>
  %b = scf.if %c -> i32 {
    %v = memref.load %m[%i] : memref<2xi32>
    scf.yield %v : i32
  } else {
    scf.yield %a : i32
  }
  memref.store %a, %m[%c0] : memref<2xi32>
  return %b : i32
}
