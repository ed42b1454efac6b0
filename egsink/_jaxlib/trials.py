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

from egsink._jaxlib.arguments import UnsupportedTypeError, draw
from egsink._jaxlib.disturbing import disturb
from egsink._jaxlib.job import Finding, Job, Stage
from egsink._jaxlib.running import Array, Executable, mismatches
from egsink._jaxlib.syntax import parse
from egsink._workers.serve import report

COMPILE_SECONDS = 600
RUN_SECONDS = 3
SLOWDOWN = 4
"""How many times `RUN_SECONDS` the optimized function gets."""
SECONDS_OF_RUNS = 10
"""No trial starts once the original has run for this long."""
STABLE_SHARE = 0.1
"""Of the tolerance. A result that rounding moves by more proves nothing."""
MAX_SHOWN = 8


def run(job: Job, trials: range) -> Finding:
    """Reports each `Stage` that it enters."""
    jax.config.update("jax_platforms", "cpu")  # type: ignore[no-untyped-call, unused-ignore]
    return _Trials(job).run(trials)


class _Trials:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.stage = Stage("original")
        self.executable = cache(self._compile)

    def run(self, trials: range) -> Finding:
        job, spent, excuse = self.job, 0.0, ""
        try:
            for trial in trials:
                arguments = draw(job.inputs, job.landmarks, trial, job.fast_math)
                shown = ", ".join(f"%arg{n} = {_show(a)}" for n, a in enumerate(arguments))
                self.stage = self.stage._replace(trial=trial, inputs=shown or "none")
                old, seconds = self._results("original", arguments)
                new, _ = self._results("optimized", arguments)
                if not any(mismatches(a, b).any() for a, b in zip(old, new, strict=True)):
                    self.stage = self.stage._replace(agreements=self.stage.agreements + 1)
                elif difference := self._difference(arguments, old, new):
                    return Finding(self.stage.agreements, difference=difference)
                else:
                    cause = "its fast-math flags" if job.fast_math else "rounding"
                    excuse = f"its results differ, which {cause} may explain"
                if (spent := spent + seconds) > SECONDS_OF_RUNS:
                    break
        except UnsupportedTypeError as error:
            excuse = str(error)
        except (ir.MLIRError, jax.errors.JaxRuntimeError) as error:
            cause = " ".join(str(error).split())[:300]
            if self.stage.version == "optimized":
                return Finding(self.stage.agreements, difference=f"XLA refuses it: {cause}")
            excuse = f"XLA refuses the original: {cause}"
        return Finding(self.stage.agreements, excuse=excuse)

    def _difference(self, arguments: list[Array], old: list[Array], new: list[Array]) -> str:
        """The report on the first result that differs and that rounding leaves alone."""
        disturbed, _ = self._results("disturbed", arguments)
        for number, (a, b, c) in enumerate(zip(old, new, disturbed, strict=True)):
            wrong = mismatches(a, b)
            is_free = self.job.fast_math and not np.isfinite(a).all()
            if wrong.any() and not is_free and not mismatches(a, c, STABLE_SHARE).any():
                at = tuple(map(int, np.argwhere(wrong)[0]))
                place = f" at {list(at)}" if at else ""
                lines = [
                    f"result {number} is {b[at]!s}{place}, not {a[at]!s}",
                    f"inputs:    {self.stage.inputs}",
                    f"original:  {', '.join(map(_show, old))}",
                    f"optimized: {', '.join(map(_show, new))}",
                ]
                return "\n  ".join(lines)
        return ""

    def _results(self, version: str, arguments: Sequence[Array]) -> tuple[list[Array], float]:
        executable, start = self.executable(version), time.monotonic()
        with self._limited(version, RUN_SECONDS * (1 if version == "original" else SLOWDOWN), True):
            return executable.results(arguments), time.monotonic() - start

    def _compile(self, version: str) -> Executable:
        with self._limited(version, COMPILE_SECONDS, False):
            module = parse(self.job.optimized if version == "optimized" else self.job.original)
            _make_main(module, self.job.function)
            if version == "disturbed":
                disturb(module, fast_math=self.job.fast_math)
            # XLA's simplifier takes liberties, such as NaN * false = 0, only where it sees them.
            return Executable(module, simplify=False)

    @contextmanager
    def _limited(self, version: str, seconds: float, is_running: bool) -> Iterator[None]:
        self.stage = self.stage._replace(version=version, is_running=is_running)
        report(self.stage)
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _make_main(module: Any, function: str) -> None:
    if function == "main":
        return
    with module.context:
        table = ir.SymbolTable(module.operation)
        for old, new in (("main", "egsink.former_main"), (function, "main")):
            if old in table:
                ir.SymbolTable.replace_all_symbol_uses(old, new, module.operation)
                ir.SymbolTable.set_symbol_name(table[old], new)


def _show(array: Array) -> str:
    items = [*map(str, array.flat[:MAX_SHOWN]), *["..."] * (array.size > MAX_SHOWN)]
    return f"[{', '.join(items)}]" if array.shape else items[0]
