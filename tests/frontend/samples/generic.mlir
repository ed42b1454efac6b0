// Unknown dialects, and declared ops whose custom form would lose something.
#layout = #demo.layout<rows = [1, 2], path = "a>b", arrow = (i1) -> i1>
#wrapper = #demo.wrapper<#layout>
#here = loc("f.c":1:1)
!handle = !demo.handle<tensor<4xf32, #layout>,  "x">

"demo.graph"() <{kind = "graph", count = 2 : si8}> ({
  %first = "demo.node"(%second#1) : (i32) -> !handle loc(#here)
  %second:2 = "demo.node"(%first) <{}> : (!handle) -> (i32, i32) loc(#later)
}, {
}, {
^empty:
}) {"odd key" = @a::@"b c", typed = "s" : i32, nested = {z, a = [unit, 1.5, -2 : i8]}} : () -> ()

"demo.terms"() <[1, 2]> {
  a = array<i1: true, false>, b = array<f32: 1.5>, c = array<i64>,
  d = sparse<[[0]], [1.0]> : tensor<2xf32>, e = dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>,
  f = dense_resource<weights> : tensor<1xi32>, g = distinct[0]<"id">, h = #wrapper,
  i = tuple<none, ui8, tuple<>>, j = strided<[-1, ?], offset: 4>, k = #layout,
  l = #demo<free text> : i8, m = dense<["a", "b"]> : tensor<2x!demo.text>, n = loc(callsite(#here at unknown)),
  o = dense<> : tensor<0xi8>, p = tensor<*xf8E4M3FN>, q = #here
} : () -> ()

func.func @kept(%c: i1, %m: memref<4x4xf32>, %i: index, %t: tensor<4xf32>) {
  %size = "demo.size"() : () -> index
  %twice = "affine.load"(%m, %i, %i) <{map = affine_map<(a, b) -> (a, b)>}> : (memref<4x4xf32>, index, index) -> f32
  %unused = "affine.load"(%m, %i) <{map = affine_map<(a) -> (0, 0)>}> : (memref<4x4xf32>, index) -> f32
  %swapped = "affine.load"(%m, %i, %size) <{map = affine_map<(a, b) -> (b, a)>}> : (memref<4x4xf32>, index, index) -> f32
  %at:2 = "demo.position"() : () -> (index, index)
  %results = "affine.load"(%m, %at#0, %at#1) <{map = affine_map<(a, b) -> (a, b)>}> : (memref<4x4xf32>, index, index) -> f32
  %old = "arith.cmpi"(%i, %i) {predicate = 2 : i64} : (index, index) -> i1
  %other_body = "linalg.copy"(%t, %t) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    "linalg.yield"(%out) : (f32) -> ()
  }) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  "memref.prefetch"(%m, %i, %i) <{isDataCache = true, isWrite = false, localityHint = 0 : i32}> {tag} : (memref<4x4xf32>, index, index) -> ()
  "demo.jump"(%c)[^one, ^two] : (i1) -> ()
^one:
  "demo.stop"() : () -> ()
^two:
  return
}
#later = loc("f.c":2:2)

{-#
  dialect_resources: { builtin: { weights: "0x0400000001000000" } }
#-}
