"""The errors that rounding may make, as JAX functions that `disturbing` puts around ops.

A sum in another order is the exact sum of slightly different terms, and the same goes for a
factorization. So the errors are added to operands, where cancellation and a bad condition amplify
them as they would the real ones.

Each function takes the number of the run, and a salt that sets its op apart from the others.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import jax.numpy as jnp
import numpy as np
from jax import lax

from egsink._jaxlib.dtypes import limits
from egsink._jaxlib.freedoms import Freedoms

Kind = Literal["sum", "dot", "product", "factorization", "multiply", "fused multiply", "inexact"]
"""A `product` is a reduction that multiplies. XLA may fuse a `fused multiply` with an add."""

WIDE_ULPS, NARROW_ULPS = 32, 2
"""Far more than a real error, where the type has room, so that few runs are sure to cover one."""


def with_errors(kind: Kind, run: Any, salt: Any, *values: Any) -> list[Any]:
    is_exact, terms = _is_exact(kind, values), _terms(kind, values)
    disturbed = []
    for position, x in enumerate(values):
        info = limits(x.dtype)
        ulps = (WIDE_ULPS if info.bits > 16 else NARROW_ULPS) + math.sqrt(terms)
        wide = x if info.bits > 16 else x.astype(np.float32)
        noise = _noise(run, salt + position, x.shape).astype(wide.real.dtype)
        moved = (wide * (1 + min(0.25, ulps * float(info.eps)) * noise)).astype(x.dtype)
        disturbed.append(jnp.where(is_exact | ~jnp.isfinite(moved), x, moved))
    return disturbed


def with_open_results(kind: Kind, count: int, run: Any, salt: Any, *values: Any) -> list[Any]:
    """Of `count` operands and then the results, the results as another order might give them.

    That order may overflow elsewhere, and may or may not add a +0 to a sum of negative zeros.
    """
    operands, results = values[:count], values[count:]
    info = limits(results[0].dtype)
    flips = _may_underflow(operands) if kind == "fused multiply" else kind != "product"
    is_open = _log_of_bound(kind, operands) >= math.log2(float(info.max))
    flipped = (jnp.where(flips, _with_other_zeros(run, salt, x), x) for x in results)
    return [jnp.where(is_open, _anything(run, salt, x), x) for x in flipped]


def with_free_values(freedoms: Freedoms, run: Any, salt: Any, x: Any) -> list[Any]:
    is_free = (jnp.isnan(x) & freedoms.nan) | (jnp.isinf(x) & freedoms.infinity)
    x = _with_other_zeros(run, salt, x) if freedoms.zero_sign else x
    return [jnp.where(is_free, _anything(run, salt, x), x)]


def _noise(run: Any, salt: Any, shape: tuple[int, ...]) -> Any:
    """From -1 to 1. Runs come in pairs of opposite signs, and the first pair is constant."""
    mixed = lax.iota(np.uint32, math.prod(shape)).reshape(shape) + salt * np.uint32(7919)
    for _ in range(2):
        mixed = (mixed + run // 2) * np.uint32(0x9E3779B1)
        mixed ^= mixed >> 15
    noise = jnp.where(run < 2, 1, mixed.astype(np.float32) * 2.0**-31 - 1)
    return jnp.where(run % 2, -noise, noise)


def _anything(run: Any, salt: Any, x: Any) -> Any:
    number = (100 * _noise(run, salt, x.shape)).astype(x.dtype)
    return jnp.where(run == 2, jnp.full_like(x, np.nan), number)


def _with_other_zeros(run: Any, salt: Any, x: Any) -> Any:
    return jnp.where((x == 0) & (_noise(run, salt, x.shape) > 0), -x, x)


def _terms(kind: Kind, operands: Sequence[Any]) -> int:
    """At least as many as one element of the result has."""
    if kind in ("multiply", "fused multiply", "inexact"):
        return 1
    return int(max(1, (min if kind == "dot" else max)(x.size for x in operands)))


def _logs(x: Any) -> Any:
    """Of the magnitudes, with 0 for a zero or a special value."""
    size = jnp.abs(x if limits(x.dtype).bits > 16 else x.astype(np.float32))
    return jnp.log2(jnp.where(jnp.isfinite(size) & (size > 0), size, 1)).astype(np.float32)


def _log_of_bound(kind: Kind, operands: Sequence[Any]) -> Any:
    """No partial result is larger. For a factorization, this is a guess."""
    if kind == "product":
        return sum(jnp.abs(_logs(x)).sum() for x in operands)
    if kind == "factorization":
        return 4 * jnp.stack([jnp.abs(_logs(x)).max(initial=0) for x in operands]).max()
    largest = jnp.stack([_logs(x).max(initial=0) for x in operands])
    return (largest.max() if kind == "sum" else largest.sum()) + math.log2(_terms(kind, operands))


def _may_underflow(operands: Sequence[Any]) -> Any:
    smallest = sum(_logs(x).min(initial=0) for x in operands)
    return smallest <= math.log2(float(limits(operands[0].dtype).tiny))


def _is_exact(kind: Kind, operands: Sequence[Any]) -> Any:
    """Small whole numbers are never rounded, so ties among their sums must stay."""
    if kind in ("factorization", "inexact"):
        return False
    are_whole = [((jnp.round(x) == x) | jnp.isnan(x)).all() for x in operands]
    bits = min(limits(x.dtype).nmant for x in operands)
    return jnp.stack(are_whole).all() & (_log_of_bound(kind, operands) <= bits)
