"""Differences that an opaque op or a fastmath flag may allow, and those that neither can."""

import re

import pytest

from egsink._checking.refinement import check_modules
from egsink._dialects.registry import Dialects
from egsink_mlir import parse, verify

DIALECT = """
format = 1
dialect = "my"
[[op]]
names = ["scale", "neg", "add"]
speculatable = true
copyable = true
[[op]]
names = ["div", "quotient"]
effects = []
returns = true
"""


@pytest.fixture(scope="module")
def dialects(tmp_path_factory):
    path = tmp_path_factory.mktemp("dialect") / "my.toml"
    path.write_text(DIALECT)
    return Dialects([path])


def module(body, type):
    """`scale2(%x)` and `neg(%x)` are ops of `my`. The body ends with the two values to return."""

    def spelled(match):
        factor = f"{{factor = {match[2]} : i64}}" if match[2] else ""
        inputs = ", ".join(["T"] * match[3].count("%"))
        return f'= "my.{match[1]}"({match[3]}) {factor} : ({inputs}) -> T'

    *ops, results = re.sub(r"= ([a-z]+)(\d*)\((.*?)\)", spelled, body).split(";")
    text = "\n".join(["func.func @f(%x: T, %y: T, %p: i1) -> (T, T) {", *ops])
    parsed = parse(f"{text}\nreturn {results} : T, T }}".replace("T", type))
    verify(parsed)
    return parsed


def verdict(before, after, dialects, type="i32"):
    ((_, result),) = check_modules(module(before, type), module(after, type), dialects, trials=60)
    return result


def choice(then, otherwise):
    arms = f"{{ {then}; scf.yield %a : T }} else {{ {otherwise}; scf.yield %b : T }}"
    return f"%r = scf.if %p -> T {arms}"


JUMP = "%c = arith.trunci %r : T to i1; cf.cond_br %c, ^a, ^b; ^a: return %x, %x : T, T; ^b:"
TWICE = "%a = scale2(%x); %r = scale3(%a)"
PRINT = "vector.print %r : T"
REWRITES = {
    "composed": (f"{TWICE}; %r, %y", "%r = scale6(%x); %r, %y", "my.scale"),
    "printed": (f"{TWICE}; {PRINT}; %x, %y", f"%r = scale6(%x); {PRINT}; %x, %y", "my.scale"),
    "removed": ("%r = scale1(%x); %r, %y", "%x, %y", "my.scale"),
    "created": ("%r = arith.addi %x, %x : T; %r, %y", "%r = scale2(%x); %r, %y", "my.scale"),
    "one of two removed": (
        "%z = arith.constant 0 : T; %r = add(%x, %z); %s = add(%x, %y); %r, %s",
        "%s = add(%x, %y); %x, %s",
        "my.add",
    ),
    "regrouped": (
        "%a = add(%x, %y); %r = add(%a, %x); %r, %y",
        "%a = add(%y, %x); %r = add(%x, %a); %r, %y",
        "my.add",
    ),
    "moved through a known op": (
        "%a = neg(%x); %r = arith.muli %a, %y : T; %r, %y",
        "%a = arith.muli %x, %y : T; %r = neg(%a); %r, %y",
        "my.neg",
    ),
    "one that may fail for another": (
        "%r = div(%x, %y); %r, %y",
        "%r = quotient(%x, %y); %r, %y",
        "my.div",
    ),
    "a condition": (f"{TWICE}; {JUMP}; %y, %y", f"%r = scale6(%x); {JUMP}; %y, %y", "my.scale"),
}
GUARDED = choice("%a = div(%x, %y)", "%b = arith.ori %y, %y : T")
GUARDED_AGAIN = GUARDED.replace("%r", "%s").replace("%p", "%q")
FAULTS = {
    "wrong operand after sinking": (
        f"%a = neg(%x); {choice('', '%b = arith.addi %y, %y : T')}; %r, %y",
        f"{choice('%a = neg(%y)', '%b = arith.addi %y, %y : T')}; %r, %y",
    ),
    "wrong operand in a copy": (
        "%s = arith.select %p, %x, %y : T; %r = neg(%s); %r, %y",
        f"{choice('%a = neg(%x)', '%b = neg(%x)')}; %r, %y",
    ),
    "unlike ops of two arms merged": (
        f"{choice('%a = neg(%x)', '%b = neg(%y)')}; %r, %y",
        "%r = neg(%x); %r, %y",
    ),
    "speculated": (
        f"{choice('%a = div(%x, %y)', '%b = arith.addi %y, %y : T')}; %r, %y",
        f"%a = div(%x, %y); {choice('', '%b = arith.addi %y, %y : T')}; %r, %y",
    ),
    "speculated and merged": (
        f"%q = arith.trunci %x : T to i1; {GUARDED}; {GUARDED_AGAIN}; %r, %s",
        "%q = arith.trunci %x : T to i1; %a = div(%x, %y); %r = arith.select %p, %a, %y : T;"
        "%s = arith.select %q, %a, %y : T; %r, %s",
    ),
    "beside a dead op": ("%d = neg(%x); %x, %y", "%y, %x"),
    "in a result that the rewrite does not reach": (f"{TWICE}; %r, %y", "%r = scale6(%x); %r, %x"),
    "in an effect that the rewrite does not reach": (
        f"{TWICE}; vector.print %x : T; %r, %y",
        "%r = scale6(%x); %r, %y",
    ),
    "in a user": tuple(
        f"%a = neg(%x); %r = arith.{op} %a, %y : T; %r, %y" for op in ("addi", "ori")
    ),
}


