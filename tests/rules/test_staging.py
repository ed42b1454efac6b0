"""`check-rules` makes its programs from the rule, and needs neither a corpus nor `--on`."""

import xla.needs_jax  # noqa: F401

# isort: split
import sys
from pathlib import Path

import pytest

from egsink import Options
from egsink._cli.check_rules import MAX_ROWS
from egsink._cli.main import main
from egsink._driver.setup import Setup
from egsink._rulecheck import check, programs

CHECKED = Path(__file__).with_name("checked")


@pytest.fixture(autouse=True)
def from_the_rule_alone(monkeypatch):
    monkeypatch.setattr(programs, "corpus", list)
    monkeypatch.setattr(check, "STAGED_WITH_ALL_FAMILIES", 0)
    monkeypatch.setitem(sys.modules, "z3", None)


@pytest.fixture
def few_programs(monkeypatch):
    monkeypatch.setattr(check, "STAGED_PROGRAMS", 10)


def exceptions(file, status):
    setup = Setup(Options(rules=[CHECKED / file], max_rows=MAX_ROWS, strict=True))
    found = check.check_rules(setup.own_rules, setup, generated=0, shrinks=False)
    assert len(found) > 5
    return [str(each) for each in found if each.status != status or each.warning]


def test_subtly_wrong_rules_are_refuted():
    assert exceptions("wrong.egg", "unsound") == []


@pytest.mark.usefixtures("few_programs")
def test_their_sound_twins_pass():
    assert exceptions("right.egg", "passed") == []


@pytest.fixture
def output(tmp_path, capsys):
    def run(rule, *arguments):
        (tmp_path / "mine.egg").write_text(f"(format 2)\n{rule}")
        code = main(["check-rules", "--programs", "0", str(tmp_path / "mine.egg"), *arguments])
        return code, capsys.readouterr().out

    return run


@pytest.mark.usefixtures("few_programs")
def test_a_variable_with_one_value_is_named(output):
    rule = """(rewrite (stablehlo.reverse {dimensions [0]} (typed x (tensor [n] e))) x
                       :when ((> n 0) (< n 2)))"""
    code, text = output(rule)
    assert code == 1 and "no result differed, but n was only ever 1\n" in text


def test_a_given_program_varies_nothing(output, tmp_path):
    (tmp_path / "on.mlir").write_text("""
      func.func @f(%x: tensor<4xi8>) -> tensor<4xi8> {
        %r = "stablehlo.broadcast"(%x) <{broadcast_sizes = array<i64>}>
          : (tensor<4xi8>) -> tensor<4xi8>
        return %r : tensor<4xi8>
      }""")
    rule = "(rewrite (stablehlo.broadcast {broadcast_sizes sizes} x) x)"
    code, text = output(rule, "--on", str(tmp_path / "on.mlir"))
    assert code == 1
    assert "sizes was never varied, as no program can be made for 'stablehlo.broadcast'" in text


@pytest.mark.usefixtures("few_programs")
def test_a_rule_that_builds_only_invalid_ops_does_not_pass(output):
    code, text = output("(rewrite (if c (memref.store a m i)) (memref.store m a i))")
    assert code == 1 and "it changed no program" in text


def test_a_rule_that_keeps_building_gets_a_warning(output):
    code, text = output("""(rewrite (arith.addi x (Int k) :type i64)
                                    (arith.addi (arith.addi x (Int 1)) (Int (- k 1)))
                                    :name "apart")""")
    assert code == 0 and "mine.egg:2:1: warning: 'apart' keeps building" in text
    assert "of arith.addi" in text and "such as (arith.addi (arith.addi" in text
