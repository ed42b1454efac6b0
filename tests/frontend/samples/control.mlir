// Modules, functions, branches and structured control flow.
module @outer attributes {sym_visibility = "private", demo.flag} {
  module {
  }
  func.func private @"two words"(i32 {demo.role = "in"}, (i1) -> i1) -> (i32 {demo.role = "out"})
  func.func nested @higher() -> ((i1) -> i1)

  func.func @calls(%a: i32 {demo.role = 1} loc("a.c":1:2)) -> i32 attributes {no_inline} {
    %f = call @higher() {no_inline} : () -> ((i1) -> i1)
    %g = constant @"two words" : (i32, (i1) -> i1) -> i32
    %r = call_indirect %g(%a, %f) : (i32, (i1) -> i1) -> i32
    %s:2 = builtin.unrealized_conversion_cast %r : i32 to f32, f32
    %t = builtin.unrealized_conversion_cast to i8
    return %r : i32 loc(fused["b.c":3:4, unknown])
  }

  func.func @labelled(i8, i1) -> i8 {
  ^entry(%a: i8, %c: i1):
    cf.assert %c, "a \"quoted\"\tword, größer"
    cf.cond_br %c weights([9, 1]), ^later, ^join(%a : i8)
  ^reader:
    cf.switch %defined_later : i8, [
      default: ^join(%a : i8),
      200: ^join(%defined_later : i8),
      -1: ^single
    ]
  ^later:
    %defined_later = arith.addi %a, %a : i8
    cf.br ^reader
  ^single:
    cf.switch %c : i1, [default: ^only_default, 1: ^only_default]
  ^only_default:
    cf.switch %a : i8, [default: ^join(%a : i8)]
  ^unreachable:
    %cycle = arith.addi %cycle, %a : i8
    cf.br ^join(%cycle : i8)
  ^join(%r: i8):
    return %r : i8
  }

  func.func @structured(%c: i1, %n: index, %w: i32, %t: tensor<8xf32>, %x: f32) {
    scf.if %c {
    }
    %pair:2 = scf.if %c -> (i32, index) {
      scf.yield %w, %n : i32, index
    } else {
      scf.yield {tag} %w, %n : i32, index
    } {likely}
    %last = scf.for unsigned %i = %w to %w step %w iter_args(%acc = %x) -> f32 : i32 {
      scf.yield %acc : f32
    }
    scf.for %i = %n to %n step %n {
      scf.yield {tag}
    }
    %end = scf.while (%k = %w) : (i32) -> index {
      scf.condition(%c) %n : index
    } do {
    ^body(%k: index):
      scf.yield %w : i32
    } attributes {tag}
    scf.while : () -> () {
      scf.condition(%c)
    } do {
      scf.yield
    }
    %once = scf.execute_region -> i32 no_inline {
      cf.br ^next
    ^next:
      scf.yield %w : i32
    }
    %case:2 = scf.index_switch %n {tag} -> i32, f32
    case -2 {
      scf.yield %w, %x : i32, f32
    }
    default {
      scf.yield %pair#0, %last : i32, f32
    }
    scf.parallel (%i) = (%n) to (%n) step (%n) {
    }
    %both:2 = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) init (%x, %w) -> (f32, i32) {
      scf.reduce(%x, %w : f32, i32) {
      ^bb0(%l: f32, %r: f32):
        scf.reduce.return %l : f32
      }, {
      ^bb0(%l: i32, %r: i32):
        scf.reduce.return %r : i32
      }
    }
    scf.forall (%i, %j) in (4, %n) {
    } {mapping = [#gpu.thread<y>, #gpu.thread<x>]}
    %out = scf.forall (%i) = (%n) to (8) step (2) shared_outs(%o = %t) -> (tensor<8xf32>) {
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %t into %o[%i] [8] [1] : tensor<8xf32> into tensor<8xf32>
      }
    }
    return
  }
}
