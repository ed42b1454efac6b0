// In the arm, %x is 2 and each sum is a constant; combining those constants would never end.
func.func @sums(%x: i32, %m: memref<i32>) {
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %down = arith.constant -3 : i32
  %is = arith.cmpi eq, %x, %c2 : i32
  scf.if %is {
    %y = arith.addi %x, %c3 : i32
    %z = arith.addi %y, %down : i32
    %w = arith.addi %z, %y : i32
    memref.store %w, %m[] : memref<i32>
  }
  return
}
