"""Each guard has a program that goes wrong without it. remove_guards.py shows that it does."""

from __future__ import annotations

import re
from pathlib import Path

import pytest
from guard_cases import MISCOMPILE, Case, cases, setup
from remove_guards import SURVIVED, UNBOUND, main, notice, without_guard

import egsink
from egsink._rulebook.files import Rule
from egsink_mlir import parse

GUARDED = [rule for rule in setup().rulebook.rules if rule.guards]

USED_IN_IF = """
func.func @f(%x: i32, %c: i1) {
  %a = arith.muli %x, %x : i32
  scf.if %c {
    vector.print %a : i32
  }
  return
}"""
USED_IN_LOOP = """
func.func @f(%x: i32, %n: index, %step: index) {
  %a = arith.muli %x, %x : i32
  scf.for %i = %step to %n step %step {
    vector.print %a : i32
  }
  return
}"""


def rule_named(name: str) -> Rule:
    return next(rule for rule in GUARDED if rule.name == name)


@pytest.mark.parametrize("case", cases(), ids=lambda case: case.name)
def test_guards_hold(case: Case) -> None:
    trial = case.run(setup().rulebook)
    assert case.fault(trial) is None
    assert trial.is_conclusive


def test_every_guard_has_a_program_or_binds_a_variable() -> None:
    covered = {name for case in cases() for name in case.noted("guards").split()}
    bare = [
        f"{rule.name} {guard}"
        for rule in GUARDED
        if rule.name not in covered
        for position, guard in enumerate(rule.written_guards)
        if notice(rule, position, [])[0] != UNBOUND
    ]
    assert bare == []


def test_programs_name_rules_that_exist() -> None:
    named = {n for case in cases() for key in ("guards", "never") for n in case.noted(key).split()}
    assert named - {rule.name for rule in setup().rulebook.rules} == set()


def test_removing_a_guard_is_noticed_only_by_a_program_that_needs_it() -> None:
    rule, by_name = rule_named("hoist-speculatable-op"), {case.name: case for case in cases()}
    position = rule.written_guards.index("(speculatable op)")
    assert notice(rule, position, [by_name["division_in_loop"]])[0] == MISCOMPILE
    assert notice(rule, position, [by_name["unique_op_in_loop"]])[0] == SURVIVED


def test_the_command_counts_what_it_removed(capsys: pytest.CaptureFixture[str]) -> None:
    assert main(["hoist-load"]) == 0
    assert "1 guards removed, 1 caught" in capsys.readouterr().out


def test_a_guard_is_removed_from_one_rule_only() -> None:
    rule = rule_named("sink-op")
    changed = set(without_guard(rule, 0).rules) - set(setup().rulebook.rules)
    assert [(r.name, r.written_guards) for r in changed] == [("sink-op", rule.written_guards[1:])]


def holder_of_product(text: str, sink_rules: str | None, folder: Path) -> str:
    """The op that holds the multiplication after a forced sink."""
    files = []
    if sink_rules is not None:
        files.append(folder / "sink.egg")
        files[0].write_text(sink_rules, encoding="utf-8")
    options = egsink.Options(rules=files, force=["control-flow-sink"], strict=True)
    (holder,) = (
        op.name
        for op in parse(egsink.optimize(text, options).text).walk()
        if op.regions and any(inner.name == "arith.muli" for inner in op.regions[0].blocks[0].ops)
    )
    return holder


def test_nothing_sinks_without_the_rules(tmp_path: Path) -> None:
    assert holder_of_product(USED_IN_IF, None, tmp_path) == "scf.if"
    assert holder_of_product(USED_IN_IF, ";; No rules.\n", tmp_path) == "func.func"


def test_a_forced_sink_enters_a_loop_without_the_bounds_guard(tmp_path: Path) -> None:
    source = rule_named("sink-op").source.text
    unguarded = re.sub(r"\(runs-at-most-once \w+\)", "", source)
    assert holder_of_product(USED_IN_LOOP, source, tmp_path) == "func.func"
    assert holder_of_product(USED_IN_LOOP, unguarded, tmp_path) == "scf.for"
