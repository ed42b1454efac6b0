"""Tells from its jaxpr that a program is not worth the optimizer's time."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from jax.extend import core, source_info_util

_MOST_TINY_OPS = 100
_MOST_TINY_ELEMENTS = 20_000
"""Read and written by all its ops. That takes about as long as JAX needs to start a call."""
_LOOPS = ("while", "scan")
_DISPATCHER = os.path.join("jax", "_src", "dispatch.py")
_TRANSFORMATIONS = tuple(os.path.join("jax", "_src", file) for file in ("api.py", "pjit.py"))


def is_eager(jaxpr: Any) -> bool:
    """Whether JAX wrote all of it, as for `jnp.linalg.solve(a, b)` outside any `jit`.

    A traceback ends at the `jit` that traced the op, so the caller's line is not in it.
    """
    # But in a backward pass outside any `jit`, a primitive gets the traceback of the forward one.
    is_primitive = _DISPATCHER in (jaxpr.debug_info.func_src_info or "")
    if is_primitive and not any(core.subjaxprs(jaxpr)):
        return True
    if any(source_info_util.summarize(op.source_info) for op in _ops(jaxpr)):
        return False
    return not any(map(_starts_in_transformation, jaxpr.eqns[:1]))


def _starts_in_transformation(op: Any) -> bool:
    """As in `jit(vmap(jnp.linalg.solve))` or `jit(jnp.linalg.solve)`, which only a user writes."""
    frames = op.source_info.traceback.frames if op.source_info.traceback else []
    # The outermost frame is the wrapper that filters tracebacks.
    return any(frame.file_name.endswith(_TRANSFORMATIONS) for frame in frames[-2:-1])


def is_tiny(jaxpr: Any) -> bool:
    elements = 0
    for count, op in enumerate(_ops(jaxpr), start=1):
        elements += sum(getattr(each.aval, "size", 1) for each in (*op.invars, *op.outvars))
        if op.primitive.name in _LOOPS or count > _MOST_TINY_OPS or elements > _MOST_TINY_ELEMENTS:
            return False
    return True


def _ops(jaxpr: Any) -> Iterator[Any]:
    pending = [jaxpr]
    while pending:
        for op in pending.pop().eqns:
            yield op
            pending += core.jaxprs_in_params(op.params)
