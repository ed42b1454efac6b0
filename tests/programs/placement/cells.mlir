// flags:

// expect: for{addi load} load store
func.func @sum_in_a_cell(%sum: memref<i32>, %m: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  %own = memref.alloca() : memref<i32>
  %first = memref.load %sum[] : memref<i32>
  memref.store %first, %own[] : memref<i32>
  scf.for %i = %c0 to %c8 step %c1 {
    %a = memref.load %own[] : memref<i32>
    %b = memref.load %m[%i] : memref<8xi32>
    %s = arith.addi %a, %b : i32
    memref.store %s, %own[] : memref<i32>
  }
  %last = memref.load %own[] : memref<i32>
  memref.store %last, %sum[] : memref<i32>
  return
}

// expect: for{muli} load store
func.func @shared_cell_in_a_loop(%m: memref<4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %a = memref.load %m[%c1] : memref<4xi32>
    %b = arith.muli %a, %x : i32
    memref.store %b, %m[%c1] : memref<4xi32>
  }
  return
}

// The other buffer may be the same one.
// expect: for{addi load store} load
func.func @cell_that_may_be_read(%m: memref<8xi32>, %n: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %a = memref.load %m[%c1] : memref<8xi32>
    %other = memref.load %n[%i] : memref<8xi32>
    %b = arith.addi %a, %other : i32
    memref.store %b, %m[%c1] : memref<8xi32>
  }
  return
}

// expect: |cmpi|muli|
func.func @private_cell_in_blocks(%x: i32, %n: i32) -> i32 {
  %m = memref.alloca() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  cf.br ^test
^test:
  %i = memref.load %m[] : memref<i32>
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^body, ^done
^body:
  %next = arith.muli %i, %x : i32
  memref.store %next, %m[] : memref<i32>
  cf.br ^test
^done:
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}

// expect: addi store store
func.func @neighbouring_offsets(%m: memref<?xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %j = arith.addi %i, %c1 : index
  memref.store %x, %m[%i] : memref<?xi32>
  memref.store %y, %m[%j] : memref<?xi32>
  %a = memref.load %m[%i] : memref<?xi32>
  return %a : i32
}

// expect: store store
func.func @affine_neighbours(%m: memref<?xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  affine.store %x, %m[symbol(%i) + 1] : memref<?xi32>
  affine.store %y, %m[symbol(%i) + 2] : memref<?xi32>
  %a = affine.load %m[symbol(%i) + 1] : memref<?xi32>
  return %a : i32
}

// expect: store
func.func @whole_vector(%m: memref<8xi32>, %i: index, %x: vector<4xi32>) -> vector<4xi32> {
  vector.store %x, %m[%i] : memref<8xi32>, vector<4xi32>
  %a = vector.load %m[%i] : memref<8xi32>, vector<4xi32>
  return %a : vector<4xi32>
}

// Vectors at different indices may overlap.
// expect: load store store
func.func @overlapping_vectors(%m: memref<8xi32>, %x: vector<4xi32>, %y: vector<4xi32>) -> vector<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  vector.store %x, %m[%c0] : memref<8xi32>, vector<4xi32>
  vector.store %y, %m[%c1] : memref<8xi32>, vector<4xi32>
  %a = vector.load %m[%c0] : memref<8xi32>, vector<4xi32>
  return %a : vector<4xi32>
}

// Lanes past the end are not written, and read as the padding.
// expect: transfer_read transfer_write
func.func @vector_that_may_not_fit(%m: memref<?xi32>, %i: index, %x: vector<4xi32>) -> vector<4xi32> {
  %c0_i32 = arith.constant 0 : i32
  vector.transfer_write %x, %m[%i] : vector<4xi32>, memref<?xi32>
  %a = vector.transfer_read %m[%i], %c0_i32 : memref<?xi32>, vector<4xi32>
  return %a : vector<4xi32>
}

// expect: transfer_write
func.func @vector_that_fits(%m: memref<?xi32>, %i: index, %x: vector<4xi32>) -> vector<4xi32> {
  %c0_i32 = arith.constant 0 : i32
  vector.transfer_write %x, %m[%i] {in_bounds = [true]} : vector<4xi32>, memref<?xi32>
  %a = vector.transfer_read %m[%i], %c0_i32 {in_bounds = [true]} : memref<?xi32>, vector<4xi32>
  return %a : vector<4xi32>
}

memref.global constant @table : memref<4xi32> = dense<[1, 2, 3, 4]>

// expect: for{index_cast cmpi if{print}{}} get_global load
func.func @load_that_cannot_fault(%n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %m = memref.get_global @table : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    %k = arith.index_cast %i : index to i32
    %c = arith.cmpi ult, %k, %x : i32
    scf.if %c {
      %a = memref.load %m[%c3] : memref<4xi32>
      vector.print %a : i32
    }
  }
  return
}
