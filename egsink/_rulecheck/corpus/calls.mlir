// Anyone may call it.
// guards: constant-argument
func.func @public_function_with_a_constant(%x: i32) -> i32 {
  %r = arith.muli %x, %x : i32
  return %r : i32
}
func.func private @caller() -> i32 {
  %c3_i32 = arith.constant 3 : i32
  %r = func.call @public_function_with_a_constant(%c3_i32) : (i32) -> i32
  return %r : i32
}

// -----

func.func private @private_function_with_a_constant(%x: i32, %y: i32) -> i32 {
  %r = arith.muli %x, %y : i32
  return %r : i32
}
func.func private @caller(%y: i32) -> i32 {
  %c3_i32 = arith.constant 3 : i32
  %r = func.call @private_function_with_a_constant(%c3_i32, %y) : (i32, i32) -> i32
  return %r : i32
}

// -----

func.func @constant_result(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 attributes {no_inline} {
  %c3_i32 = arith.constant 3 : i32
  vector.print %x : i32
  return %c3_i32 : i32
}

// -----

// The linker may pick another body.
// guards: constant-result
func.func @constant_result_of_weak_callee(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %c3_i32 = arith.constant 3 : i32
  vector.print %x : i32
  return %c3_i32 : i32
}

// -----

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

// guards: tail-call-to-loop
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
// guards: tail-call-to-loop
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

// guards: tail-call-to-loop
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
// guards: tail-call-to-loop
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
