"""A batch of functions as a piece of work that any process can do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from egsink._analysis.effects import Environment
from egsink._optimizer.batch import COST_NOISE, Batch
from egsink._optimizer.clock import Clock
from egsink._optimizer.depth import deep_recursion
from egsink._optimizer.setup import Setup
from egsink._optimizer.subject import Subject
from egsink._result import FunctionReport
from egsink_mlir import verify
from egsink_mlir.errors import Error
from egsink_mlir.ir import Block, Op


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


@dataclass
class Done:
    outcomes: list[Outcome] = field(default_factory=list)
    matches: Counter[str] = field(default_factory=Counter)
    clock: Clock = field(default_factory=Clock)


def run_tasks(tasks: Sequence[Task], setup: Setup) -> Done:
    done = Done()
    with deep_recursion():
        _run(tasks, setup, done)
    return done


def _run(tasks: Sequence[Task], setup: Setup, done: Done) -> None:
    batch = Batch(setup, done.clock)
    try:
        with done.clock.timing("analyze"):
            subjects = [Subject(t.function, t.environment, setup, t.counts) for t in tasks]
        batch.optimize(subjects)
        with done.clock.timing("verify"):
            outcomes = [_outcome(*pair, setup) for pair in zip(tasks, subjects, strict=True)]
    except (Error, AssertionError, LookupError, ValueError, StopIteration) as error:
        if len(tasks) > 1:
            for task in tasks:
                _run([task], setup, done)
            return
        if setup.options.strict and not isinstance(error, Error):
            raise
        outcomes = [failed(tasks[0], getattr(error, "cause", None) or f"{error}" or repr(error))]
    done.outcomes += outcomes
    done.matches += batch.matches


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
    )
    if not setup.passes[-1].policy:
        if best.cost > subject.cost_before * (1 + COST_NOISE):
            return Outcome(report)
        report.cost_after = min(best.cost, subject.cost_before)
    else:
        report.cost_after = best.cost
    verify(best.op)
    report.size_after = best.size
    return Outcome(report, best.op)
