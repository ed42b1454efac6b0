// Only one arm reads the product.
func.func @project(%wanted: i1, %x: tensor<1x64x64xf32>, %weights: tensor<1x64x64xf32>)
    -> tensor<1x64x64xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %product = tosa.matmul %x, %weights, %zero, %zero
      : (tensor<1x64x64xf32>, tensor<1x64x64xf32>, tensor<1xf32>, tensor<1xf32>)
      -> tensor<1x64x64xf32>
  %result = scf.if %wanted -> tensor<1x64x64xf32> {
    scf.yield %product : tensor<1x64x64xf32>
  } else {
    scf.yield %x : tensor<1x64x64xf32>
  }
  return %result : tensor<1x64x64xf32>
}
