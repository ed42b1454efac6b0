func.func @normalize(%x: f32, %squares: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %length = math.sqrt %squares fastmath<afn> : f32
  %scale = arith.divf %one, %length fastmath<afn> : f32
  %unit = arith.mulf %x, %scale : f32
  return %unit : f32
}

func.func private @fast_inv_sqrt(%x: f32) -> f32 {
  %one = arith.constant 1 : i32
  %magic = arith.constant 0x5F3759DF : i32
  %bits = arith.bitcast %x : f32 to i32
  %half = arith.shrui %bits, %one : i32
  %guess = arith.subi %magic, %half : i32
  %root = arith.bitcast %guess : i32 to f32
  return %root : f32
}
