// The condition may be poison where the body never runs.
// guards: unswitch-after-first-test
func.func @if_in_while_body(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    scf.if %c {
      vector.print %i : i32
    }
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

func.func @if_in_while_body_and_before_it(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  scf.if %c {
    vector.print %n : i32
  }
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    cf.assert %p, "p"
    scf.if %c {
      vector.print %i : i32
    }
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

// guards: gate-of-body
func.func @assertion_before_the_test(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    cf.assert %p, "p"
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    scf.if %c {
      vector.print %i : i32
    }
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

// guards: unswitch-after-first-test
func.func @assertion_before_the_if(%c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %n = arith.constant 3 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    cf.assert %p, "p"
    scf.if %c {
      vector.print %i : i32
    }
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

// guards: unswitch-inner-branch
// stays: probe.emit
// never: unswitch-inner-branch
func.func @if_and_unique_op_in_while_body(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    scf.if %c {
      vector.print %i : i32
    }
    "probe.emit"(%i) : (i32) -> ()
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

func.func @if_before_the_second_exit(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c3_i32 = arith.constant 3 : i32
  %false = arith.constant false
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %small = arith.cmpi slt, %i, %n : i32
    %more = scf.if %small -> i1 {
      scf.if %c {
        vector.print %i : i32
      }
      %low = arith.cmpi ne, %i, %c3_i32 : i32
      scf.yield %low : i1
    } else {
      scf.yield %false : i1
    }
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

// guards: gate-of-arm
func.func @assertion_before_the_first_exit(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c3_i32 = arith.constant 3 : i32
  %false = arith.constant false
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    cf.assert %p, "p"
    %small = arith.cmpi slt, %i, %n : i32
    %more = scf.if %small -> i1 {
      scf.if %c {
        vector.print %i : i32
      }
      %low = arith.cmpi ne, %i, %c3_i32 : i32
      scf.yield %low : i1
    } else {
      scf.yield %false : i1
    }
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

// The arm may first run on a later trip.
// guards: gate-of-arm
func.func @if_in_an_arm_that_is_no_exit(%n: i32, %c: i1, %p: i1) {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %c3_i32 = arith.constant 3 : i32
  %true = arith.constant true
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %small = arith.cmpi sgt, %i, %c1_i32 : i32
    %more = scf.if %small -> i1 {
      scf.if %c {
        vector.print %i : i32
      }
      %low = arith.cmpi ne, %i, %c3_i32 : i32
      scf.yield %low : i1
    } else {
      scf.yield %true : i1
    }
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return
}

// -----

// guards: unswitch-guarded-condition
func.func @if_behind_an_assertion(%n: index, %c: i1, %p: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    cf.assert %p, "p"
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

func.func @if_in_loop_and_before_it(%n: index, %c: i1, %p: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.if %c {
    vector.print %n : index
  }
  scf.for %i = %c0 to %n step %c1 {
    cf.assert %p, "p"
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

func.func @many_variables(%c: i1, %x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 12 : index
  %r:4 = scf.for %i = %zero to %end step %one iter_args(%p = %x, %q = %y, %s = %x, %t = %y)
      -> (i32, i32, i32, i32) {
    %next = scf.if %c -> i32 {
      %sum = arith.addi %p, %s : i32
      vector.print %sum : i32
      scf.yield %sum : i32
    } else {
      scf.yield %p : i32
    }
    scf.yield %q, %s, %t, %next : i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#2, %r#3 : i32, i32, i32, i32
}
