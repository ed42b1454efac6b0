"""`egsink check-rules`, and the example rule files."""

from __future__ import annotations

import sys
from pathlib import Path

import pytest
from guard_cases import setup

import egsink
from egsink._base.clock import Clock
from egsink._cli.main import main
from egsink._driver.module import find_tasks
from egsink._driver.round import MAIN, lower_all
from egsink._driver.subject import Subject
from egsink._rulecheck import programs
from egsink._rulecheck.check import checkable_rules
from egsink._rulecheck.instances import is_value_rule
from egsink._rulecheck.trial import Effort, run_trial
from egsink._rulecheck.values import check_values
from egsink._saturation.saturate import saturate
from egsink_mlir import parse

EXAMPLES = Path(__file__).parents[2] / "examples" / "rules"
Capture = pytest.CaptureFixture[str]


@pytest.fixture
def without_corpus(monkeypatch: pytest.MonkeyPatch) -> None:
    """Most tests are about one rule and one program, and need not wait for the others."""
    monkeypatch.setattr(programs, "corpus", list)


@pytest.fixture(autouse=True)
def few_staged_programs(monkeypatch: pytest.MonkeyPatch) -> None:
    """test_staging.py has the full number."""
    monkeypatch.setattr("egsink._rulecheck.check.STAGED_PROGRAMS", 8)
    monkeypatch.setattr("egsink._rulecheck.check.STAGED_WITH_ALL_FAMILIES", 1)


@pytest.fixture(autouse=True)
def without_z3(monkeypatch: pytest.MonkeyPatch) -> None:
    """test_proofs.py has it."""
    monkeypatch.setitem(sys.modules, "z3", None)


def check(capsys: Capture, *arguments: object) -> tuple[int, str]:
    code = main(["check-rules", "--programs", "0", *map(str, arguments)])
    return code, capsys.readouterr().out


def rule_file(folder: Path, text: str) -> Path:
    (folder / "mine.egg").write_text(text)
    return folder / "mine.egg"


def fired_in_first_round(corpus: list[programs.Program]) -> set[str]:
    """One e-graph for all, where trials would set up one for each program."""
    tasks = ((each, find_tasks(parse(each.text), setup()).tasks) for each in corpus)
    own = (task for each, found in tasks for task in found if task.name == each.function)
    subjects = [Subject(task.function, task.environment, setup()) for task in own]
    start = lower_all(subjects, setup(), setup().plans[0], MAIN).start
    return set(saturate(start, setup().budget, Clock())[0].matches)


def test_built_in_value_rules_hold_and_the_corpus_fires_all_others() -> None:
    rulebook, untested = setup().rulebook, set()
    for rule in checkable_rules(rulebook):
        report = check_values(rule, rulebook, setup(), per_type=80) if is_value_rule(rule) else None
        assert report is None or report.counterexample is None, rule.name
        if report is None or not report.instances:
            untested.add(rule.name)
    untested -= fired_in_first_round(programs.corpus())
    for program in programs.corpus():
        trial = run_trial(program, rulebook, setup(), Effort(1, 5), watched=untested)
        assert trial.counterexample is None, program.function
        untested -= trial.matches.keys()
    assert untested == set()


@pytest.mark.usefixtures("without_corpus")
def test_the_peepholes_pass_and_pay(capsys: Capture) -> None:
    rules, program = EXAMPLES / "peephole.egg", EXAMPLES / "peephole.mlir"
    code, output = check(capsys, rules, "--on", program)
    assert (code, output.splitlines()[-1]) == (0, "3 rules: 3 passed, 0 unsound, 0 untested")
    plain = egsink.optimize(program.read_text(), egsink.Options(strict=True))
    better = egsink.optimize(program.read_text(), egsink.Options(rules=[rules], strict=True))
    for name, count in (("arith.muli", 2), ("arith.remsi", 2), ("arith.ori", 1)):
        assert plain.text.count(name) == count > better.text.count(name)


