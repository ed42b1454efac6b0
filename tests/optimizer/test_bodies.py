"""Code inside parallel loops, linalg ops, allocation scopes and GPU launches."""

import subprocess

import pytest

from egsink_mlir import parse
from llvm_tools import tool
from optimizing import optimize, optimize_at_random, outlines, sorted_outline

MAP = "affine_map<(d) -> (d)>"
SIZES = "array<i32: 0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0>"
IDS = ", ".join(f"%id{n}: index" for n in range(11))
HOLDERS = {
    "generic": f"""linalg.generic {{indexing_maps = [{MAP}], iterator_types = ["parallel"]}}
        outs(%out : memref<8xf32>) {{
        ^bb0(%old: f32): %i = linalg.index 0 : index BODY linalg.yield %old : f32 }}""",
    "parallel": "scf.parallel (%i) = (%c0) to (%n) step (%c1) { BODY }",
    "forall": "scf.forall (%i) in (8) { BODY }",
    "affine": "affine.parallel (%i) = (0) to (8) { BODY }",
    "scope": "%i = arith.muli %n, %n : index memref.alloca_scope { BODY }",
    "launch": f""""gpu.launch"(%n, %c1, %c1, %n, %c1, %c1) <{{operandSegmentSizes = {SIZES}}}> ({{
        ^bb0(%i: index, {IDS}): BODY "gpu.terminator"() : () -> ()
        }}) : (index, index, index, index, index, index) -> ()""",
}
LOOPS = ["generic", "parallel", "forall", "affine"]


def program(holder, body, before=""):
    return f"""
    func.func private @wait()
    func.func @f(%out: memref<8xf32>, %m: memref<8xf32>, %a: f32, %n: index) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      {before}
      {HOLDERS[holder].replace("BODY", body)}
      return
    }}"""


def inside(text):
    """The names of the ops in the holder's body."""
    (holder,) = (op for op in parse(text).ops[1].regions[0].blocks[0].ops if op.regions)
    return [op.name.partition(".")[2] for op in holder.walk()][1:]


INVARIANT = """
    %one = arith.constant 1.0 : f32
    %root = math.sqrt %a : f32
    %same = arith.mulf %root, %one : f32
    %slot = memref.alloca() : memref<f32>
    "my.use"(%same, %i, %slot) : (f32, index, memref<f32>) -> ()"""


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_body_is_optimized_and_only_loops_give_up_their_invariants(holder):
    names = inside(optimize(program(holder, INVARIANT)).text)
    assert "mulf" not in names and "alloca" in names
    assert ("sqrt" in names) == (holder not in LOOPS)


@pytest.mark.parametrize("holder", HOLDERS)
def test_mlir_opt_takes_any_extraction(holder):
    text = program(holder, INVARIANT, before='%k = math.sqrt %a : f32 "my.use"(%k) : (f32) -> ()')
    outputs = [optimize_at_random(text, seed).text for seed in range(2)]
    command = [tool("mlir-opt"), "--allow-unregistered-dialect", "--split-input-file"]
    subprocess.run(command, input="// -----\n".join(outputs), text=True, check=True)


@pytest.mark.parametrize("holder", LOOPS)
def test_what_may_trap_or_be_written_stays_in_the_loop(holder):
    body = """
      %k = arith.divui %c1, %n : index
      %v = memref.load %m[%k] : memref<8xf32>
      memref.store %v, %m[%i] : memref<8xf32>"""
    assert {"divui", "load"} <= set(inside(optimize(program(holder, body)).text))


@pytest.mark.parametrize("holder", ["parallel", "forall", "affine", "launch"])
def test_other_iterations_may_write_a_buffer_while_a_call_waits(holder):
    body = """
      memref.store %a, %shared[%i] : memref<8xf32>
      func.call @wait() : () -> ()
      %v = memref.load %shared[%i] : memref<8xf32>
      memref.store %v, %out[%i] : memref<8xf32>"""
    text = program(holder, body, before="%shared = memref.alloc() : memref<8xf32>")
    assert "load" in inside(optimize(text).text)


def test_an_index_stays_directly_in_its_own_linalg_op():
    inner = HOLDERS["generic"].replace("%i =", "%j =").replace("%old", "%older")
    use = '"my.use"(%i, %j) : (index, index) -> ()'
    text = program("generic", inner.replace("BODY", use))
    assert outlines(optimize(text).text)["f"] == sorted_outline("generic{index generic{index use}}")


def test_a_linalg_body_gets_no_branch():
    body = """
      %k = arith.constant 3 : i32
      %wide = arith.extsi %k : i32 to i128
      %twice = arith.addi %wide, %wide : i128
      %c = arith.cmpi slt, %wide, %twice : i128
      %e = math.exp %old : f32
      %r = arith.select %c, %e, %a : f32
      memref.store %r, %m[%i] : memref<8xf32>"""
    assert "if" not in inside(optimize(program("generic", body)).text)


def test_nothing_is_shared_with_the_code_around_a_launch():
    work = '%{0} = math.sqrt %a : f32 %{0}n = "gpu.lane_id"() : () -> index\n'
    work += '%{0}k = arith.constant 7 : i32 "my.use"(%{0}, %{0}n, %{0}k) : (f32, index, i32) -> ()'
    text = program("launch", work.format("x"), before=work.format("y"))
    assert inside(optimize(text).text) == ["constant", "sqrt", "lane_id", "use", "terminator"]


def test_a_terminator_with_regions_keeps_what_they_read():
    text = """
    func.func @f(%t: tensor<8xf32>, %a: f32) -> tensor<8xf32> {
      %r = scf.forall (%i) in (8) shared_outs(%o = %t) -> tensor<8xf32> {
        %root = math.sqrt %a : f32
        %one = tensor.from_elements %root : tensor<1xf32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %one into %o[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
        }
      }
      return %r : tensor<8xf32>
    }"""
    expected = "sqrt from_elements forall{in_parallel{parallel_insert_slice}}"
    assert outlines(optimize(text).text)["f"] == sorted_outline(expected)


def test_an_allocation_scope_without_allocas_dissolves():
    text = program("scope", "memref.store %a, %m[%i] : memref<8xf32>")
    assert outlines(optimize(text).text)["f"] == sorted_outline("muli store")
