// Two results are each "%x or poison". That does not make them equal: one is poison on the way out.
func.func @sum(%n: i32) -> i32 {
  %nothing = ub.poison : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r:3 = scf.while (%i = %c0, %sum = %n) : (i32, i32) -> (i32, i32, i32) {
    %more = arith.cmpi slt, %i, %c1 : i32
    %out:3 = scf.if %more -> (i32, i32, i32) {
      %j = arith.addi %i, %c1 : i32
      scf.yield %nothing, %sum, %j : i32, i32, i32
    } else {
      scf.yield %sum, %nothing, %nothing : i32, i32, i32
    }
    scf.condition(%more) %out#0, %out#1, %out#2 : i32, i32, i32
  } do {
  ^bb0(%unused: i32, %sum: i32, %i: i32):
    scf.yield %i, %sum : i32, i32
  }
  return %r#0 : i32
}
