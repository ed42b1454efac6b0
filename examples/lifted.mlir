func.func @fill(%m: memref<?xf32>, %n: index, %a: f32, %b: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.while (%i = %c0) : (index) -> index {
    %x = arith.divf %a, %b : f32
    %more = arith.cmpi slt, %i, %n : index
    %next = scf.if %more -> index {
      memref.store %x, %m[%i] : memref<?xf32>
      %j = arith.addi %i, %c1 : index
      scf.yield %j : index
    } else {
      scf.yield %i : index
    }
    scf.condition(%more) %next : index
  } do {
  ^bb0(%i: index):
    scf.yield %i : index
  }
  return
}
