"""Wraps a function so that tracing it gives one marked call."""

from __future__ import annotations

import contextlib
import functools
import inspect
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import jax

from egsink.jax._lowering import Mark
from egsink.jax._optimizer import Optimizer

Function = Callable[..., Any]


def marked(function: Function, optimizer: Optimizer, statics: Mapping[str, Any]) -> Function:
    """`statics` has the keywords that tell `jax.jit` which arguments are static."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        # New for each trace, so that only the caller's jit caches, and clearing that one is enough.
        @functools.wraps(function)
        def body(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        body.__name__ = Mark(optimizer)
        return jax.jit(body, **statics)(*args, **kwargs)

    call.__name__ = optimizer.name
    return call


class _WeaklyMarked:
    """What `marked` gives, without keeping the function alive."""

    def __init__(
        self, function: Function, optimizer: Optimizer, statics: Mapping[str, Any]
    ) -> None:
        self._function, self._optimizer, self._statics = weakref.ref(function), optimizer, statics
        self.__name__ = self.__qualname__ = optimizer.name
        with contextlib.suppress(TypeError, ValueError):
            self.__signature__ = inspect.signature(function)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return marked(*self._parts())(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return marked, self._parts()

    def _parts(self) -> tuple[Function, Optimizer, Mapping[str, Any]]:
        function = self._function()
        assert function is not None
        return function, self._optimizer, self._statics


_requests_by_id: dict[int, list[tuple[Optimizer, Mapping[str, Any], Function]]] = {}


def marked_once(
    function: Function, optimizer: Optimizer, statics: Mapping[str, Any]
) -> tuple[Function, Optimizer]:
    """Like `marked`, but with the result and optimizer of an equal earlier request, if any.

    JAX caches by the function that it is given, so `jit(f)(x)` in a loop compiles once only if
    it gets the same wrapper each time. The caller must keep `function` alive.
    """
    try:
        call = _WeaklyMarked(function, optimizer, statics)
    except TypeError:  # It allows no weak reference.
        return marked(function, optimizer, statics), optimizer
    if id(function) not in _requests_by_id:
        weakref.finalize(function, _requests_by_id.pop, id(function), None)
    requests = _requests_by_id.setdefault(id(function), [])
    for earlier_optimizer, earlier_statics, earlier_call in requests:
        if (earlier_optimizer, earlier_statics) == (optimizer, statics):
            return earlier_call, earlier_optimizer
    requests.append((optimizer, statics, call))
    return call, optimizer
