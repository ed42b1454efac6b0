// The memref and tensor dialects.
memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 16}
memref.global @scratch : memref<4xi8, 3> = uninitialized
memref.global @external : memref<i1>

func.func @memory(%m: memref<4 x ? x f32>, %i: index, %x: f32, %bytes: memref<64xi8>,
                  %tag: memref<1xi32>, %shape: memref<1xindex>) {
  %g = memref.get_global @table : memref<2xf32> {tag}
  %heap = memref.alloc(%i)[%i] {alignment = 8} : memref<?xf32, affine_map<(i)[s] -> (i + s)>>
  %stack = memref.alloca() : memref<4xf32, affine_map<(i) -> (i)>, 0>
  %grown = memref.realloc %stack(%i) : memref<4xf32> to memref<?xf32>
  memref.dealloc %grown : memref<?xf32>
  %v = memref.load %m[%i, %i] {nontemporal = false} : memref<4x?xf32>
  memref.store %v, %m[%i, %i] {nontemporal = true} : memref<4x?xf32>
  memref.copy %m, %m : memref<4x?xf32> to memref<4x?xf32>
  %any = memref.cast %m : memref<4x?xf32> to memref<*xf32>
  %far = memref.memory_space_cast %m : memref<4x?xf32> to memref<4x?xf32, 1 : i32>
  %rank = memref.rank %any : memref<*xf32>
  %size = memref.dim {tag} %m, %i : memref<4x?xf32>
  %aligned = memref.assume_alignment %m, 32 : memref<4x?xf32>
  %apart:2 = memref.distinct_objects %m, %bytes : memref<4x?xf32>, memref<64xi8>
  %row = memref.subview %m[%i, 0] [1, %size] [1, 1] : memref<4x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x?xf32> into memref<?xf32>
  %again = memref.expand_shape %flat [[0, 1]] output_shape [4, %size] : memref<?xf32> into memref<4x?xf32>
  %line = memref.reshape %m(%shape) : (memref<4x?xf32>, memref<1xindex>) -> memref<?xf32>
  %raw = memref.reinterpret_cast %m to offset: [0], sizes: [%i], strides: [2] : memref<4x?xf32> to memref<?xf32, strided<[2], offset: 0>>
  %words = memref.view %bytes[%i][%i] : memref<64xi8> to memref<?xf32>
  %turned = memref.transpose %m (a, b) -> (b, a) : memref<4x?xf32> to memref<?x4xf32, strided<[1, ?]>>
  %address = memref.extract_aligned_pointer_as_index %m : memref<4x?xf32> -> index
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
  %old = memref.atomic_rmw maximumf %x, %flat[%sizes#1] : (f32, memref<?xf32>) -> f32
  %swapped = memref.generic_atomic_rmw %flat[%i] : memref<?xf32> {
  ^bb0(%current: f32):
    memref.atomic_yield %current : f32
  }
  memref.alloca_scope {
  }
  %scoped = memref.alloca_scope -> f32 {
    memref.alloca_scope.return %x : f32
  }
  memref.prefetch %flat[%i], write, locality<2>, instr : memref<?xf32>
  memref.dma_start %m[%i, %i], %far[%i, %i], %size, %tag[%i], %i, %i : memref<4x?xf32>, memref<4x?xf32, 1 : i32>, memref<1xi32>
  memref.dma_wait %tag[%i], %size : memref<1xi32>
  return
}

func.func @tensors(%t: tensor<4x4xf32>, %i: index, %x: f32, %at: tensor<2x1xindex>) {
  %blank = tensor.empty(%i) : tensor<?xf32>
  %cell = tensor.extract %t[%i, %i] : tensor<4x4xf32>
  %set = tensor.insert %x into %blank[%i] : tensor<?xf32>
  %two = tensor.from_elements %x, %cell : tensor<2xf32>
  %none = tensor.from_elements : tensor<0xf32>
  %same = tensor.splat %x[%i] : tensor<?xf32>
  %bits = tensor.bitcast %two : tensor<2xf32> to tensor<2xi32>
  %rank = tensor.rank %t : tensor<4x4xf32>
  %size = tensor.dim %t, %i : tensor<4x4xf32>
  %four = tensor.concat dim(0) %two, %two : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %square = tensor.expand_shape %four [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  %flat = tensor.collapse_shape %t [[0, 1]] : tensor<4x4xf32> into tensor<16xf32>
  %shape = tensor.from_elements %i : tensor<1xindex>
  %line = tensor.reshape %t(%shape) : (tensor<4x4xf32>, tensor<1xindex>) -> tensor<?xf32>
  %part = tensor.extract_slice %t[0, %i] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2x2xf32>
  %back = tensor.insert_slice %part into %t[%i, 0] [2, 2] [1, 2] : tensor<2x2xf32> into tensor<4x4xf32>
  %rows = tensor.gather %t[%at] gather_dims([0]) unique : (tensor<4x4xf32>, tensor<2x1xindex>) -> tensor<2x4xf32>
  %put = tensor.scatter %rows into %t[%at] scatter_dims([0]) unique : (tensor<2x4xf32>, tensor<4x4xf32>, tensor<2x1xindex>) -> tensor<4x4xf32>
  %made = tensor.generate %i {
  ^bb0(%k: index):
    tensor.yield %x : f32
  } {tag} : tensor<?xf32>
  %padded = tensor.pad %two nofold low[%i] high[1] {
  ^bb0(%k: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<?xf32>
  return
}
