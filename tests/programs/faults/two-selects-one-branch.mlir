// The select equals one on the opposite condition. Both must not take the same two new arms.
func.func @f(%x: i32, %y: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %true = arith.constant true
  scf.for %i = %c0 to %c4 step %c1 {
    %k = arith.index_cast %i : index to i32
    %odd = arith.trunci %k : i32 to i1
    %even = arith.xori %odd, %true : i1
    %bit = arith.extui %odd : i1 to i32
    %sum = arith.addi %bit, %y : i32
    %cube = arith.muli %sum, %k : i32
    %sign = arith.extsi %odd : i1 to i32
    %less = arith.addi %sign, %x : i32
    %other = arith.muli %less, %k : i32
    %r = arith.select %even, %cube, %other : i32
    vector.print %r : i32
  }
  return
}
