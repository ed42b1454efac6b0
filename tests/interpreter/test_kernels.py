"""An op on tensors gives, for each element, what it gives on scalars."""

import itertools
import subprocess
import sys
from random import Random

import pytest

from egsink._interpreter.floats import FORMATS
from egsink._interpreter.scalars import meaning_of
from egsink._interpreter.tensors.kernels import kernel_of
from egsink._interpreter.tensors.tensor import Tensor
from egsink._rulecheck.samples import any_number, numbers_of
from egsink_mlir.ir import Op, Value

INTEGERS = ("i1", "i7", "i32", "i64", "i100")


def cases():
    for type in INTEGERS:
        for name in ("addi", "subi", "muli", "andi", "ori", "xori", "shli"):
            yield name, [type] * 3, {}
        for name in ("maxsi", "minsi", "maxui", "minui"):
            yield name, [type] * 3, {}
        yield "muli", [type] * 3, {"overflowFlags": "#arith.overflow<nsw>"}
        for predicate in range(10):
            yield "cmpi", [type, type, "i1"], {"predicate": f"{predicate} : i64"}
        for target in FORMATS:
            yield "sitofp", [type, target], {}
    for narrow, wide in itertools.combinations(INTEGERS, 2):
        yield "extsi", [narrow, wide], {}
        yield "extui", [narrow, wide], {}
        yield "trunci", [wide, narrow], {}
    for type in FORMATS:
        for name in ("addf", "subf", "mulf", "divf", "maximumf", "minimumf"):
            yield name, [type] * 3, {}
        for flag in ("nnan", "ninf"):
            yield "mulf", [type] * 3, {"fastmath": f"#arith.fastmath<{flag}>"}
        for name in ("negf", "absf", "sqrt"):
            yield name, [type] * 2, {}
        yield "truncf", ["f64", type], {}
        yield "extf", [type, "f64"], {}
    for predicate in range(16):
        yield "cmpf", ["f32", "f32", "i1"], {"predicate": f"{predicate} : i64"}
    yield "select", ["i1", "i100", "i100", "i100"], {}


def test_each_element_is_the_scalar_result():
    chance = Random(0)
    for name, (*inputs, output), properties in cases():
        op = Op(f"arith.{name}", [*map(Value, inputs)], [Value(output)], properties)
        pools = [[*numbers_of(type), None] for type in inputs]
        rows = [[chance.choice(pool) for pool in pools] for _ in range(200)]
        rows += [[pool[k]] * len(pools) for pool in pools[:1] for k in range(len(pool))]
        rows += [[any_number(type, chance) for type in inputs] for _ in range(40)]
        columns = zip(inputs, zip(*rows, strict=True), strict=True)
        operands = [Tensor.of(type, column, [len(rows)]) for type, column in columns]
        (result,) = kernel_of(op, 64, lambda _: None)(*operands)
        expected = [meaning_of(op).apply(*row) for row in rows]
        assert [*map(repr, result.items())] == [*map(repr, expected)], (name, inputs, properties)


@pytest.mark.parametrize("name", ["maximumf", "minimumf"])
def test_the_two_zeros_are_ordered(name):
    op = Op(f"arith.{name}", [Value("f32")] * 2, [Value("f32")])
    a, b = (Tensor.of("f32", items, [2]) for items in ([0.0, -0.0], [-0.0, 0.0]))
    (result,) = kernel_of(op, 64, lambda _: None)(a, b)
    assert str(result) == ("[0.0, 0.0]" if name == "maximumf" else "[-0.0, -0.0]")


def test_plain_optimization_does_not_import_numpy():
    program = """
import runpy, sys
sys.argv = ["egsink", "opt", "-"]
try:
    runpy.run_module("egsink", run_name="__main__")
finally:
    print("numpy" in sys.modules)
"""
    text = """func.func @f() -> (i32, tensor<2xi32>) {
      %a = arith.constant 3 : i32  %b = arith.muli %a, %a : i32
      %t = tensor.splat %b : tensor<2xi32>  return %b, %t : i32, tensor<2xi32> }"""
    command = [sys.executable, "-c", program]
    output = subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout
    assert "arith.constant 9" in output
    assert output.endswith("False\n")
