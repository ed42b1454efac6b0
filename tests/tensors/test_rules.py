"""Each built-in rule on StableHLO holds, needs its guards, and has a wrong twin that is caught.

A new rule or guard needs a program in egsink/_rulecheck/tensors/cases.
"""

import re
from dataclasses import replace
from functools import cache

import pytest

from tensors.lowering import floats, ints, lowered

# isort: split
from jax import lax

from egsink._base.flags import FAST_MATH
from egsink._dialects.registry import Dialects
from egsink._format3.files import built_in_rules
from egsink._format3.site import RuleError
from egsink._rulebook.rulebook import TENSOR_FAMILIES
from egsink._rulecheck.programs import Program
from egsink._rulecheck.tensors.check import Bench, corpus
from tensors.twins import with_slip, without_guard

RULES = {rule.name: rule for family in TENSOR_FAMILIES for rule in built_in_rules(family)}
MAX_TWIN_PROGRAMS = 8

ABOUT_COST = re.compile(
    r"""\((private|leads-to-library|reaches|few-lanes|is-vector|loop-test|constant|loop
          |stalled-loop|chain-length|invariant|follows-dear-op|lanes-lead|beside-argmax
          |ends-with-axis|shares-short-rows|has-ragged-rows|pads-short-rows
          |crowds-cache|weighs-long-rows)\s
      | ^\([<>]=?\ (.*\(size\ (?!counts).* | .*\ ([4-9]|\d\d+)\)$)""",
    re.VERBOSE,
)
"""Hints, comparisons of sizes, and limits."""
ABOUT_ROUNDING = re.compile(
    r"regroups|any-order|sums-as-it-is|plain-arithmetic|several|even-handed|float |singular-agrees"
)
"""XLA may round as the rule would, so test_a_rule_keeps_to_the_arithmetic has these."""
HARMLESS = {
    "transpose-broadcast": "sorted",
    "reshape-broadcast": "(> (shape x) 1)",
    "convert-before-broadcast": "member",
    "regroup-products-left": "(get bc",
    "share-right-weights": "(!= wb [])",
    "share-left-weights": "(!= wb [])",
    "gather-product-elements": "(= (rank",
    "gather-diagonal": "collapsed_slice_dims",
    "one-hot-product": "(integer k)",
    "write-out-running-sum": "starts-idle",
    "cut-product": "(float v)",
    "drop-lu-check": "is-lapack",
    "write-out-lu": "lapack-reports-nan",
    "lay-out-convolution": "(!= [in",
    "sink-tensor-op": "effect-free",
}
"""By rule, a guard that the others imply, or that only keeps out what is right but useless."""
GUARDS = [
    pytest.param(rule, position, id=f"{name} {guard}")
    for name, rule in RULES.items()
    for position, guard in enumerate(rule.written_guards)
    if not ABOUT_COST.search(guard) and HARMLESS.get(name, "\n") not in guard
]


@cache
def bench():
    made = Bench(corpus(), Dialects(), trials=10, shrinks=False)
    made.search([*RULES.values()])
    return made


def fires(rule, subject, nodes):
    """Without fast-math and with it."""
    try:
        return [bool(rule.match(nodes, subject.site(nodes, f))) for f in (frozenset(), FAST_MATH)]
    except RuleError:
        return None


def is_valid(rule, subject, nodes):
    try:
        return subject.rewrite(rule, nodes, frozenset()) is not None
    except RuleError:
        return False


@pytest.mark.parametrize("name", RULES)
def test_a_rule_holds(name):
    evidence = bench().check(RULES[name])
    assert evidence.status == "passed", str(evidence)
    assert "=>" in RULES[name].equation


@pytest.mark.parametrize(("rule", "position"), GUARDS)
def test_a_guard_is_needed(rule, position):
    twin = without_guard(rule, position)
    let_in = [each for each in bench().matches(rule) if fires(twin, *each) != fires(rule, *each)]
    assert let_in, "no program of the corpus fails this guard alone"
    if not ABOUT_ROUNDING.search(rule.written_guards[position]):
        evidence = bench().check_at(twin, let_in)
        assert evidence.counterexample or not evidence.rewrites, "it is right without this guard"


