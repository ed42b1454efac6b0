func.func @cubic(%x: f64, %a: f64, %b: f64, %c: f64, %d: f64) -> f64 {
  %two = arith.constant 2.0 : f64
  %three = arith.constant 3.0 : f64
  %square = math.powf %x, %two fastmath<reassoc> : f64
  %cube = math.powf %x, %three fastmath<reassoc> : f64
  %first = arith.mulf %b, %x fastmath<reassoc> : f64
  %second = arith.mulf %c, %square fastmath<reassoc> : f64
  %third = arith.mulf %d, %cube fastmath<reassoc> : f64
  %line = arith.addf %a, %first fastmath<reassoc> : f64
  %parabola = arith.addf %line, %second fastmath<reassoc> : f64
  %sum = arith.addf %parabola, %third fastmath<reassoc> : f64
  return %sum : f64
}
