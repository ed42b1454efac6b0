func.func @scale(%c: i1, %x: i32, %y: i32, %factor: i32) -> i32 {
  %r = scf.if %c -> i32 {
    vector.print %x : i32
    %a = arith.muli %x, %factor : i32
    scf.yield %a : i32
  } else {
    %b = arith.muli %y, %factor : i32
    scf.yield %b : i32
  }
  return %r : i32
}
