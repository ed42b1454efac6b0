"""In and around bodies, a correct change is accepted and a wrong one is caught."""

import pytest

from egsink._checking.refinement import check_modules
from egsink._dialects.registry import Dialects
from egsink_mlir import parse, verify

FUNCTION = """
func.func @f(%x: i32, %y: i32, %n: index, %m: memref<?xi32>, %t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  BEFORE
  OP
  return
}
"""
STORE = "memref.store %v, %m[%i] : memref<?xi32>"
GENERIC = """linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>],
  iterator_types = ["parallel"]} outs(%OUT) {
  ^bb0(%old: i32): %i = linalg.index 0 : index BODY linalg.yield %v : i32 }"""
OPS = {
    "parallel": """%r = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> i32 { BODY
      scf.reduce(%v : i32) { ^bb0(%a: i32, %b: i32):
        %s = arith.addi %a, %b : i32  scf.reduce.return %s : i32 } }  vector.print %r : i32""",
    "forall": f"scf.forall (%i) in (%n) {{ BODY {STORE} }}",
    "affine": """%r = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("maxs") -> i32 {
      BODY affine.yield %v : i32 }  vector.print %r : i32""",
    "generic on memrefs": GENERIC.replace("OUT", "m : memref<?xi32>"),
    "generic on tensors": f"""%r = {GENERIC.replace("OUT", "t : tensor<?xi32>")} -> tensor<?xi32>
      "other.use"(%r) : (tensor<?xi32>) -> ()""",
    "forall on tensors": """%r = scf.forall (%i) in (%n) shared_outs(%o = %t) -> tensor<?xi32> {
      BODY %p = tensor.splat %v : tensor<1xi32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %p into %o[%i] [1] [1] : tensor<1xi32> into tensor<?xi32> } }
      "other.use"(%r) : (tensor<?xi32>) -> ()""",
    "launch": f""""gpu.launch"(%n, %n, %n, %n, %n, %n)
      <{{operandSegmentSizes = array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>}}> ({{
      ^bb0(%i: index, {", ".join(f"%id{k}: index" for k in range(11))}):
        BODY {STORE} "gpu.terminator"() : () -> () }}) : ({", ".join(["index"] * 6)}) -> ()""",
}
PRODUCT = "%w = arith.muli %x, %y : i32"
QUOTIENT = "%w = arith.divui %x, %y : i32"
USE = "%k = arith.index_cast %i : index to i32  %v = arith.addi %w, %k : i32"
CHANGES = {
    "commuted": (PRODUCT, "", f"%w = arith.muli %y, %x : i32 {USE}", "agreed"),
    "hoisted": (PRODUCT, PRODUCT, USE, "agreed"),
    "other operand": (PRODUCT, "", f"%w = arith.muli %x, %x : i32 {USE}", "differs"),
    "other counter": (PRODUCT, "", f"{PRODUCT} {USE.replace('%i ', '%c0 ')}", "differs"),
    "hoisted division": (QUOTIENT, QUOTIENT, USE, "differs"),
}


def module(op, before, body):
    parsed = parse(FUNCTION.replace("BEFORE", before).replace("OP", op.replace("BODY", body)))
    verify(parsed)
    return parsed


@pytest.mark.parametrize(
    ("op", "change"),
    [(op, c) for op in OPS for c in CHANGES if not (op == "launch" and "hoisted" in c)],
)
def test_the_verdict(op, change):
    original, before, body, expected = CHANGES[change]
    old, new = module(OPS[op], "", f"{original} {USE}"), module(OPS[op], before, body)
    ((_, verdict),) = check_modules(
        old, new, Dialects(), trials=150 if expected == "differs" else 30
    )
    assert verdict.status == expected, verdict.report
