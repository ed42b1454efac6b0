"""Which functions of two modules are compared, and under which flags."""

import pytest

from egsink._checking.refinement import check_modules
from egsink._dialects.registry import Dialects
from egsink_mlir import parse


def statuses(before, after, **options):
    verdicts = check_modules(parse(before), parse(after), Dialects(), **options)
    return {name: verdict.status for name, verdict in verdicts}


@pytest.mark.parametrize(("visibility", "more"), [("private", {}), ("", {"@g": "differs"})])
def test_only_a_private_function_may_be_gone(visibility, more):
    callee = f"func.func {visibility} @g(%a: i8) -> i8 {{ return %a : i8 }}"
    caller = "func.func @f(%a: i8) -> i8 { %r = call @g(%a) : (i8) -> i8 return %r : i8 }"
    inlined = "func.func @f(%a: i8) -> i8 { return %a : i8 }"
    assert statuses(callee + caller, inlined) == {"@f": "agreed"} | more


@pytest.mark.parametrize("type", ["f32", "tensor<4xf32>"])
def test_fast_math_allows_what_its_flags_allow_and_no_more(type):
    def function(*ops):
        body = " ".join(f"{op} : {type}" for op in (*ops, "return %r"))
        return f"func.func @f(%a: {type}) -> {type} {{ {body} }}"

    before, flags = function("%r = arith.subf %a, %a"), ["nnan", "ninf"]
    same_if_finite = function("%t = math.tanh %a", "%r = arith.subf %t, %t")
    assert statuses(before, same_if_finite) == {"@f": "differs"}
    assert statuses(before, same_if_finite, fast_math=flags) == {"@f": "agreed"}
    assert statuses(before, function("%r = math.tanh %a"), fast_math=flags) == {"@f": "differs"}
