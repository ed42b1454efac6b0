// Both results may become their constant, but poison is not thereby both 0 and 1.
func.func @flags(%c: i1, %x: i32) -> (i32, i32, i32) {
  %nothing = ub.poison : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r:3 = scf.if %c -> (i32, i32, i32) {
    %y = arith.addi %x, %c1 : i32
    scf.yield %nothing, %nothing, %y : i32, i32, i32
  } else {
    scf.yield %c0, %c1, %x : i32, i32, i32
  }
  %a = arith.addi %r#0, %r#2 : i32
  %b = arith.addi %r#1, %r#2 : i32
  return %a, %b, %r#2 : i32, i32, i32
}
