"""Small functions for the API's tests. Each starts on line 1."""

SINKABLE = """\
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  %q = arith.divui %a, %b : i32
  %r = scf.if %c -> i32 {
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
"""

LOAD_BEFORE_STORE = """\
func.func @f(%c: i1, %a: i32, %m: memref<i32>, %n: memref<i32>) -> i32 {
  memref.store %a, %m[] : memref<i32>
  func.call @outside() : () -> ()
  %old = memref.load %m[] : memref<i32>
  memref.store %a, %n[] : memref<i32>
  %r = scf.if %c -> i32 {
    %t = arith.divui %old, %a : i32
    scf.yield %t : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
func.func private @outside()
"""

USED_IN_LOOP = """\
func.func @f(%c: i1, %a: i32, %n: index, %m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = arith.muli %a, %a : i32
  scf.for %i = %c0 to %n step %c1 {
    scf.if %c {
      memref.store %p, %m[%i] : memref<?xi32>
    }
  }
  return
}
"""

INVARIANT = """\
func.func @f(%a: i32, %n: index, %m: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %p = arith.muli %a, %a : i32
    %q = arith.addi %p, %a : i32
    memref.store %q, %m[%i] : memref<?xi32>
  }
  return
}
"""

WHILE_IF = """\
func.func @f(%n: i32) -> i32 {
  %r = scf.while (%x = %n) : (i32) -> i32 {
    %more = arith.cmpi ugt, %x, %n : i32
    %next = scf.if %more -> i32 {
      %y = arith.muli %x, %x : i32
      scf.yield %y : i32
    } else {
      scf.yield %x : i32
    }
    scf.condition(%more) %next : i32
  } do {
  ^bb0(%x: i32):
    scf.yield %x : i32
  }
  return %r : i32
}
"""

PARTLY_DEAD_STORE = """\
func.func @f(%c: i1, %a: i32, %b: i32, %m: memref<i32>) {
  memref.store %a, %m[] : memref<i32>
  scf.if %c {
    memref.store %b, %m[] : memref<i32>
  }
  return
}
"""

COSTLY_SELECT = """\
func.func @f(%n: index, %a: f32, %m: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %m[%i] : memref<?xf32>
    %y = {op} %x : f32
    %c = arith.cmpi ult, %i, %c5 : index
    %z = arith.select %c, %y, %a : f32
    memref.store %z, %m[%i] : memref<?xf32>
  }
  return
}
"""

EFFECT_AFTER_IF = """\
func.func @f(%c: i1, %a: i32, %m: memref<i32>) {
  %x = scf.if %c -> i32 {
    vector.print %a : i32
    %y = arith.muli %a, %a : i32
    scf.yield %y : i32
  } else {
    scf.yield %a : i32
  }
  memref.store %x, %m[] : memref<i32>
  %z = memref.load %m[] : memref<i32>
  vector.print %z : i32
  return
}
"""
TESTS_ITS_COUNTER = """\
func.func @f(%m: memref<64xi32>, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  scf.for %i = %c0 to %c64 step %c1 {
    %early = arith.cmpi slt, %i, %c32 : index
    scf.if %early {
      vector.print %x : i32
    }
    memref.store %x, %m[%i] : memref<64xi32>
  }
  return
}
"""
