// The vector dialect.
#dot = {
  indexing_maps = [affine_map<(i) -> (i)>,  // left
                   affine_map<(i) -> (i)>,  // right
                   affine_map<(i) -> ()>],
  iterator_types = ["reduction"]
}

func.func @values(%v: vector<4xf32>, %w: vector<2x4xf32>, %s: vector<[4]xf32>, %x: f32, %i: index,
                  %point: vector<f32>) {
  vector.print %x : f32 punctuation <comma>
  vector.print str "done\n"
  vector.print punctuation #vector.punctuation<newline>
  %scale = vector.vscale
  %ramp = vector.step : vector<4xindex>
  %all = vector.broadcast %x : f32 to vector<4xf32>
  %fused = vector.fma %v, %v, %all : vector<4xf32>
  %items:4 = vector.to_elements %v : vector<4xf32>
  %pair = vector.from_elements %items#3, %x : vector<2xf32>
  %row = vector.extract %w[%i] : vector<4xf32> from vector<2x4xf32>
  %set = vector.insert %x, %w[1, %i] : f32 into vector<2x4xf32>
  %half = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  %back = vector.insert_strided_slice %half, %v {offsets = [0], strides = [1]} : vector<2xf32> into vector<4xf32>
  %fixed = vector.scalable.extract %s[0] : vector<4xf32> from vector<[4]xf32>
  %scaled = vector.scalable.insert %v, %s[0] : vector<4xf32> into vector<[4]xf32>
  %mixed = vector.shuffle %w, %w [3, 0, -1] : vector<2x4xf32>, vector<2x4xf32>
  %points = vector.shuffle %point, %point [0, 1] : vector<f32>, vector<f32>
  %zipped = vector.interleave %v, %v : vector<4xf32> -> vector<8xf32>
  %even, %odd = vector.deinterleave %zipped : vector<8xf32> -> vector<4xf32>
  %turned = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %sum = vector.reduction <add>, %v, %x fastmath<reassoc> : vector<4xf32> into f32
  %odd_comma = vector.reduction <mul>, %v, fastmath<reassoc> : vector<4xf32> into f32
  %columns = vector.multi_reduction <maximumf>, %w, %v [0] : vector<2x4xf32> to vector<4xf32>
  %running:2 = vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 0} : vector<2x4xf32>, vector<4xf32>
  %dot = vector.contract #dot %v, %v, %x : vector<4xf32>, vector<4xf32> into f32
  %outer = vector.outerproduct %pair, %s : vector<2xf32>, vector<[4]xf32>
  %axpy = vector.outerproduct %v, %x, %v {kind = #vector.kind<mul>} : vector<4xf32>, f32
  return
}

func.func @memory(%m: memref<?x?xf32>, %t: tensor<?x?xf32>, %i: index, %x: f32,
                  %lanes: vector<4xi32>, %cell: memref<f32>, %nested: memref<?xvector<4xf32>>) {
  %mask = vector.create_mask %i : vector<4xi1>
  %wide = vector.constant_mask [1, 2] : vector<2x4xi1>
  %v = vector.load %m[%i, %i] {alignment = 4} : memref<?x?xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] : memref<?x?xf32>, vector<4xf32>
  %some = vector.maskedload %m[%i, %i], %mask, %v : memref<?x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %m[%i, %i], %mask, %v : memref<?x?xf32>, vector<4xi1>, vector<4xf32>
  %far = vector.gather %m[%i, %i] [%lanes], %mask, %v : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %m[%i, %i] [%lanes], %mask, %v : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %put = vector.scatter %t[%i, %i] [%lanes], %mask, %v : tensor<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<?x?xf32>
  %turned = vector.transfer_read %m[%i, %i], %x, %wide {permutation_map = affine_map<(a, b) -> (b, a)>} : memref<?x?xf32>, vector<4x2xf32>
  %spread = vector.transfer_read %m[%i, %i], %x, %mask {in_bounds = [true, false], permutation_map = affine_map<(a, b) -> (0, b)>} : memref<?x?xf32>, vector<3x4xf32>
  %zero = vector.transfer_read %cell[], %x : memref<f32>, vector<f32>
  %one = vector.transfer_read %cell[], %x {in_bounds = [true], permutation_map = affine_map<() -> (0)>} : memref<f32>, vector<1xf32>
  %deep = vector.transfer_read %nested[%i], %v : memref<?xvector<4xf32>>, vector<2x4xf32>
  vector.transfer_write %v, %m[%i, %i], %mask : vector<4xf32>, memref<?x?xf32>
  %written = vector.transfer_write %v, %t[%i, %i] {in_bounds = [true]} : vector<4xf32>, tensor<?x?xf32>
  %masked = vector.mask %mask { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  vector.mask %mask { vector.transfer_write %v, %m[%i, %i] : vector<4xf32>, memref<?x?xf32> } : vector<4xi1>
  %through = vector.mask %mask, %v { vector.yield %some : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}
