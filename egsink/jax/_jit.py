"""The decorator."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol, cast, overload

import jax

from egsink._options import Options
from egsink.jax._marking import Function, marked_once
from egsink.jax._measuring import Measured
from egsink.jax._optimizer import Optimizer
from egsink.jax._report import Report
from egsink_mlir.errors import Error


class Jitted(Protocol):
    """What `jax.jit` returns, and a report for each time that the function was lowered."""

    reports: list[Report]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def lower(self, /, *args: Any, **kwargs: Any) -> jax.stages.Lowered: ...
    def trace(self, /, *args: Any, **kwargs: Any) -> jax.stages.Traced: ...
    def eval_shape(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def clear_cache(self) -> None: ...


@overload
def jit(
    function: Function,
    /,
    *,
    options: Options | None = None,
    fast_math: Sequence[str] | None = None,
    new_branches: bool | None = None,
    measure: bool = False,
    **keywords: Any,
) -> Jitted: ...
@overload
def jit(
    *,
    options: Options | None = None,
    fast_math: Sequence[str] | None = None,
    new_branches: bool | None = None,
    measure: bool = False,
    **keywords: Any,
) -> Callable[[Function], Jitted]: ...
def jit(
    function: Function | None = None,
    /,
    *,
    options: Options | None = None,
    fast_math: Sequence[str] | None = None,
    new_branches: bool | None = None,
    measure: bool = False,
    **keywords: Any,
) -> Jitted | Callable[[Function], Jitted]:
    """`jax.jit`, to which `keywords` go, with the function optimized before XLA compiles it.

    `fast_math` replaces that field of `options`. `new_branches` says whether a conditional may
    be added, which by default it may on the CPU only. With `measure`, both versions are timed on
    the first arguments of each shape, and the faster is kept.
    """
    if not isinstance(options, Options | None):
        raise Error(f"error: options must be an egsink.Options, not {options!r}")
    settings = options or Options()
    if fast_math is not None:
        settings = replace(settings, fast_math=fast_math)
    statics = {key: value for key, value in keywords.items() if key.startswith("static_arg")}

    def decorate(function: Function) -> Jitted:
        if not callable(function):
            raise TypeError(f"Expected a callable value, got {function!r}")
        optimizer = Optimizer(_name_of(function), settings, new_branches)
        if measure:
            return Measured(function, optimizer, statics, keywords)
        call, optimizer = marked_once(function, optimizer, statics)
        # JAX's own object, so that a cached call runs no Python.
        jitted = cast(Jitted, jax.jit(call, **keywords))
        functools.update_wrapper(jitted, function, updated=())  # This keeps the function alive.
        for name, value in getattr(function, "__dict__", {}).items():
            vars(jitted).setdefault(name, value)
        jitted.reports = optimizer.reports
        return jitted

    return decorate if function is None else decorate(function)


def _name_of(function: Function) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))
