// With 16 bits of index, the two stores of each function write one cell.
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 16 : i64>} {
  func.func @f(%m: memref<8xi32>, %i: index, %a: i32, %b: i32) -> i32 {
    affine.store %a, %m[%i] : memref<8xi32>
    affine.store %b, %m[%i + 65536] : memref<8xi32>
    %r = affine.load %m[%i] : memref<8xi32>
    return %r : i32
  }

  func.func @g(%m: memref<8xi32>, %i: index, %a: i32, %b: i32) -> i32 {
    %k = arith.constant -32768 : index
    %p = arith.addi %i, %k : index
    %q = arith.subi %i, %k : index
    memref.store %a, %m[%p] : memref<8xi32>
    memref.store %b, %m[%q] : memref<8xi32>
    %r = memref.load %m[%p] : memref<8xi32>
    return %r : i32
  }
}
