"""Puts rules to the test: on what their own patterns stand for, and on whole programs."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from egsink._base.errors import InternalError
from egsink._dialects.registry import Dialects
from egsink._driver.setup import Setup
from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE, Rulebook, lookups
from egsink._rulebook.sexp import show
from egsink._rulecheck import programs
from egsink._rulecheck.findings import Counterexample, Evidence, Proof
from egsink._rulecheck.instances import is_value_rule
from egsink._rulecheck.programs import Program
from egsink._rulecheck.shrink import shrink
from egsink._rulecheck.staging.stage import pattern_of
from egsink._rulecheck.staging.variety import Variety
from egsink._rulecheck.trial import QUICK, THOROUGH, Effort, Trial, needs_xla, run_trial
from egsink._rulecheck.values import check_values, confirm
from egsink_mlir import parse

GENERATED_PROGRAMS = 40
STAGED_PROGRAMS = 60
"""For each rule: so many are made from its left side, changed by it, and compared."""
STAGED_FOR_VALUE_RULES = 3
"""Their instances say more, except on whether they keep building."""
STAGED_FOR_ANY_OP = 240
"""For a rule with a variable for an op, which stands for several."""
TRIES_PER_STAGED_PROGRAM = 6
STAGED_WITH_ALL_FAMILIES = 4
STAGED = Effort(extractions=8, inputs=36, rows=3000, repeats=False)
STAGED_WHILE_GROWING = replace(STAGED, extractions=2, rows=600)
MAX_SHRINKING_STEPS = 400
_FOR_USERS = ("rules/core/fresh.egg", "rules/core/built.egg")
"""The built-in rules need few of these. They run when a user's rule that needs them is checked."""
_FOR_ATTRIBUTES = ("first-entry", "later-entry")
"""Likewise, for a rule that takes some of an op's attributes and leaves the rest."""
_INTERPRETED = (
    *("arith", "index", "math", "ub", "scf", "cf", "func", "memref", "affine"),
    *("tensor", "linalg", "stablehlo"),
)


def checkable_rules(rulebook: Rulebook) -> list[Rule]:
    """All but those that only carry the input into the e-graph, or serve other rules."""
    rules = (r for r in rulebook.rules if r.phase != "load" and r not in lookups().rules)
    return [r for r in rules if r.source.file not in _FOR_USERS and r.name not in _FOR_ATTRIBUTES]


def check_rules(
    rules: Sequence[Rule],
    setup: Setup,
    given: Sequence[Program] = (),
    *,
    generated: int = GENERATED_PROGRAMS,
    seed: int = 0,
    shrinks: bool = True,
) -> list[Evidence]:
    """`rules` are among those of `setup`, whose other rules are trusted."""
    check = Check(rules, setup, seed, shrinks)
    check.from_patterns(given)
    check.on_programs(programs.corpus(), programs.generated(generated, seed))
    return list(check.evidence.values())


def can_prove() -> bool:
    return find_spec("z3") is not None


def prove_rule(rule: Rule, setup: Setup) -> Proof:
    from egsink._rulecheck.proof.solving import prove

    return prove(rule, setup.rulebook, partial(confirm, rule, setup))


