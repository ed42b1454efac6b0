"""Proofs of value rules, and the formulas that they rest on."""

import itertools
import random
from functools import cache

import pytest
import z3

from egsink import Options
from egsink._base.flags import as_properties
from egsink._cli.main import main
from egsink._dialects.registry import Dialects
from egsink._driver.setup import Setup
from egsink._interpreter.faults import Undefined
from egsink._interpreter.floats import FORMATS
from egsink._rulebook.signatures import predicates_of, signature_of
from egsink._rulecheck import programs
from egsink._rulecheck.check import prove_rule
from egsink._rulecheck.expressions import Tree, argument, evaluator
from egsink._rulecheck.instances import can_give, can_take
from egsink._rulecheck.proof import meanings, solving
from egsink._rulecheck.proof.encoding import _datum
from egsink._rulecheck.samples import numbers_of

TYPES = ("i1", "i3", "i8", "index", "f16", "f32")
INPUTS_PER_OP = 40
HELPER = """
(relation doubles (Term Term))
(rule ((= v (arith.addi x x))) ((doubles v x)))
(rule ((= v (arith.muli x (Int {})))) ((doubles v x)))
(rule ((doubles y x) (= v (arith.subi y x))) ((may-use v x)))"""


@pytest.fixture(autouse=True)
def few_widths(monkeypatch):
    monkeypatch.setattr(solving, "SECONDS_FOR_OTHER_WIDTHS", 0)


@pytest.fixture
def all_widths(monkeypatch):
    monkeypatch.setattr(solving, "SECONDS_FOR_OTHER_WIDTHS", 60)


def proof_of(folder, text):
    """Of the last rule."""
    (folder / "mine.egg").write_text(text)
    setup = Setup(Options(rules=[folder / "mine.egg"]))
    return prove_rule([r for r in setup.rulebook.rules if r.family == "mine"][-1], setup)


@pytest.mark.parametrize(
    "rule",
    [
        "(rewrite (arith.subi (Int -1) x) (arith.xori x (Int -1)))",
        "(rewrite (arith.muli x (Int 0)) (Int 0))",
        "(refine (arith.cmpi ult (arith.andi x (Int k)) (Int n)) (Int -1)"
        " :when ((>= k 0) (< k n)))",
        "(rewrite (arith.negf (arith.negf x)) x)",
        "(rewrite (arith.shrui x (Int 6) :type t) (arith.andi (arith.shrsi x (Int 6)) (Int 1))"
        " :when ((integer t 7)))",
        HELPER.format(2),
        "(format 2) (refine (arith.cmpi sgt (arith.addi x (Int 1) :flags [nsw]) x) (Int -1))",
    ],
)
def test_a_sound_rule_is_proved(tmp_path, rule):
    assert proof_of(tmp_path, rule).holds


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        # Wrong for one constant, which the rule does not name.
        (
            "(refine (arith.addi x (Int k)) x :when ((= 0 (* k (- (* k 3) 2331)))))",
            "arith.constant 777",
        ),
        ("(refine (arith.cmpi eq (arith.muli x (Int 3)) (Int 70001) :from i32) (Int 0))", "%x = "),
        ("(rewrite (arith.subi (arith.addi x y) y) x)", "poison"),
        ("(rewrite (arith.addi x y :attributes f) (arith.addi y x))", "overflow<"),
        ("(rewrite (arith.divui x y) (arith.divui (arith.addi x x) (arith.addi y y)))", "%y = "),
        ("(rewrite (arith.addf x (Float 0.0)) x)", "%x = -0"),
        (
            "(format 2) (refine (arith.subi x (Int 1) :flags f) (arith.addi x (Int -1) :flags f))",
            "nuw",
        ),
        # The division may stand behind a test of that very divisor.
        (
            "(rule ((= q (arith.divui x y)) (= v (arith.cmpi eq y (Int 0)))) ((union v (Int 0))))",
            "%y = ",
        ),
        (HELPER.format(3), "arith.muli"),
    ],
)
def test_a_wrong_rule_gets_a_counterexample_that_the_interpreter_ran(tmp_path, rule, shown):
    found = str(proof_of(tmp_path, rule).counterexample)
    assert shown in found
    assert "original:  returns" in found


@pytest.mark.parametrize(
    ("rule", "doubt"),
    [
        ("(rewrite (math.exp (math.log x)) x)", "does not know 'math."),
        ("(rewrite (arith.addi x (Int k)) x :when ((< k 0) (> k 0)))", "none of the usual types"),
        (
            "(relation seen (Term)) (rule ((= v (arith.subi x y))) ((union v v) (seen v)))",
            "also states facts",
        ),
    ],
)
def test_what_is_beyond_the_solver_is_not_proved(tmp_path, rule, doubt):
    assert doubt in proof_of(tmp_path, rule).doubt


