"""Times one JAX program under `jax.jit`, egsink and Enzyme-JAX."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np

import egsink.jax
from benchmarks.timing import Clock, seconds_per_call
from benchmarks.tools import ToolError, call
from benchmarks.workloads import Workload
from egsink._jaxlib.syntax import parse

ENZYME = Path(__file__).with_name("enzyme_peer.py")
ENZYME_SECONDS = 30


class TrialError(Exception):
    """The figures of this version would mean nothing."""


class Trial:
    def __init__(self, workload: Workload, clock: Clock) -> None:
        (self._function, self._arguments), self._clock = workload, clock
        # The first trace fills JAX's caches, so neither version may pay for it.
        jax.eval_shape(self._fresh(), *self._arguments)
        self._plain = jax.jit(self._fresh())
        self._expected, self._first_seconds = self._first_call(self._plain)

    def with_egsink(self, **keywords: Any) -> dict[str, Any]:
        optimized = egsink.jax.jit(self._fresh(), **keywords)
        with warnings.catch_warnings(action="error", category=egsink.jax.FallbackWarning):
            results, first_seconds = self._first_call(optimized)
        for report in optimized.reports:
            if limits := [note for note in report.notes if " reached the " in note]:
                raise TrialError(limits[0])
        before, after = self._compare(optimized, results)
        return {
            "milliseconds": 1000 * before,
            "speed_up": before / after,
            "first_call": first_seconds / self._first_seconds,
            "is_changed": any(report.optimized for report in optimized.reports),
        }

    def with_enzyme(self, python: str) -> float | str:
        """The speed-up, or why there is none."""
        lowered = self._plain.lower(*self._arguments)
        text = lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)
        try:
            optimized = _compiled(lowered, call([python, str(ENZYME)], text, ENZYME_SECONDS))
            before, after = self._compare(optimized, self._first_call(optimized)[0])
        except TrialError:
            return "differs"
        except ToolError as error:
            warnings.warn(f"Enzyme-JAX: {error}", stacklevel=1)
            return "fails"
        return before / after

    def _fresh(self) -> Callable[..., Any]:
        """A function for which JAX has cached nothing."""
        return lambda *arguments: self._function(*arguments)

    def _run(self, version: Callable[..., Any]) -> Any:
        return jax.block_until_ready(version(*self._arguments))

    def _first_call(self, version: Callable[..., Any]) -> tuple[Any, float]:
        start = self._clock()
        return self._run(version), self._clock() - start

    def _compare(self, version: Callable[..., Any], results: Any) -> list[float]:
        if not agree(self._expected, results):
            raise TrialError("the results differ")
        calls = [lambda: self._run(self._plain), lambda: self._run(version)]
        return seconds_per_call(calls, self._clock)


def _compiled(lowered: Any, text: str) -> Callable[..., Any]:
    """Compiled and called as JAX's own module would be, for which JAX has no public way."""
    twin = lowered._lowering = copy.copy(lowered._lowering)  # noqa: SLF001
    twin._hlo, twin._executable = parse(text), None  # noqa: SLF001
    return lowered.compile()


def agree(expected: Any, got: Any) -> bool:
    """Integers exactly. Floats nearly, since XLA rounds differently when it fuses differently."""
    (old, old_tree), (new, new_tree) = map(jax.tree.flatten, (expected, got))
    return old_tree == new_tree and all(map(_agree, old, new))


def _agree(old: Any, new: Any) -> bool:
    if (old.shape, old.dtype) != (new.shape, new.dtype):
        return False
    if jax.dtypes.issubdtype(old.dtype, jax.dtypes.prng_key):
        old, new = jax.random.key_data(old), jax.random.key_data(new)
    old, new = np.asarray(old), np.asarray(new)
    if not np.issubdtype(old.dtype, np.inexact):
        return np.array_equal(old, new)
    scale = np.abs(old[np.isfinite(old)]).max(initial=1)
    return np.allclose(old, new, rtol=1e-3, atol=1e-4 * scale, equal_nan=True)
