// guards: cell-unchanged-by-loop first-value-by-load first-value-by-safe-load
// needs: hoist
func.func @sum_in_a_cell(%m: memref<4xi32>, %k: index, %n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %m[%k] : memref<4xi32>
    %b = arith.addi %a, %x : i32
    memref.store %b, %m[%k] : memref<4xi32>
  }
  return %x : i32
}

// -----

// guards: cell-unchanged-by-loop
func.func @sum_in_a_cell_with_a_start(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %a = memref.load %m[%c0] : memref<4xi32>
    %b = arith.addi %a, %x : i32
    memref.store %b, %m[%c0] : memref<4xi32>
  }
  %r = memref.load %m[%c0] : memref<4xi32>
  return %r : i32
}

// -----

func.func @cell_beside_a_written_one(%m: memref<4xi32>, %n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %x, %m[%c0] : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %m[%c0] : memref<4xi32>
    memref.store %a, %m[%c1] : memref<4xi32>
  }
  return
}

// -----

// The assertion may end the program before the load faults.
// guards: cell-loaded-on-each-trip
// never: cell-loaded-on-each-trip
func.func @cell_loaded_after_an_assertion(%m: memref<4xi32>, %k: index, %c: i1, %x: i32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %c3 step %c1 {
    cf.assert %c, "c"
    %a = memref.load %m[%k] : memref<4xi32>
    %b = arith.addi %a, %x : i32
    memref.store %b, %m[%k] : memref<4xi32>
  }
  return
}

// -----

// guards: cell-loaded-on-each-trip first-value-by-safe-load
// never: cell-loaded-on-each-trip first-value-by-safe-load
func.func @cell_with_a_unique_load(%x: i32) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %m = memref.get_global @table : memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %a = "probe.fetch"(%m, %c1) : (memref<4xi32>, index) -> i32
    %b = arith.addi %a, %x : i32
    "probe.put"(%b, %m, %c1) : (i32, memref<4xi32>, index) -> ()
  }
  return
}
memref.global @table : memref<4xi32> = dense<7>

// -----

func.func @sum_in_a_global(%n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.get_global @table : memref<4xi32>
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %m[%c1] : memref<4xi32>
    %b = arith.addi %a, %x : i32
    memref.store %b, %m[%c1] : memref<4xi32>
  }
  return
}
memref.global @table : memref<4xi32> = dense<7>

// -----

func.func @counter_in_a_cell(%n: i32) -> i32 {
  %c0_i32 = arith.constant 0 : i32
  %c1_i32 = arith.constant 1 : i32
  %m = memref.alloca() : memref<i32>
  memref.store %c0_i32, %m[] : memref<i32>
  scf.while : () -> () {
    %i = memref.load %m[] : memref<i32>
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more)
  } do {
    %i = memref.load %m[] : memref<i32>
    %next = arith.addi %i, %c1_i32 : i32
    memref.store %next, %m[] : memref<i32>
    scf.yield
  }
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}

// -----

func.func @cell_through_blocks(%x: i32, %n: i32) -> i32 {
  %c1_i32 = arith.constant 1 : i32
  %m = memref.alloca() : memref<i32>
  memref.store %x, %m[] : memref<i32>
  cf.br ^test
^test:
  %i = memref.load %m[] : memref<i32>
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^body, ^done
^body:
  %next = arith.addi %i, %c1_i32 : i32
  memref.store %next, %m[] : memref<i32>
  vector.print %i : i32
  vector.print %n : i32
  vector.print %x : i32
  cf.br ^test
^done:
  %r = memref.load %m[] : memref<i32>
  return %r : i32
}

// -----

// The loop may not run, and then stores nothing.
// guards: store-after-sure-loop
// needs: hoist
func.func @store_on_each_trip(%m: memref<4xi32>, %n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %x) -> i32 {
    %b = arith.addi %s, %x : i32
    memref.store %b, %m[%c0] : memref<4xi32>
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

func.func @store_on_each_of_three_trips(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %x) -> i32 {
    %b = arith.addi %s, %x : i32
    memref.store %b, %m[%c0] : memref<4xi32>
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// guards: store-outlives-loop
func.func @store_that_the_last_trip_overwrites(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %x) -> i32 {
    %b = arith.addi %s, %x : i32
    memref.store %b, %m[%c2] : memref<4xi32>
    memref.store %x, %m[%i] : memref<4xi32>
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// guards: store-outlives-loop
// stays: probe.put
func.func @unique_store_on_each_trip(%m: memref<4xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%s = %x) -> i32 {
    %b = arith.addi %s, %x : i32
    "probe.put"(%b, %m, %c1) : (i32, memref<4xi32>, index) -> ()
    scf.yield %b : i32
  }
  return %r : i32
}
