"""Tests optimized StableHLO functions against their originals, by having jaxlib run both."""

from __future__ import annotations

import signal
from collections.abc import Collection
from dataclasses import replace

from egsink._base.flags import FAST_MATH
from egsink._checking.refinement import Verdict
from egsink._dialects.marks import is_private
from egsink._interpreter.fingerprint import fingerprint
from egsink._interpreter.symbols import Symbols, has_body
from egsink._jaxlib.installed import ADVICE, has_jax
from egsink._jaxlib.job import FIRST_RECKLESS_TRIAL, TRIALS, Job, Stage
from egsink._jaxlib.machine import DIALECTS
from egsink._jaxlib.survey import reached
from egsink._workers.worker import WorkerDiedError, shared
from egsink_mlir import print_module
from egsink_mlir.ir import Module, Op

MAX_TIMEOUTS = 3
"""After each, a new worker has to compile both versions again."""


def compare_under_xla(
    before: str,
    after: str,
    fast_math: Collection[str] = (),
    *,
    function: str = "main",
    trials: int = TRIALS,
    seed: int = 0,
) -> Verdict:
    """Runs a function of two modules, in generic or custom form, on the same edge-case inputs.

    Results must have the same bits, apart from what the order of the terms inside one reduction,
    product, convolution or factorization explains, and what the `fast_math` flags allow.
    """
    if not has_jax():
        return Verdict("unchecked", report=f"running StableHLO needs JAX; {ADVICE}")
    job = Job(
        before, after, function, FAST_MATH if "fast" in fast_math else frozenset(fast_math), seed
    )
    agreements, first, excuse = 0, 0, ""
    for _ in range(MAX_TIMEOUTS):
        try:
            finding = shared.call(job.run, range(first, trials))
        except WorkerDiedError as death:
            stage: Stage = death.reports[-1] if death.reports else Stage("original")
            agreements += stage.agreements
            is_timeout = death.code == -signal.SIGALRM
            if stage.version == "optimized" and (stage.is_running or not is_timeout):
                cause = "it no longer ends in time" if is_timeout else f"in XLA, {death}"
                return Verdict("differs", agreements, f"{cause}\n  inputs:    {stage.inputs}")
            if not is_timeout or not stage.is_running:
                return Verdict("unchecked", agreements, f"in XLA, {death}")
            first, excuse = stage.trial + 1, "the original runs too long"
            if stage.trial < FIRST_RECKLESS_TRIAL:
                continue
            break
        except ImportError as error:
            return Verdict("unchecked", report=f"JAX cannot be imported: {error}")
        agreements, excuse = agreements + finding.agreements, finding.excuse or excuse
        if finding.difference:
            return Verdict("differs", agreements, finding.difference)
        break
    return Verdict("agreed", agreements) if agreements else Verdict("unchecked", report=excuse)


class StableHloCheck:
    def __init__(self, before: Module, after: Module, fast_math: Collection[str] = ()) -> None:
        self._before, self._after, self._fast_math = before, after, fast_math
        self._old, self._new = Symbols(before), Symbols(after)
        reaches = {f: reached(f, self._old) for f in self._old.paths if has_body(f)}
        self._reaches = {f: reach for f, reach in reaches.items() if any(map(_has_hlo, reach))}
        self.covered = {self._old.name(f) for f in self._reaches}
        """The functions that reach StableHLO, which are left to XLA."""

    def verdicts(self) -> list[tuple[str, Verdict]]:
        """One for each function that changed or whose callees did, unless a public one calls it."""
        called = {f for top, reach in self._reaches.items() if not is_private(top) for f in reach}
        return [
            (self._old.name(function), self._verdict(function, optimized))
            for function, reach in self._reaches.items()
            if not (is_private(function) and function in called)
            and (optimized := self._counterpart(function))
            and any(map(self._has_changed, reach))
        ]

    def _counterpart(self, function: Op) -> Op | None:
        return self._new.definitions.get(self._old.paths[function])

    def _has_changed(self, function: Op) -> bool:
        optimized = self._counterpart(function)
        return optimized is None or fingerprint(optimized) != fingerprint(function)

    def _verdict(self, function: Op, optimized: Op) -> Verdict:
        if function.get("function_type") != optimized.get("function_type"):
            return Verdict("differs", report="the function's type changed")
        old, new = _text_of(function, self._before), _text_of(optimized, self._after)
        return compare_under_xla(old, new, self._fast_math, function=self._old.paths[function][-1])


def _has_hlo(function: Op) -> bool:
    return any(op.name.startswith(DIALECTS) for op in function.walk())


def _text_of(function: Op, module: Module) -> str:
    """Of the innermost module around it, as XLA takes no nested ones."""
    for op in module.walk():
        if op.name == "builtin.module" and any(function in b.ops for b in op.regions[0].blocks):
            return print_module(replace(module, ops=[op]), generic=True)
    return print_module(module, generic=True)
