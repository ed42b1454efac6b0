// flags:

// A symbol stays at the top level, while other values sink, into an affine.if too.
// expect: addi if{mulf for{store}}{} if{divf store}{}
func.func @affine_symbol(%m: memref<?xf32>, %n: index, %a: f32, %c: i1, %k: index) {
  %s = arith.addi %n, %k : index
  %p = arith.divf %a, %a : f32
  %q = arith.mulf %a, %a : f32
  scf.if %c {
    affine.for %i = 0 to %s {
      affine.store %q, %m[%i + symbol(%s)] : memref<?xf32>
    }
  }
  affine.if affine_set<()[s0] : (s0 - 10 >= 0)>()[%n] {
    affine.store %p, %m[0] : memref<?xf32>
  }
  return
}

// A division is copied into the two cases that read it.
// expect: index_switch{}{}{divsi}{divsi addi}
func.func @switch_copies(%k: index, %a: i32, %b: i32) -> i32 {
  %p = arith.divsi %a, %b : i32
  %r = scf.index_switch %k -> i32
  case 1 { scf.yield %a : i32 }
  case 2 { scf.yield %p : i32 }
  case 7 { %x = arith.addi %p, %a : i32
    scf.yield %x : i32 }
  default { scf.yield %b : i32 }
  return %r : i32
}

// Two ifs on one condition become one.
// expect: if{store addi store}{}
func.func @merge_ifs(%c: i1, %a: i32, %m: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.if %c { memref.store %a, %m[%c0] : memref<4xi32> }
  %b = arith.addi %a, %a : i32
  scf.if %c { memref.store %b, %m[%c1] : memref<4xi32> }
  return
}

// A store that one arm overwrites moves to the other.
// expect: if{store}{store}
func.func @partly_dead_store(%c: i1, %a: i32, %b: i32, %m: memref<i32>) {
  memref.store %a, %m[] : memref<i32>
  scf.if %c { memref.store %b, %m[] : memref<i32> }
  return
}

// The first store is overwritten.
// expect: store
func.func @dead_store(%c: i1, %a: i32, %b: i32, %m: memref<i32>) {
  memref.store %a, %m[] : memref<i32>
  memref.store %b, %m[] : memref<i32>
  return
}

// Stores are forwarded through both arms, and the cell is then unused.
// expect: select
func.func @promoted_cell(%c: i1, %a: i32, %b: i32) -> i32 {
  %m = memref.alloca() : memref<i32>
  memref.store %a, %m[] : memref<i32>
  scf.if %c { memref.store %b, %m[] : memref<i32> }
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}

// The loop may not run, so its invariant load and division get a guard.
// expect: cmpi if{load divsi}{} for{addi}
func.func @guarded_load(%n: index, %m: memref<i32>, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %v = memref.load %m[] : memref<i32>
    %d = arith.divsi %a, %v : i32
    %t = arith.addi %s, %d : i32
    scf.yield %t : i32
  }
  return %r : i32
}

// The same for a division alone.
// expect: cmpi if{divsi}{} for{xori addi}
func.func @guarded_division(%n: index, %v: i32, %a: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %a) -> i32 {
    %d = arith.divsi %a, %v : i32
    %t = arith.xori %s, %d : i32
    %u = arith.addi %t, %s : i32
    scf.yield %u : i32
  }
  return %r : i32
}

// A condition that cannot be poison may be branched on.
// expect: for{cmpi if{load exp}{} store}
func.func @select_to_if(%n: index, %a: f32, %m: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  scf.for %i = %c0 to %n step %c1 {
    %c = arith.cmpi ult, %i, %c5 : index
    %v = memref.load %m[%i] : memref<?xf32>
    %e = math.exp %v : f32
    %r = arith.select %c, %e, %a : f32
    memref.store %r, %m[%i] : memref<?xf32>
  }
  return
}

// The counter's last value is read behind the loop.
// expect: maxsi for{store}
func.func @exit_value(%n: i32, %m: memref<i32>) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %r = scf.while (%i = %c0) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    memref.store %i, %m[] : memref<i32>
    %j = arith.addi %i, %c1 : i32
    scf.yield %j : i32
  }
  return %r : i32
}

