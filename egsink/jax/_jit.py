"""The decorator."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Sequence
from typing import Any, Protocol, cast, overload

import jax

from egsink._options import Options
from egsink.jax._installing import installed_hooks
from egsink.jax._optimizer import Optimizer
from egsink.jax._report import Reports
from egsink.jax._settings import Settings

Function = Callable[..., Any]

_NO_FUNCTION: Any = object()
_optimizers: weakref.WeakKeyDictionary[Function, list[Optimizer]] = weakref.WeakKeyDictionary()


class Jitted(Protocol):
    """What `jax.jit` returns, and a report for each time that the function was lowered."""

    reports: Reports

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
    measure: bool | float = False,
    cache: bool = True,
    **keywords: Any,
) -> Jitted: ...
@overload
def jit(
    *,
    options: Options | None = None,
    fast_math: Sequence[str] | None = None,
    new_branches: bool | None = None,
    measure: bool | float = False,
    cache: bool = True,
    **keywords: Any,
) -> Callable[[Function], Jitted]: ...
def jit(
    function: Function = _NO_FUNCTION,
    /,
    *,
    options: Options | None = None,
    fast_math: Sequence[str] | None = None,
    new_branches: bool | None = None,
    measure: bool | float = False,
    cache: bool = True,
    **keywords: Any,
) -> Jitted | Callable[[Function], Jitted]:
    """`jax.jit`, to which `keywords` go, with the function optimized before XLA compiles it.

    `fast_math` replaces that field of `options`. `new_branches` says whether a conditional may
    be added, which by default it may on the CPU only. With `measure`, which may be a budget in
    seconds, several versions are timed on the first arguments of each shape, and the fastest is
    kept. `cache` says whether answers are kept on disk.
    """
    settings = Settings.checked(options, fast_math, new_branches, measure, cache)

    def decorate(function: Function) -> Jitted:
        jitted = cast(Jitted, jax.jit(function, **keywords))
        optimizer = _optimizer_for(function, settings)
        if hooks := installed_hooks():
            jitted = hooks.marked(jitted, optimizer)
        jitted.reports = optimizer.reports
        return jitted

    return decorate if function is _NO_FUNCTION else decorate(function)


def _optimizer_for(function: Function, settings: Settings) -> Optimizer:
    """Equal requests share one, so that `jit(f)(x)` in a loop compiles once, as JAX's does."""
    try:
        known = _optimizers.setdefault(function, [])
    except TypeError:  # It allows no hash or no weak reference, so JAX cannot cache it either.
        known = []
    for optimizer in known:
        if optimizer.settings == settings:
            return optimizer
    known.append(optimizer := Optimizer(settings))
    return optimizer
