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
