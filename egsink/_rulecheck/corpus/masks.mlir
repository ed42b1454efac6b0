// guards: spread-scalar condition-without-poison
func.func @select_behind_broadcasts(%c: tensor<i1>, %x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %same = "stablehlo.convert"(%c) : (tensor<i1>) -> tensor<i1>
  %still = "stablehlo.broadcast_in_dim"(%same) <{broadcast_dimensions = array<i64>}> : (tensor<i1>) -> tensor<i1>
  %not = "stablehlo.not"(%still) : (tensor<i1>) -> tensor<i1>
  %one = "stablehlo.broadcast_in_dim"(%not) <{broadcast_dimensions = array<i64>}> : (tensor<i1>) -> tensor<1xi1>
  %mask = "stablehlo.broadcast_in_dim"(%one) <{broadcast_dimensions = array<i64: 0>}> : (tensor<1xi1>) -> tensor<4xi1>
  %a = "stablehlo.tanh"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %r = "stablehlo.select"(%mask, %a, %y) : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

// guards: condition-without-poison
func.func @select_of_costly_work(%c: tensor<i1>, %x: tensor<400xf32>) -> tensor<400xf32> {
  %a = "stablehlo.tanh"(%x) : (tensor<400xf32>) -> tensor<400xf32>
  %r = "stablehlo.select"(%c, %a, %x) : (tensor<i1>, tensor<400xf32>, tensor<400xf32>) -> tensor<400xf32>
  return %r : tensor<400xf32>
}

// -----

// An argument may be poison.
// guards: condition-without-poison
// never: condition-without-poison select-to-if
func.func @select_on_argument(%c: i1, %x: f32, %y: f32) -> f32 {
  %a = arith.divf %x, %y : f32
  %r = arith.select %c, %a, %y : f32
  return %r : f32
}

// -----

// A vector is no scalar, and the dimensions may be swapped.
// guards: spread-scalar spread-nowhere
// never: spread-scalar spread-nowhere
func.func @broadcast_that_transposes(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %r = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64: 1, 0>}> : (tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----

// guards: spread-nowhere
// never: spread-nowhere
func.func @broadcast_of_scalar(%x: tensor<i32>) -> tensor<4xi32> {
  %r = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

// guards: convert-nothing convert-bit
// never: convert-nothing convert-bit
func.func @conversion_of_number(%x: tensor<i8>) -> tensor<i32> {
  %r = "stablehlo.convert"(%x) : (tensor<i8>) -> tensor<i32>
  return %r : tensor<i32>
}

// -----

// guards: convert-bit
// never: convert-bit
func.func @conversion_of_bit_to_bit(%c: tensor<i1>) -> tensor<i1> {
  %r = "stablehlo.convert"(%c) : (tensor<i1>) -> tensor<i1>
  return %r : tensor<i1>
}

// -----

// guards: convert-bit
// never: product-is-select
func.func @conversions_of_bit(%c: tensor<i1>, %x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %n = "stablehlo.convert"(%c) : (tensor<i1>) -> tensor<i32>
  %f = "stablehlo.convert"(%n) : (tensor<i32>) -> tensor<f32>
  %flags = "stablehlo.broadcast_in_dim"(%f) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<4xf32>
  %r = "stablehlo.multiply"(%flags, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %mask = "stablehlo.broadcast_in_dim"(%c) <{broadcast_dimensions = array<i64>}> : (tensor<i1>) -> tensor<4xi1>
  %ones = "stablehlo.convert"(%mask) : (tensor<4xi1>) -> tensor<4xf32>
  %s = "stablehlo.multiply"(%x, %ones) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r, %s : tensor<4xf32>, tensor<4xf32>
}

// -----

func.func @products_with_flag(%c: i1, %d: i1, %x: vector<4xf32>) -> vector<4xf32> {
  %flag = arith.uitofp %c : i1 to f32
  %flags = vector.broadcast %flag : f32 to vector<4xf32>
  %mask = vector.broadcast %c : i1 to vector<4xi1>
  %r = scf.if %d -> vector<4xf32> {
    %a = arith.mulf %flags, %x fastmath<fast> : vector<4xf32>
    scf.yield %a : vector<4xf32>
  } else {
    %ones = arith.uitofp %mask : vector<4xi1> to vector<4xf32>
    %b = arith.mulf %x, %ones fastmath<fast> : vector<4xf32>
    scf.yield %b : vector<4xf32>
  }
  // The flags leave the sign of a zero open, and this sum hides it.
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %unsigned = arith.addf %r, %zeros : vector<4xf32>
  return %unsigned : vector<4xf32>
}

// -----

// guards: product-is-select
// never: product-is-select
func.func @product_that_may_be_nan(%c: i1, %x: f32) -> f32 {
  %flag = arith.uitofp %c : i1 to f32
  %r = arith.mulf %flag, %x fastmath<ninf,nsz> : f32
  return %r : f32
}

// -----

// guards: product-is-select
// never: product-is-select
func.func @product_that_may_be_infinite(%c: i1, %x: f32) -> f32 {
  %flag = arith.uitofp %c : i1 to f32
  %r = arith.mulf %flag, %x fastmath<nnan,nsz> : f32
  return %r : f32
}

// -----

// guards: product-is-select
// never: product-is-select
func.func @product_whose_sign_counts(%c: i1, %x: f32) -> f32 {
  %flag = arith.uitofp %c : i1 to f32
  %r = arith.mulf %flag, %x fastmath<nnan,ninf> : f32
  return %r : f32
}

// -----

// guards: product-is-select
// never: product-is-select
func.func @product_with_attribute(%c: i1, %x: f32) -> f32 {
  %flag = arith.uitofp %c : i1 to f32
  %r = arith.mulf %flag, %x fastmath<fast> {user.tag} : f32
  return %r : f32
}

// -----

func.func @selects_on_one_condition(%c: i1, %x: i32, %y: i32, %z: i32) -> (i32, i32) {
  %a = arith.select %c, %x, %y : i32
  %r = arith.select %c, %a, %z : i32
  %s = arith.select %c, %z, %a : i32
  return %r, %s : i32, i32
}

// -----

// guards: indicator-of-bit
// never: indicator-of-bit
func.func @product_with_number(%n: i8, %x: f32) -> f32 {
  %factor = arith.uitofp %n : i8 to f32
  %r = arith.mulf %factor, %x fastmath<fast> : f32
  return %r : f32
}

// -----

func.func @product_with_converted_flag(%c: i1, %x: vector<4xf32>) -> vector<4xf32> {
  %mask = vector.broadcast %c : i1 to vector<4xi1>
  %whole = "probe.convert"(%mask) : (vector<4xi1>) -> vector<4xi32>
  %flags = "probe.convert"(%whole) : (vector<4xi32>) -> vector<4xf32>
  %r = arith.mulf %flags, %x fastmath<fast> : vector<4xf32>
  // The flags leave the sign of a zero open, and this sum hides it.
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %unsigned = arith.addf %r, %zeros : vector<4xf32>
  return %unsigned : vector<4xf32>
}
