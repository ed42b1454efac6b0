// A loop that runs once is inlined, inside a region that is inlined too.
func.func @subject(%x: i32) -> index {
  %v8 = arith.constant 0 : i32
  %v11 = arith.constant 1 : i32
  %v7 = scf.execute_region -> (index) {
    %v20, %v21, %v22, %v23 = scf.while (%v13 = %v8, %v14 = %v11, %v15 = %x) : (i32, i32, i32) -> (i32, i32, i32, i32) {
      %v24 = arith.cmpi ult, %v13, %x : i32
      %v25, %v26, %v27 = scf.if %v24 -> (i32, i32, i32) {
        %v30 = arith.constant 0 : i32
        %v31 = arith.constant 0 : i32
        %v32 = arith.constant 0 : i32
        scf.yield %v30, %v31, %v32 : i32, i32, i32
      } else {
        scf.yield %x, %x, %v11 : i32, i32, i32
      }
      %v39 = arith.constant false
      scf.condition(%v39) %v25, %v26, %v14, %v27 : i32, i32, i32, i32
    } do {
    ^bb0(%v16: i32, %v17: i32, %v18: i32, %v19: i32):
      scf.yield %v16, %v17, %v18 : i32, i32, i32
    }
    %v40 = arith.index_castui %v23 : i32 to index
    scf.yield %v40 : index
  }
  return %v7 : index
}
