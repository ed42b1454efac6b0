func.func @main(%x: tensor<4096xf32>, %y: tensor<4096xf32>) -> tensor<4096xf32> {
  %a = func.call @weight(%x) : (tensor<4096xf32>) -> tensor<4096xf32>
  %b = func.call @weight(%y) : (tensor<4096xf32>) -> tensor<4096xf32>
  %c = "stablehlo.multiply"(%a, %b) : (tensor<4096xf32>, tensor<4096xf32>) -> tensor<4096xf32>
  return %c : tensor<4096xf32>
}
func.func private @weight(%x: tensor<4096xf32>) -> tensor<4096xf32> {
  %e = "stablehlo.exponential"(%x) : (tensor<4096xf32>) -> tensor<4096xf32>
  return %e : tensor<4096xf32>
}