// The inner if always runs, though its arm is dearer than the average of both.
// expect: if{exp store}{}
func.func @repeated_condition(%c: i1, %a: f32, %m: memref<f32>) {
  scf.if %c {
    scf.if %c {
      %e = math.exp %a : f32
      memref.store %e, %m[] : memref<f32>
    }
  }
  return
}

// A matmul sinks with the tensors that it fills.
// expect: if{empty fill{} matmul{mulf addf}}{}
func.func @matmul(%c: i1, %a: tensor<8x8xf32>, %b: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<8x8xf32>
  %f = linalg.fill ins(%z : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %p = linalg.matmul ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%f : tensor<8x8xf32>) -> tensor<8x8xf32>
  %r = scf.if %c -> tensor<8x8xf32> { scf.yield %p : tensor<8x8xf32> } else { scf.yield %a : tensor<8x8xf32> }
  return %r : tensor<8x8xf32>
}

// What both arms compute is computed once.
// expect: divsi if{store}{store}
func.func @both_arms(%c: i1, %a: i32, %b: i32, %m: memref<i32>, %n: memref<i32>) {
  scf.if %c {
    %d = arith.divsi %a, %b : i32
    memref.store %d, %m[] : memref<i32>
  } else {
    %d = arith.divsi %a, %b : i32
    memref.store %d, %n[] : memref<i32>
  }
  return
}

// A whole invariant if leaves the loop.
// expect: exp select for{store}
func.func @invariant_if(%c: i1, %a: f32, %m: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    %r = scf.if %c -> f32 { %e = math.exp %a : f32
       scf.yield %e : f32 } else { scf.yield %a : f32 }
    memref.store %r, %m[%i] : memref<8xf32>
  }
  return
}

// A loop that surely ends and whose result is unused is dead.
// expect:
func.func @counts_down(%n: i32) {
  %c0 = arith.constant 0 : i32
  %down = arith.constant -1 : i32
  %r = scf.while (%i = %n) : (i32) -> i32 {
    %more = arith.cmpi sgt, %i, %c0 : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %j = arith.addi %i, %down : i32
    scf.yield %j : i32
  }
  return
}

// An even step may miss the bound for ever, and so may a bound that is met only by wrapping.
// expect: while{cmpi}{addi} while{cmpi}{addi}
func.func @may_not_end(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %r = scf.while (%i = %c0) : (i32) -> i32 {
    %more = arith.cmpi ne, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %j = arith.addi %i, %c2 : i32
    scf.yield %j : i32
  }
  %s = scf.while (%i = %c0) : (i32) -> i32 {
    %more = arith.cmpi sle, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %j = arith.addi %i, %c1 : i32
    scf.yield %j : i32
  }
  return
}

// Memory that nothing reads is neither allocated, written nor freed.
// expect:
func.func @unread_buffer(%a: i32) {
  %m = memref.alloc() : memref<i32>
  memref.store %a, %m[] : memref<i32>
  memref.dealloc %m : memref<i32>
  return
}

// While the allocation stays, so does its free.
// expect: alloc dim dealloc
func.func @measured_buffer(%a: i32, %n: index, %i: index) -> index {
  %m = memref.alloc(%n) : memref<?xi32>
  memref.store %a, %m[%i] : memref<?xi32>
  %size = memref.dim %m, %i : memref<?xi32>
  memref.dealloc %m : memref<?xi32>
  return %size : index
}

// The if could also become selects, but leaving the before region is better.
// expect: for{muli addi}
func.func @sum_of_squares(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.while (%i = %zero, %sum = %zero) : (i32, i32) -> (i32, i32) {
    %more = arith.cmpi slt, %i, %n : i32
    %next:2 = scf.if %more -> (i32, i32) {
      %square = arith.muli %i, %i : i32
      %total = arith.addi %sum, %square : i32
      %j = arith.addi %i, %one : i32
      scf.yield %j, %total : i32, i32
    } else {
      scf.yield %i, %sum : i32, i32
    }
    scf.condition(%more) %next#0, %next#1 : i32, i32
  } do {
  ^bb0(%i: i32, %sum: i32):
    scf.yield %i, %sum : i32, i32
  }
  return %r#1 : i32
}
