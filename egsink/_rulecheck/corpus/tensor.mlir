// guards: regroup-right regroup-left
func.func @chain_of_products(%a: tensor<4x2xi32>, %b: tensor<2x5xi32>, %c: tensor<5x3xi32>) -> tensor<4x3xi32> {
  %0 = arith.constant 0 : i32
  %1 = tensor.empty() : tensor<4x5xi32>
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<4x5xi32>) -> tensor<4x5xi32>
  %3 = linalg.matmul ins(%a, %b : tensor<4x2xi32>, tensor<2x5xi32>) outs(%2 : tensor<4x5xi32>) -> tensor<4x5xi32>
  %4 = arith.constant 0 : i32
  %5 = tensor.empty() : tensor<4x3xi32>
  %6 = linalg.fill ins(%4 : i32) outs(%5 : tensor<4x3xi32>) -> tensor<4x3xi32>
  %7 = linalg.matmul ins(%3, %c : tensor<4x5xi32>, tensor<5x3xi32>) outs(%6 : tensor<4x3xi32>) -> tensor<4x3xi32>
  return %7 : tensor<4x3xi32>
}

// -----

func.func @chain_between_vectors(%a: tensor<2xi32>, %b: tensor<2x3xi32>, %c: tensor<3x4xi32>, %d: tensor<4xi32>) -> (tensor<4xi32>, tensor<2xi32>) {
  %0 = arith.constant dense<0> : tensor<2x4xi32>
  %1 = linalg.matmul ins(%b, %c : tensor<2x3xi32>, tensor<3x4xi32>) outs(%0 : tensor<2x4xi32>) -> tensor<2x4xi32>
  %2 = arith.constant 0 : i32
  %3 = tensor.empty() : tensor<4xi32>
  %4 = linalg.fill ins(%2 : i32) outs(%3 : tensor<4xi32>) -> tensor<4xi32>
  %5 = linalg.vecmat ins(%a, %1 : tensor<2xi32>, tensor<2x4xi32>) outs(%4 : tensor<4xi32>) -> tensor<4xi32>
  %6 = arith.constant 0 : i32
  %7 = tensor.empty() : tensor<2xi32>
  %8 = linalg.fill ins(%6 : i32) outs(%7 : tensor<2xi32>) -> tensor<2xi32>
  %9 = linalg.matvec ins(%1, %d : tensor<2x4xi32>, tensor<4xi32>) outs(%8 : tensor<2xi32>) -> tensor<2xi32>
  return %5, %9 : tensor<4xi32>, tensor<2xi32>
}

// -----

func.func @chain_of_batches(%a: tensor<2x3x1xi32>, %b: tensor<2x1x3xi32>, %c: tensor<2x3x2xi32>) -> tensor<2x3x2xi32> {
  %0 = arith.constant 0 : i32
  %1 = tensor.empty() : tensor<2x3x3xi32>
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<2x3x3xi32>) -> tensor<2x3x3xi32>
  %3 = linalg.batch_matmul ins(%a, %b : tensor<2x3x1xi32>, tensor<2x1x3xi32>) outs(%2 : tensor<2x3x3xi32>) -> tensor<2x3x3xi32>
  %4 = arith.constant 0 : i32
  %5 = tensor.empty() : tensor<2x3x2xi32>
  %6 = linalg.fill ins(%4 : i32) outs(%5 : tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
  %7 = linalg.batch_matmul ins(%3, %c : tensor<2x3x3xi32>, tensor<2x3x2xi32>) outs(%6 : tensor<2x3x2xi32>) -> tensor<2x3x2xi32>
  return %7 : tensor<2x3x2xi32>
}

// -----

