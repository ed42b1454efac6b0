// Each line that starts with SHOW prints every element of a tensor.
#id = affine_map<(i, j) -> (i, j)>
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %five = arith.constant 5 : i8
  %a = arith.constant dense<[[100, -3, 7], [9, 120, -128]]> : tensor<2x3xi8>
  %b = arith.constant dense<[[1, 2], [-90, 4], [5, 66]]> : tensor<3x2xi8>
  %v = arith.constant dense<[3, -50, 11]> : tensor<3xi8>
  %x = arith.constant dense<[[0.1, 1.0e7, -3.3], [2.5e-3, -1.0e7, 7.7]]> : tensor<2x3xf32>
  %e22 = tensor.empty() : tensor<2x2xi8>
  %e23 = tensor.empty() : tensor<2x3xi8>
  %fives = linalg.fill ins(%five : i8) outs(%e22 : tensor<2x2xi8>) -> tensor<2x2xi8>
  %wrapped = linalg.matmul ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%fives : tensor<2x2xi8>) -> tensor<2x2xi8>
  SHOW %wrapped : tensor<2x2xi8>
  %ones = arith.constant dense<1> : tensor<2x2xi32>
  %wide = linalg.matmul ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%ones : tensor<2x2xi32>) -> tensor<2x2xi32>
  SHOW %wide : tensor<2x2xi32>
  %unsigned = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<2x3xi8>, tensor<3x2xi8>) outs(%ones : tensor<2x2xi32>) -> tensor<2x2xi32>
  SHOW %unsigned : tensor<2x2xi32>
  %mapped = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>] ins(%b, %a : tensor<3x2xi8>, tensor<2x3xi8>) outs(%ones : tensor<2x2xi32>) -> tensor<2x2xi32>
  SHOW %mapped : tensor<2x2xi32>
  %pair = tensor.splat %five : tensor<2xi8>
  %matvec = linalg.matvec ins(%a, %v : tensor<2x3xi8>, tensor<3xi8>) outs(%pair : tensor<2xi8>) -> tensor<2xi8>
  SHOW %matvec : tensor<2xi8>
  %vecmat = linalg.vecmat ins(%v, %b : tensor<3xi8>, tensor<3x2xi8>) outs(%pair : tensor<2xi8>) -> tensor<2xi8>
  SHOW %vecmat : tensor<2xi8>
  %single = tensor.from_elements %five : tensor<i8>
  %dot = linalg.dot ins(%v, %v : tensor<3xi8>, tensor<3xi8>) outs(%single : tensor<i8>) -> tensor<i8>
  SHOW %dot : tensor<i8>

  %cube = arith.constant dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]> : tensor<2x2x2xi8>
  %e222 = tensor.empty() : tensor<2x2x2xi8>
  %turned = linalg.transpose ins(%cube : tensor<2x2x2xi8>) outs(%e222 : tensor<2x2x2xi8>) permutation = [1, 2, 0]
  SHOW %turned : tensor<2x2x2xi8>
  %repeated = linalg.broadcast ins(%wrapped : tensor<2x2xi8>) outs(%e222 : tensor<2x2x2xi8>) dimensions = [1]
  SHOW %repeated : tensor<2x2x2xi8>
  %batch = linalg.batch_matmul ins(%cube, %turned : tensor<2x2x2xi8>, tensor<2x2x2xi8>) outs(%repeated : tensor<2x2x2xi8>) -> tensor<2x2x2xi8>
  SHOW %batch : tensor<2x2x2xi8>
  %batchvec = linalg.batch_matvec ins(%cube, %wrapped : tensor<2x2x2xi8>, tensor<2x2xi8>) outs(%fives : tensor<2x2xi8>) -> tensor<2x2xi8>
  SHOW %batchvec : tensor<2x2xi8>
  %vecbatch = linalg.batch_vecmat ins(%wrapped, %cube : tensor<2x2xi8>, tensor<2x2x2xi8>) outs(%fives : tensor<2x2xi8>) -> tensor<2x2xi8>
  SHOW %vecbatch : tensor<2x2xi8>
  %summed = linalg.batch_reduce_matmul ins(%cube, %turned : tensor<2x2x2xi8>, tensor<2x2x2xi8>) outs(%fives : tensor<2x2xi8>) -> tensor<2x2xi8>
  SHOW %summed : tensor<2x2xi8>
  %tiles = tensor.expand_shape %batch [[0], [1, 2], [3]] output_shape [2, 2, 1, 2] : tensor<2x2x2xi8> into tensor<2x2x1x2xi8>
  %blocks = arith.constant dense<1> : tensor<2x2x1x1xi8>
  %tiled = linalg.mmt4d ins(%tiles, %tiles : tensor<2x2x1x2xi8>, tensor<2x2x1x2xi8>) outs(%blocks : tensor<2x2x1x1xi8>) -> tensor<2x2x1x1xi8>
  SHOW %tiled : tensor<2x2x1x1xi8>
  %ordered = linalg.reduce ins(%cube : tensor<2x2x2xi8>) outs(%pair : tensor<2xi8>) dimensions = [0, 2] (%in: i8, %total: i8) {
    %scaled = arith.muli %total, %five : i8
    %next = arith.subi %scaled, %in : i8
    linalg.yield %next : i8
  }
  SHOW %ordered : tensor<2xi8>

  %bt = linalg.transpose ins(%b : tensor<3x2xi8>) outs(%e23 : tensor<2x3xi8>) permutation = [1, 0]
  %quotient = linalg.div ins(%a, %bt : tensor<2x3xi8>, tensor<2x3xi8>) outs(%e23 : tensor<2x3xi8>) -> tensor<2x3xi8>
  SHOW %quotient : tensor<2x3xi8>
  %larger = linalg.max ins(%a, %bt : tensor<2x3xi8>, tensor<2x3xi8>) outs(%e23 : tensor<2x3xi8>) -> tensor<2x3xi8>
  %less = linalg.map { arith.subi } ins(%larger, %bt : tensor<2x3xi8>, tensor<2x3xi8>) outs(%e23 : tensor<2x3xi8>)
  SHOW %less : tensor<2x3xi8>
  %below = arith.cmpi ult, %a, %bt : tensor<2x3xi8>
  %picked = arith.select %below, %a, %less : tensor<2x3xi1>, tensor<2x3xi8>
  SHOW %picked : tensor<2x3xi8>
  %ef = tensor.empty() : tensor<2x3xf32>
  %floats = linalg.copy ins(%a : tensor<2x3xi8>) outs(%ef : tensor<2x3xf32>) -> tensor<2x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %rounded = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>] ins(%x, %floats : tensor<2x3xf32>, tensor<2x3xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>
  %bits = arith.bitcast %rounded : tensor<2x2xf32> to tensor<2x2xi32>
  SHOW %bits : tensor<2x2xi32>

  %window, %places = linalg.generic {indexing_maps = [affine_map<(i, j) -> (1 - i, i + j)>, #id, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]} ins(%a : tensor<2x3xi8>) outs(%fives, %ones : tensor<2x2xi8>, tensor<2x2xi32>) {
  ^bb0(%in: i8, %old: i8, %unused: i32):
    %j = linalg.index 1 : index
    %place = arith.index_cast %j : index to i32
    %sum = arith.addi %in, %old : i8
    linalg.yield %sum, %place : i8, i32
  } -> (tensor<2x2xi8>, tensor<2x2xi32>)
  SHOW %window : tensor<2x2xi8>
  SHOW %places : tensor<2x2xi32>
  %branchy = linalg.generic {indexing_maps = [#id, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%a : tensor<2x3xi8>) outs(%pair : tensor<2xi8>) {
  ^bb0(%in: i8, %total: i8):
    %j = linalg.index 1 : index
    %small = arith.cmpi slt, %in, %five : i8
    %next = scf.if %small -> i8 {
      %other = tensor.extract %v[%j] : tensor<3xi8>
      scf.yield %other : i8
    } else {
      %sum = arith.addi %in, %total : i8
      scf.yield %sum : i8
    }
    linalg.yield %next : i8
  } -> tensor<2xi8>
  SHOW %branchy : tensor<2xi8>

  %inserted = tensor.insert %five into %a[%c1, %c0] : tensor<2x3xi8>
  SHOW %inserted : tensor<2x3xi8>
  SHOW %a : tensor<2x3xi8>
  %row = tensor.extract_slice %a[%c1, 0] [1, 2] [1, 2] : tensor<2x3xi8> to tensor<2xi8>
  %patched = tensor.insert_slice %row into %b[1, %c1] [2, 1] [1, 1] : tensor<2xi8> into tensor<3x2xi8>
  %flat = tensor.collapse_shape %patched [[0, 1]] : tensor<3x2xi8> into tensor<6xi8>
  %joined = tensor.concat dim(0) %flat, %v : (tensor<6xi8>, tensor<3xi8>) -> tensor<9xi8>
  %shape = arith.constant dense<3> : tensor<2xindex>
  %square = tensor.reshape %joined(%shape) : (tensor<9xi8>, tensor<2xindex>) -> tensor<3x3xi8>
  SHOW %square : tensor<3x3xi8>
  %loose = tensor.cast %a : tensor<2x3xi8> to tensor<?x?xi8>
  %columns = tensor.dim %loose, %c1 : tensor<?x?xi8>
  %sized = tensor.empty(%c2, %columns) : tensor<?x?xi8>
  %squares = linalg.mul ins(%loose, %loose : tensor<?x?xi8>, tensor<?x?xi8>) outs(%sized : tensor<?x?xi8>) -> tensor<?x?xi8>
  %tight = tensor.cast %squares : tensor<?x?xi8> to tensor<2x3xi8>
  SHOW %tight : tensor<2x3xi8>
  return
}
