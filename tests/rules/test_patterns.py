"""Patterns supply the right types: a rule applies just where its result is valid MLIR."""

from __future__ import annotations

from pathlib import Path

import pytest

import egsink
from egsink._driver.setup import Setup
from egsink._rulecheck.claims import Claim, claims_of
from egsink._rulecheck.instances import instances
from egsink._rulecheck.values import check_values

V4, V1 = "vector<2xi4>", "vector<2xi1>"

# Sound rules, some argument types at which each applies, and some at which it does not.
RULES = {
    "(rewrite (arith.trunci (arith.extsi x)) x)": ([["i4"], [V4]], []),
    "(rewrite (arith.trunci (arith.extsi x)) (arith.extsi x))": ([["i2"]], [["i64"]]),
    "(rewrite (arith.trunci (arith.extui x)) (arith.trunci x))": ([["i4"]], [["i1"]]),
    "(rewrite (arith.extsi (arith.extui x)) (arith.extui x))": ([["i2"], [V1]], []),
    "(rewrite (arith.index_cast (arith.extsi x)) (arith.index_cast x))": ([["i8"]], []),
    "(rewrite (arith.cmpi ne x (Int 0)) x)": ([["i1"]], [["i4"], ["index"]]),
    "(rewrite (arith.cmpi ne x y) (arith.xori x y))": ([["i1"] * 2, [V1] * 2], [["i4"] * 2]),
    "(rewrite (arith.cmpi slt x y) (arith.cmpi sgt y x))": ([["i4"] * 2, [V4] * 2], []),
    "(rewrite (arith.cmpf olt x y) (arith.cmpf ogt y x))": ([["f16"] * 2], []),
    "(rewrite (arith.cmpi slt (arith.extsi x) (arith.extsi y)) (arith.cmpi slt x y))": (
        [["i2"] * 2, [V4] * 2],
        [["i2", "i4"]],
    ),
    "(rewrite (arith.minsi x y) (arith.select (arith.cmpi slt x y) x y))": ([["i4"] * 2], []),
    "(rewrite (arith.select (arith.cmpi slt x y) x y) (arith.minsi x y))": ([[V4] * 2], []),
    "(refine (arith.select c (arith.select d x y) y) (arith.select (arith.select c d c) x y))": (
        [["i1", "i1", "i4", "i4"]],
        [["i1", V1, V4, V4]],
    ),
    "(rewrite (arith.select c x y) (arith.select (arith.xori c (Int -1)) y x))": (
        [["i1", "f32", "f32"], ["i1", V4, V4]],
        [[V1, V4, V4]],
    ),
    "(refine (arith.select c x x) (arith.ori x x))": ([["i1", "i4"]], [["i1", "f32"]]),
    "(rewrite (arith.select c (Int 1) (Int 0)) (arith.extui c))": ([["i1"]], []),
    "(rewrite (arith.addi x y) (index.add x y))": ([["index"] * 2], [["i64"] * 2]),
    "(rewrite (arith.subi x y :type i8) (arith.addi x (arith.subi (Int 0) y)))": (
        [["i8"] * 2],
        [["i32"] * 2],
    ),
    "(rewrite (math.trunc (math.trunc x)) (math.trunc x))": ([["f32"], ["vector<2xf32>"]], []),
    "(rewrite (math.isnan x) (arith.cmpf uno x x))": ([["f64"]], []),
    "(rewrite (arith.sitofp (arith.extsi x)) (arith.sitofp x))": ([["i8"]], []),
    "(rewrite (arith.addi (arith.muli (arith.divsi x y) y) (arith.remsi x y)) x)": (
        [["i4"] * 2],
        [],
    ),
    "(rewrite (arith.muli _ (Int 0)) (Int 0))": ([["i4"]], []),
}


def argument_types(claim: Claim) -> list[str]:
    return [leaf.type for leaf in dict.fromkeys(claim.old.walk()) if leaf.name == "argument"]


@pytest.mark.parametrize("text", RULES)
def test_a_rule_applies_where_its_types_fit(text: str, tmp_path: Path) -> None:
    file = tmp_path / "mine.egg"
    file.write_text(text)
    setup = Setup(egsink.Options(rules=[file], strict=True))
    rule, rulebook = setup.rulebook.rules[-1], setup.rulebook.select(["mine"])
    claims = claims_of(rule, instances(rule, rulebook, setup.dialects, 0), rulebook, setup)
    applied = [argument_types(claim) for claim in claims if not claim.is_reverse]
    fitting, unfitting = RULES[text]
    assert [types for types in fitting if types not in applied] == []
    assert [types for types in unfitting if types in applied] == []
    assert check_values(rule, rulebook, setup).counterexample is None


def test_a_pattern_finds_the_scope_and_type_of_a_bare_variable(tmp_path: Path) -> None:
    file = tmp_path / "mine.egg"
    file.write_text("""
      (relation square-of (Term Term))
      (rule ((= v (arith.muli x x))) ((square-of v x)))
      (rule ((square-of v x) (square-of w (arith.addi x x)))
            ((union w (arith.shli v (Int 2)))))""")
    text = """
      func.func @f(%x: i16, %c: i1) {
        scf.if %c {
          %twice = arith.addi %x, %x : i16
          %v = arith.muli %x, %x : i16
          %w = arith.muli %twice, %twice : i16
          vector.print %v : i16
          vector.print %w : i16
        }
        return
      }"""
    result = egsink.optimize(text, egsink.Options(rules=[file], strict=True, verify=True))
    assert "arith.shli %v, %c2_i16 : i16" in result.text
