"""Tells from its jaxpr that a program is not worth the optimizer's time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from jax.extend import core, source_info_util

_MOST_TINY_OPS = 100
_MOST_TINY_ELEMENTS = 20_000
"""Read and written by all its ops. That takes about as long as JAX needs to start a call."""
_LOOPS = ("while", "scan")


def is_eager(jaxpr: Any) -> bool:
    """Whether JAX wrote all of it, as for `jnp.linalg.solve(a, b)` outside any `jit`.

    A traceback ends at the `jit` that traced the op, so the caller's line is not in it.
    """
    return not any(source_info_util.summarize(op.source_info) for op in _ops(jaxpr))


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