@pytest.mark.parametrize("name", REWRITES)
def test_a_rewrite_of_an_opaque_op_is_unchecked(name, dialects):
    before, after, op = REWRITES[name]
    result = verdict(before, after, dialects)
    assert (result.status, op in result.report) == ("unchecked", True), result


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_among_opaque_ops_differs(name, dialects):
    assert verdict(*FAULTS[name], dialects).status == "differs"


EXPANDED = "%s = arith.mulf %x, %x F; %t = arith.mulf %x, %y F; %r = arith.addf %s, %t F; %r, %y"
POWER = "%k = arith.constant 2.0 : T; " + EXPANDED.replace("arith.mulf %x, %x", "math.powf %x, %k")
FACTORED = "%s = arith.addf %x, %y F; %r = arith.mulf %s, %x F; %r, %y"
FLOORS = "%s = math.floor %x F; %t = math.floor %y F; %r = arith.addf %s, %t F; %r, %y"
QUOTIENTS = "%s = arith.divf %x, %y F; %r = arith.divf %s, %y F; %r, %y"
POWERS = "%s = math.exp %x F; %t = math.exp %y F; %r = arith.mulf %s, %t F; %r, %y"
THIRD = "%k = arith.constant 3.0 : T; %r = arith.divf %x, %k F; %r, %y"


@pytest.mark.parametrize(
    ("before", "after", "flags", "status"),
    [
        (EXPANDED, FACTORED, "reassoc", "agreed"),
        (POWER, FACTORED, "fast", "agreed"),
        (EXPANDED, FACTORED, "nnan", "differs"),
        (EXPANDED, FACTORED.replace("addf", "subf"), "reassoc", "differs"),
        (THIRD, THIRD.replace("3.0", "0.33").replace("divf", "mulf"), "fast", "unchecked"),
        ("%r = math.exp %x F; %r, %y", "%r = math.exp2 %x F; %r, %y", "afn", "differs"),
        (FLOORS, "%s = arith.addf %x, %y F; %r = math.floor %s F; %r, %y", "reassoc", "differs"),
        (QUOTIENTS, QUOTIENTS.replace("%s, %y", "%y, %s"), "fast", "differs"),
        (POWERS, "%s = arith.addf %x, %y F; %r = math.exp %s F; %r, %y", "fast", "agreed"),
        (POWERS, "%s = arith.mulf %x, %y F; %r = math.exp %s F; %r, %y", "fast", "differs"),
        (
            "%r = arith.subf %x, %x F; %r, %y",
            "%r = arith.constant 0.0 : T; %r, %y",
            "nsz",
            "differs",
        ),
    ],
)
def test_a_regrouping_must_hold_in_real_numbers(before, after, flags, status, dialects):
    pair = (text.replace("F", f"fastmath<{flags}> : T") for text in (before, after))
    assert verdict(*pair, dialects, "f32").status == status