def test_a_time_out_is_no_proof(tmp_path, monkeypatch):
    monkeypatch.setattr(solving, "SECONDS_PER_CASE", 0.02)
    rule = "(rewrite (arith.remui x y :type i64) (arith.subi x (arith.muli (arith.divui x y) y)))"
    assert proof_of(tmp_path, rule).doubt == "the solver ran out of time at i64"


def test_the_verdicts_tell_proved_from_tested(tmp_path, capsys, monkeypatch, all_widths):
    monkeypatch.setattr(programs, "corpus", list)
    (tmp_path / "mine.egg").write_text("""
        (rewrite (arith.andi x x) x :name "easy")
        (rewrite (math.cos (arith.negf x)) (math.cos x) :name "hard")""")
    assert main(["check-rules", "--programs", "0", str(tmp_path / "mine.egg")]) == 0
    easy, hard, total = capsys.readouterr().out.splitlines()
    assert easy == "proved    easy: at i1 to i64, index of 2 to 64 bits"
    assert hard.startswith("passed    hard")
    assert hard.endswith("not proved: the solver does not know 'math.cos'")
    assert total == "2 rules: 2 passed, 0 unsound, 0 untested; 1 proved"


@cache
def modelled():
    """Each op that the solver knows, with its types and the flags that it asks about."""
    found = []
    names = (n for d in ("arith", "index", "math") for n in Dialects().names(d))
    for name, type, last in itertools.product(names, TYPES, TYPES):
        signature = signature_of(name)
        count, is_uniform = signature.operands, signature.shape in ("uniform", "select")
        if not count or not can_give(name, type, count):
            continue
        if not (type == last if is_uniform else can_take(name, last, type)):
            continue
        taken = ["i1" if signature.shape == "select" else last, *[last] * (count - 1)]
        free = [meanings.Symbolic(z3.FreshConst(meanings.sort_of(each))) for each in taken]
        flags = set()
        has = lambda flag, flags=flags: bool(flags.add(flag))  # noqa: E731
        if meanings.apply(name, type, free, z3.BitVecVal(0, 64), has) is not None:
            found.append((name, type, taken, sorted(flags)))
    return found


def literal(value, type):
    sort = meanings.sort_of(type)
    if type not in FORMATS:
        return meanings.Symbolic(z3.BitVecVal(value or 0, sort), z3.BoolVal(value is None))
    bits = z3.BitVecVal(FORMATS[type].to_bits(0.0 if value is None else value), FORMATS[type].width)
    return meanings.Symbolic(z3.fpBVToFP(bits, sort), z3.BoolVal(value is None))


def by_solver(name, type, taken, values, predicate, flags):
    operands = list(map(literal, values, taken))
    result = meanings.apply(name, type, operands, z3.BitVecVal(predicate, 64), flags.__contains__)
    bits, is_poison, is_undefined = map(z3.simplify, result)
    if z3.is_true(is_undefined):
        return "undefined"
    return None if z3.is_true(is_poison) else _datum(bits, type)


def by_interpreter(name, type, taken, values, predicate, flags):
    leaves = [argument(f"x{k}", each) for k, each in enumerate(taken)]
    properties = as_properties(flags)
    if predicates_of(name):
        properties["predicate"] = f"{predicate} : i64"
    try:
        return evaluator(Tree(name, type, tuple(leaves), tuple(properties.items())), leaves)(values)
    except Undefined:
        return "undefined"


def test_the_formulas_agree_with_the_interpreter():
    chance, names = random.Random(0), dict.fromkeys(name for name, *_ in modelled())
    assert len(names) > 50
    for name in names:
        for _ in range(INPUTS_PER_OP):
            _, type, taken, known = chance.choice([each for each in modelled() if each[0] == name])
            values = [chance.choice([*numbers_of(each), None]) for each in taken]
            flags = [flag for flag in known if chance.random() < 0.4 and name[:5] != "index"]
            case = name, type, taken, values, chance.randrange(len(predicates_of(name)) or 1), flags
            assert repr(by_solver(*case)) == repr(by_interpreter(*case)), case


def test_a_count_that_only_limits_a_rule_does_not_hinder_its_proof():
    built_in = Setup(Options())
    (rule,) = (each for each in built_in.rulebook.rules if each.name == "xor-twice")
    assert prove_rule(rule, built_in).holds


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        (
            "(refine (arith.shli x y :type t) (arith.shli x (arith.andi y (Int (- w 1))))"
            " :when ((integer t w) (> w 33)))",
            ": i34",
        ),
        (
            "(refine (arith.index_cast (arith.index_cast x :type index :from i16) :type i16) x)",
            "index = 2 ",
        ),
    ],
)
def test_a_rule_that_fails_only_at_an_unusual_width_is_not_proved(
    tmp_path, rule, shown, all_widths
):
    assert shown in str(proof_of(tmp_path, rule).counterexample)
