// The loop is rebuilt two scopes down, and its region is no value of the scope in between.
func.func @deep(%y: i32, %n: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %r = scf.for %i = %y to %n step %c1 iter_args(%v = %y) -> (i32) : i32 {
    scf.yield %i : i32
  }
  %s = scf.execute_region -> i32 {
    cf.br ^next
  ^next:
    scf.yield %r : i32
  }
  return %s : i32
}
