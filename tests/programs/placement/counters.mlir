// flags:

// expect: for{store} for{store}
func.func @test_that_flips(%m: memref<64xi32>, %x: i32, %y: i32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c64 step %c1 {
    %c = arith.cmpi slt, %i, %c32 : index
    scf.if %c {
      memref.store %x, %m[%i] : memref<64xi32>
    } else {
      memref.store %y, %m[%i] : memref<64xi32>
    }
  }
  return
}

// expect: print for{store} store
func.func @first_trip_peeled(%m: memref<64xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c64 step %c1 {
    %c = arith.cmpi eq, %i, %c0 : index
    scf.if %c {
      vector.print %x : i32
    }
    memref.store %x, %m[%i] : memref<64xi32>
  }
  return
}

// expect: for{store}
func.func @scale_and_offset_in_the_bounds(%m: memref<?xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c64 step %c1 {
    %a = arith.muli %i, %c3 : index
    %b = arith.addi %a, %c2 : index
    memref.store %x, %m[%b] : memref<?xi32>
  }
  return
}

// expect: for{addi store}
func.func @product_by_adding(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = arith.muli %i, %c7 : index
    memref.store %a, %m[%i] : memref<?xindex>
  }
  return
}

// expect: for{print}
func.func @counting_down(%n: i32, %x: i32) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %n) : (i32) -> i32 {
    %more = arith.cmpi sgt, %i, %c0_i32 : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    vector.print %x : i32
    %next = arith.subi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// expect: cmpi select if{while{cmpi}{shrui print}}{while{cmpi}{shrui store}}
func.func @unswitched_while(%m: memref<i32>, %n: i32, %c: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %n) : (i32) -> i32 {
    %more = arith.cmpi ne, %i, %c0_i32 : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    scf.if %c {
      vector.print %i : i32
    } else {
      memref.store %i, %m[] : memref<i32>
    }
    %next = arith.shrui %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// expect: while{cmpi if{load cmpi}{}}{addi print}
func.func @second_exit(%m: memref<?xi32>, %n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %false = arith.constant false
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    %on, %next = scf.if %more -> (i1, index) {
      %a = memref.load %m[%i] : memref<?xi32>
      %other = arith.cmpi ne, %a, %x : i32
      %j = scf.if %other -> index {
        vector.print %a : i32
        %k = arith.addi %i, %c1 : index
        scf.yield %k : index
      } else {
        scf.yield %i : index
      }
      scf.yield %other, %j : i1, index
    } else {
      scf.yield %false, %i : i1, index
    }
    scf.condition(%on) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return
}

// expect: if{print}{}
func.func @assertion_of_what_was_tested(%c: i1, %x: i32) {
  scf.if %c {
    cf.assert %c, "c"
    vector.print %x : i32
  }
  return
}

// expect: empty pack for{extract print}
func.func @invariant_pack(%t: tensor<8x8xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %d = tensor.empty() : tensor<2x8x4xf32>
    %p = linalg.pack %t inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<8x8xf32> -> tensor<2x8x4xf32>
    %x = tensor.extract %p[%c0, %i, %c0] : tensor<2x8x4xf32>
    vector.print %x : f32
  }
  return
}
