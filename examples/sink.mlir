func.func @f(%a: i32, %b: i32, %c: i1) -> i32 {
  %q = arith.divui %a, %b : i32
  %r = scf.if %c -> i32 {
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
