"""Ops whose longest axis is not their last, as under `vmap`."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case


def cases() -> Cases:
    def counts(x: Any, axis: int, order: tuple[int, ...]) -> Any:
        return lax.broadcasted_iota(x.dtype, x.shape, axis).transpose(order)

    yield case(counts, "i32[3,3,3]", axis=0, order=(1, 2, 0))
    yield case(counts, "f32[2,3]", axis=1, order=(1, 0))
    yield case(lambda x: x.reshape(5, 2, 2), "f32[5,4]")
    yield case(lambda x: x.reshape(2, 5, 4), "i8[2,1,5,2,2]")
    yield case(lambda x: x.reshape(2, 5, 2), "i32[5,4]")
    for types, axes in (("f32[4,3,3]", (1,)), ("i32[2,4,3]", (0, 1))):
        yield case(lax.rev, types, dimensions=axes)
        yield case(lambda x, axis: jnp.argmax(x, axis), types, axis=axes[0])
    yield case(lambda x: lax.argmin(x, 2, "int8"), "f32[4,2,3]")
    for types in ("f32[4,3] f32[3,2] i32[] i32[]", "i8[2,4,3] i8[1,3,2] u8[] u8[]"):
        yield case(_windows, types)
    yield case(jax.vmap(jax.vmap(lambda x, i: x[i])), "f32[4,2,3] i32[4,2]")
    yield case(jax.vmap(lambda x, i: x[i], (0, None)), "i32[4,3,2] i32[2]")
    for types in ("f32[4,2] f32[4,2]", "i8[2,4,3] i8[2,4,3]"):
        yield case(_swapping, types)


def _windows(x: Any, u: Any, i: Any, j: Any) -> Any:
    at = [i, j, i][: x.ndim]
    return lax.dynamic_slice(x, at, u.shape), lax.dynamic_update_slice(x, u, at)


def _swapping(a: Any, b: Any) -> Any:
    """Its test reads a carried value, and one of them is not read behind it."""

    def goes_on(state: Any) -> Any:
        return (state[0] < 3) & (state[1].ravel()[0] != 1)

    return lax.while_loop(goes_on, lambda s: (s[0] + 1, s[2], s[1] - s[2]), (0, a, b))[1]
