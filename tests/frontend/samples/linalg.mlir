// The linalg ops that are not plain named ops.
#same = affine_map<(i, j) -> (i, j)>
#left = affine_map<(i, j, k) -> (k, i)>
#right = affine_map<(i, j, k) -> (k, j)>
#out = affine_map<(i, j, k) -> (i, j)>
!square = tensor<4x4xf32>

func.func @structured(%a: !square, %row: tensor<4xf32>, %m: memref<4x4xf32>, %x: f32) {
  %copy = linalg.generic {doc = "copy", indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"], extra}
      ins(%a : !square) outs(%a : !square) attrs = {more = 1} {
  ^bb0(%in: f32, %out: f32):
    %i = linalg.index 1 : index
    linalg.yield %in : f32
  } -> !square
  linalg.fill ins(%x : f32) outs(%m : memref<4x4xf32>)
  %product = linalg.matmul indexing_maps = [#left, #right, #out] {tag} ins(%a, %a : !square, !square) outs(%a : !square) -> !square
  %contracted = linalg.contract indexing_maps = [#left, #right, #out] ins(%a, %a : !square, !square) outs(%a : !square) {late} -> !square
  %spread = linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [affine_map<(i, j) -> (j)>, #same] ins(%row : tensor<4xf32>) outs(%a : !square) -> !square
  %turned = linalg.transpose ins(%a : !square) outs(%a : !square) permutation = [1, 0] {tag}
  %rows = linalg.broadcast ins(%row : tensor<4xf32>) outs(%a : !square) dimensions = [0]
  %short = linalg.map { arith.subf {fastmath = #arith.fastmath<nnan>} } ins(%a, %copy : !square, !square) outs(%a : !square)
  linalg.map outs(%m : memref<4x4xf32>) {tag} (%old: f32) {
    linalg.yield %x : f32
  }
  %sums = linalg.reduce { arith.subf } ins(%a : !square) outs(%row : tensor<4xf32>) dimensions = [1]
  %both:2 = linalg.reduce ins(%a, %copy : !square, !square) outs(%row, %sums : tensor<4xf32>, tensor<4xf32>) dimensions = [0]
    (%p: f32, %q: f32, %r: f32, %s: f32) {
      linalg.yield %p, %s : f32, f32
    }
  %soft = linalg.softmax dimension(1) ins(%a : !square) outs(%a : !square) -> !square
  return
}

func.func @layouts(%a: tensor<7x8xf32>, %tiles: tensor<2x4x?x2xf32>, %x: f32, %n: index,
                   %filter: tensor<2x3x3x5xf32>, %changed: tensor<6x6x5x2xf32>) {
  %packed = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [0, 1] inner_dims_pos = [0, 1] inner_tiles = [%n, 2] into %tiles : tensor<7x8xf32> -> tensor<2x4x?x2xf32>
  %plain = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [%n, 2] into %a : tensor<2x4x?x2xf32> -> tensor<7x8xf32>
  %fast = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%changed : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  return
}
