// The loop never runs, which one of two conditions for unswitching it would assume away.
func.func @subject(%x: i32, %y: i32, %p: i1, %q: i1, %n: index, %byte: i8, %long: i64, %real: f32, %a: memref<4xi32>, %b: memref<4xi32>) -> (i32) {
%v4 = arith.constant 0 : index
%v5 = arith.constant 1 : index
%v16 = arith.constant 3 : index
%v24 = arith.constant 1 : i32
%v27 = arith.constant true
%v28 = arith.constant false
%v29 = arith.constant 2 : i32
%v1 = arith.cmpi sle, %x, %y : i32
%v2 = scf.if %v1 -> (i32) {
%v3 = scf.if %v1 -> (memref<4xi32>) {
scf.yield %b : memref<4xi32>
} else {
scf.yield %a : memref<4xi32>
}
%v10, %v11 = scf.while (%v6 = %v4, %v7 = %y) : (index, i32) -> (index, i32) {
%v12 = arith.cmpi ugt, %v6, %v5 : index
%v13, %v14, %v15 = scf.if %v12 -> (index, i32, i1) {
%v17 = arith.andi %v6, %v16 : index
%v18 = memref.load %v3[%v17] : memref<4xi32>
%v19, %v20, %v21 = scf.if %v1 -> (index, i32, i1) {
%v22 = arith.constant 7 : i32
memref.store %v22, %v3[%v17] : memref<4xi32>
%v23 = arith.subi %v6, %v5 overflow<nsw> : index
%v25 = arith.addi %v7, %v7 : i32
%v26 = arith.xori %v25, %v24 : i32
scf.yield %v23, %v26, %v27 : index, i32, i1
} else {
scf.yield %v6, %v7, %v28 : index, i32, i1
}
scf.yield %v19, %v20, %v21 : index, i32, i1
} else {
scf.yield %v6, %x, %v28 : index, i32, i1
}
scf.condition(%v15) %v13, %v14 : index, i32
} do {
^bb0(%v8: index, %v9: i32):
scf.yield %v8, %v9 : index, i32
}
scf.yield %v29 : i32
} else {
scf.yield %y : i32
}
return %v2 : i32
}
