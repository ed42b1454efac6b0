// The sum of i * i for i < n, or n / d if that is asked for.
func.func @pick(%divide: i1, %n: i32, %d: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %quotient = arith.divsi %n, %d : i32
  cf.cond_br %divide, ^exit(%quotient : i32), ^test(%zero, %zero : i32, i32)
^test(%i: i32, %sum: i32):
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^body, ^exit(%sum : i32)
^body:
  %square = arith.muli %i, %i : i32
  %new_sum = arith.addi %sum, %square : i32
  %next = arith.addi %i, %one : i32
  cf.br ^test(%next, %new_sum : i32, i32)
^exit(%result: i32):
  return %result : i32
}

// Returns 285 + 5.
func.func @main() -> i32 {
  %true = arith.constant true
  %false = arith.constant false
  %n = arith.constant 10 : i32
  %d = arith.constant 2 : i32
  %sum = call @pick(%false, %n, %d) : (i1, i32, i32) -> i32
  %quotient = call @pick(%true, %n, %d) : (i1, i32, i32) -> i32
  %total = arith.addi %sum, %quotient : i32
  return %total : i32
}
