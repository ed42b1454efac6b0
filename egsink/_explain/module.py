"""Explains every function of a piece of MLIR text."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields

from egsink._api.api import parse
from egsink._api.egraph import nothing_to_do
from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._base.plugins import plugin_errors
from egsink._driver.module import batches_of, find_tasks
from egsink._driver.orphans import Orphans
from egsink._driver.setup import Setup
from egsink._driver.waves import waves_of
from egsink._explain.census import Census, Key, tell_apart
from egsink._explain.function import FunctionExplainer
from egsink._explain.history import histories_of
from egsink._explain.model import Explanation, FunctionNotes, Listing, OpNote
from egsink._explain.reading import Reading
from egsink._options import Options
from egsink._result import FunctionReport
from egsink_mlir import print_module_with_lines
from egsink_mlir.errors import Error
from egsink_mlir.ir import Op

_INLINED = "inlining leaves it without a use, so `opt` drops it"


def explain(text: str, file: str, options: Options, line: int | None = None) -> Explanation:
    """With `line`, only the function that holds it is optimized, and only its ops get reasons."""
    module = parse(text, file=file)
    with plugin_errors(), deep_recursion():
        setup = Setup(options)
        tasks, skipped, obstacles = work = find_tasks(module, setup)
        if options.function is not None and not tasks and not skipped:
            raise nothing_to_do(file, options, work)
        functions = list(map(_notes, skipped))
        if line is not None:
            tasks = [task for task in tasks if _holds(task.function, line)]
            starts = {op.line for op in module.walk() if op.regions and _holds(op, line)}
            functions = [notes for notes in functions if notes.line in starts]
            if not tasks and not functions:
                raise Error(f"{file}:{line}: error: no op of a function starts on this line")
        reading = Reading(setup.rulebook)
        input = Listing(text=text)
        placed: list[tuple[Op, dict[Key, OpNote], Census]] = []
        tell_apart(task.function for task in tasks)
        orphans = Orphans(module, setup.dialects) if setup.drops_functions and not line else None
        unseen = {task.function: task.name for task in tasks}
        for wave in waves_of(module, tasks, setup, orphans, Clock()):
            for batch in batches_of(wave):
                for task, history in zip(batch, histories_of(batch, setup, reading), strict=True):
                    del unseen[task.function]
                    functions.append(notes := _notes(history.outcome.report))
                    if history.outcome.fault is None:
                        explainer = FunctionExplainer(task, history, setup)
                        found = explainer.add_notes(notes, line)
                        placed.append((task.function, found, explainer.after))
                        _list(input, task.function, explainer.before, lambda op: op.line)
                    if history.outcome.optimized is not None:
                        task.function.regions = history.outcome.optimized.regions
        for function, name in unseen.items():
            report = FunctionReport(name=name, line=function.line, skipped=_INLINED)
            functions.append(_notes(report))
    printed, line_of = print_module_with_lines(module)
    output = Listing(text=printed)
    for function, found, census in placed:
        _list(output, function, census, line_of.__getitem__)
        for key, note in found.items():
            note.output_lines = sorted({line_of[site.op] for site in census.get(key, ())})
    functions.sort(key=lambda notes: notes.line)
    messages = obstacles.messages(file, setup.dialects)
    return Explanation(
        file=file, input=input, output=output, functions=functions, messages=messages
    )


def _list(listing: Listing, function: Op, census: Census, line_of: Callable[[Op], int]) -> None:
    listing.spans[function.line] = line_of(function), max(map(line_of, function.walk()))
    for site in (site for sites in census.values() for site in sites):
        line = line_of(site.op)
        listing.costs[line] = listing.costs.get(line, 0.0) + site.cost


def _holds(function: Op, line: int) -> bool:
    return any(op.line == line for op in function.walk())


def _notes(report: FunctionReport) -> FunctionNotes:
    shared = vars(report).keys() & {field.name for field in fields(FunctionNotes)}
    return FunctionNotes(**{name: getattr(report, name) for name in shared})
