"""General laws of algebra as rules: `birewrite`, match limits, and what `--stats` says of them."""

import itertools
import re
from random import Random

import pytest

import egsink
from egsink._cli.main import main
from optimizing import ROOT, differences, optimize

EXAMPLES = ROOT / "examples/rules"
ALGEBRA = [EXAMPLES / "algebra.egg"]
REGROUP = "(arith.addi (arith.addi x y) z) (arith.addi x (arith.addi y z))"
ENDLESS = f"""
(rewrite (arith.addi x y) (arith.addi y x) :name "commute")
(rewrite {REGROUP} :name "regroup")
(rewrite (arith.addi x (arith.subi (Int 0) x)) (Int 0) :name "opposites")
(rewrite (arith.maxsi x (arith.minsi x y)) (arith.maxsi x x) :name "idle")
"""
CANCELLING = """
func.func @f(%a: i32, %b: i32, %c: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %minus = arith.subi %zero, %b : i32
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %0, %c : i32
  %2 = arith.addi %1, %minus : i32
  return %2 : i32
}"""
BOTH_GROUPINGS = """
func.func @{name}(%a: i32, %b: i32, %c: i32) -> (i32, i32) {{
  %ab = arith.addi %a, %b : i32
  %bc = arith.addi %b, %c : i32
  %sum = arith.addi {operands} : i32
  return %sum, {shared} : i32, i32
}}"""
TO_THE_RIGHT = BOTH_GROUPINGS.format(name="right", operands="%ab, %c", shared="%bc")
TO_THE_LEFT = BOTH_GROUPINGS.format(name="left", operands="%a, %bc", shared="%ab")


@pytest.fixture
def rules(tmp_path):
    def write(text):
        (tmp_path / "mine.egg").write_text(text)
        return [tmp_path / "mine.egg"]

    return write


def polynomial(order):
    """The sum of `c_k * x ** k`, with the terms in this order and the powers shared."""
    degree = max(order)
    arguments = ", ".join(f"%c{k}: i32" for k in range(degree + 1))
    lines = [f"%x{k} = arith.muli %x{k - 1}, %x1 : i32" for k in range(2, degree + 1)]
    lines += [f"%t{k} = arith.muli %c{k}, %x{k} : i32" for k in range(1, degree + 1)]
    total, *terms = (f"%t{k}" if k else "%c0" for k in order)
    for k, term in enumerate(terms):
        lines.append(f"%s{k} = arith.addi {total}, {term} : i32")
        total = f"%s{k}"
    return (
        f"func.func @f(%x1: i32, {arguments}) -> i32 {{ {' '.join(lines)} return {total} : i32 }}"
    )


def orders(degree, count):
    return Random(0).sample([*itertools.permutations(range(degree + 1))], count)


@pytest.mark.parametrize("order", [*orders(3, 3), *orders(4, 4), *orders(6, 2)], ids=str)
def test_general_laws_reach_horners_form(order):
    text = optimize(polynomial(order), rules=ALGEBRA).text
    assert text.count("arith.muli") == text.count("arith.addi") == max(order)
    assert differences(polynomial(order), text) == []


def test_the_example_needs_its_rules():
    text = (EXAMPLES / "algebra.mlir").read_text()
    assert [optimize(text, rules=r).text.count("arith.muli") for r in ([], ALGEBRA)] == [5, 3]


@pytest.mark.parametrize("format", [1, 2])
def test_a_birewrite_goes_both_ways(rules, format):
    text = TO_THE_RIGHT + TO_THE_LEFT
    for keyword, sums in (("rewrite", 5), ("birewrite", 4)):
        result = optimize(text, rules=rules(f'(format {format}) ({keyword} {REGROUP} :name "r")'))
        assert result.text.count("arith.addi") == sums
    assert result.matches["r"] and result.matches["r-backwards"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("^(birewrite (arith.addi x (Int 0)) x)", "write `rewrite`"),
        ("(birewrite (arith.muli ^x (Int 0)) (Int 0))", "from right to left"),
        ("(rewrite (arith.addi x (Int 0)) x ^:subsume)", "leave it out"),
        ("(rule ((= v (arith.addi x y))) (^(subsume (arith.addi x y))))", "leave it out"),
        ("(rewrite (arith.addi x (Int 0)) x :limit ^0)", "a number of matches"),
    ],
)
def test_a_fault_says_what_to_write(rules, text, cause):
    with pytest.raises(egsink.Error, match=f"mine.egg:1:{text.index('^') + 1}: .*{cause}"):
        optimize(CANCELLING, rules=rules(text.replace("^", "")))


def test_an_endless_rule_is_held_back_and_its_result_kept(rules):
    result, again = (optimize(CANCELLING + TO_THE_RIGHT, rules=rules(ENDLESS)) for _ in range(2))
    endless, other = result.functions
    assert (endless.stopped, endless.size_after) == ("saturated", 1)
    assert "regroup" in endless.held_back and "opposites" not in endless.held_back
    assert (other.held_back, other.size_after) == ((), 2)
    (note,) = result.warnings
    assert re.search("in @f, the match limit held back .*'regroup'", note)
    assert (again.text, again.matches) == (result.text, result.matches)
    assert differences(CANCELLING + TO_THE_RIGHT, result.text) == []


def test_a_rule_can_state_its_limit(rules):
    for limit, held_back in ((1, ("r",)), (1000, ())):
        given = rules(f'(rewrite {REGROUP} :name "r" :limit {limit})')
        assert optimize(polynomial(range(5)), rules=given).functions[0].held_back == held_back


def test_the_statistics_put_the_users_rules_first(rules, tmp_path, capsys):
    (tmp_path / "f.mlir").write_text(CANCELLING)
    command = ["opt", "--rules", str(*rules(ENDLESS)), str(tmp_path / "f.mlir")]
    listed = {}
    for flag in ("--stats", "--stats-all"):
        assert main([*command, flag]) == 0
        report = capsys.readouterr().err
        listed[flag] = re.findall(r"(?m)^ +\d+ (\S+)", report)
        assert "regroup (held back)" in report and "never matched: idle" in report
    assert listed["--stats"] == listed["--stats-all"][:3] == ["commute", "regroup", "opposites"]
    assert len(listed["--stats-all"]) > 3


def test_the_manuals_rules_on_stablehlo(rules):
    manual = (ROOT / "docs/language.md").read_text("utf-8").partition("## StableHLO")[2]
    text = (EXAMPLES / "exponentials.mlir").read_text()
    shown = rules(re.search(r"```lisp\n(.*?)```", manual, re.DOTALL)[1])
    for given in (shown, [EXAMPLES / "exponentials.egg"]):
        assert "multiply" not in optimize(text, rules=given, fast_math="reassoc").text
        assert "multiply" in optimize(text, rules=given).text
