"""A batch of functions as a piece of work that any process can do."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from egsink._analysis.effects import Environment
from egsink._analysis.nesting import region_depth
from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._base.errors import InternalError
from egsink._driver.batch import Batch
from egsink._driver.faults import describe_fault, is_callers
from egsink._driver.round import Round
from egsink._driver.setup import Setup
from egsink._driver.subject import COST_NOISE, Subject
from egsink._passes.draft import Draft, Refusal
from egsink._result import FunctionReport
from egsink._saturation.record import Stop
from egsink._terms.terms import TooLargeError
from egsink_mlir import MAX_NESTING, verify
from egsink_mlir.errors import SourceError
from egsink_mlir.ir import Block, Op

SIZE_LIMITS = frozenset(stop.value for stop in (Stop.ROWS, Stop.ITERATIONS, Stop.MEMORY))


@dataclass(frozen=True)
class Task:
    function: Op
    name: str
    environment: Environment
    counts: dict[Block, int] | None
    draft: Draft | None = None
    """What passes made of it, if they changed it."""
    refused: Mapping[Op, Refusal] = field(default_factory=dict)
    """The calls that passes left, in a copy of the function."""

    @cached_property
    def op_count(self) -> int:
        return sum(1 for _ in (self.draft or self).function.walk())


@dataclass
class Outcome:
    report: FunctionReport
    optimized: Op | None = None
    fault: str | None = None
    """What went wrong inside egsink."""
    mistakes: tuple[str, ...] = ()


@dataclass
class Done:
    outcomes: list[Outcome] = field(default_factory=list)
    matches: Counter[str] = field(default_factory=Counter)
    clock: Clock = field(default_factory=Clock)
    rounds: list[Round] = field(default_factory=list)
    """Only if they were asked for."""

    def add(self, other: Done) -> None:
        self.outcomes += other.outcomes
        self.matches += other.matches
        self.rounds += other.rounds
        self.clock.add(other.clock)


def run_tasks(tasks: Sequence[Task], setup: Setup, *, keeps_rounds: bool = False) -> Done:
    """Raises only for a mistake of the user's. Any other failure becomes an outcome."""
    clock = Clock()
    batch = Batch(clock, keeps_rounds=keeps_rounds)
    try:
        with deep_recursion():
            if outcomes := _run_together(tasks, setup, batch, clock):
                return Done(outcomes, batch.matches, clock, batch.rounds)
    except TooLargeError as error:
        outcomes = [Outcome(failed(tasks[0], str(error)).report)]
    except Exception as error:
        if is_callers(error):
            raise
        outcomes = [failed(tasks[0], describe_fault(error))]
    if len(tasks) == 1:
        return Done(outcomes, clock=clock)
    done = Done(clock=clock)
    for task in tasks:
        done.add(run_tasks([task], setup, keeps_rounds=keeps_rounds))
    return done


def _run_together(tasks: Sequence[Task], setup: Setup, batch: Batch, clock: Clock) -> list[Outcome]:
    """Nothing if their e-graph outgrew its limits, for which only some of them may be to blame."""
    with clock.timing("analyze"):
        subjects = [Subject(t.function, t.environment, setup, t.counts) for t in tasks]
        for task, subject in zip(tasks, subjects, strict=True):
            if draft := task.draft:
                subject.start_from(draft, setup.prices)
    batch.optimize(subjects, setup)
    if len(tasks) > 1 and any(s.stopped in SIZE_LIMITS or s.held_back for s in subjects):
        return []
    cut_off = [s for s in subjects if s.stopped in SIZE_LIMITS or s.stopped == Stop.TIMEOUT.value]
    if cut_off and setup.options.rules:
        batch.optimize(cut_off, _without_own_rules(setup))
    with clock.timing("verify"):
        return [_outcome(*pair, setup) for pair in zip(tasks, subjects, strict=True)]


def _without_own_rules(setup: Setup) -> Setup:
    own = [file.family for file in setup.rulebook.files if file.is_given]
    tame = copy.copy(setup)
    tame.options = replace(setup.options, rules=())
    tame.plans = [
        replace(each, rulebook=each.rulebook.select(set(each.rulebook.families).difference(own)))
        for each in setup.plans
    ]
    return tame


def failed(task: Task, fault: str) -> Outcome:
    return Outcome(
        FunctionReport(name=task.name, line=task.function.line, skipped=fault), None, fault
    )


def _outcome(task: Task, subject: Subject, setup: Setup) -> Outcome:
    best, cost, size = subject.best, subject.cost_before, subject.size_before
    report = FunctionReport(
        name=task.name,
        line=task.function.line,
        cost_before=cost,
        cost_after=cost,
        size_before=size,
        size_after=size,
        rounds=subject.rounds,
        stopped=subject.stopped,
        held_back=tuple(subject.held_back),
        profiled=task.counts is not None,
    )
    is_forced = setup.plans[-1].policy is not None
    if not is_forced and (
        best.cost > cost * (1 + COST_NOISE) or (setup.has_margin and _is_doubtful(subject))
    ):
        return Outcome(report, mistakes=tuple(subject.mistakes))
    if task.environment.depth + region_depth(best.op) > MAX_NESTING:
        return Outcome(report, mistakes=tuple(subject.mistakes))  # It could not be read again.
    try:
        verify(best.op)
    except SourceError as error:
        raise InternalError(f"the result is not valid: {error.cause}") from None
    report.cost_after = best.cost if is_forced else min(best.cost, cost)
    report.size_after, report.shared, report.dropped = best.size, subject.shared, subject.dropped
    return Outcome(report, best.op, mistakes=tuple(subject.mistakes))


def _is_doubtful(subject: Subject) -> bool:
    """Whether the gain is too small to risk that a back end fuses the new code worse."""
    back_end, before = subject.best.environment.vocabulary.back_end, subject.cost_before
    return back_end is not None and before - subject.best.cost <= back_end.margin * before
