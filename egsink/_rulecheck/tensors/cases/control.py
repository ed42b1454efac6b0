"""Selects on flags and on lanes, masked updates, branches and loops."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case

spread = lax.broadcast_in_dim


def cases() -> Cases:
    yield from _selects()
    yield from _masked_updates()
    yield case(_work_for_one_arm, "bool[] f32[3] i32[]")
    yield case(_switch, "i32[] i8[2,2]")
    yield case(jax.vmap(_switch), "i32[4] i8[4,2]")
    yield case(jax.vmap(_fill_while_below), "i8[3] f32[3,4]")
    for types in ("i32[2] i32[3,2]", "f32[] f32[4]"):
        yield case(lambda first, xs: lax.scan(lambda s, x: (s + x, s), first, xs), types)
    for types in ("i32[] i32[] i32[] i32[]", "i8[] i8[] i8[3] i8[3]", "i8[] i8[] f32[] f32[]"):
        yield case(lambda l, u, x, k: lax.fori_loop(l % 9, u % 9, lambda _, s: s + k, x), types)  # noqa: E741


def _selects() -> Cases:
    def masked(m: Any, a: Any, b: Any, axes: tuple[int, ...]) -> Any:
        return lax.select(spread(m, a.shape, axes), a * a, -b)

    def scaled(c: Any, x: Any, order: int) -> Any:
        factor = spread(c.astype(x.dtype), x.shape, (0,) * c.ndim)
        return lax.mul(*(factor, x)[::order])

    masks = {"3": (0,), "": (), "1": (1,), "3,3": (0, 2), "1,3": (0, 1)}
    for dtype, (sizes, axes) in zip(("f32", "i32", "f16", "u8", "f32"), masks.items(), strict=True):
        yield case(masked, f"bool[{sizes}]" + f" {dtype}[3,3,3]" * 2, axes=axes)
    for mask, values in (("4", "f32[4]"), ("3,1", "i8[3,1]"), ("", "f32[3]"), ("", "i32[]")):
        yield case(lambda m, a, b: lax.select(m, a * a, -b), f"bool[{mask}] {values} {values}")
    for order in (1, -1):
        for types in ("bool[] i32[3]", "bool[] f32[2,2]", "i8[] i32[4]", "bool[3] u8[3,2]"):
            yield case(scaled, types, order=order)


def _masked_updates() -> Cases:
    def scattered(m: Any, x: Any, i: Any, u: Any, how: Any, axis: int, order: int) -> Any:
        numbers = lax.ScatterDimensionNumbers((), (0,), (0,), (1,), (i.ndim - 2,))
        mask = spread(m, x.shape, (axis,) * m.ndim)
        return lax.select(mask, *(how(x, i, u, numbers), x)[::order])

    def updated(m: Any, x: Any, u: Any, i: Any, axis: int) -> Any:
        new = lax.dynamic_update_slice(x, u, [i] * x.ndim, allow_negative_indices=False)
        return lax.select(spread(m, x.shape, (axis,) * m.ndim), new, x)

    for order in (1, -1):
        for how, axis, types in (
            (lax.scatter, 1, "bool[3] f32[4,3] i32[3,1] f32[3]"),
            (lax.scatter_add, 1, "bool[2] i32[3,2] i8[2,2,1] i32[2,2]"),
            (lax.scatter_max, 0, "bool[] i32[3,2] u8[2,1] i32[2]"),
            (lax.scatter_add, 0, "bool[3] i32[3,3] i32[3,1] i32[3]"),
            (lax.scatter_add, 1, "bool[2] i32[130,2] i8[2,1] i32[2]"),
        ):
            yield case(scattered, types, how=how, axis=axis, order=order)
    yield case(updated, "bool[3] f32[3,4] f32[3,2] i32[]", axis=0)
    yield case(updated, "bool[2] i8[4,2,3] i8[1,2,2] u8[]", axis=1)
    yield case(updated, "bool[] f32[5] f32[2] i32[]", axis=0)
    yield case(updated, "bool[3] f32[3,3] f32[1,3] i32[]", axis=0)


def _work_for_one_arm(flag: Any, x: Any, n: Any) -> Any:
    shared, own = x * x, jnp.where(n > 0, -x, x)
    return lax.cond(flag, lambda: own - shared, lambda: shared), shared


def _switch(k: Any, x: Any) -> Any:
    square, negative = x * x, -x
    return lax.switch(k, [lambda: square, lambda: x, lambda: negative - x])


def _fill_while_below(n: Any, row: Any) -> Any:
    def trip(state: Any) -> Any:
        return state[0] + 1, state[1].at[state[0]].set(-state[1][0])

    return lax.while_loop(lambda state: state[0] < n % 6, trip, (0, row))
