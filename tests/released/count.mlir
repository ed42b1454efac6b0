// A counting loop as lifting from basic blocks leaves it: the body is an if before the test.
func.func @sum_of_squares(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.while (%i = %zero, %sum = %zero) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %i, %n : i32
    %next:2 = scf.if %more -> (i32, i32) {
      %square = arith.muli %i, %i : i32
      %total = arith.addi %sum, %square : i32
      %j = arith.addi %i, %one : i32
      scf.yield %j, %total : i32, i32
    } else {
      scf.yield %i, %sum : i32, i32
    }
    scf.condition(%more) %next#0, %next#1 : i32, i32
  } do {
  ^bb0(%i: i32, %sum: i32):
    scf.yield %i, %sum : i32, i32
  }
  return %r#1 : i32
}
