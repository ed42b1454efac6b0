// Each of these rules would replace a branch, and lose its attributes.
// guards: if-to-select result-is-condition result-is-negation swap-arms
// never: if-to-select result-is-condition result-is-negation swap-arms
func.func @marked_if(%c: i1, %x: i32, %y: i32) -> (i32, i1, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %not = arith.xori %c, %true : i1
  %r:3 = scf.if %not -> (i32, i1, i1) {
    scf.yield %x, %true, %false : i32, i1, i1
  } else {
    scf.yield %y, %false, %true : i32, i1, i1
  } {my.mark}
  return %r#0, %r#1, %r#2 : i32, i1, i1
}

// -----

// guards: switch-to-if
// never: switch-to-if
func.func @marked_switch(%k: index) {
  scf.index_switch %k {my.mark}
  case 1 {
    vector.print %k : index
    scf.yield
  }
  default {
  }
  return
}

// -----

// guards: copied-branch
// never: copied-branch
func.func @marked_second_if(%c: i1, %x: i32, %y: i32) {
  scf.if %c {
    vector.print %x : i32
  }
  scf.if %c {
    vector.print %y : i32
  } {my.mark}
  return
}

// -----

// guards: jump-either-way
// never: jump-either-way
func.func @marked_jump(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^out(%x : i32), ^out(%y : i32) {my.mark}
^out(%r: i32):
  return %r : i32
}
