module @jit_recurrence attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<200x256xf32>, tensor<256x256xf32>) -> tensor<256xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg2: tensor<200x256xf32>, %arg3: tensor<256x256xf32>):
    %3 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %4 = "stablehlo.broadcast_in_dim"(%3) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<256xf32>
    %5 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %6:4 = "stablehlo.while"(%arg2, %arg3, %5, %4) ({
    ^bb0(%arg8: tensor<200x256xf32>, %arg9: tensor<256x256xf32>, %arg10: tensor<i32>, %arg11: tensor<256xf32>):
      %13 = "stablehlo.constant"() <{value = dense<200> : tensor<i32>}> : () -> tensor<i32>
      %14 = "stablehlo.compare"(%arg10, %13) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%14) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg4: tensor<200x256xf32>, %arg5: tensor<256x256xf32>, %arg6: tensor<i32>, %arg7: tensor<256xf32>):
      %7 = func.call @dynamic_index_in_dim(%arg4, %arg6) : (tensor<200x256xf32>, tensor<i32>) -> tensor<256xf32>
      %8 = "stablehlo.dot_general"(%7, %arg5) <{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<256xf32>, tensor<256x256xf32>) -> tensor<256xf32>
      %9 = "stablehlo.add"(%arg7, %8) : (tensor<256xf32>, tensor<256xf32>) -> tensor<256xf32>
      %10 = "stablehlo.tanh"(%9) : (tensor<256xf32>) -> tensor<256xf32>
      %11 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %12 = "stablehlo.add"(%arg6, %11) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%arg4, %arg5, %12, %10) : (tensor<200x256xf32>, tensor<256x256xf32>, tensor<i32>, tensor<256xf32>) -> ()
    }) : (tensor<200x256xf32>, tensor<256x256xf32>, tensor<i32>, tensor<256xf32>) -> (tensor<200x256xf32>, tensor<256x256xf32>, tensor<i32>, tensor<256xf32>)
    func.return %6#3 : tensor<256xf32>
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<200x256xf32>, tensor<i32>) -> tensor<256xf32>, res_attrs = [{}], sym_name = "dynamic_index_in_dim", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<200x256xf32>, %arg1: tensor<i32>):
    %0 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %1 = "stablehlo.dynamic_slice"(%arg0, %arg1, %0) <{slice_sizes = array<i64: 1, 256>}> : (tensor<200x256xf32>, tensor<i32>, tensor<i32>) -> tensor<1x256xf32>
    %2 = "stablehlo.reshape"(%1) : (tensor<1x256xf32>) -> tensor<256xf32>
    func.return %2 : tensor<256xf32>
  }) : () -> ()
}
