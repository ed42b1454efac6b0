// applies: inline-call
func.func @calls_with_effects(%m: memref<4xi32>, %x: i32, %c: i1) -> i32 {
  %a = func.call @blocks(%x, %c) : (i32, i1) -> i32
  %r = scf.if %c -> i32 {
    %b = func.call @exchange(%m, %a) : (memref<4xi32>, i32) -> i32
    scf.yield %b : i32
  } else {
    scf.yield %a : i32
  }
  %s = func.call @exchange(%m, %r) : (memref<4xi32>, i32) -> i32
  return %s : i32
}
func.func private @exchange(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %old = memref.load %m[%c0] : memref<4xi32>
  memref.store %x, %m[%c0] : memref<4xi32>
  return %old : i32
}
func.func private @blocks(%x: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^print, ^done
^print:
  vector.print %x : i32
  %y = arith.addi %x, %x : i32
  return %y : i32
^done:
  return %x : i32
}

// -----

// The linker may pick another body.
// never: inline-call
func.func @weak_callee(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// never: inline-call
func.func @no_inline_callee(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 attributes {no_inline} {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// never: inline-call
func.func @no_inline_call(%x: i32) -> i32 {
  %r = func.call @callee(%x) {no_inline} : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// never: inline-call
func.func @recursive_callee(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 {
  %c3 = arith.constant 3 : i32
  %more = arith.cmpi ugt, %x, %c3 : i32
  %r = scf.if %more -> i32 {
    %less = arith.shrui %x, %c3 : i32
    %y = func.call @callee(%less) : (i32) -> i32
    scf.yield %y : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

// -----

// In the caller's loop, the alloca would pile up.
// never: inline-call
func.func @callee_with_alloca(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 {
  %m = memref.alloca() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  %y = memref.load %m[] : memref<i32>
  return %y : i32
}

// -----

// never: inline-call
func.func @callee_for_another_target(%x: i32) -> i32 {
  %r = func.call @callee(%x) : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 attributes {passthrough = [["target-cpu", "skylake"]]} {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// An argument is a valid symbol, and a value computed in a loop is not.
// never: inline-call
func.func @affine_callee_in_loop(%m: memref<4xi32>, %k: memref<4xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %j = memref.load %k[%c0] : memref<4xindex>
    func.call @callee(%m, %j) : (memref<4xi32>, index) -> ()
  }
  return
}
func.func private @callee(%m: memref<4xi32>, %j: index) {
  %x = affine.load %m[symbol(%j)] : memref<4xi32>
  vector.print %x : i32
  return
}

// -----

// A region of an scf.if holds one block.
// never: inline-call
func.func @blocks_in_a_region(%x: i32, %c: i1) {
  scf.if %c {
    func.call @callee(%x, %c) : (i32, i1) -> ()
  }
  return
}
func.func private @callee(%x: i32, %c: i1) {
  cf.cond_br %c, ^print, ^done
^print:
  vector.print %x : i32
  return
^done:
  return
}

// -----

// never: inline-call
func.func @marked_call(%x: i32) -> i32 {
  %r = func.call @callee(%x) {mine} : (i32) -> i32
  return %r : i32
}
func.func private @callee(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

// -----

// never: inline-call
func.func @call_of_another_type(%x: i32) -> i64 {
  %r = "llvm.call"(%x) <{callee = @callee}> : (i32) -> i64
  return %r : i64
}
func.func private @callee(%x: i32) -> i32 {
  return %x : i32
}