// A product with a vector is a row to one side and a column to the other.
// guards: regroup-right regroup-left
// never: regroup-right regroup-left
func.func @vector_in_the_middle(%a: tensor<2x2xi32>, %b: tensor<2xi32>, %c: tensor<2x2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %0 = arith.constant 0 : i32
  %1 = tensor.empty() : tensor<2xi32>
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<2xi32>) -> tensor<2xi32>
  %3 = linalg.matvec ins(%a, %b : tensor<2x2xi32>, tensor<2xi32>) outs(%2 : tensor<2xi32>) -> tensor<2xi32>
  %4 = arith.constant 0 : i32
  %5 = tensor.empty() : tensor<2xi32>
  %6 = linalg.fill ins(%4 : i32) outs(%5 : tensor<2xi32>) -> tensor<2xi32>
  %7 = linalg.vecmat ins(%3, %c : tensor<2xi32>, tensor<2x2xi32>) outs(%6 : tensor<2xi32>) -> tensor<2xi32>
  %8 = arith.constant 0 : i32
  %9 = tensor.empty() : tensor<2xi32>
  %10 = linalg.fill ins(%8 : i32) outs(%9 : tensor<2xi32>) -> tensor<2xi32>
  %11 = linalg.vecmat ins(%b, %c : tensor<2xi32>, tensor<2x2xi32>) outs(%10 : tensor<2xi32>) -> tensor<2xi32>
  %12 = arith.constant 0 : i32
  %13 = tensor.empty() : tensor<2xi32>
  %14 = linalg.fill ins(%12 : i32) outs(%13 : tensor<2xi32>) -> tensor<2xi32>
  %15 = linalg.matvec ins(%a, %11 : tensor<2x2xi32>, tensor<2xi32>) outs(%14 : tensor<2xi32>) -> tensor<2xi32>
  return %7, %15 : tensor<2xi32>, tensor<2xi32>
}

// -----

