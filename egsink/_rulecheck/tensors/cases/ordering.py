"""Argmax, argmin and sorts."""

from __future__ import annotations

from typing import Any

import jax.numpy as jnp
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case


def cases() -> Cases:
    yield from _extremes()
    yield from _sorts()


def _best(first: Any, second: Any, *, last_wins: bool) -> Any:
    (a, i), (b, j) = first, second
    wins = lax.gt(a, b) | lax.ne(a, a)
    picks = wins | (lax.eq(a, b) & (lax.gt if last_wins else lax.lt)(i, j))
    return lax.select(wins, a, b), lax.select(picks, i, j)


def _argmax(x: Any, start: int, index: str = "int32", last_wins: bool = False) -> Any:
    starts = x.dtype.type(start), jnp.dtype(index).type(0)
    counts = lax.broadcasted_iota(index, x.shape, 1)
    return lax.reduce((x, counts), starts, lambda a, b: _best(a, b, last_wins=last_wins), (1,))[1]


def _extremes() -> Cases:
    for types, axis in (("f32[8,3]", 1), ("f32[3,2,4]", 0), ("u32[3,5]", 1), ("i8[6]", 0)):
        yield case(jnp.argmax, types, axis=axis)
        yield case(jnp.argmin, types, axis=axis)
    for types in ("bool[4,3]", "i32[4,3]", "f64[4,3]", "i64[4,3]"):
        yield case(jnp.argmax, types, axis=1)
    yield case(_argmax, "i8[8,3]", start=-128)
    yield case(_argmax, "i8[8,3]", start=5)
    yield case(_argmax, "i8[8,3]", start=-128, last_wins=True)
    yield case(_argmax, "i8[8,200]", start=-128, index="int8")


def _sorts() -> Cases:
    def sort(*xs: Any, axis: int = 0, keys: int = 1, stable: bool = True, span: Any = ...) -> Any:
        return [each[span] for each in lax.sort(xs, axis, stable, keys)]

    for types in ("f32[6,3]", "f32[6,2] i32[6,2]", "u32[7] f16[7] bool[7]", "bool[6,3] f32[6,3]"):
        yield case(sort, types)
        yield case(sort, types, span=slice(1, 3))
        yield case(sort, types, span=slice(-2, None))
    for types in ("f32[3,8]", "i8[2,8] i32[2,8]"):
        yield case(sort, types, axis=1)
        yield case(
            lambda *xs: [lax.slice(y, (1, 0), (2, 4), (1, 2)) for y in sort(*xs, axis=1)], types
        )
    for span in (..., slice(2)):
        yield case(sort, "bool[8] i32[8]", keys=2, span=span)
        yield case(sort, "i64[6] i32[6]", span=span)
        yield case(sort, "f64[6]", span=span)
    yield case(sort, "f32[40]", stable=False)
    yield case(sort, "bool[40] i32[40]", stable=False)
    yield case(sort, "i32[6]")
    yield case(lambda x: lax.slice(jnp.argsort(x, 0)[::-1], (1, 1), (6, 3), (2, 1)), "f32[8,3]")
    yield case(lambda x: jnp.sort(x)[::-1, ::-1][:2, 1:], "i32[3,5]")