@pytest.mark.usefixtures("without_corpus")
def test_the_control_flow_rule_passes_and_pays(capsys: Capture) -> None:
    rules, program = EXAMPLES / "merge-tails.egg", EXAMPLES / "merge-tails.mlir"
    assert check(capsys, rules, "--on", program)[0] == 0
    for files, products in (([], 2), ([rules], 1)):
        options = egsink.Options(rules=files, strict=True, verify=True)
        assert egsink.optimize(program.read_text(), options).text.count("arith.muli") == products


def test_the_unsound_value_rule_is_refuted(capsys: Capture) -> None:
    code, output = check(capsys, EXAMPLES / "unsound-value.egg")
    assert code == 1
    assert "unsound-value.egg:6:1: error: 'divide-by-arithmetic-shift' is unsound" in output
    assert "inputs:    %x = -1\n  original:  returns (0)\n  optimized: returns (-1)" in output


def test_the_unsound_motion_rule_is_refuted_on_a_shrunk_program(
    capsys: Capture, tmp_path: Path
) -> None:
    program = tmp_path / "large.mlir"
    program.write_text("""
      func.func @f(%x: i32, %y: i32, %n: index, %one: index) -> i32 {
        %noise = arith.muli %x, %y : i32
        scf.for %i = %one to %n step %one {
          %q = arith.remui %x, %y : i32
          vector.print %q : i32
        }
        return %noise : i32
      }""")
    code, output = check(capsys, EXAMPLES / "unsound-motion.egg", "--on", program)
    assert code == 1
    assert "'hoist-effect-free-op' is unsound: undefined behaviour: division by" in output
    assert "arith.remui" in output
    assert "arith.muli" not in output


def test_the_corpus_alone_refutes_the_unsound_motion_rule(capsys: Capture) -> None:
    code, output = check(capsys, EXAMPLES / "unsound-motion.egg")
    assert (code, output.splitlines()[-1]) == (1, "1 rule: 0 passed, 1 unsound, 0 untested")


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        ("(rewrite (arith.ori x (arith.andi x y)) x)", "use `refine`"),
        ("(refine (arith.addi x x) (arith.shli x (Int 1)))", "%x: i1"),
        (
            "(refine (arith.divui (arith.andi x (Int 1000)) (Int k)) (Int 0) :when ((>= k 1000)))",
            "1000",
        ),
        ("(rewrite (Int 3) (arith.addi (Int 1) (Int 1)))", "arith.constant 3"),
        ("(refine (arith.subf x x) (Float 0.0))", "%x = inf"),
        ("(refine (arith.addf x (Float 0.0)) x)", "%x = -0.0"),
        ("(refine (arith.cmpf oeq x x) (Int -1))", "%x = nan"),
        ("(refine (arith.select c x (Int 0) :type i1) (arith.andi c x))", "%x = poison"),
        ("(refine (arith.remui x y) (arith.subi x (arith.muli (arith.divsi x y) y)))", "%y = "),
        ("(refine (arith.cmpi sgt (arith.addi x (Int 1)) x) (Int -1))", "%x = 7"),
        ("(refine (arith.muli x (Int k) :type i64) x :when ((> k 1000000)))", "i64"),
        ('(rule ((= v (Op s (Kind "arith.extsi" t f 0 0) a x b c))) ((union v x)))', "replaced by"),
    ],
)
def test_an_unsound_value_rule_is_refuted(
    rule: str, shown: str, capsys: Capture, tmp_path: Path
) -> None:
    code, output = check(capsys, rule_file(tmp_path, rule))
    assert code == 1
    assert "is unsound" in output
    assert shown in output


@pytest.mark.usefixtures("without_corpus")
def test_a_constant_that_a_rule_builds_may_be_a_vector(capsys: Capture, tmp_path: Path) -> None:
    rule = """(rule ((= v (arith.xori x x :scope s :type t)))
                    ((may-use v (arith.addi x (Const s t 0) :scope s :type t))) :when ((> t 64)))"""
    code, output = check(capsys, rule_file(tmp_path, rule))
    assert code == 1 and "is unsound: the results differ" in output


