// A load is no plain value, wherever sinking is tried.
// hint: (rule ((= inner (In s value))) ((try-sink inner) (sole-reader inner)) :ruleset early)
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

// The caller can read this buffer.
// hint: (rule ((step after before written read)) ((try-drop-write after 0)))
// guards: drop-unread-write
func.func @store_offered_for_dropping(%m: memref<4xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  return
}
