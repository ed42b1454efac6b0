"""Explains every function of a piece of MLIR text."""

from __future__ import annotations

from collections.abc import Callable

from egsink._analysis.symbols import symbol
from egsink._api.api import parse
from egsink._api.egraph import nothing_to_do
from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._base.plugins import plugin_errors
from egsink._driver.dispatch import tensor_functions
from egsink._driver.jobs import Task
from egsink._driver.module import Work, batches_of, find_tasks
from egsink._driver.obstacles import find_obstacles
from egsink._driver.orphans import Orphans
from egsink._driver.setup import Setup
from egsink._driver.waves import waves_of
from egsink._explain.census import Census, Key, tell_apart
from egsink._explain.function import FunctionExplainer
from egsink._explain.history import histories_of
from egsink._explain.model import Explanation, Listing, OpNote, notes_of
from egsink._explain.reading import Reading
from egsink._explain.sources import Sources
from egsink._explain.tensors import TensorExplainer
from egsink._options import Options
from egsink._result import FunctionReport
from egsink_mlir import print_module_with_lines
from egsink_mlir.errors import Error
from egsink_mlir.ir import Module, Op

_INLINED = "inlining leaves it without a use, so `opt` drops it"

Placed = tuple[Op, dict[Key, OpNote], Census]
"""A function of the core, the notes on its ops, and where those are in its output."""


def explain(text: str, file: str, options: Options, line: int | None = None) -> Explanation:
    """With `line`, only what can change that line is optimized, and only its ops get reasons."""
    module = parse(text, file=file)
    with plugin_errors(), deep_recursion():
        setup = Setup(options)
        sources, tables = Sources(module, setup.dialects), tensor_functions(module, setup)
        explanation = Explanation(
            file=file,
            input=Listing(text=text),
            output=Listing(text=""),
            sources=sources.by_line,
            files=sources.files,
        )
        tensors = TensorExplainer(tables, sources)
        own = tensors.functions
        wanted = [function for function in own if setup.is_wanted(symbol(function))]
        if own and len(own) == sum(len(table.functions) for table, _ in tables):
            work = Work([], [], find_obstacles(module, own, wanted, setup.dialects))
        else:
            work = find_tasks(module, setup)
        if options.function is not None and not (work.tasks or work.skipped or wanted):
            raise nothing_to_do(file, options, work)
        explanation.messages += work.obstacles.messages(file, setup.dialects)
        tasks, skipped = _for_core(work, module, {*own}, line)
        explanation.functions += map(notes_of, skipped)
        has_tensors = bool(wanted) and (line is None or tensors.reaches(line, setup))
        if line is not None and not (tasks or skipped or has_tensors):
            raise Error(f"{file}:{line}: error: no op of a function starts on this line")
        placed = _explain_core(module, tasks, setup, explanation, line) if tasks else []
        if has_tensors:
            tensors.optimize(module, setup, explanation, line)
    explanation.output.text, line_of = print_module_with_lines(module)
    for function, found, census in placed:
        if function in line_of:  # StableHLO that was dropped may have had its last call.
            _list(explanation.output, function, census, line_of.__getitem__)
            for key, note in found.items():
                note.output_lines = sorted({line_of[site.op] for site in census.get(key, ())})
    if has_tensors:
        tensors.trace_output(explanation, line_of)
    explanation.functions.sort(key=lambda notes: notes.line)
    return explanation


def _for_core(
    work: Work, module: Module, left_out: set[Op], line: int | None
) -> tuple[list[Task], list[FunctionReport]]:
    tasks = [task for task in work.tasks if task.function not in left_out]
    taken = {(symbol(function), function.line) for function in left_out}
    skipped = [report for report in work.skipped if (report.name, report.line) not in taken]
    if line is None:
        return tasks, skipped
    starts = {op.line for op in module.walk() if op.regions and _holds(op, line)}
    tasks = [task for task in tasks if _holds(task.function, line)]
    return tasks, [report for report in skipped if report.line in starts]


def _explain_core(
    module: Module, tasks: list[Task], setup: Setup, explanation: Explanation, line: int | None
) -> list[Placed]:
    reading, functions, placed = Reading(setup.rulebook), explanation.functions, []
    tell_apart(task.function for task in tasks)
    orphans = Orphans(module, setup.dialects) if setup.drops_functions and not line else None
    unseen = {task.function: task.name for task in tasks}
    for wave in waves_of(module, tasks, setup, orphans, Clock()):
        for batch in batches_of(wave):
            for task, history in zip(batch, histories_of(batch, setup, reading), strict=True):
                del unseen[task.function]
                functions.append(notes := notes_of(history.outcome.report))
                if history.outcome.fault is None:
                    explainer = FunctionExplainer(task, history, setup)
                    found = explainer.add_notes(notes, line)
                    placed.append((task.function, found, explainer.after))
                    _list(explanation.input, task.function, explainer.before, lambda op: op.line)
                if history.outcome.optimized is not None:
                    task.function.regions = history.outcome.optimized.regions
    for function, name in unseen.items():
        functions.append(notes_of(FunctionReport(name=name, line=function.line, skipped=_INLINED)))
    return placed


def _list(listing: Listing, function: Op, census: Census, line_of: Callable[[Op], int]) -> None:
    listing.spans[function.line] = line_of(function), max(map(line_of, function.walk()))
    for site in (site for sites in census.values() for site in sites):
        line = line_of(site.op)
        listing.costs[line] = listing.costs.get(line, 0.0) + site.cost


def _holds(function: Op, line: int) -> bool:
    return any(op.line == line for op in function.walk())
