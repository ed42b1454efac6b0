// applies: tail-call-to-loop
func.func @tail_call(%x: i32, %y: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %done = arith.cmpi eq, %x, %c0_i32 : i32
  %r = scf.if %done -> i32 {
    scf.yield %y : i32
  } else {
    vector.print %x : i32
    %less = arith.shrui %x, %c4_i32 : i32
    %again = func.call @tail_call(%less, %y) : (i32, i32) -> i32
    scf.yield %again : i32
  }
  return %r : i32
}

// -----

// never: tail-call-to-loop
func.func @weak_tail_call(%x: i32, %y: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %done = arith.cmpi eq, %x, %c0_i32 : i32
  %r = scf.if %done -> i32 {
    scf.yield %y : i32
  } else {
    vector.print %x : i32
    %less = arith.shrui %x, %c4_i32 : i32
    %again = func.call @weak_tail_call(%less, %y) : (i32, i32) -> i32
    scf.yield %again : i32
  }
  return %r : i32
}

// -----

// Each call has its own buffer.
// never: tail-call-to-loop
func.func @tail_call_with_alloca(%x: i32, %y: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %m = memref.alloca() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  func.call @use(%m) : (memref<i32>) -> ()
  %done = arith.cmpi eq, %x, %c0_i32 : i32
  %r = scf.if %done -> i32 {
    scf.yield %y : i32
  } else {
    vector.print %x : i32
    %less = arith.shrui %x, %c4_i32 : i32
    %again = func.call @tail_call_with_alloca(%less, %y) : (i32, i32) -> i32
    scf.yield %again : i32
  }
  return %r : i32
}
func.func private @use(memref<i32>)

// -----

// never: tail-call-to-loop
func.func @marked_tail_call(%x: i32, %y: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %done = arith.cmpi eq, %x, %c0_i32 : i32
  %r = scf.if %done -> i32 {
    scf.yield %y : i32
  } else {
    vector.print %x : i32
    %less = arith.shrui %x, %c4_i32 : i32
    %again = func.call @marked_tail_call(%less, %y) {mine} : (i32, i32) -> i32
    scf.yield %again : i32
  }
  return %r : i32
}

// -----

// Until the last trip, the loop would have no result to hand on.
// never: tail-call-to-loop
func.func @tail_call_for_a_buffer(%x: i32, %y: memref<4xi32>) -> memref<4xi32> {
  %c0_i32 = arith.constant 0 : i32
  %c4_i32 = arith.constant 4 : i32
  %done = arith.cmpi eq, %x, %c0_i32 : i32
  %r = scf.if %done -> memref<4xi32> {
    scf.yield %y : memref<4xi32>
  } else {
    vector.print %x : i32
    %less = arith.shrui %x, %c4_i32 : i32
    %again = func.call @tail_call_for_a_buffer(%less, %y) : (i32, memref<4xi32>) -> memref<4xi32>
    scf.yield %again : memref<4xi32>
  }
  return %r : memref<4xi32>
}

// -----

// Inlining brings in an affine op, and leaves a tail call. In a loop, %n would be no symbol.
// applies: inline-call
// never: tail-call-to-loop
// next tool:
func.func @tail_call_after_inlined_affine_op(%m: memref<4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  func.call @show(%m, %n) : (memref<4xf32>, index) -> ()
  %go = arith.cmpi sgt, %n, %c0 : index
  scf.if %go {
    func.call @again(%m, %n) : (memref<4xf32>, index) -> ()
  }
  return
}
func.func private @show(%m: memref<4xf32>, %n: index) {
  %x = affine.load %m[symbol(%n)] : memref<4xf32>
  vector.print %x : f32
  return
}
func.func private @again(%m: memref<4xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  %k = arith.subi %n, %c1 : index
  func.call @tail_call_after_inlined_affine_op(%m, %k) : (memref<4xf32>, index) -> ()
  return
}

// -----

// The other order: once it is a loop, the callee's affine op must stay out.
// applies: tail-call-to-loop
// never: inline-call
// next tool:
func.func @affine_callee_of_tail_loop(%m: memref<4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  func.call @show(%m, %n) : (memref<4xf32>, index) -> ()
  %go = arith.cmpi sgt, %n, %c0 : index
  scf.if %go {
    %k = arith.subi %n, %c1 : index
    func.call @affine_callee_of_tail_loop(%m, %k) : (memref<4xf32>, index) -> ()
  }
  return
}
func.func private @show(%m: memref<4xf32>, %n: index) {
  %x = affine.load %m[symbol(%n)] : memref<4xf32>
  vector.print %x : f32
  return
}

// -----

// Deallocation refuses a loop of jumps, even in a function beside the one with buffers.
// never: tail-call-to-loop
// next tool: --buffer-deallocation-pipeline
func.func @tail_call_in_blocks(%n: i8) -> i8 {
  %c1 = arith.constant 1 : i8
  %go = arith.cmpi ugt, %n, %c1 : i8
  cf.cond_br %go, ^more, ^end
^more:
  %k = arith.shrui %n, %c1 : i8
  %r = func.call @tail_call_in_blocks(%k) : (i8) -> i8
  return %r : i8
^end:
  return %n : i8
}
func.func @allocates() -> memref<i8> {
  %m = memref.alloc() : memref<i8>
  return %m : memref<i8>
}

// -----

// applies: tail-call-to-loop
// next tool: --buffer-deallocation-pipeline
func.func @tail_call_with_a_buffer_in_each_run(%n: i8) {
  %c1 = arith.constant 1 : i8
  %m = memref.alloc() : memref<i8>
  memref.store %n, %m[] : memref<i8>
  func.call @use(%m) : (memref<i8>) -> ()
  %go = arith.cmpi ugt, %n, %c1 : i8
  scf.if %go {
    %k = arith.shrui %n, %c1 : i8
    func.call @tail_call_with_a_buffer_in_each_run(%k) : (i8) -> ()
  }
  return
}
func.func private @use(memref<i8>)

// -----

// never: tail-call-to-loop
func.func @tail_call_that_swaps_buffers(%n: i8, %a: memref<i8>, %b: memref<i8>) {
  %c1 = arith.constant 1 : i8
  memref.store %n, %a[] : memref<i8>
  %go = arith.cmpi ugt, %n, %c1 : i8
  scf.if %go {
    %k = arith.shrui %n, %c1 : i8
    func.call @tail_call_that_swaps_buffers(%k, %b, %a) : (i8, memref<i8>, memref<i8>) -> ()
  }
  return
}