@pytest.mark.usefixtures("without_corpus")
def test_each_rule_gets_its_own_verdict(capsys: Capture, tmp_path: Path) -> None:
    text = """
      (rewrite (arith.muli x (Int 0)) (Int 0) :name "constant-refines")
      (rewrite (arith.muli x (Int 2)) x :name "wrong")
      (rewrite (arith.addi x (Int k)) x :when ((> k 0) (< k 0)) :name "never")
      (rewrite (llvm.intr.bswap (llvm.intr.bswap x)) x :name "opaque")"""
    code, output = check(capsys, rule_file(tmp_path, text))
    assert code == 1
    assert "passed    constant-refines" in output
    assert "'wrong' is unsound" in output
    assert "untested  never: it never fired" in output
    assert (
        "untested  opaque: the interpreter does not know what 'llvm.intr.bswap' computes" in output
    )


@pytest.mark.usefixtures("without_corpus")
def test_a_rule_on_any_op_that_runs_is_judged(capsys: Capture, tmp_path: Path) -> None:
    text = """
      (rewrite (stablehlo.negate (stablehlo.negate x)) x :name "negate-twice")
      (rewrite (stablehlo.abs x) x :name "drop-abs")
      (rewrite (llvm.sub x y) (llvm.sub y x) :name "swap-sub")"""
    (program := tmp_path / "on.mlir").write_text("""
      func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
        %a = "stablehlo.negate"(%x) : (tensor<4xi32>) -> tensor<4xi32>
        %b = "stablehlo.negate"(%a) : (tensor<4xi32>) -> tensor<4xi32>
        %c = "stablehlo.abs"(%b) : (tensor<4xi32>) -> tensor<4xi32>
        return %c : tensor<4xi32>
      }
      func.func @g(%x: i32, %y: i32) -> i32 {
        %d = "llvm.sub"(%x, %y) : (i32, i32) -> i32
        return %d : i32
      }""")
    _, output = check(capsys, rule_file(tmp_path, text), "--on", program)
    assert "passed    negate-twice" in output
    assert "'drop-abs' is unsound" in output
    assert "'swap-sub' is unsound" in output


@pytest.mark.usefixtures("without_corpus")
def test_a_rule_on_terms_needs_no_program(capsys: Capture) -> None:
    code, output = check(capsys, EXAMPLES / "merge-tails.egg")
    assert (code, output.splitlines()[-1]) == (0, "1 rule: 1 passed, 0 unsound, 0 untested")


@pytest.mark.usefixtures("without_corpus")
def test_an_untested_rule_does_not_pass(capsys: Capture) -> None:
    code, output = check(capsys, EXAMPLES / "inverse-root.egg")
    assert (code, output.splitlines()[-1]) == (1, "1 rule: 0 passed, 0 unsound, 1 untested")


@pytest.mark.usefixtures("without_corpus")
def test_only_the_rule_that_breaks_a_law_is_blamed(capsys: Capture, tmp_path: Path) -> None:
    text = """
      (rule ((= v (In s outer)) (= outer (Arg parent k 32))) ((union v outer)) :name "two-scopes")
      (rewrite (arith.muli x y) (arith.muli y x) :name "commute")"""
    code, output = check(capsys, rule_file(tmp_path, text), "--on", EXAMPLES / "merge-tails.mlir")
    assert code == 1
    assert "'two-scopes' is unsound: the result is not valid" in output
    assert "passed    commute" in output


@pytest.mark.usefixtures("without_corpus")
@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        ("(refine (arith.cmpi eq x (Int 123456789) :from i32) (Int 0))", "%x = 123456789"),
        ("(refine (arith.cmpi eq (math.ctpop x) (Int 19)) (Int 0))", "math.ctpop"),
        ("(rewrite (arith.shrui x (Int 22) :type i24) (Int 0))", "i24"),
    ],
)
def test_own_numbers_wide_values_and_named_types_are_tried(
    tmp_path: Path, capsys: Capture, rule: str, shown: str
) -> None:
    code, output = check(capsys, rule_file(tmp_path, rule))
    assert (code, "is unsound" in output, shown in output) == (1, True, True)
