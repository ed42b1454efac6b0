"""A batch of functions as a piece of work that any process can do."""

from __future__ import annotations

import copy
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from egsink._analysis.effects import Environment
from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._base.errors import InternalError
from egsink._base.plugins import _Carrier
from egsink._driver.batch import COST_NOISE, Batch
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject
from egsink._result import FunctionReport
from egsink._saturation.saturate import Stop
from egsink._terms.terms import TooLargeError
from egsink_mlir import verify
from egsink_mlir.errors import Error, SourceError
from egsink_mlir.ir import Block, Op

SIZE_LIMITS = frozenset(stop.value for stop in (Stop.ROWS, Stop.ITERATIONS, Stop.MEMORY))


@dataclass(frozen=True)
class Task:
    function: Op
    name: str
    environment: Environment
    counts: dict[Block, int] | None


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

    def add(self, other: Done) -> None:
        self.outcomes += other.outcomes
        self.matches += other.matches
        for stage, seconds in other.clock.seconds.items():
            self.clock.seconds[stage] += seconds


class _Process:
    has_inherited_egglog = False
    """egglog 13.2 would wait forever for a thread that a fork did not copy."""

    @classmethod
    def after_fork(cls) -> None:
        cls.has_inherited_egglog = "egglog.bindings" in sys.modules


os.register_at_fork(after_in_child=_Process.after_fork)


def run_tasks(tasks: Sequence[Task], setup: Setup) -> Done:
    """Raises only for a mistake of the user's. Any other failure becomes an outcome."""
    if _Process.has_inherited_egglog:
        from egsink._driver.spread import run_in_worker

        return run_in_worker(list(tasks), setup)
    done = Done()
    with deep_recursion():
        _run(tasks, setup, done)
    return done


def _run(tasks: Sequence[Task], setup: Setup, done: Done) -> None:
    try:
        together = _run_together(tasks, setup, done.clock)
    except TooLargeError as error:
        report = failed(tasks[0], str(error)).report
        together = Done([Outcome(report)]) if len(tasks) == 1 else None
    except Exception as error:
        if is_callers(error):
            raise
        together = Done([failed(tasks[0], _describe_fault(error))]) if len(tasks) == 1 else None
    if together is not None:
        done.add(together)
        return
    for task in tasks:
        _run([task], setup, done)


def _run_together(tasks: Sequence[Task], setup: Setup, clock: Clock) -> Done | None:
    """None if their e-graph outgrew its limits, for which only some of them may be to blame."""
    with clock.timing("analyze"):
        subjects = [Subject(t.function, t.environment, setup, t.counts) for t in tasks]
    batch = Batch(setup, clock)
    batch.optimize(subjects)
    if len(tasks) > 1 and any(subject.stopped in SIZE_LIMITS for subject in subjects):
        return None
    matches = batch.matches
    cut_off = [s for s in subjects if s.stopped in SIZE_LIMITS or s.stopped == Stop.TIMEOUT.value]
    if cut_off and setup.options.rules:
        batch = Batch(_without_own_rules(setup), clock)
        batch.optimize(cut_off)
        matches += batch.matches
    with clock.timing("verify"):
        return Done([_outcome(*pair, setup) for pair in zip(tasks, subjects, strict=True)], matches)


def _without_own_rules(setup: Setup) -> Setup:
    own = [Path(file).stem for file in setup.options.rules]
    tame = copy.copy(setup)
    tame.options = replace(setup.options, rules=())
    tame.passes = [
        replace(each, rulebook=each.rulebook.select(set(each.rulebook.families).difference(own)))
        for each in setup.passes
    ]
    return tame


def is_callers(error: BaseException) -> bool:
    """Whether it comes from a caller's file or plug-in, so that going on would hide it."""
    return type(error) in (Error, SourceError, _Carrier)


def _describe_fault(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error)
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} at {Path(frame.filename).name}:{frame.lineno}"


def failed(task: Task, fault: str) -> Outcome:
    return Outcome(
        FunctionReport(name=task.name, line=task.function.line, skipped=fault), None, fault
    )


def _outcome(task: Task, subject: Subject, setup: Setup) -> Outcome:
    best = subject.best
    report = FunctionReport(
        name=task.name,
        line=task.function.line,
        cost_before=subject.cost_before,
        cost_after=subject.cost_before,
        size_before=subject.size_before,
        size_after=subject.size_before,
        rounds=subject.rounds,
        stopped=subject.stopped,
        profiled=task.counts is not None,
    )
    if not setup.passes[-1].policy:
        if best.cost > subject.cost_before * (1 + COST_NOISE):
            return Outcome(report, mistakes=tuple(subject.mistakes))
        report.cost_after = min(best.cost, subject.cost_before)
    else:
        report.cost_after = best.cost
    try:
        verify(best.op)
    except SourceError as error:
        raise InternalError(f"the result is not valid: {error.cause}") from None
    report.size_after = best.size
    return Outcome(report, best.op, mistakes=tuple(subject.mistakes))
