"""Has `check-rules` judge twins of the built-in and example rules.

A twin need not be wrong. survivors.toml says of those that are not refuted whether they are.
"""

from __future__ import annotations

import argparse
import copy
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import egsink
from benchmarks.twins import twins
from egsink._base.errors import InternalError
from egsink._base.garbage import collect_rarely
from egsink._cli.check_rules import MAX_ROWS
from egsink._dialects.registry import Dialects
from egsink._driver.setup import Setup
from egsink._format3.files import read_rules
from egsink._format3.rules import TensorRule
from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.files import Rule, read_rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulebook.sexp import Form, Source, form, head, show
from egsink._rulebook.sorts import check_rule
from egsink._rulecheck import programs
from egsink._rulecheck.check import GENERATED_PROGRAMS, Check, checkable_rules
from egsink._rulecheck.instances import is_value_rule
from egsink._rulecheck.programs import Program
from egsink._rulecheck.tensors.check import Bench, corpus, tensor_rules
from egsink._rulecheck.tensors.staging import staged_programs
from egsink._rulecheck.trial import Effort, run_trial

EXAMPLES = Path(__file__).parent.parent / "examples" / "rules"
SURVIVORS = Path(__file__).with_name("survivors.toml")
KINDS = ("value", "example", "control", "tensor")
_READ_BY_ALL = {"value-of", "type-of", "scope-of"}
BY_RULE, BY_CORPUS = "refuted", "refuted by the corpus"


class Mutant(NamedTuple):
    kind: str
    name: str
    verdict: Callable[[], str]


def mutants() -> Iterator[Mutant]:
    """Those that still load."""
    dialects = [programs.DIALECT, *EXAMPLES.glob("*.toml")]
    examples = (file for file in sorted(EXAMPLES.rglob("*.egg")) if "unsound" not in file.name)
    for files in [[], *([file] for file in examples)]:
        setup = Setup(egsink.Options(rules=files, dialects=dialects, max_rows=MAX_ROWS))
        rules = setup.own_rules if files else checkable_rules(setup.rulebook)
        for rule in (*rules, *tensor_rules(setup)):
            for written, change in twins(rule.written):
                with suppress(egsink.SourceError):
                    kind, verdict = _loaded(rule, written, setup)
                    yield Mutant("example" if files else kind, f"{rule.name}: {change}", verdict)


def _loaded(rule: Rule | TensorRule, written: Form, setup: Setup) -> tuple[str, Callable[[], str]]:
    if isinstance(rule, TensorRule):
        text = " ".join([_definitions(rule.source), show(written)])
        (tensor_twin,) = read_rules(rule.family, Source("twin.egg", text), setup.dialects)
        return "tensor", partial(_tensor_verdict, tensor_twin)
    twin = _read(written, rule, setup)
    return "value" if is_value_rule(rule) else "control", partial(_verdict, twin, rule, setup)


def _read(written: Form, original: Rule, setup: Setup) -> Rule:
    rule = read_rule(written, original.family, original.source, setup.dialects)
    check_rule(rule, setup.rulebook.declarations, setup.dialects)
    return rule


@cache
def _definitions(source: Source) -> str:
    return " ".join(show(each) for each in source.read() if head(each) in ("format", "define"))


def _verdict(twin: Rule, original: Rule, setup: Setup) -> str:
    changed = copy.copy(setup)
    changed.rulebook = setup.rulebook.with_rules(lambda rule: twin if rule is original else rule)
    check = Check([twin, *_readers(original, setup)], changed, shrinks=False)
    own, *_ = found = check.evidence.values()
    verdict = BY_RULE
    # The error says that a miscompile was found, and a core rule is never blamed for one.
    with suppress(InternalError):
        check.from_patterns()
        if not (own.is_proved or any(each.counterexample for each in found)):
            verdict = BY_CORPUS
            check.on_programs(*(_in_reach(original, each, setup) for each in _samples()))
        if not any(each.counterexample for each in found):
            return "proved" if own.is_proved else own.status
    return verdict


