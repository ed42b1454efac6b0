"""The tensor family, on linalg. tests/tensors has StableHLO."""

import random
import re
import subprocess
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from egsink_mlir import parse
from llvm_tools import tool
from optimizing import differences, optimize, optimize_at_random
from tensor_algebra import Linalg, chain, random_function


def counted(text, *parts):
    """How many ops have each of these in their name."""
    names = Counter(op.name for op in parse(text).walk())
    return [sum(n for name, n in names.items() if re.search(part, name)) for part in parts]


def test_a_chain_never_builds_its_wide_product():
    text = chain(Linalg, [100, 10, 150, 8])
    result = optimize(text).text
    assert "100x150" in text and "100x150" not in result
    assert differences(text, result) == []


def test_floats_are_regrouped_only_under_reassoc():
    text = chain(Linalg, [100, 10, 150, 8], "f32")
    assert "100x150" in optimize(text, fast_math="nnan,ninf,nsz,contract").text
    assert "100x150" not in optimize(text, fast_math="reassoc").text


def test_a_chain_gets_its_best_grouping():
    """That of the usual textbook example: ((A (B C)) ((D E) F))."""
    text = optimize(chain(Linalg, [30, 35, 15, 5, 10, 20, 25])).text
    products = [op.results[0].type for op in parse(text).walk() if op.name == "linalg.matmul"]
    assert sorted(products) == sorted(
        f"tensor<{s}xi32>" for s in ["35x5", "30x5", "5x20", "5x25", "30x25"]
    )


def test_a_long_chain_is_regrouped_piece_by_piece():
    result = optimize(chain(Linalg, [16] * 30 + [1]))
    products = [
        op.results[0].type for op in parse(result.text).walk() if op.name == "linalg.matmul"
    ]
    assert products == ["tensor<16x1xi32>"] * 29
    assert result.functions[0].stopped == "saturated"


def test_repeated_squaring_stays_small():
    code = Linalg("i32")
    power = code.product(x := code.argument((4, 4)), code.transposed(x, [1, 0]))
    for _ in range(20):
        power = code.product(power, power)
    assert optimize(code.returning(power), max_rows=20_000).functions[0].stopped == "saturated"


@pytest.mark.parametrize(("permutation", "left"), [([1, 0, 2], 0), ([1, 2, 0], 1)])
def test_two_transposes_become_one_or_none(permutation, left):
    code = Linalg("f32")
    once = code.transposed(code.argument((2, 3, 4)), permutation)
    text = code.returning(code.transposed(once, permutation))
    result = optimize(text).text
    assert counted(result, "transpose") == [left] and differences(text, result) == []


def test_transposes_cancel_through_a_product():
    code = Linalg("i32")
    a, b = (code.transposed(code.argument(shape), [1, 0]) for shape in ((8, 4), (6, 8)))
    text = code.returning(code.transposed(code.product(a, b), [1, 0]))
    result = optimize(text).text
    assert counted(result, "transpose") == [0] and differences(text, result) == []


def test_work_is_done_before_a_broadcast():
    code = Linalg("f32")
    x, y = (code.broadcast(code.argument((16,)), (64, 16), [1]) for _ in range(2))
    scaled = code.binary("mul", code.binary("sub", x, y), code.filled(3, (64, 16)))
    text = code.returning(code.unary(scaled))
    result = optimize(text).text
    wide = [
        op.name for op in parse(result).walk() if "64x16" in "".join(r.type for r in op.results)
    ]
    assert [name for name in wide if "broadcast" not in name and name != "tensor.empty"] == []
    assert differences(text, result) == []


def test_no_tensor_op_enters_a_module_without_that_dialect():
    cube = "tensor<2x2x2xi32>"
    step = f"linalg.transpose ins(%IN : {cube}) outs(%out : {cube}) permutation = [1, 2, 0]"
    text = f"""
      func.func @f(%a: {cube}, %out: {cube}) -> {cube} {{
        %b = {step.replace("IN", "a")}
        %c = {step.replace("IN", "b")}
        return %c : {cube}
      }}"""
    assert "tensor.empty" not in optimize(text).text


def test_an_op_keeps_the_destination_that_it_was_given():
    code = Linalg("i32")
    x = code.argument((4, 4))
    text = code.returning(code.product(x, x))
    slice = "tensor.extract_slice %arg0[0, 0] [4, 4] [1, 1] : tensor<4x4xi32> to"
    text = text.replace("tensor.empty() :", slice, 1)
    assert "extract_slice" in optimize(text).text


def test_a_cast_behind_a_broadcast_ends():
    code = Linalg("f32")
    wide = code.broadcast(code.argument((16,)), (64, 16), [1])
    text = code.returning(
        code.binary("mul", code.converted(wide), code.converted(code.unary(wide)))
    )
    result = optimize(text)
    assert [each.stopped for each in result.functions] == ["saturated"]
    assert differences(text, result.text) == []


def functions(seed, count):
    choices = random.Random(seed)
    return [random_function(Linalg, choices) for _ in range(count)]


def joined(texts):
    return "".join(f"module {{\n{text}}}\n" for text in texts)


@given(seed=st.integers(0, 2**32))
def test_random_algebra_is_right_at_any_cost(seed):
    text = joined(functions(seed, 25))
    for result in (optimize(text, only=["tensor"]), optimize_at_random(text, seed, rounds=2)):
        assert result.warnings == [] or all("round limit" in line for line in result.warnings)
        assert sum(each.cost_after != each.cost_before for each in result.functions) > 5
        assert differences(text, result.text) == []


@given(seed=st.integers(0, 2**32))
def test_random_algebra_bufferizes_with_no_more_copies(seed):
    text = joined(functions(seed, 40))
    command = [tool("mlir-opt"), "--one-shot-bufferize=bufferize-function-boundaries"]

    def copies(text):
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        return [part.count("memref.copy") for part in done.stdout.split("func.func")]

    pairs = zip(copies(text), copies(optimize(text).text), strict=True)
    assert [(before, after) for before, after in pairs if after > before] == []
