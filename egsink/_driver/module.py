"""Finds the functions of a module, has them optimized, and puts the results in their place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Generator
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

from egsink._analysis.environments import defined_functions
from egsink._analysis.symbols import symbol
from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._driver.batch import WORK_LIMITS
from egsink._driver.bodies import add_bodies
from egsink._driver.dispatch import Progress
from egsink._driver.faults import report_fault
from egsink._driver.jobs import SIZE_LIMITS, Done, Task, run_tasks
from egsink._driver.obstacles import Obstacles, find_obstacles
from egsink._driver.orphans import Orphans
from egsink._driver.setup import Setup
from egsink._driver.subject import reason_to_skip
from egsink._driver.waves import waves_of
from egsink._passes.registry import TRIM
from egsink._passes.signatures import trim_signatures
from egsink._result import FunctionReport, Result
from egsink._saturation.holding import held_back_note
from egsink._saturation.saturate import RULE, keeping_rules
from egsink_mlir.ir import Block, Module, Op

if TYPE_CHECKING:
    from concurrent.futures import Executor


BATCH_OPS = 6000


class Work(NamedTuple):
    tasks: list[Task]
    skipped: list[FunctionReport]
    obstacles: Obstacles


def optimize_functions(
    module: Module,
    setup: Setup,
    result: Result,
    clock: Clock,
    executor: Executor | None = None,
    progress: Progress | None = None,
    *,
    is_part: bool = False,
    left_out: Container[Op] = (),
) -> Obstacles:
    """Changes the module in place, and adds to the reports of `result`."""
    tasks, skipped, obstacles = find_tasks(module, setup, is_part=is_part)
    result.functions += skipped
    tasks = [task for task in tasks if task.function not in left_out]
    orphans = Orphans(module, setup.dialects) if setup.drops_functions else None
    finished, of_rules = 0, Clock()
    with keeping_rules(of_rules):
        for wave in waves_of(module, tasks, setup, orphans, clock):
            batches = batches_of(wave)
            with closing(_results(batches, setup, executor)) as results:
                for batch in batches:
                    if progress is not None:
                        progress(finished, len(tasks))
                    done = next(results)
                    _add_times(done.clock, clock, result)
                    _apply(batch, done, module, setup, result)
                    finished += len(batch)
    _add_times(of_rules, clock, result)
    if orphans is not None:
        orphans.drop()
    if TRIM in setup.passes and setup.options.function is None:
        with clock.timing("passes"), deep_recursion():
            trimmed = trim_signatures(
                module, setup.environment(), lambda op: not reason_to_skip(op, setup.dialects)
            )
        result.matches += Counter({TRIM.name: trimmed})
    return obstacles


def _add_times(spent: Clock, stages: Clock, result: Result) -> None:
    for name, seconds in spent.seconds.items():
        times = result.rule_seconds if name.startswith(RULE) else stages.seconds
        name = name.removeprefix(RULE)
        times[name] = times.get(name, 0.0) + seconds


def _results(
    batches: list[list[Task]], setup: Setup, executor: Executor | None
) -> Generator[Done, None, None]:
    if executor is None:
        return (run_tasks(batch, setup) for batch in batches)
    from egsink._driver.spread import spread

    return spread(batches, setup, executor)


def find_tasks(module: Module, setup: Setup, *, is_part: bool = False) -> Work:
    """`is_part` says that the module is one of several in a file."""
    profile = setup.profile_for(module, is_part=is_part)

    def counts_of(function: Op) -> dict[Block, int] | None:
        return profile.block_counts(function) if profile else None

    tasks: list[Task] = []
    defined, skipped = [], []
    for functions in defined_functions(
        module,
        setup.environment(),
        summarize=setup.uses_summaries,
        with_constants=setup.crosses_calls,
    ):
        add_bodies(functions, counts_of, setup)
        for function, environment in functions.environments.items():
            defined.append(function)
            if not setup.is_wanted(name := symbol(function)):
                continue
            if reason := reason_to_skip(function, setup.dialects):
                skipped.append(FunctionReport(name=name, line=function.line, skipped=reason))
            else:
                tasks.append(Task(function, name, environment, counts_of(function)))
    obstacles = find_obstacles(module, defined, (t.function for t in tasks), setup.dialects)
    return Work(tasks, skipped, obstacles)


def batches_of(tasks: list[Task]) -> list[list[Task]]:
    """They depend on the input alone, so that any number of processes gives the same output."""
    batches: list[list[Task]] = []
    room = 0
    for task in tasks:
        size = task.op_count
        if size > room or task.environment.arithmetic != batches[-1][0].environment.arithmetic:
            batches.append([])
            room = BATCH_OPS
        batches[-1].append(task)
        room -= size
    return batches


def _apply(batch: list[Task], done: Done, module: Module, setup: Setup, result: Result) -> None:
    result.matches += done.matches
    for task, outcome in zip(batch, done.outcomes, strict=True):
        function, report = task.function, outcome.report
        where = f"{module.file}:{function.line}:{function.column}"
        result.functions.append(report)
        if outcome.optimized is not None:
            function.regions = outcome.optimized.regions
            if draft := task.draft:
                result.matches.update(each.name for each in draft.applied.values())
                report.shared += len(draft.removals.shared)
                report.dropped += len(draft.removals.dropped)
        result.warnings += (
            f"{where}: warning: in {task.name}, {each}" for each in outcome.mistakes
        )
        if report.held_back:
            result.warnings.append(f"{where}: note: {held_back_note(task.name, report.held_back)}")
        if outcome.fault is not None:
            report_fault(outcome.fault, task.name, where, setup.options, result)
        elif report.stopped in WORK_LIMITS:
            note = f"{task.name} reached the {report.stopped}; optimizing it again may gain more"
            result.warnings.append(f"{where}: note: {note}")
        elif report.stopped.startswith("no legal extraction"):
            result.warnings.append(f"{where}: note: {task.name} was not finished: {report.stopped}")
        elif report.stopped == "timeout" or report.stopped in SIZE_LIMITS:
            note = f"{where}: note: {task.name} reached the {report.stopped}"
            if report.stopped == "memory limit" and setup.budget.is_guarded:
                note += " (which grows with the row limit)"
            if setup.options.rules:
                note += " and was finished without your rules"
            if report.stopped == "timeout":
                note += ", so its output may differ between runs"
            result.warnings.append(note)
