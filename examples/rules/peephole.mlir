func.func @peepholes(%x: i32, %y: i32, %z: i32) -> (i32, i32, i32) {
  %xy = arith.muli %x, %y : i32
  %xz = arith.muli %x, %z : i32
  %sum = arith.addi %xy, %xz : i32
  %once = arith.remsi %y, %z : i32
  %rest = arith.remsi %once, %z : i32
  %common = arith.andi %x, %y : i32
  %same = arith.ori %x, %common : i32
  return %sum, %rest, %same : i32, i32, i32
}
