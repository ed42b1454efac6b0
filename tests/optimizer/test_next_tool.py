"""Whatever pipeline took the input takes the output, and does no worse with it."""

import random
import re
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llvm_tools import tool
from optimizing import FORCED, optimize, outlines, sorted_outline
from tensor_programs import tensor_program

PROGRAMS = 40
MARKER = "// -----\n"


def copies_after_bufferizing(programs):
    """None for a program that does not bufferize."""
    flags = ["--split-input-file", "--one-shot-bufferize=bufferize-function-boundaries"]
    done = subprocess.run(
        [tool("mlir-opt"), *flags], input=MARKER.join(programs), capture_output=True, text=True
    )
    parts = done.stdout.split(MARKER)
    return [part.count("memref.copy") if "func" in part else None for part in parts]


@pytest.mark.parametrize("force", [[], FORCED], ids=["by-cost", "forced"])
@given(seed=st.integers(0, 2**32))
def test_the_output_bufferizes_with_no_more_copies(force, seed):
    choices = random.Random(f"{force} {seed}")
    programs = [tensor_program(choices) for _ in range(PROGRAMS)]
    result = optimize("".join(f"module {{\n{text}}}\n" for text in programs), force=force)
    outputs = re.split(r"(?m)^(?=module)", result.text)[1:]
    counts = zip(copies_after_bufferizing(programs), copies_after_bufferizing(outputs), strict=True)
    judged = [(k, before, after) for k, (before, after) in enumerate(counts) if before is not None]
    assert len(judged) > PROGRAMS / 2
    assert sum(f.cost_after != f.cost_before for f in result.functions) > PROGRAMS / 4
    for k, before, after in judged:
        assert after is not None and after <= before, f"{programs[k]}\n{outputs[k]}"


@pytest.mark.parametrize(
    "reader",
    [
        "scf.if %q -> f32 { READ scf.yield %e : f32 } else { scf.yield %s : f32 }",
        "scf.for %j = %c0 to %n step %c1 iter_args(%r = %s) -> f32 {"
        " READ %sum = arith.addf %e, %r : f32 scf.yield %sum : f32 }",
    ],
    ids=["branch", "loop"],
)
def test_a_region_that_reads_a_tensor_stays_ahead_of_its_update_in_a_copy(reader):
    text = f"""
    func.func @f(%t: tensor<8xf32>, %x: f32, %n: index, %p: i1, %q: i1) -> f32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %l:2 = scf.for %i = %c0 to %n step %c1 iter_args(%u = %t, %s = %x) -> (tensor<8xf32>, f32) {{
        %read = {reader.replace("READ", "%e = tensor.extract %u[%c1] : tensor<8xf32>")}
        %v = tensor.insert %s into %u[%i] : tensor<8xf32>
        scf.yield %v, %read : tensor<8xf32>, f32
      }}
      %y = scf.if %p -> f32 {{ scf.yield %l#1 : f32 }} else {{ scf.yield %x : f32 }}
      return %y : f32
    }}"""
    output = optimize(text, only=["sink"]).text
    assert outlines(output)["f"].startswith("if{for{")
    assert copies_after_bufferizing([text, output]) == [0, 0]


IN_LOOP = """
func.func @f(%m: memref<?xf32>, %t: tensor<?xf32>, %o: index, %n: index) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {{
    %v = {op} : {given}{to}{type}
    "my.use"(%v) : ({type}) -> ()
  }}
  return
}}"""


@pytest.mark.parametrize(
    ("op", "given", "type", "outline"),
    [
        ("tensor.extract %t[%o]", "", "f32", "cmpi if{extract}{} for{use}"),
        ("tensor.extract_slice %t[%o] [4] [1]", "tensor<?xf32>", "tensor<4xf32>", None),
        ("memref.cast %m", "memref<?xf32>", "memref<4xf32>", None),
    ],
)
def test_only_a_scalar_goes_behind_a_guard(op, given, type, outline):
    text = IN_LOOP.format(op=op, given=given, to=" to " * bool(given), type=type)
    text = text.replace("%t[%o] : f32", "%t[%o] : tensor<?xf32>")
    output = optimize(text).text
    assert outlines(output)["f"] == (sorted_outline(outline) if outline else outlines(text)["f"])
    assert "ub." not in output


@pytest.mark.parametrize(("jump", "branches"), [("", 1), ("cf.br ^next\n^next:", 0)])
def test_a_module_of_jumps_gets_no_structured_branch(jump, branches):
    text = f"""
    func.func @f(%x: f32) -> f32 {{
      {jump}
      %one = arith.constant 1 : i32
      %wide = arith.extsi %one : i32 to i128
      %twice = arith.addi %wide, %wide : i128
      %c = arith.cmpi slt, %wide, %twice : i128
      %e = math.exp %x : f32
      %r = arith.select %c, %e, %x : f32
      return %r : f32
    }}"""
    assert optimize(text).text.count("scf.if") == branches


def test_a_view_does_not_become_the_result_of_a_branch():
    text = """
    func.func @f(%m: memref<?xf32>, %c: i1) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %o = scf.if %c -> index {
        "my.then"() : () -> ()
        scf.yield %c0 : index
      } else {
        scf.yield %c4 : index
      }
      %s = memref.subview %m[%o] [4] [1] : memref<?xf32> to memref<4xf32, strided<[1], offset: ?>>
      %rank = memref.rank %s : memref<4xf32, strided<[1], offset: ?>>
      scf.if %c {
        "my.use"(%rank) : (index) -> ()
      }
      "my.use"(%s) : (memref<4xf32, strided<[1], offset: ?>>) -> ()
      return
    }"""
    assert not re.search(r"scf.if.*memref<", optimize(text).text)


def test_a_rule_whose_result_is_ill_typed_is_named_and_left_out(tmp_path):
    rules = tmp_path / "wrong.egg"
    rules.write_text(
        "(refine (linalg.transpose (linalg.transpose x a :attributes p) b :attributes q)"
        " (linalg.transpose x b :attributes q))"
    )
    text = """
    func.func @f(%a: tensor<4x8xf32>, %e: tensor<8x4xf32>, %g: tensor<4x8xf32>) -> tensor<4x8xf32> {
      %t = linalg.transpose ins(%a : tensor<4x8xf32>) outs(%e : tensor<8x4xf32>) permutation = [1, 0]
      %u = linalg.transpose ins(%t : tensor<8x4xf32>) outs(%g : tensor<4x8xf32>) permutation = [1, 0]
      return %u : tensor<4x8xf32>
    }"""  # noqa: E501
    result = optimize(text, rules=rules, disable=["tensor"])
    assert result.text.count("linalg.transpose") == 2
    (warning,) = result.warnings
    assert "a rule gave 'linalg.transpose' the operands (tensor<4x8xf32>, " in warning
