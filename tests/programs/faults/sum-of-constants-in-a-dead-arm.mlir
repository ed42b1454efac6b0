// In the else arm 0 equals 0 + 3, and then any sum of threes.
func.func @subject() -> i32 {
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %always = arith.cmpi sge, %zero, %zero : i32
  %start = scf.if %always -> (i32) {
    scf.yield %zero : i32
  } else {
    %sum = arith.addi %zero, %three : i32
    scf.yield %sum : i32
  }
  cf.br ^test(%start : i32)
^test(%i: i32):
  %more = arith.cmpi ult, %i, %four : i32
  cf.cond_br %more, ^step, ^done
^step:
  %next = arith.addi %i, %three : i32
  cf.br ^test(%next : i32)
^done:
  return %i : i32
}
