// Replacing one result of a branch removes the class that is being improved.
func.func @subject(%y: i32, %p: i1, %q: i1, %n: index, %byte: i8, %long: i64, %real: f32, %a: memref<4xi32>, %b: memref<4xi32>) {
  %v17 = arith.constant 0 : i32
  %v39 = arith.constant 2 : i32
  scf.if %p {
    %v3 = arith.constant 1 : index
    %v8 = scf.while (%v6 = %v3) : (index) -> index {
      scf.condition(%p) %v6 : index
    } do {
    ^bb0(%v7: index):
      scf.yield %n : index
    }
  }
  scf.if %p {
  } else {
    scf.if %p {
      %v48 = arith.constant 1 : i32
      %v55, %v56, %v57 = scf.while (%v49 = %v17, %v50 = %v17, %v51 = %n) : (i32, i32, index) -> (i32, i32, index) {
        %v58 = arith.cmpi slt, %v49, %v48 : i32
        %v64 = arith.addi %v49, %v39 : i32
        scf.condition(%v58) %v64, %v50, %n : i32, i32, index
      } do {
      ^bb0(%v52: i32, %v53: i32, %v54: index):
        scf.yield %v52, %v53, %v54 : i32, i32, index
      }
    } else {
    }
  }
  return
}