class Check:
    def __init__(
        self, rules: Sequence[Rule], setup: Setup, seed: int = 0, shrinks: bool = True
    ) -> None:
        self._shrinks = shrinks
        self.evidence = {
            rule.name: Evidence(rule, obstacle=_obstacle(rule, setup.dialects)) for rule in rules
        }
        self._setup = setup
        self._seed = seed
        self._families = {rule.family for rule in rules} - {CORE}

    def from_patterns(self, given: Sequence[Program] = ()) -> None:
        """A fault that a `given` program shows is reported on that one."""
        self._values()
        self._programs(given, THOROUGH, with_all=True)
        self._staged()
        self._proofs()

    def on_programs(self, corpus: Iterable[Program], generated: Iterable[Program]) -> None:
        self._programs(corpus, THOROUGH)
        self._programs(generated, QUICK)

    def _open(self) -> list[str]:
        """A rule that is refuted leaves the rulebook, so that the others can still be judged."""
        found = self.evidence.items()
        return [name for name, each in found if not (each.counterexample or each.obstacle)]

    def _rulebook(self) -> Rulebook:
        return _without(self._setup.rulebook, self.evidence.keys() - self._open())

    def _values(self) -> None:
        for evidence in self.evidence.values():
            if is_value_rule(evidence.rule) and not evidence.obstacle:
                report = check_values(evidence.rule, self._setup.rulebook, self._setup, self._seed)
                evidence.instances, evidence.inputs = report.instances, report.inputs
                evidence.counterexample = report.counterexample

    def _proofs(self) -> None:
        for evidence in map(self.evidence.__getitem__, self._open()):
            if can_prove() and is_value_rule(evidence.rule):
                evidence.proof = prove_rule(evidence.rule, self._setup)
                evidence.counterexample = evidence.proof.counterexample

    def _staged(self) -> None:
        """The corpus was written for the built-in rules, which read facts that no pattern shows."""
        built_in = {show(rule.written) for rule in Rulebook.load().rules}
        for evidence in self.evidence.values():
            rule = evidence.rule
            if show(rule.written) not in built_in and not rule.writes.isdisjoint(CLAIMS):
                self._stage(evidence)

    def _stage(self, evidence: Evidence) -> None:
        name, tested, seen = evidence.rule.name, 0, set()
        variety = Variety(pattern_of(evidence.rule, self._setup.rulebook.own_rules), self._seed)
        wanted = STAGED_FOR_ANY_OP if "(op " in show(evidence.rule.written) else STAGED_PROGRAMS
        wanted = STAGED_FOR_VALUE_RULES if evidence.instances else wanted
        rulebooks, needs_others = self._rulebooks(), self._needs_others()
        for salt, staged in zip(
            range(wanted * TRIES_PER_STAGED_PROGRAM), variety.programs(), strict=False
        ):
            if name not in self._open() or tested >= wanted:
                break
            rulebook = rulebooks[-1 if needs_others else 0]
            effort = replace(STAGED_WHILE_GROWING if evidence.growth else STAGED, salt=salt)
            trial = self._run(staged.program, rulebook, effort, [name])
            if trial.counterexample is not None:
                self._blame(staged.program, rulebook, effort, trial)
                rulebooks = self._rulebooks()
                continue
            self._note_staged(trial, is_new=staged.program not in seen)
            seen.add(staged.program)
            evidence.mistake = evidence.mistake or trial.mistake
            if trial.growth and name in trial.growth.rules and not needs_others:
                evidence.growth = evidence.growth or trial.growth.terms
            if trial.versions and trial.is_conclusive and not trial.mistake:
                variety.note_tested(staged)
                if (tested := tested + 1) <= STAGED_WITH_ALL_FAMILIES and not self._passes(
                    staged.program, rulebooks[1:], QUICK, with_all=True
                ):
                    rulebooks = self._rulebooks()
        evidence.mistake = None if tested else evidence.mistake
        evidence.lacking = variety.lacking
        evidence.unvaried = {} if evidence.instances else variety.unvaried()

    def _note_staged(self, trial: Trial, *, is_new: bool) -> None:
        for name in trial.matches.keys() & self.evidence.keys():
            evidence = self.evidence[name]
            evidence.has_fired = True
            evidence.programs += is_new and bool(trial.versions) and trial.is_conclusive

    def _programs(
        self, sample: Iterable[Program], effort: Effort, *, with_all: bool = False
    ) -> None:
        """The other families join in where a rule fired without them, unless they always must."""
        with_all = with_all or self._needs_others()
        rulebooks = self._rulebooks()
        for program in sample:
            while self._open() and not self._passes(program, rulebooks, effort, with_all):
                rulebooks = self._rulebooks()

    def _needs_others(self) -> bool:
        files = self._setup.rulebook.files
        others = [file for file in files if file.family not in (CORE, *self._families)]
        foreign = {found.name for file in others for found in file.declarations}
        return any(not foreign.isdisjoint(each.rule.reads) for each in self.evidence.values())

    def _rulebooks(self) -> list[Rulebook]:
        """Other families can hide a fault as well as bring it out."""
        whole = self._rulebook()
        alone = whole.select(self._families)
        return [whole] if alone.families == whole.families else [alone, whole]

    def _passes(
        self, program: Program, rulebooks: list[Rulebook], effort: Effort, with_all: bool
    ) -> bool:
        fired: set[str] = set()
        for rulebook in rulebooks:
            trial = self._run(program, rulebook, effort, self._open())
            if trial.counterexample is not None:
                self._blame(program, rulebook, effort, trial)
                return False
            for name in trial.matches.keys() & self.evidence.keys():
                self.evidence[name].has_fired = True
            fired.update(trial.matches if trial.is_conclusive else ())
            if not with_all and fired.isdisjoint(self.evidence):
                break
        for name in fired & self.evidence.keys():
            self.evidence[name].programs += 1
        return True

    def _run(
        self, program: Program, rulebook: Rulebook, effort: Effort, watched: list[str] | None = None
    ) -> Trial:
        return run_trial(program, rulebook, self._setup, effort, seed=self._seed, watched=watched)

    def _blame(self, program: Program, rulebook: Rulebook, effort: Effort, trial: Trial) -> None:
        program, trial = self._shrunk(program, rulebook, effort, trial)
        assert trial.counterexample is not None
        fired = (self.evidence[name].rule for name in self._open() if name in trial.matches)
        suspects = [rule.name for rule in fired if rule.family != CORE]

        def fails_without(names: Collection[str]) -> Counterexample | None:
            thorough = replace(THOROUGH, salt=effort.salt)
            return self._run(program, _without(rulebook, names), thorough).counterexample

        if own := fails_without(suspects) if suspects else trial.counterexample:
            raise InternalError(f"error: no checked rule is to blame; please report this: {own}")
        # What remains is a set of rules that fails together, and of which each is needed.
        cleared: list[str] = []
        for name in suspects:
            if len(cleared) + 1 < len(suspects) and fails_without([*cleared, name]):
                cleared.append(name)
        for name in set(suspects).difference(cleared):
            self.evidence[name].counterexample = trial.counterexample

    def _shrunk(
        self, program: Program, rulebook: Rulebook, effort: Effort, trial: Trial
    ) -> tuple[Program, Trial]:
        steps, watched, smallest = itertools.count(), self._open(), (program, trial)

        def still_fails(text: str) -> bool:
            nonlocal smallest
            if next(steps) >= MAX_SHRINKING_STEPS:
                return False
            smaller = program._replace(text=text)
            # Costs fall differently on each candidate, so a quick look would often miss the fault.
            again = self._run(
                smaller, rulebook, replace(effort, extractions=THOROUGH.extractions), watched
            )
            if again.counterexample is not None:
                smallest = smaller, again
            return again.counterexample is not None

        # Each step would have XLA compile both versions.
        if self._shrinks and not needs_xla(parse(program.text), self._setup.dialects):
            shrink(program.text, still_fails)
        return smallest


def _without(rulebook: Rulebook, names: Collection[str]) -> Rulebook:
    return rulebook.with_rules(lambda rule: None if rule.name in names else rule)


def _obstacle(rule: Rule, dialects: Dialects) -> str | None:
    """An op without a meaning is traced, so any rewrite of it would look like a fault."""
    names = sorted(name.strip('"') for name in rule.reads | rule.writes if name[0] == '"')
    unknown = [n for n in names if "." in n and not _is_interpreted(n, dialects)]
    if unknown and is_value_rule(rule):
        return f"the interpreter does not know what '{unknown[0]}' computes"
    return None


def _is_interpreted(name: str, dialects: Dialects) -> bool:
    entry = dialects.entry(name)
    return name.partition(".")[0] in _INTERPRETED or bool(entry and entry.variants)