def _readers(rule: Rule, setup: Setup) -> list[Rule]:
    """Of the facts of a rule that only states some. `check-rules` checks them along with it."""
    declared = setup.rulebook.declarations
    tables = rule.writes.intersection(declared) - _READ_BY_ALL
    facts = {name for name in tables if declared[name].keyword != "constructor"}
    others = (each for each in setup.rulebook.rules if each is not rule)
    is_helper = rule.writes.isdisjoint(CLAIMS)
    return [each for each in others if is_helper and not facts.isdisjoint(each.reads)]


@cache
def _samples() -> tuple[list[Program], list[Program]]:
    return programs.corpus(), [*programs.generated(GENERATED_PROGRAMS, 0)]


def _in_reach(rule: Rule, sample: list[Program], setup: Setup) -> Iterator[Program]:
    """Most of the time would go into programs that a built-in rule's pattern does not match.

    A table has no pattern, and matters where its readers match.
    """
    probes = [_probe(each, setup) for each in ([rule] if rule.pattern else _readers(rule, setup))]
    if setup.own_rules or None in probes:
        return iter(sample)
    return (p for p in sample if any(each and each.name in _matches(p, setup) for each in probes))


@cache
def _probe(rule: Rule, setup: Setup) -> Rule | None:
    """The rule without guards and actions, unless its pattern needs the guards."""
    written = form("rule", Form(rule.parts.query), Form(), ":ruleset", rule.phase)
    written.offset, written.end = rule.written.offset, rule.written.end
    with suppress(egsink.SourceError):
        return replace(_read(written, rule, setup), name=f"pattern-of-{rule.name}")
    return None


@cache
def _matches(program: Program, setup: Setup) -> Counter[str]:
    return run_trial(program, _with_probes(setup), setup, Effort(extractions=0, inputs=0)).matches


@cache
def _with_probes(setup: Setup) -> Rulebook:
    probes = setup.rulebook.with_rules(lambda rule: _probe(rule, setup)).files
    return Rulebook((*setup.rulebook.files, *(replace(f, declarations=()) for f in probes)))


def _tensor_verdict(twin: TensorRule) -> str:
    written, _ = staged_programs(twin, Dialects(), 0)
    staged = Bench(written, Dialects(), shrinks=False).check(twin)
    if staged.counterexample:
        return BY_RULE
    evidence = _corpus_bench().check(twin)
    if evidence.counterexample:
        return BY_CORPUS
    return "passed" if staged.status == "passed" else evidence.status


@cache
def _corpus_bench() -> Bench:
    return Bench(corpus(), Dialects(), shrinks=False)


def labels() -> dict[str, str]:
    """`right` or `wrong`, by twin."""
    groups = tomllib.loads(SURVIVORS.read_text(encoding="utf-8"))
    return {name: label for label in groups for group in groups[label] for name in group["twins"]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__)
    parser.add_argument("start", nargs="*", help="only the twins whose names start so")
    parser.add_argument("--kind", choices=KINDS, action="append", help="of rule; default: all")
    parser.add_argument("--sample", type=int, metavar="N", help="of each kind; default: all")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    collect_rarely()
    wanted, known = tuple(arguments.start or [""]), labels()
    everything = [mutant for mutant in mutants() if mutant.name.startswith(wanted)]
    for kind in arguments.kind or KINDS:
        own, tally = [mutant for mutant in everything if mutant.kind == kind], Counter[str]()
        # The sample stays much the same when a rule is added.
        own.sort(key=lambda mutant: Random(f"{arguments.seed} {mutant.name}").random())
        for mutant in own[: arguments.sample]:
            if (found := mutant.verdict()) in ("passed", "untested"):
                found = f"{known.get(mutant.name, 'unread')} and {found}"
            tally[found] += 1
            print(f"{found:21}  {mutant.name}", flush=True)
        counts = ", ".join(f"{count} {name}" for name, count in sorted(tally.items()))
        print(f"{kind} rules: {tally.total()} of {len(own)} twins: {counts}", flush=True)


if __name__ == "__main__":
    main()
