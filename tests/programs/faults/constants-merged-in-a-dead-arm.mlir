// The body never runs, so true and false are equal there, and with them all constants.
func.func @subject() {
%v5 = arith.constant 0 : index
%v10 = arith.constant 0 : i32
%v18 = arith.constant 1 : i32
%v29 = arith.constant -1 : i32
%v50 = arith.constant true
%v51 = arith.constant false
%v23, %v24 = scf.while (%v19 = %v18, %v20 = %v10) : (i32, i32) -> (i32, i32) {
%v25 = arith.cmpi sge, %v19, %v10 : i32
%v26, %v27, %v28 = scf.if %v25 -> (i32, i32, i1) {
%v37 = memref.alloca() : memref<4xi32>
memref.store %v20, %v37[%v5] : memref<4xi32>
%v43 = arith.constant false
%v44, %v45, %v46 = scf.if %v43 -> (i32, i32, i1) {
%v47 = arith.addi %v19, %v29 : i32
scf.yield %v47, %v20, %v50 : i32, i32, i1
} else {
scf.yield %v19, %v20, %v51 : i32, i32, i1
}
scf.yield %v44, %v45, %v46 : i32, i32, i1
} else {
scf.yield %v19, %v20, %v51 : i32, i32, i1
}
scf.condition(%v28) %v26, %v27 : i32, i32
} do {
^bb0(%v21: i32, %v22: i32):
scf.yield %v21, %v22 : i32, i32
}
return
}

