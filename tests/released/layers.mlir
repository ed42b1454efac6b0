func.func @last_row(%x: tensor<64x64xf32>) -> tensor<1x64xf32> {
  %0 = "nn.gelu"(%x) : (tensor<64x64xf32>) -> tensor<64x64xf32>
  %1 = "stablehlo.slice"(%0) <{limit_indices = array<i64: 64, 64>, start_indices = array<i64: 63, 0>, strides = array<i64: 1, 1>}> : (tensor<64x64xf32>) -> tensor<1x64xf32>
  return %1 : tensor<1x64xf32>
}
func.func @advance(%x: tensor<i32>, %k: tensor<i32>, %n: tensor<i32>) -> tensor<i32> {
  %one = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %0:2 = "stablehlo.while"(%one, %x) ({
  ^bb0(%i: tensor<i32>, %sum: tensor<i32>):
    %more = "stablehlo.compare"(%i, %n) <{comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "stablehlo.return"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %sum: tensor<i32>):
    %j = "stablehlo.add"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %next = "stablehlo.add"(%sum, %k) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "stablehlo.return"(%j, %next) : (tensor<i32>, tensor<i32>) -> ()
  }) : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#1 : tensor<i32>
}
