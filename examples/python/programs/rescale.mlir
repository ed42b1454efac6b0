func.func @rescale(%data: memref<?xf32>, %stats: memref<2xf32>,
                   %n: index, %gain: f32, %report: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %peak = memref.load %stats[%c0] : memref<2xf32>
  %level = math.log %gain : f32
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %data[%i] : memref<?xf32>
    %root = math.sqrt %gain : f32
    %y = arith.mulf %x, %root : f32
    %same = arith.muli %i, %c1 : index
    memref.store %y, %data[%same] : memref<?xf32>
  }
  %r = scf.if %report -> f32 {
    %sum = arith.addf %peak, %level : f32
    scf.yield %sum : f32
  } else {
    scf.yield %zero : f32
  }
  return %r : f32
}
