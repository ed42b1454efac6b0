module @jit_cubic attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<1024xf32>) -> tensor<1024xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<1024xf32>):
    %0 = "stablehlo.constant"() <{value = dense<3.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %1 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<1024xf32>
    %2 = "stablehlo.power"(%arg0, %1) : (tensor<1024xf32>, tensor<1024xf32>) -> tensor<1024xf32>
    %3 = "stablehlo.constant"() <{value = dense<2.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %4 = "stablehlo.broadcast_in_dim"(%3) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<1024xf32>
    %5 = "stablehlo.power"(%arg0, %4) : (tensor<1024xf32>, tensor<1024xf32>) -> tensor<1024xf32>
    %6 = "stablehlo.add"(%2, %5) : (tensor<1024xf32>, tensor<1024xf32>) -> tensor<1024xf32>
    func.return %6 : tensor<1024xf32>
  }) : () -> ()
}
