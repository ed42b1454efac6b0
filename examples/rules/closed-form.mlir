func.func @offset(%rows: index, %stride: index, %base: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c0 to %rows step %c1 iter_args(%at = %base) -> index {
    %next = arith.addi %at, %stride : index
    scf.yield %next : index
  }
  return %end : index
}
