module @jit_total attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  "func.func"() <{arg_attrs = [{}], function_type = (tensor<20000x8xi32>) -> tensor<8xi32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg2: tensor<20000x8xi32>):
    %3 = "stablehlo.slice"(%arg2) <{limit_indices = array<i64: 1, 8>, start_indices = array<i64: 0, 0>, strides = array<i64: 1, 1>}> : (tensor<20000x8xi32>) -> tensor<1x8xi32>
    %4 = "stablehlo.reshape"(%3) : (tensor<1x8xi32>) -> tensor<8xi32>
    %5 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %6 = "stablehlo.broadcast_in_dim"(%5) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<8xi32>
    %7 = "stablehlo.multiply"(%4, %6) : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
    %8 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %9:3 = "stablehlo.while"(%arg2, %8, %7) ({
    ^bb0(%arg6: tensor<20000x8xi32>, %arg7: tensor<i32>, %arg8: tensor<8xi32>):
      %14 = "stablehlo.constant"() <{value = dense<20000> : tensor<i32>}> : () -> tensor<i32>
      %15 = "stablehlo.compare"(%arg7, %14) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%15) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg3: tensor<20000x8xi32>, %arg4: tensor<i32>, %arg5: tensor<8xi32>):
      %10 = func.call @dynamic_index_in_dim(%arg3, %arg4) : (tensor<20000x8xi32>, tensor<i32>) -> tensor<8xi32>
      %11 = "stablehlo.add"(%arg5, %10) : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
      %12 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %13 = "stablehlo.add"(%arg4, %12) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%arg3, %13, %11) : (tensor<20000x8xi32>, tensor<i32>, tensor<8xi32>) -> ()
    }) : (tensor<20000x8xi32>, tensor<i32>, tensor<8xi32>) -> (tensor<20000x8xi32>, tensor<i32>, tensor<8xi32>)
    func.return %9#2 : tensor<8xi32>
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<20000x8xi32>, tensor<i32>) -> tensor<8xi32>, res_attrs = [{}], sym_name = "dynamic_index_in_dim", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<20000x8xi32>, %arg1: tensor<i32>):
    %0 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %1 = "stablehlo.dynamic_slice"(%arg0, %arg1, %0) <{slice_sizes = array<i64: 1, 8>}> : (tensor<20000x8xi32>, tensor<i32>, tensor<i32>) -> tensor<1x8xi32>
    %2 = "stablehlo.reshape"(%1) : (tensor<1x8xi32>) -> tensor<8xi32>
    func.return %2 : tensor<8xi32>
  }) : () -> ()
}
