func.func @test_of_the_counter(%n: index, %k: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi slt, %i, %k : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

func.func @test_of_the_first_trip(%n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi ne, %c0, %i : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

func.func @test_of_the_last_trip(%n: index) {
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  %last = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi eq, %i, %last : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

func.func @last_trip_without_effects(%n: index) -> index {
  %c-1 = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = arith.addi %n, %c-1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %n) -> index {
    %c = arith.cmpi eq, %i, %last : index
    %term = arith.select %c, %n, %i : index
    %sum = arith.addi %s, %term : index
    scf.yield %sum : index
  }
  return %r : index
}

// -----

func.func @test_of_the_fifth_of_five() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c5 step %c1 {
    %c = arith.cmpi eq, %i, %c4 : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

// This test flips twice.
// guards: test-of-first-trip test-of-last-trip last-trip-by-constants
func.func @test_of_a_middle_trip() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %c5 step %c1 {
    %c = arith.cmpi eq, %i, %c2 : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

// The bound may be poison, and the loop may never come to test it.
// guards: bound-is-tested cut-of-range
func.func @test_behind_an_assertion(%k: index, %p: i1) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c5 step %c1 {
    vector.print %i : index
    cf.assert %p, "p"
    %c = arith.cmpi slt, %i, %k : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

// The second half would start between two trips.
// guards: split-range
func.func @test_of_a_strided_counter() {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c8 step %c2 {
    %c = arith.cmpi sge, %i, %c3 : index
    scf.if %c {
      vector.print %i : index
    }
  }
  return
}

// -----

// guards: split-range
// stays: probe.emit
func.func @test_and_unique_op(%x: i32) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %c = arith.cmpi sge, %i, %c3 : index
    scf.if %c {
      vector.print %i : index
    }
    "probe.emit"(%x) : (i32) -> ()
  }
  return
}
