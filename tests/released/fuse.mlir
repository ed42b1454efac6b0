func.func @powers(%n: index, %a: i32) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tower = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a) -> i32 {
    %square = arith.muli %x, %x : i32
    scf.yield %square : i32
  }
  %power = scf.for %i = %c0 to %n step %c1 iter_args(%y = %a) -> i32 {
    %product = arith.muli %y, %a : i32
    scf.yield %product : i32
  }
  return %tower, %power : i32, i32
}
