func.func @poly(%x1: i32, %c0: i32, %c1: i32, %c2: i32, %c3: i32) -> i32 {
  %x2 = arith.muli %x1, %x1 : i32
  %x3 = arith.muli %x2, %x1 : i32
  %t1 = arith.muli %c1, %x1 : i32
  %t2 = arith.muli %c2, %x2 : i32
  %t3 = arith.muli %c3, %x3 : i32
  %s0 = arith.addi %t2, %c0 : i32
  %s1 = arith.addi %s0, %t3 : i32
  %s2 = arith.addi %s1, %t1 : i32
  return %s2 : i32
}
