// guards: expand-following-op
// stays: probe.emit
// never: expand-following-op
func.func @unique_op_after_if(%x: i32, %c: i1) {
  scf.if %c {
    vector.print %x : i32
  }
  "probe.emit"(%x) : (i32) -> ()
  return
}

// -----

// guards: expand-preceding-op
// stays: probe.unique
// never: expand-preceding-op
func.func @unique_op_before_if(%x: i32, %c: i1) {
  %a = "probe.unique"(%x) : (i32) -> i32
  scf.if %c {
    vector.print %a : i32
  } else {
    vector.print %a : i32
    vector.print %x : i32
  }
  return
}

// -----

// Ops on both sides of the if can move into its arms.
func.func @ops_around_if(%x: i32, %y: i32, %c: i1) -> i32 {
  %c2_i32 = arith.constant 2 : i32
  %c1_i32 = arith.constant 1 : i32
  %a = arith.muli %x, %y : i32
  %r = scf.if %c -> i32 {
    vector.print %a : i32
    scf.yield %c2_i32 : i32
  } else {
    scf.yield %a : i32
  }
  %s = arith.addi %r, %c1_i32 : i32
  vector.print %s : i32
  return %s : i32
}
