// The unknown op is in the arm that never runs, and the load is in the other.
func.func @never(%y: i32, %m: memref<i32>) -> i32 {
  %false = arith.constant false
  %r = scf.if %false -> i32 {
    %v = "other.op"(%y) : (i32) -> i32
    scf.yield %v : i32
  } else {
    %v = memref.load %m[] : memref<i32>
    scf.yield %v : i32
  }
  return %r : i32
}
