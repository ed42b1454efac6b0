// The affine dialect.
#window = affine_map<(i)[n] -> (i - 2, (n + i) floordiv 4 * 2)>
#inside = affine_set<(i)[n] : (i >= 0, i <= n - 1, i mod 2 == 0)>

func.func @loops(%m: memref<?x?xf32>, %n: index, %k: index, %x: f32, %tag: memref<1xi32>) {
  %parts:2 = affine.delinearize_index %n into (4, %k) : index, index
  %whole = affine.linearize_index [%parts#0, %parts#1] by (%k) : index
  %apart = affine.linearize_index disjoint [%n, %k] by (4, 8) : index
  affine.for %i = -3 to %n step 2 {
    %low = affine.max #window(%i)[%n]
    %next = affine.apply affine_map<(d) -> (-d + 0x10)>(%i) {tag}
    %sum = affine.for %j = max #window(%i)[%n] to affine_map<(d) -> (d)>(%i) iter_args(%s = %x) -> f32 {
      %a = affine.load %m[%j + %i * 2, symbol(%n) - %j] : memref<?x?xf32>
      %b = affine.load %m[symbol(%k), %k + 1] : memref<?x?xf32>
      affine.store %a, %m[0, -%i ceildiv 2] {tag} : memref<?x?xf32>
      affine.yield %b : f32
    }
    affine.if #inside(%i)[%n] {
      %v = affine.vector_load %m[%i, %i] : memref<?x?xf32>, vector<4xf32>
      affine.vector_store %v, %m[%i, 4] : memref<?x?xf32>, vector<4xf32>
    }
    %either = affine.if affine_set<() : ()>() -> f32 {
      affine.yield %x : f32
    } else {
      affine.yield %sum : f32
    }
    affine.prefetch %m[%i, 1], read, locality<3>, data : memref<?x?xf32>
    affine.dma_start %m[%i, 0], %m[0, symbol(%n)], %tag[0], %n, %k, %k : memref<?x?xf32>, memref<?x?xf32>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
  }
  %total = affine.parallel (%i, %j) = (max(%k, 0), 1) to (min(%n + %k, 8), symbol(%n)) step (2, 1) reduce ("addf") -> f32 {
    affine.yield %x : f32
  }
  affine.parallel () = () to () {
  }
  return
}
