"""Products, transposes and broadcasts in StableHLO."""

import random

from optimizing import differences, optimize
from tensor_algebra import StableHlo, chain, random_function
from tensors.shorthand import stays

SIZES = [100, 10, 150, 8]


def test_a_chain_never_builds_its_wide_product():
    text = chain(StableHlo, SIZES)
    result = optimize(text).text
    assert "100x150" in text and "100x150" not in result
    assert differences(text, result) == []


def test_floats_are_regrouped_only_under_reassoc():
    text = chain(StableHlo, SIZES, "f32")
    assert "100x150" in optimize(text, fast_math="nnan,ninf,nsz,contract").text
    assert "100x150" not in optimize(text, fast_math="reassoc").text


def test_transposes_and_broadcasts_are_left_to_xla():
    code = StableHlo("f32")
    twice = code.transposed(code.transposed(code.argument((64, 16)), [1, 0]), [1, 0])
    wide = code.unary(code.broadcast(code.argument((16,)), (64, 16), [1]))
    stays(code.returning(twice, wide))


def test_a_cast_that_adds_a_dimension_stays_after_its_broadcast():
    stays("""
      func.func @f(%x: tensor<30xi32>) -> tensor<30x50x4xi8> {
        %b = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64: 0>}>
          : (tensor<30xi32>) -> tensor<30x50xi32>
        %r = "stablehlo.bitcast_convert"(%b) : (tensor<30x50xi32>) -> tensor<30x50x4xi8>
        return %r : tensor<30x50x4xi8>
      }""")


def test_random_algebra_is_right_and_reaches_no_limit():
    choices = random.Random(0)
    text = "".join(f"module {{\n{random_function(StableHlo, choices)}}}\n" for _ in range(25))
    result = optimize(text)
    assert result.warnings == [] and {each.stopped for each in result.functions} == {"saturated"}
    assert any(each.cost_after < each.cost_before for each in result.functions)
    assert differences(text, result.text) == []
