"""Times both versions of a function on the first arguments of each shape, and keeps the faster."""

from __future__ import annotations

import functools
import math
import time
import types
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import jax

from egsink.jax._marking import Function, marked
from egsink.jax._optimizer import Optimizer

_LEAST_ROUNDS = 3
_SECONDS = 0.2

_wait_for: Function = jax.block_until_ready

_choice: ContextVar[tuple[Measured, Function] | None] = ContextVar("choice", default=None)


class _Unmeasured(Exception):
    """Leaves a trace, which sees no values, for the caller, who has them."""


class Measured:
    """A jitted function whose cache holds, for each shape, the version that won.

    `lower`, `trace` and `eval_shape` run nothing, and so give the optimized version.
    """

    def __init__(
        self,
        function: Function,
        optimizer: Optimizer,
        statics: Mapping[str, Any],
        keywords: Mapping[str, Any],
    ) -> None:
        @functools.wraps(function)
        def chosen(*args: Any, **kwargs: Any) -> Any:
            choice = _choice.get()
            if choice is None or choice[0] is not self:
                raise _Unmeasured
            return choice[1](*args, **kwargs)

        functools.update_wrapper(self, function, updated=())
        self.reports = optimizer.reports
        self._function, self._optimizer = function, optimizer
        self._statics, self._keywords = statics, keywords
        self._dispatch: Any = jax.jit(chosen, **keywords)
        self._optimized: Any = jax.jit(marked(function, optimizer, statics), **keywords)
        self.lower, self.trace = self._optimized.lower, self._optimized.trace
        self.eval_shape = self._optimized.eval_shape

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._dispatch(*args, **kwargs)
        except _Unmeasured:
            # After an exception, JAX's table of fast calls would send these shapes through Python
            # for good. Unlike `clear_cache`, this keeps what has been traced and compiled.
            self._dispatch._clear_cache()  # noqa: SLF001
        winner = self._winner(args, kwargs)
        if winner is None:
            return self._optimized(*args, **kwargs)
        token = _choice.set((self, winner))
        try:
            return self._dispatch(*args, **kwargs)
        finally:
            _choice.reset(token)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> tuple[Any, ...]:
        return Measured, (self._function, self._optimizer, self._statics, self._keywords)

    def clear_cache(self) -> None:
        for jitted in (self._dispatch, self._optimized):
            jitted.clear_cache()

    def _winner(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Function | None:
        """The version to keep for such arguments, or None to decide at a later call."""
        if jax.config.values["jax_disable_jit"]:
            return None
        # A wrapper that JAX has not seen, so that lowering it is sure to add the report.
        candidate = marked(self._function, self._optimizer.remembering(), self._statics)
        optimized = jax.jit(candidate, **self._keywords)
        program = jax.make_jaxpr(lambda: optimized(*args, **kwargs))()
        # Under `jit` or `scan`, even an op on a constant is traced.
        if any(isinstance(each, jax.core.Tracer) for each in (*program.consts, jax.lax.neg(0))):
            self._cannot_measure("it is called under a transformation")
            return None
        if program.effects:
            self._cannot_measure("its effects would be repeated")
            return candidate
        known = len(self.reports)
        lowered = optimized.lower(*args, **kwargs)
        if len(self.reports) == known or not self.reports[-1].optimized:
            return self._function
        report = self.reports[-1]
        donates = any(each.donated for each in jax.tree.leaves(lowered.args_info))

        def seconds(version: Function) -> float:
            given, named = jax.tree.map(_copy, (args, kwargs)) if donates else (args, kwargs)
            _wait_for((given, named))
            started = time.perf_counter()
            _wait_for(version(*given, **named))
            return time.perf_counter() - started

        original = jax.jit(self._function, **self._keywords)
        before, after = _least_times(seconds, [original, optimized])
        report.seconds_before, report.seconds_after = before, after
        if after < before:
            return candidate
        report.unused_because = "it was measured to be faster"
        return self._function

    def _cannot_measure(self, reason: str) -> None:
        self._optimizer.warn_once(reason, f"is optimized but not measured, because {reason}")


def _copy(leaf: Any) -> Any:
    return leaf.copy() if isinstance(leaf, jax.Array) else leaf


def _least_times(seconds: Callable[[Function], float], versions: list[Function]) -> list[float]:
    """Takes turns, so that a busy moment of the machine does not count against one version."""
    for version in versions:
        seconds(version)  # Compiles it.
    least = [math.inf] * len(versions)
    deadline, rounds = time.perf_counter() + _SECONDS, 0
    while rounds < _LEAST_ROUNDS or time.perf_counter() < deadline:
        least = [min(best, seconds(each)) for best, each in zip(least, versions, strict=True)]
        rounds += 1
    return least
