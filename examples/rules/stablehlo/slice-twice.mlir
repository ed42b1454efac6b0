module @jit_middle attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<32x8xf32>) -> tensor<8x8xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<32x8xf32>):
    %0 = "stablehlo.slice"(%arg0) <{limit_indices = array<i64: 28, 8>, start_indices = array<i64: 4, 0>, strides = array<i64: 1, 1>}> : (tensor<32x8xf32>) -> tensor<24x8xf32>
    %1 = "stablehlo.slice"(%0) <{limit_indices = array<i64: 10, 8>, start_indices = array<i64: 2, 0>, strides = array<i64: 1, 1>}> : (tensor<24x8xf32>) -> tensor<8x8xf32>
    func.return %1 : tensor<8x8xf32>
  }) : () -> ()
}
