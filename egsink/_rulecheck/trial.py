"""Runs rules on one program, and tests several extractions, under random costs, of each e-graph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._checking.fastmath import RELAXING_FLAGS
from egsink._checking.refinement import Verdict, check_function
from egsink._checking.stablehlo import compare_under_xla
from egsink._dialects.registry import Dialects
from egsink._driver.module import find_tasks
from egsink._driver.plans import Plan
from egsink._driver.round import (
    ALONE,
    MAIN,
    PAYLOADS,
    Sort,
    extract_all,
    graph_of,
    lower_all,
)
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject, Version, has_payloads
from egsink._extraction.pricing import Policy, at_random, expand_everything
from egsink._forms import Branch
from egsink._interpreter.fingerprint import fingerprint
from egsink._interpreter.values import flags_of
from egsink._jaxlib.installed import has_jax
from egsink._jaxlib.machine import DIALECTS, MachineWithXla
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulecheck.findings import Counterexample
from egsink._rulecheck.growth import Growth, growth_of
from egsink._rulecheck.programs import Program
from egsink._saturation.saturate import saturate
from egsink_mlir import parse, print_module, verify
from egsink_mlir.errors import Error
from egsink_mlir.ir import Module, Op

_FAULTS = (Error, AssertionError, LookupError, ValueError, StopIteration)


@dataclass(frozen=True)
class Effort:
    extractions: int
    """From each e-graph."""
    inputs: int
    """For each extraction."""
    rows: int | None = None
    """The size of an e-graph, if less than usual will do."""
    repeats: bool = True
    """Whether the rules run again on what came out."""
    salt: int = 0
    """Is added to the seed, so that programs that are alike get other costs and inputs."""


THOROUGH = Effort(extractions=12, inputs=72)
QUICK = Effort(extractions=2, inputs=30)


@dataclass
class Trial:
    matches: Counter[str] = field(default_factory=Counter)
    versions: list[Op] = field(default_factory=list)
    """The distinct functions that came out, each unlike the input."""
    counterexample: Counterexample | None = None
    is_conclusive: bool = True
    """Every e-graph gave programs, and each was compared with the input on some run."""
    growth: Growth | None = None
    mistake: str | None = None
    """An op that a rule built, and that had to be left out."""


def run_trial(
    program: Program,
    rulebook: Rulebook,
    setup: Setup,
    effort: Effort,
    *,
    seed: int = 0,
    watched: Collection[str] | None = None,
) -> Trial:
    """If rules are `watched`, nothing is tested until one of them has fired."""
    runner = _Runner(program, rulebook, setup, effort, seed + effort.salt, watched)
    try:
        with deep_recursion():
            runner.run()
    except _FAULTS as error:
        cause = (
            getattr(error, "cause", None) or str(error).strip().rpartition("\n")[2] or repr(error)
        )
        difference = f"the result is not valid: {cause}"
        runner.trial.counterexample = Counterexample(runner.original_text(), None, difference)
    return runner.trial


class _Runner:
    def __init__(
        self,
        program: Program,
        rulebook: Rulebook,
        setup: Setup,
        effort: Effort,
        seed: int,
        watched: Collection[str] | None,
    ) -> None:
        self.trial = Trial()
        self._name = program.function
        self._fast_math = (*program.fast_math, *setup.options.fast_math)
        self._rulebook = rulebook
        self._setup = setup
        self._effort = effort
        self._seed = seed
        self._watched = watched
        self._before, self._after = parse(program.text), parse(program.text)
        self._seen: set[object] = set()

    def original_text(self) -> str:
        return print_module(self._before)

    def run(self) -> None:
        watched = list(filter(self._is_watched, self._rulebook.rules))
        twins = dict(zip(self._after.walk(), self._before.walk(), strict=True))
        for task in find_tasks(self._after, self._setup).tasks:
            if task.name != self._name or self.trial.counterexample:
                continue
            pair = twins[task.function], task.function
            self._seen.add(fingerprint(task.function))
            environment = replace(task.environment, fast_math=frozenset(self._fast_math))
            first, second = (Subject(task.function, environment, self._setup) for _ in pair)
            costs = at_random(self._seed)
            self._round(first, pair, costs, MAIN)
            stores = any(d.access == "store" for d in first.current.effects.descriptions.values())
            if stores and any(rule.phase == "alone" for rule in watched):
                self._round(first, pair, costs, ALONE)
            if has_payloads(first.current):
                self._round(first, pair, costs, PAYLOADS)
            # Some rules match only what other rules leave.
            if self.trial.versions and self._effort.repeats:
                self._round(first, pair, costs, MAIN)
            expands = any(
                "try-expand-before" in rule.reads or "try-expand" in rule.reads for rule in watched
            )
            facts = second.current.effects.descriptions.values()
            if expands and any(isinstance(each.form, Branch) for each in facts):
                self._round(second, pair, expand_everything, MAIN)

    def _is_watched(self, rule: Rule) -> bool:
        return self._watched is None or rule.name in self._watched

    def _round(self, subject: Subject, pair: tuple[Op, Op], costs: Policy, sort: Sort) -> None:
        trial, is_forced = self.trial, costs is expand_everything
        if trial.counterexample:
            return
        lowered = lower_all([subject], self._setup, Plan(self._rulebook, costs), sort)
        if not any(map(self._is_watched, lowered.start.rules)):
            return
        budget = self._setup.budget
        budget = replace(budget, rows=self._effort.rows or budget.rows)
        saturation, tables = saturate(lowered.start, budget, Clock())
        trial.matches += saturation.matches
        if self._watched is not None and trial.matches.keys().isdisjoint(self._watched):
            return
        graph = graph_of(lowered, tables)
        trial.growth = trial.growth or growth_of(saturation, graph)
        for _ in range(1 if is_forced else self._effort.extractions):
            (change,) = extract_all(lowered, saturation, graph).changes
            trial.mistake = trial.mistake or change.extraction.mistake
            trial.is_conclusive &= change.after is not None
            if change.after is None or not self._agrees(change.after, *pair):
                subject.current = change.before
                return
            subject.current = change.after

    def _agrees(self, version: Version, original: Op, optimized: Op) -> bool:
        optimized.regions = version.op.regions
        if (key := fingerprint(optimized)) in self._seen:
            return True
        self._seen.add(key)
        self.trial.versions.append(version.op)
        verify(version.op)
        verdict = self._compared(original, optimized)
        self.trial.is_conclusive &= verdict.status != "unchecked"
        if verdict.status == "differs":
            texts = self.original_text(), print_module(self._after)
            self.trial.counterexample = Counterexample(*texts, verdict.report)
        return verdict.status != "differs"

    def _compared(self, original: Op, optimized: Op) -> Verdict:
        modules, dialects = (self._before, self._after), self._setup.dialects
        flags = [{f for op in each.walk() for f in flags_of(op)} for each in modules]
        if gained := (flags[1] - flags[0]).intersection(RELAXING_FLAGS).difference(self._fast_math):
            return Verdict("differs", report=f"an op gains the flag {min(gained)}")
        if has_jax() and any(needs_xla(module, dialects) for module in modules):
            before, after = (print_module(module, generic=True) for module in modules)
            name = self._name.removeprefix("@").strip('"')
            return compare_under_xla(before, after, self._fast_math, function=name, seed=self._seed)
        return check_function(
            *modules,
            original,
            optimized,
            dialects,
            seed=self._seed,
            trials=self._effort.inputs,
            fast_math=self._fast_math,
            named=self._rulebook.named_by_users,
        )


def needs_xla(module: Module, dialects: Dialects) -> bool:
    """Whether it has StableHLO that the interpreter lacks."""
    ops = [op for op in module.walk() if op.name.startswith(DIALECTS)]
    return bool(ops) and any(map(MachineWithXla(module, dialects=dialects).is_foreign, ops))
