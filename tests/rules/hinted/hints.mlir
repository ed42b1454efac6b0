// A load is no plain value, wherever sinking is tried.
// hint: (rule ((= inner (In s value))) ((try-sink inner) (try-sink-alone inner)) :ruleset early)
// guards: sink-op sink-uncopyable-op
// never: sink-op sink-uncopyable-op
func.func @load_offered_to_sink(%m: memref<4xi32>, %x: i32, %c: i1) {
  %c0 = arith.constant 0 : index
  %a = memref.load %m[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.if %c {
    vector.print %a : i32
  }
  return
}

// -----

// Two ifs are not the two arms of one.
// hint: (rule ((= v (Op s op a b c d)) (= w (Op t op e f g h)) (!= s t)) ((try-share v w)) :ruleset early)
// guards: hoist-from-both-arms hoist-load-from-both-arms
func.func @traps_offered_for_sharing(%m: memref<4xi32>, %i: index, %x: i32, %y: i32, %c: i1, %d: i1) -> (i32, i32) {
  %r = scf.if %c -> i32 {
    %a = memref.load %m[%i] : memref<4xi32>
    %b = arith.divui %x, %y : i32
    %s = arith.addi %a, %b : i32
    scf.yield %s : i32
  } else {
    scf.yield %x : i32
  }
  %t = scf.if %d -> i32 {
    %a = memref.load %m[%i] : memref<4xi32>
    %b = arith.divui %x, %y : i32
    %s = arith.muli %a, %b : i32
    scf.yield %s : i32
  } else {
    scf.yield %x : i32
  }
  return %r, %t : i32, i32
}

// -----

// The test of a loop has no results, and its arms do not meet again.
// hint: (rule ((while-loop loop s test) (= v (Input i)) (= v (arith.muli x y))) ((try-expand test i) (try-expand-before test i) (try-merge test i) (made-in i s 32) (may-copy i) (lies-in s s)))
// guards: expand-following-op expand-preceding-op merge-ifs
// never: expand-following-op expand-preceding-op merge-ifs
func.func @loop_test_offered_for_expansion(%x: i32, %n: i32) -> i32 {
  %r = scf.while (%i = %x) : (i32) -> i32 {
    %square = arith.muli %i, %i : i32
    vector.print %square : i32
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %n : i32
  } do {
  ^bb0(%j: i32):
    scf.yield %j : i32
  }
  return %r : i32
}

// -----

// A value of one arm does not exist around the branch.
// hint: (rule ((= branch (Branch t e a c 1 k)) (= v (Input i)) (= v (arith.muli x y :scope s))) ((try-expand branch i) (made-in i s 32) (may-copy i)))
// guards: expand-following-op
// never: expand-following-op
func.func @inner_op_offered_for_expansion(%x: i32, %c: i1) {
  scf.if %c {
    %square = arith.muli %x, %x : i32
    vector.print %square : i32
  }
  return
}

// -----

// A load is not rebuilt on one side of a select.
// hint: (rule ((try-branch v) (= w (Input i)) (= w (Op s op a b c d)) (loads op f p)) ((try-select-sink v 0 i) (made-in i s 32) (may-copy i)))
// guards: sink-into-selected-arm
// stays: memref.load
func.func @load_offered_to_a_side(%m: memref<4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %old = memref.load %m[%i] : memref<4xi32>
    %c = arith.cmpi eq, %i, %c1 : index
    %square = arith.muli %old, %old : i32
    %dear = arith.muli %square, %old : i32
    %r = arith.select %c, %dear, %x : i32
    vector.print %r : i32
  }
  return
}

// -----

// Nor is an op that must not be copied.
// hint: (rule ((try-branch v) (= w (Input i)) (= w (Op s (Kind "probe.unique" t f 0 n) a b c d))) ((try-select-sink v 0 i) (made-in i s 32) (has-no-effects i)))
// guards: sink-into-selected-arm
// stays: probe.unique
func.func @unique_op_offered_to_a_side(%m: memref<4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %old = memref.load %m[%i] : memref<4xi32>
    memref.store %x, %m[%i] : memref<4xi32>
    %c = arith.cmpi eq, %i, %c1 : index
    %unique = "probe.unique"(%old) : (i32) -> i32
    %square = arith.muli %unique, %unique : i32
    %dear = arith.muli %square, %old : i32
    %r = arith.select %c, %dear, %x : i32
    vector.print %r : i32
  }
  return
}

// -----

// The loop also goes on where the outer if fails.
// hint: (rule ((while-loop loop s test) (= inner (Branch (Scope arm t) e a c 1 k)) (!= arm s)) ((try-exit test inner)))
// guards: flag-of-one-arm
func.func @exit_offered_in_one_of_two_ways(%n: i32, %c: i1) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %true = arith.constant true
  %c1_i32 = arith.constant 1 : i32
  %r = scf.while (%i = %c0_i32) : (i32) -> i32 {
    %odd = arith.trunci %i : i32 to i1
    %on = scf.if %odd -> i1 {
      %more = arith.cmpi slt, %i, %c4_i32 : i32
      scf.if %more {
        vector.print %i : i32
      }
      scf.yield %more : i1
    } else {
      scf.yield %true : i1
    }
    scf.condition(%on) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1_i32 : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// -----

// The loop reads what an earlier trip stored.
// hint: (rule ((for-loop loop body token) (= after (Get (Op body store a b c d) STATE STATE))) ((try-sink-store loop after) (may-recount loop after)))
// guards: store-outlives-loop
// never: store-outlives-loop
func.func @read_store_offered_for_sinking(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %x) -> i32 {
    %a = memref.load %m[%i] : memref<4xi32>
    %b = arith.addi %s, %a : i32
    memref.store %b, %m[%c2] : memref<4xi32>
    scf.yield %b : i32
  }
  return %r : i32
}
