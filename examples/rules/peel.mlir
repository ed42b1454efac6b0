func.func @squares(%m: memref<4xindex>, %a: index, %b: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %square = arith.muli %i, %i : index
    %term = arith.muli %square, %a : index
    %sum = arith.addi %term, %b : index
    memref.store %sum, %m[%i] : memref<4xindex>
  }
  return
}
