"""Runs two versions of a function on the same arguments, in a worker that an alarm may end."""

from __future__ import annotations

import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import jax
import numpy as np
from jax.extend.mlir import ir

import egsink_mlir
from egsink._interpreter.symbols import Symbols
from egsink._jaxlib.arguments import UnsupportedTypeError, draw
from egsink._jaxlib.disturbing import disturbed
from egsink._jaxlib.freedoms import Freedoms
from egsink._jaxlib.job import Finding, Job, Stage
from egsink._jaxlib.judging import differences, unexplained
from egsink._jaxlib.running import Array, Executable, mismatches
from egsink._jaxlib.survey import Survey, obstacle, reached
from egsink._jaxlib.syntax import parse
from egsink._workers.serve import report

COMPILE_SECONDS = 600
RUN_SECONDS = 3
SLOWDOWN = 4
"""How many times `RUN_SECONDS` the optimized function gets."""
SECONDS_OF_RUNS = 10
"""No trial starts once the runs have taken this long."""
DISTURBED_RUNS = 16
FEW_ELEMENTS = 10_000
"""On tensors no larger, compiling takes longer than running."""
MAX_SHOWN = 8


def run(job: Job, trials: range) -> Finding:
    """Reports each `Stage` that it enters."""
    jax.config.update("jax_platforms", "cpu")  # type: ignore[no-untyped-call, unused-ignore]
    try:
        original = _with_main(job.original, job.function)
    except ir.MLIRError as error:
        return Finding(0, excuse=f"XLA refuses the original: {_one_line(error)}")
    generic = original.operation.get_asm(print_generic_op_form=True)
    module = egsink_mlir.parse(generic)
    symbols = Symbols(module)
    if (main := symbols.definitions.get(("main",))) is None:
        return Finding(0, excuse=f"the original has no function @{job.function}")
    ops = [op for function in reached(main, symbols) for op in function.walk()]
    if reason := obstacle([*module.ops, *ops]):
        return Finding(0, excuse=reason)
    with np.errstate(all="ignore"):
        return _Trials(job, generic, Survey.of(main, symbols)).run(trials)


class _Trials:
    def __init__(self, job: Job, generic: str, survey: Survey) -> None:
        self._job, self._generic, self._survey = job, generic, survey
        self._freedoms = Freedoms.of(job.fast_math)
        self._stage = Stage("original")
        self._executable = cache(self._compile)
        self._seconds = 0.0

    def run(self, trials: range) -> Finding:
        excuse = ""
        try:
            for trial in trials:
                arguments = draw(self._survey, self._freedoms, self._job.seed, trial)
                shown = ", ".join(f"%arg{n} = {_show(a)}" for n, a in enumerate(arguments))
                self._stage = self._stage._replace(trial=trial, inputs=shown or "none")
                old, new = (self._results(each, arguments) for each in ("original", "optimized"))
                if difference := self._difference(arguments, old, new):
                    return Finding(self._stage.agreements, difference=difference)
                if any(mismatches(a, b).any() for a, b in zip(old, new, strict=True)):
                    cause = "its fast-math flags" if self._job.fast_math else "rounding"
                    excuse = f"its results differ, which {cause} may explain"
                else:
                    self._stage = self._stage._replace(agreements=self._stage.agreements + 1)
                if self._seconds > SECONDS_OF_RUNS or not arguments:
                    break
        except UnsupportedTypeError as error:
            excuse = str(error)
        except (ir.MLIRError, jax.errors.JaxRuntimeError) as error:
            if self._stage.version == "optimized":
                return Finding(self._stage.agreements, f"XLA refuses it: {_one_line(error)}")
            return Finding(0, excuse=f"XLA refuses the {self._stage.version}: {_one_line(error)}")
        return Finding(self._stage.agreements, excuse=excuse)

    def _difference(self, arguments: list[Array], old: list[Array], new: list[Array]) -> str:
        """The report on the first element that differs by more than rounding explains."""
        if [(a.shape, a.dtype) for a in old] != [(b.shape, b.dtype) for b in new]:
            return "the types of the results changed"
        pairs = list(zip(old, new, strict=True))
        if not any(differences(a, b, self._freedoms).any() for a, b in pairs):
            return ""
        runs = [
            self._results("disturbed", [*arguments, np.asarray(number, np.uint32)])
            for number in range(DISTURBED_RUNS)
        ]
        for number, (a, b) in enumerate(pairs):
            others = [results[number] for results in runs]
            wrong = unexplained(a, b, others, self._freedoms, self._survey.has_loops)
            if wrong.any():
                at = tuple(map(int, np.argwhere(wrong)[0]))
                place = f" at {list(at)}" if at else ""
                lines = [
                    f"result {number} is {b[at]!s}{place}, not {a[at]!s}",
                    f"inputs:    {self._stage.inputs}",
                    f"original:  {', '.join(map(_show, old))}",
                    f"optimized: {', '.join(map(_show, new))}",
                ]
                return "\n  ".join(lines)
        return ""

    def _results(self, version: str, arguments: Sequence[Array]) -> list[Array]:
        executable, start = self._executable(version), time.monotonic()
        with self._limited(version, RUN_SECONDS * (1 if version == "original" else SLOWDOWN), True):
            results = executable.results(arguments)
        self._seconds += time.monotonic() - start
        return results

    def _compile(self, version: str) -> Executable:
        with self._limited(version, COMPILE_SECONDS, False):
            if version == "optimized":
                module = _with_main(self._job.optimized, self._job.function)
            elif version == "disturbed":
                module = parse(disturbed(self._generic, self._freedoms))
            else:
                module = parse(self._generic)
            is_small = self._survey.largest <= FEW_ELEMENTS
            return Executable(module, literally=True, quickly=is_small)

    @contextmanager
    def _limited(self, version: str, seconds: float, is_running: bool) -> Iterator[None]:
        self._stage = self._stage._replace(version=version, is_running=is_running)
        report(self._stage)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _with_main(text: str, function: str) -> Any:
    module = parse(text)
    with module.context:
        table = ir.SymbolTable(module.operation)
        for old, new in (("main", "egsink.former_main"), (function, "main")):
            if function != "main" and old in table:
                ir.SymbolTable.replace_all_symbol_uses(old, new, module.operation)
                ir.SymbolTable.set_symbol_name(table[old], new)
    return module


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


def _show(array: Array) -> str:
    """All of a small matrix, since its last row may be what makes it singular."""
    count = array.size if array.size <= 2 * MAX_SHOWN else MAX_SHOWN
    items = [*map(str, array.flat[:count]), *["..."] * (array.size > count)]
    return f"[{', '.join(items)}]" if array.shape else items[0]