WITHOUT_TWIN = ("drop-idle-convert", "drop-idle-reshape", "drop-idle-slice", "sink-tensor-op")
"""They can go wrong only by a guard."""


@pytest.mark.parametrize("name", [name for name in RULES if name not in WITHOUT_TWIN])
def test_a_wrong_twin_gives_wrong_values(name):
    """A slip may also make ops that are not valid, which is not what this looks for."""
    twin = with_slip(RULES[name])
    fitting = [each for each in bench().matches(twin) if is_valid(twin, *each)]
    found = bench().check_at(twin, fitting[:MAX_TWIN_PROGRAMS]).counterexample
    assert found and found.difference.startswith("result")


def _sum(x, axes=(1,)):
    return lax.reduce(x, x.dtype.type(0), lax.add, axes)


def _window(x, how, lengths, padding="VALID"):
    return lax.reduce_window(x, x.dtype.type(0), how, lengths, (1, 1), padding)


def _ordered(a, b):
    return lax.select(a > 1, a, b)


HALVES, SQUARE = floats(17, 16, dtype="bfloat16"), floats(4, 4)
RUNNING = (17, 1), ((16, 0), (0, 0))


@pytest.mark.parametrize(
    ("name", "function", "argument"),
    [
        ("regroup-products-right", lambda a: a @ a @ a, SQUARE),
        ("regroup-products-left", lambda a: a @ (a @ a), SQUARE),
        ("diagonal-of-product", lambda a: (a @ a).trace(), SQUARE),
        ("write-out-product", lambda a: a[:, :1] @ a[:1], SQUARE),
        (
            "write-out-reduction",
            lambda x: lax.reduce(x, 0.0, lambda a, b: a + b, (1,)),
            floats(4, 1),
        ),
        ("write-out-product", lambda a: a[:, :8] @ a[:8], HALVES),
        ("write-out-reduction", lambda x: _sum(x[:, :8]), HALVES),
        ("write-out-reduction", lambda x: lax.reduce(x, 0, _ordered, (1,)), ints(4, 4)),
        ("fold-long-reduction", _sum, floats(4, 64, dtype="float16")),
        ("running-sum-as-loop", lambda x: _window(x, lax.add, *RUNNING), HALVES),
        ("running-sum-as-loop", lambda x: _window(x, _ordered, *RUNNING), ints(17, 16)),
        ("write-out-pool", lambda x: _window(x, lax.add, (2, 2)), HALVES),
        ("write-out-triangular-solve", lambda a: lax.linalg.triangular_solve(a, a), SQUARE),
        ("write-out-pool", lambda x: _window(x, _ordered, (2, 2)), ints(4, 4)),
    ],
)
def test_a_rule_keeps_to_the_arithmetic(name, function, argument):
    """No floats are regrouped across ops, no small ones summed as such, and no operands swapped."""
    matches = Bench([Program(lowered(function, argument), "@main")], Dialects()).matches(
        RULES[name]
    )
    assert matches and not any(fires(RULES[name], *each)[0] for each in matches)


@pytest.mark.parametrize(("jaxlib", "is_known"), [((0, 12, 1), False), ((0, 12, 2), True)])
def test_an_lu_is_written_out_only_if_its_pivots_among_nan_are_known(jaxlib, is_known):
    rule, program = RULES["write-out-lu"], Program(lowered(lax.linalg.lu, SQUARE), "@main")
    ((subject, nodes),) = Bench([program], Dialects()).matches(rule)
    plain, fast = (replace(subject.site(nodes, f), jaxlib=jaxlib) for f in (frozenset(), FAST_MATH))
    assert bool(rule.match(nodes, plain)) == is_known
    assert rule.match(nodes, fast)


def test_a_wide_solve_is_written_out_for_a_cholesky_factor_that_a_scan_has_stacked():
    def solve(xs):
        _, factors = lax.scan(lambda _, x: (None, lax.linalg.cholesky(x)), None, xs)
        return lax.map(lambda factor: lax.linalg.triangular_solve(factor, xs[0]), factors)

    rule = RULES["write-out-triangular-solve"]
    matches = Bench([Program(lowered(solve, floats(3, 4, 4)), "@main")], Dialects()).matches(rule)
    assert [True, True] in [fires(rule, *match) for match in matches]
