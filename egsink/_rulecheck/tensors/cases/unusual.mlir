// What StableHLO allows and JAX does not write.

// Ops that change nothing, beside some that only seem so.
func.func @main(%x: tensor<3x3xf32>, %n: tensor<2xi32>) -> (tensor<3x3xf32>, tensor<2xi32>, tensor<3x3xf32>) {
  %0 = stablehlo.convert %x : tensor<3x3xf32>
  %1 = stablehlo.reshape %0 : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %2 = stablehlo.transpose %1, dims = [0, 1] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %3 = stablehlo.slice %2 [0:3, 0:3] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %4 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %5 = stablehlo.convert %n : tensor<2xi32>
  %6 = stablehlo.broadcast_in_dim %x, dims = [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  return %4, %5, %6 : tensor<3x3xf32>, tensor<2xi32>, tensor<3x3xf32>
}

// -----

// Converts to booleans.
func.func @main(%m: tensor<3xi1>, %flag: tensor<i1>, %x: tensor<3xf32>)
    -> (tensor<3xi1>, tensor<i1>, tensor<3xi8>, tensor<3xi1>, tensor<3x3xi1>) {
  %0 = stablehlo.convert %m : (tensor<3xi1>) -> tensor<3xi32>
  %1 = stablehlo.convert %0 : (tensor<3xi32>) -> tensor<3xi1>
  %2 = stablehlo.convert %flag : (tensor<i1>) -> tensor<f16>
  %3 = stablehlo.convert %2 : (tensor<f16>) -> tensor<i1>
  %4 = stablehlo.convert %0 : (tensor<3xi32>) -> tensor<3xi8>
  %5 = stablehlo.convert %x : (tensor<3xf32>) -> tensor<3xi32>
  %6 = stablehlo.convert %5 : (tensor<3xi32>) -> tensor<3xi1>
  %7 = stablehlo.broadcast_in_dim %x, dims = [0] : (tensor<3xf32>) -> tensor<3x3xf32>
  %8 = stablehlo.convert %7 : (tensor<3x3xf32>) -> tensor<3x3xi1>
  return %1, %3, %4, %6, %8 : tensor<3xi1>, tensor<i1>, tensor<3xi8>, tensor<3xi1>, tensor<3x3xi1>
}

// -----

// A mask and weights that a broadcast also transposes.
func.func @main(%m: tensor<2x2xi1>, %a: tensor<2x2x2xi32>, %w: tensor<2x2xi32>) -> tensor<2x2x2xi32> {
  %0 = stablehlo.broadcast_in_dim %w, dims = [2, 1] : (tensor<2x2xi32>) -> tensor<2x2x2xi32>
  %1 = stablehlo.dot_general %a, %0, batching_dims = [0] x [0], contracting_dims = [2] x [1]
    : (tensor<2x2x2xi32>, tensor<2x2x2xi32>) -> tensor<2x2x2xi32>
  %2 = stablehlo.broadcast_in_dim %m, dims = [2, 0] : (tensor<2x2xi1>) -> tensor<2x2x2xi1>
  %3 = stablehlo.select %2, %1, %a : tensor<2x2x2xi1>, tensor<2x2x2xi32>
  return %3 : tensor<2x2x2xi32>
}

// -----

// The numbers of an index lie along the first axis, or along none.
func.func @main(%a: tensor<6x1xi32>, %b: tensor<1x6xi32>, %i: tensor<2x2xi32>, %x: tensor<3x2xf32>, %k: tensor<16xi32>)
    -> (tensor<2xi32>, tensor<2xi32>, tensor<16x2xf32>) {
  %0 = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<6x1xi32>, tensor<1x6xi32>) -> tensor<6x6xi32>
  %1 = "stablehlo.gather"(%0, %i) {slice_sizes = array<i64: 1, 1>, dimension_numbers =
    #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 0>}
    : (tensor<6x6xi32>, tensor<2x2xi32>) -> tensor<2xi32>
  %2 = stablehlo.slice %a [0:2, 0:1] : (tensor<6x1xi32>) -> tensor<2x1xi32>
  %3 = stablehlo.dot_general %2, %2, contracting_dims = [1] x [1] : (tensor<2x1xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  %4 = stablehlo.iota dim = 0 : tensor<2xi32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<2xi32>) -> tensor<2x1xi32>
  %6 = stablehlo.concatenate %5, %5, dim = 1 : (tensor<2x1xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  %7 = "stablehlo.gather"(%3, %6) {slice_sizes = array<i64: 1, 1>, dimension_numbers =
    #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 0>}
    : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2xi32>
  %8 = "stablehlo.gather"(%x, %k) {slice_sizes = array<i64: 1, 2>, dimension_numbers =
    #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
    : (tensor<3x2xf32>, tensor<16xi32>) -> tensor<16x2xf32>
  return %1, %7, %8 : tensor<2xi32>, tensor<2xi32>, tensor<16x2xf32>
}

// -----

// A test of an LU factorization that singular matrices fail.
func.func @main(%a: tensor<2x2xf32>, %other: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %lu:3 = stablehlo.custom_call @lapack_sgetrf_ffi(%a) {mhlo.backend_config = {},
    operand_layouts = [dense<[0, 1]> : tensor<2xindex>],
    result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<0> : tensor<1xindex>, dense<> : tensor<0xindex>]}
    : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2xi32>, tensor<i32>)
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.compare EQ, %lu#2, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i1>) -> tensor<2x2xi1>
  %2 = stablehlo.select %1, %lu#0, %other : tensor<2x2xi1>, tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

// -----

// A sum over no axis.
func.func @main(%a: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %zeros = stablehlo.constant dense<0> : tensor<2x2xi32>
  %0 = stablehlo.iota dim = 0 : tensor<2x2xi32>
  %1 = stablehlo.iota dim = 1 : tensor<2x2xi32>
  %2 = stablehlo.compare EQ, %0, %1 : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi1>
  %3 = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %4 = stablehlo.select %2, %3, %zeros : tensor<2x2xi1>, tensor<2x2xi32>
  %5 = stablehlo.reduce(%4 init: %zero) applies stablehlo.add across dimensions = [] : (tensor<2x2xi32>, tensor<i32>) -> tensor<2x2xi32>
  return %5 : tensor<2x2xi32>
}

// -----

// A reversed kernel.
func.func @main(%x: tensor<1x4x1xi32>, %k: tensor<2x1x1xi32>) -> tensor<1x3x1xi32> {
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {reverse = [true]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x1xi32>, tensor<2x1x1xi32>) -> tensor<1x3x1xi32>
  return %0 : tensor<1x3x1xi32>
}

// -----

// The gradient of a pool with padding, which JAX would apply beforehand.
func.func @main(%x: tensor<4xf32>, %g: tensor<2xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = "stablehlo.select_and_scatter"(%x, %g, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %keeps = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %keeps : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>}
    : (tensor<4xf32>, tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
