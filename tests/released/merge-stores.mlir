func.func @choose(%m: memref<?xi32>, %i: index, %c: i1, %a: i32, %b: i32) {
  scf.if %c {
    memref.store %a, %m[%i] : memref<?xi32>
  } else {
    memref.store %b, %m[%i] : memref<?xi32>
  }
  return
}