// guards: regroup-right regroup-left floats-regroup
// never: regroup-right regroup-left
func.func @chain_of_floats(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = arith.constant 0.0 : f32
  %1 = tensor.empty() : tensor<2x2xf32>
  %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %3 = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%2 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %4 = arith.constant 0.0 : f32
  %5 = tensor.empty() : tensor<2x2xf32>
  %6 = linalg.fill ins(%4 : f32) outs(%5 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %7 = linalg.matmul ins(%b, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%6 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %8 = arith.constant 0.0 : f32
  %9 = tensor.empty() : tensor<2x2xf32>
  %10 = linalg.fill ins(%8 : f32) outs(%9 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %11 = linalg.matmul ins(%3, %7 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%10 : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %11 : tensor<2x2xf32>
}

// -----

// fast-math: reassoc
func.func @chain_under_reassoc(%a: tensor<2x2xf32>, %b: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = arith.constant 0.0 : f32
  %1 = tensor.empty() : tensor<2x2xf32>
  %2 = linalg.fill ins(%0 : f32) outs(%1 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %3 = linalg.matmul ins(%a, %b : tensor<2x2xf32>, tensor<2x2xf32>) outs(%2 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %4 = arith.constant 0.0 : f32
  %5 = tensor.empty() : tensor<2x2xf32>
  %6 = linalg.fill ins(%4 : f32) outs(%5 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %7 = linalg.matmul ins(%b, %a : tensor<2x2xf32>, tensor<2x2xf32>) outs(%6 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %8 = arith.constant 0.0 : f32
  %9 = tensor.empty() : tensor<2x2xf32>
  %10 = linalg.fill ins(%8 : f32) outs(%9 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %11 = linalg.matmul ins(%3, %7 : tensor<2x2xf32>, tensor<2x2xf32>) outs(%10 : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %11 : tensor<2x2xf32>
}

// -----

// guards: filled-with-zeros splat-of-zeros linalg-product
func.func @chain_onto_ones(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>, %c: tensor<2x2xi32>) -> (tensor<2x2xi32>, tensor<2x2xi32>) {
  %0 = arith.constant 1 : i32
  %1 = tensor.empty() : tensor<2x2xi32>
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %3 = linalg.matmul ins(%a, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%2 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %4 = arith.constant 0 : i32
  %5 = tensor.empty() : tensor<2x2xi32>
  %6 = linalg.fill ins(%4 : i32) outs(%5 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %7 = linalg.matmul ins(%3, %c : tensor<2x2xi32>, tensor<2x2xi32>) outs(%6 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %8 = arith.constant dense<1> : tensor<2x2xi32>
  %9 = linalg.matmul ins(%b, %a : tensor<2x2xi32>, tensor<2x2xi32>) outs(%8 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %10 = arith.constant 0 : i32
  %11 = tensor.empty() : tensor<2x2xi32>
  %12 = linalg.fill ins(%10 : i32) outs(%11 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %13 = linalg.matmul ins(%9, %c : tensor<2x2xi32>, tensor<2x2xi32>) outs(%12 : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %7, %13 : tensor<2x2xi32>, tensor<2x2xi32>
}

// -----

// guards: linalg-product
// never: linalg-product
func.func @factors_that_are_cast(%a: tensor<2x2xi8>, %b: tensor<2x2xi32>) -> (tensor<2x2xi32>, tensor<2x2xi32>) {
  %0 = arith.constant 0 : i32
  %1 = tensor.empty() : tensor<2x2xi32>
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %3 = linalg.matmul ins(%a, %b : tensor<2x2xi8>, tensor<2x2xi32>) outs(%2 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %4 = tensor.empty() : tensor<2x2xi32>
  %5 = linalg.transpose ins(%3 : tensor<2x2xi32>) outs(%4 : tensor<2x2xi32>) permutation = [1, 0]
  %6 = arith.constant 0 : i32
  %7 = tensor.empty() : tensor<2x2xi32>
  %8 = linalg.fill ins(%6 : i32) outs(%7 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %9 = linalg.matmul ins(%b, %a : tensor<2x2xi32>, tensor<2x2xi8>) outs(%8 : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %5, %9 : tensor<2x2xi32>, tensor<2x2xi32>
}

// -----

// guards: cancel-transpose
func.func @transposes_in_a_row(%a: tensor<2x2x2xi32>) -> (tensor<2x2x2xi32>, tensor<2x2x2xi32>, tensor<2x2x2xi32>) {
  %0 = tensor.empty() : tensor<2x2x2xi32>
  %1 = linalg.transpose ins(%a : tensor<2x2x2xi32>) outs(%0 : tensor<2x2x2xi32>) permutation = [1, 2, 0]
  %2 = tensor.empty() : tensor<2x2x2xi32>
  %3 = linalg.transpose ins(%1 : tensor<2x2x2xi32>) outs(%2 : tensor<2x2x2xi32>) permutation = [1, 0, 2]
  %4 = tensor.empty() : tensor<2x2x2xi32>
  %5 = linalg.transpose ins(%a : tensor<2x2x2xi32>) outs(%4 : tensor<2x2x2xi32>) permutation = [0, 2, 1]
  %6 = tensor.empty() : tensor<2x2x2xi32>
  %7 = linalg.transpose ins(%5 : tensor<2x2x2xi32>) outs(%6 : tensor<2x2x2xi32>) permutation = [0, 2, 1]
  %8 = tensor.empty() : tensor<2x2x2xi32>
  %9 = linalg.transpose ins(%a : tensor<2x2x2xi32>) outs(%8 : tensor<2x2x2xi32>) permutation = [0, 1, 2]
  return %3, %7, %9 : tensor<2x2x2xi32>, tensor<2x2x2xi32>, tensor<2x2x2xi32>
}

// -----

// guards: solid-type
// never: build-linalg-transpose
func.func @transposes_of_any_size(%a: tensor<?x2x2xi32>, %c: tensor<2x?x2xi32>) -> tensor<2x?x2xi32> {
  %zero = arith.constant 0 : index
  %n = tensor.dim %a, %zero : tensor<?x2x2xi32>
  %b = tensor.empty(%n) : tensor<2x2x?xi32>
  %0 = linalg.transpose ins(%a : tensor<?x2x2xi32>) outs(%b : tensor<2x2x?xi32>) permutation = [1, 2, 0]
  %1 = linalg.transpose ins(%0 : tensor<2x2x?xi32>) outs(%c : tensor<2x?x2xi32>) permutation = [1, 2, 0]
  return %1 : tensor<2x?x2xi32>
}

// -----

// Its type says more than its operand's.
// guards: cancel-transpose
// never: cancel-transpose
func.func @transposes_to_another_type(%a: tensor<?x2xi32>, %b: tensor<2x?xi32>, %c: tensor<?x2xi32, "tagged">) -> tensor<?x2xi32, "tagged"> {
  %0 = linalg.transpose ins(%a : tensor<?x2xi32>) outs(%b : tensor<2x?xi32>) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : tensor<2x?xi32>) outs(%c : tensor<?x2xi32, "tagged">) permutation = [1, 0]
  return %1 : tensor<?x2xi32, "tagged">
}

// -----

// guards: transpose-factors transpose-product
func.func @transposed_product(%a: tensor<3x2xi32>, %b: tensor<4x3xi32>) -> tensor<4x2xi32> {
  %0 = tensor.empty() : tensor<2x3xi32>
  %1 = linalg.transpose ins(%a : tensor<3x2xi32>) outs(%0 : tensor<2x3xi32>) permutation = [1, 0]
  %2 = tensor.empty() : tensor<3x4xi32>
  %3 = linalg.transpose ins(%b : tensor<4x3xi32>) outs(%2 : tensor<3x4xi32>) permutation = [1, 0]
  %4 = arith.constant 0 : i32
  %5 = tensor.empty() : tensor<2x4xi32>
  %6 = linalg.fill ins(%4 : i32) outs(%5 : tensor<2x4xi32>) -> tensor<2x4xi32>
  %7 = linalg.matmul ins(%1, %3 : tensor<2x3xi32>, tensor<3x4xi32>) outs(%6 : tensor<2x4xi32>) -> tensor<2x4xi32>
  %8 = tensor.empty() : tensor<4x2xi32>
  %9 = linalg.transpose ins(%7 : tensor<2x4xi32>) outs(%8 : tensor<4x2xi32>) permutation = [1, 0]
  return %9 : tensor<4x2xi32>
}

// -----

// guards: transpose-factors transpose-product
func.func @idle_transposes_around_products(%a: tensor<2x2xi32>, %b: tensor<2x2xi32>) -> (tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>) {
  %0 = arith.constant 0 : i32
  %1 = tensor.empty() : tensor<2x2xi32>
  %2 = linalg.fill ins(%0 : i32) outs(%1 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %3 = linalg.matmul ins(%a, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%2 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %4 = tensor.empty() : tensor<2x2xi32>
  %5 = linalg.transpose ins(%3 : tensor<2x2xi32>) outs(%4 : tensor<2x2xi32>) permutation = [0, 1]
  %6 = tensor.empty() : tensor<2x2xi32>
  %7 = linalg.transpose ins(%a : tensor<2x2xi32>) outs(%6 : tensor<2x2xi32>) permutation = [0, 1]
  %8 = tensor.empty() : tensor<2x2xi32>
  %9 = linalg.transpose ins(%b : tensor<2x2xi32>) outs(%8 : tensor<2x2xi32>) permutation = [1, 0]
  %10 = arith.constant 0 : i32
  %11 = tensor.empty() : tensor<2x2xi32>
  %12 = linalg.fill ins(%10 : i32) outs(%11 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %13 = linalg.matmul ins(%7, %9 : tensor<2x2xi32>, tensor<2x2xi32>) outs(%12 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %14 = tensor.empty() : tensor<2x2xi32>
  %15 = linalg.transpose ins(%a : tensor<2x2xi32>) outs(%14 : tensor<2x2xi32>) permutation = [1, 0]
  %16 = tensor.empty() : tensor<2x2xi32>
  %17 = linalg.transpose ins(%b : tensor<2x2xi32>) outs(%16 : tensor<2x2xi32>) permutation = [0, 1]
  %18 = arith.constant 0 : i32
  %19 = tensor.empty() : tensor<2x2xi32>
  %20 = linalg.fill ins(%18 : i32) outs(%19 : tensor<2x2xi32>) -> tensor<2x2xi32>
  %21 = linalg.matmul ins(%15, %17 : tensor<2x2xi32>, tensor<2x2xi32>) outs(%20 : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %5, %13, %21 : tensor<2x2xi32>, tensor<2x2xi32>, tensor<2x2xi32>
}

// -----

// guards: work-before-broadcast work-before-broadcasts
func.func @work_on_broadcasts(%a: tensor<3xi32>, %b: tensor<3xi32>) -> (tensor<3x3xi8>, tensor<3x3xi32>) {
  %e0 = tensor.empty() : tensor<3x3xi32>
  %0 = linalg.broadcast ins(%a : tensor<3xi32>) outs(%e0 : tensor<3x3xi32>) dimensions = [0]
  %e1 = tensor.empty() : tensor<3x3xi32>
  %1 = linalg.broadcast ins(%b : tensor<3xi32>) outs(%e1 : tensor<3x3xi32>) dimensions = [1]
  %2 = arith.constant dense<2> : tensor<3x3xi32>
  %3 = arith.muli %0, %2 : tensor<3x3xi32>
  %4 = arith.trunci %3 : tensor<3x3xi32> to tensor<3x3xi8>
  %5 = arith.subi %0, %1 : tensor<3x3xi32>
  return %4, %5 : tensor<3x3xi8>, tensor<3x3xi32>
}

// -----

// guards: work-before-broadcast work-before-broadcasts
// never: work-before-broadcast work-before-broadcasts
// hint: (format 2) (rule ((= v (tensor.collapse_shape {& _} a))) ((try-narrow v)))
// hint: (rule ((= v (linalg.transpose {& _} a b))) ((try-narrow v)))
func.func @other_ops_on_broadcasts(%a: tensor<3xi32>) -> (tensor<9xi32>, tensor<3x3xi32>) {
  %e0 = tensor.empty() : tensor<3x3xi32>
  %0 = linalg.broadcast ins(%a : tensor<3xi32>) outs(%e0 : tensor<3x3xi32>) dimensions = [0]
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<3x3xi32> into tensor<9xi32>
  %2 = linalg.transpose ins(%0 : tensor<3x3xi32>) outs(%0 : tensor<3x3xi32>) permutation = [1, 0]
  return %1, %2 : tensor<9xi32>, tensor<3x3xi32>
}

// -----

// guards: update-before-broadcast update-before-broadcasts
func.func @updates_of_broadcasts(%a: tensor<3xi32>, %b: tensor<3xi32>) -> (tensor<3x3xi32>, tensor<3x3xi32>) {
  %0 = tensor.empty() : tensor<3x3xi32>
  %1 = linalg.broadcast ins(%a : tensor<3xi32>) outs(%0 : tensor<3x3xi32>) dimensions = [0]
  %2 = tensor.empty() : tensor<3x3xi32>
  %3 = linalg.broadcast ins(%b : tensor<3xi32>) outs(%2 : tensor<3x3xi32>) dimensions = [1]
  %4 = tensor.empty() : tensor<3x3xi32>
  %5 = linalg.copy ins(%1 : tensor<3x3xi32>) outs(%4 : tensor<3x3xi32>) -> tensor<3x3xi32>
  %6 = arith.constant 7 : i32
  %7 = tensor.empty() : tensor<3x3xi32>
  %8 = linalg.fill ins(%6 : i32) outs(%7 : tensor<3x3xi32>) -> tensor<3x3xi32>
  %9 = tensor.empty() : tensor<3x3xi32>
  %10 = linalg.sub ins(%5, %8 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%9 : tensor<3x3xi32>) -> tensor<3x3xi32>
  %11 = tensor.empty() : tensor<3x3xi32>
  %12 = linalg.sub ins(%1, %3 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%11 : tensor<3x3xi32>) -> tensor<3x3xi32>
  return %10, %12 : tensor<3x3xi32>, tensor<3x3xi32>
}

// -----

// guards: update-before-broadcast update-before-broadcasts
// never: update-before-broadcast update-before-broadcasts
// hint: (rule ((= v (Op s op anchor a b c))) ((try-narrow v)))
func.func @other_updates_of_broadcasts(%a: tensor<3xi32>) -> (tensor<3x3xi32>, tensor<3x3xi32>) {
  %0 = tensor.empty() : tensor<3x3xi32>
  %1 = linalg.broadcast ins(%a : tensor<3xi32>) outs(%0 : tensor<3x3xi32>) dimensions = [0]
  %2 = tensor.empty() : tensor<3x3xi32>
  %3 = linalg.transpose ins(%1 : tensor<3x3xi32>) outs(%2 : tensor<3x3xi32>) permutation = [1, 0]
  %4 = arith.constant 0 : i32
  %5 = tensor.empty() : tensor<3x3xi32>
  %6 = linalg.fill ins(%4 : i32) outs(%5 : tensor<3x3xi32>) -> tensor<3x3xi32>
  %7 = linalg.matmul ins(%1, %1 : tensor<3x3xi32>, tensor<3x3xi32>) outs(%6 : tensor<3x3xi32>) -> tensor<3x3xi32>
  return %3, %7 : tensor<3x3xi32>, tensor<3x3xi32>
}
