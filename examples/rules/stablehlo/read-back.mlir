module @jit_read_back attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  "func.func"() <{arg_attrs = [{}, {}, {}], function_type = (tensor<128x128xf32>, tensor<4x4xf32>, tensor<i32>) -> tensor<4x4xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<128x128xf32>, %arg1: tensor<4x4xf32>, %arg2: tensor<i32>):
    %0 = "stablehlo.dynamic_update_slice"(%arg0, %arg1, %arg2, %arg2) : (tensor<128x128xf32>, tensor<4x4xf32>, tensor<i32>, tensor<i32>) -> tensor<128x128xf32>
    %1 = "stablehlo.dynamic_slice"(%0, %arg2, %arg2) <{slice_sizes = array<i64: 4, 4>}> : (tensor<128x128xf32>, tensor<i32>, tensor<i32>) -> tensor<4x4xf32>
    func.return %1 : tensor<4x4xf32>
  }) : () -> ()
}
