// A symbol that the map does not read is no index, so its value does not tell two cells apart.
func.func @overwrite(%m: memref<4xi32>, %i: index, %x: i32, %y: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  "affine.store"(%x, %m, %i, %c0) <{map = affine_map<(d0)[s0] -> (d0)>}> : (i32, memref<4xi32>, index, index) -> ()
  "affine.store"(%y, %m, %i, %c1) <{map = affine_map<(d0)[s0] -> (d0)>}> : (i32, memref<4xi32>, index, index) -> ()
  %r = "affine.load"(%m, %i, %c0) <{map = affine_map<(d0)[s0] -> (d0)>}> : (memref<4xi32>, index, index) -> i32
  return %r : i32
}

func.func @main() {
  %m = memref.alloca() : memref<4xi32>
  %i = arith.constant 2 : index
  %x = arith.constant 5 : i32
  %y = arith.constant 7 : i32
  %r = func.call @overwrite(%m, %i, %x, %y) : (memref<4xi32>, index, i32, i32) -> i32
  vector.print %r : i32
  return
}
