// These maps meet at 1.
// guards: cell-past-other-map
// needs: memory
func.func @maps_that_may_meet(%m: memref<4xi32>, %i: index, %x: i32) -> (i32, i32) {
  %a = affine.load %m[symbol(%i) + 1] : memref<4xi32>
  affine.store %x, %m[symbol(%i) * 2] : memref<4xi32>
  %b = affine.load %m[symbol(%i) + 1] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// These never do.
func.func @maps_apart(%m: memref<4xi32>, %i: index, %x: i32) -> (i32, i32) {
  %a = affine.load %m[symbol(%i)] : memref<4xi32>
  affine.store %x, %m[symbol(%i) + 1] : memref<4xi32>
  %b = affine.load %m[symbol(%i)] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// guards: indices-differ-by-offset
// needs: memory
func.func @one_offset_twice(%m: memref<4xi32>, %i: index, %x: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %c-1 = arith.constant -1 : index
  %j = arith.addi %i, %c1 : index
  %k = arith.subi %i, %c-1 : index
  %a = memref.load %m[%j] : memref<4xi32>
  memref.store %x, %m[%k] : memref<4xi32>
  %b = memref.load %m[%j] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// Where an index has 32 bits, these are one cell.
// guards: indices-differ-by-offset
// needs: memory
// never: indices-differ-by-offset
func.func @offset_that_may_wrap(%m: memref<4xi32>, %i: index, %x: i32) -> (i32, i32) {
  %c4294967296 = arith.constant 4294967296 : index
  %j = arith.addi %i, %c4294967296 : index
  %a = memref.load %m[%i] : memref<4xi32>
  memref.store %x, %m[%j] : memref<4xi32>
  %b = memref.load %m[%i] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

// guards: indices-differ-by-order
// needs: memory
func.func @indices_in_weak_order(%m: memref<4xi32>, %i: index, %j: index, %x: i32) {
  %ordered = arith.cmpi sle, %i, %j : index
  scf.if %ordered {
    %a = memref.load %m[%i] : memref<4xi32>
    memref.store %x, %m[%j] : memref<4xi32>
    %b = memref.load %m[%i] : memref<4xi32>
    vector.print %a : i32
    vector.print %b : i32
  } else {
    %a = memref.load %m[%i] : memref<4xi32>
    memref.store %x, %m[%j] : memref<4xi32>
    %b = memref.load %m[%i] : memref<4xi32>
    vector.print %a : i32
    vector.print %b : i32
  }
  return
}

// -----

// guards: only-index-fits
// needs: hoist
func.func @load_before_the_start(%c: i1, %x: i32) -> i32 {
  %c-1 = arith.constant -1 : index
  %m = memref.get_global @table : memref<4xi32>
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%c-1] : memref<4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<4xi32> = dense<7>

// -----

// guards: only-index-fits speculate-load
// needs: hoist
func.func @load_past_the_end(%c: i1, %x: i32) -> i32 {
  %c4 = arith.constant 4 : index
  %m = memref.get_global @table : memref<4xi32>
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%c4] : memref<4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<4xi32> = dense<7>

// -----

// guards: indices-fit
// needs: hoist
func.func @load_before_the_first_row(%c: i1, %x: i32) -> i32 {
  %c-1 = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %m = memref.get_global @table : memref<2x4xi32>
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%c-1, %c0] : memref<2x4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<2x4xi32> = dense<7>

// -----

// guards: indices-fit
// needs: hoist
func.func @load_past_the_last_row(%c: i1, %x: i32) -> i32 {
  %c2 = arith.constant 2 : index
  %c0 = arith.constant 0 : index
  %m = memref.get_global @table : memref<2x4xi32>
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%c2, %c0] : memref<2x4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<2x4xi32> = dense<7>

// -----

// guards: indices-fit
// needs: hoist
func.func @load_past_the_last_column(%c: i1, %x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %m = memref.get_global @table : memref<2x4xi32>
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%c1, %c4] : memref<2x4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<2x4xi32> = dense<7>

// -----

func.func @load_that_cannot_fault(%c: i1, %x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %m = memref.get_global @table : memref<2x4xi32>
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%c1, %c3] : memref<2x4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<2x4xi32> = dense<7>

// -----

// The index fits, and what the map makes of it does not.
// guards: cell-in-bounds
// needs: hoist
func.func @load_mapped_past_the_end(%c: i1, %x: i32) -> i32 {
  %c3 = arith.constant 3 : index
  %m = memref.get_global @table : memref<4xi32>
  %r = scf.if %c -> i32 {
    %a = affine.load %m[symbol(%c3) + 1] : memref<4xi32>
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<4xi32> = dense<7>

// -----

// guards: speculate-load
// stays: probe.fetch
// never: speculate-load
func.func @unique_load_that_cannot_fault(%c: i1, %x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %m = memref.get_global @table : memref<4xi32>
  %r = scf.if %c -> i32 {
    %a = "probe.fetch"(%m, %c1) : (memref<4xi32>, index) -> i32
    scf.yield %a : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}
memref.global @table : memref<4xi32> = dense<7>

// -----

// guards: load-of-unwritten-memory
func.func @safe_load_of_written_memory(%n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.get_global @table : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %m[%c1] : memref<4xi32>
    vector.print %a : i32
    memref.store %x, %m[%i] : memref<4xi32>
  }
  return
}
memref.global @table : memref<4xi32> = dense<7>

// -----

func.func @load_of_blank_memory(%x: i32) -> i32 {
  %m = memref.alloca() : memref<i32>
  %a = memref.load %m[] : memref<i32>
  return %a : i32
}

// -----

// guards: load-of-blank-memory
// never: load-of-blank-memory
func.func @load_of_filled_memory(%x: i32) -> i32 {
  %m = "probe.filled"() : () -> memref<i32>
  %a = memref.load %m[] : memref<i32>
  return %a : i32
}

// -----

func.func @neighbouring_offsets(%m: memref<4xi32>, %i: index, %x: i32) -> (i32, i32) {
  %c1 = arith.constant 1 : index
  %j = arith.addi %i, %c1 : index
  %a = memref.load %m[%i] : memref<4xi32>
  memref.store %x, %m[%j] : memref<4xi32>
  %b = memref.load %m[%i] : memref<4xi32>
  return %a, %b : i32, i32
}

// -----

func.func @private_cell_behind_many_branches(%x: i32, %c: i1) -> i32 {
  %c1_i32 = arith.constant 1 : i32
  %c2_i32 = arith.constant 2 : i32
  %c3_i32 = arith.constant 3 : i32
  %c4_i32 = arith.constant 4 : i32
  %c5_i32 = arith.constant 5 : i32
  %c6_i32 = arith.constant 6 : i32
  %m = memref.alloca() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  scf.if %c {
    memref.store %c1_i32, %m[] : memref<i32>
  }
  scf.if %c {
    memref.store %c2_i32, %m[] : memref<i32>
  }
  scf.if %c {
    memref.store %c3_i32, %m[] : memref<i32>
  }
  scf.if %c {
    memref.store %c4_i32, %m[] : memref<i32>
  }
  scf.if %c {
    memref.store %c5_i32, %m[] : memref<i32>
  }
  scf.if %c {
    memref.store %c6_i32, %m[] : memref<i32>
  }
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}
