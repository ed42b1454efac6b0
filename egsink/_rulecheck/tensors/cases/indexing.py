"""Gathers, scatters and windows at indices that may be out of range."""

from __future__ import annotations

from functools import partial
from typing import Any

import jax
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case


def cases() -> Cases:
    for theme in (_gathers, _rows_of_pieces, _scatters, _windows):
        yield from theme()


def rows(x: Any, indices: Any, axis: int = 0) -> Any:
    batch = indices.ndim - 1
    numbers = lax.GatherDimensionNumbers(tuple(range(batch, batch + x.ndim - 1)), (axis,), (axis,))
    sizes = [1 if k == axis else size for k, size in enumerate(x.shape)]
    return lax.gather(x, indices, numbers, sizes, mode="promise_in_bounds")


def _rows_of_pieces() -> Cases:
    def joined(a: Any, b: Any, i: Any, along: int, axis: int = 0) -> Any:
        return rows(lax.concatenate([a, b], along), i, axis)

    def padded(x: Any, z: Any, i: Any, edges: Any, axis: int = 0) -> Any:
        return rows(lax.pad(x, z, [(0, 0, 0), *edges]), i, axis)

    yield case(joined, "f32[3,2] f32[3,1] i32[2,1]", along=1)
    yield case(joined, "i8[5,2,2] i8[5,2,2] u8[2,2,1]", along=2)
    yield case(joined, "i32[2,2] i32[2,2] i32[2,1]", along=0)
    yield case(joined, "i32[2,2] i32[2,2] i32[2,1]", along=1, axis=1)
    yield case(padded, "f32[3,2] f32[] i32[2,1]", edges=[(1, 2, 0)])
    yield case(padded, "i8[5,2,3] i8[] u8[2,2,1]", edges=[(0, 1, 0), (-1, 1, 0)])
    yield case(padded, "i32[3,2] i32[] i32[2,1]", edges=[(1, 0, 1)])
    yield case(padded, "i32[3,2] i32[] i32[2,1]", edges=[(1, 0, 0)], axis=1)


def _gathers() -> Cases:
    def gathered(x: Any, i: Any, numbers: Any, sizes: Any) -> Any:
        numbers = lax.GatherDimensionNumbers(*numbers)
        return lax.gather(x, i, numbers, sizes, mode="promise_in_bounds")

    for types, numbers, sizes in (
        ("f32[3] i32[16,1]", ((), (0,), (0,)), (1,)),
        ("i8[8,4] u8[4,4,1]", ((1,), (1,), (1,)), (8, 1)),
        ("f32[3,8] i8[16,2]", ((0, 2), (), (1, 0)), (1, 8)),
        ("f32[3,4] i32[4,4,1]", ((), (0,), (0,), (1,), (1,)), (1, 1)),
        ("f32[3,1] i32[16,2]", ((), (0, 1), (0, 1)), (1, 1)),
        ("f32[1,3,8] i32[16,1]", ((1,), (0, 1), (1,)), (1, 1, 8)),
        ("f32[4,4] i32[16,1]", ((1, 2), (), (0,)), (2, 4)),
        ("f32[3,3] i32[16,2]", ((), (0, 1), (0, 1)), (1, 1)),
    ):
        yield case(gathered, types, numbers=numbers, sizes=sizes)


def _scatters() -> Cases:
    def scattered(x: Any, i: Any, u: Any, how: Any, numbers: Any, lanes: Any = None) -> Any:
        one = partial(how, dimension_numbers=lax.ScatterDimensionNumbers(*numbers))
        return (jax.vmap(one, lanes, lanes[0]) if lanes else one)(x, i, u)

    element = (), (0,), (0,)
    for types, how, numbers, lanes in (
        ("f32[4] i32[1] f32[]", lax.scatter, element, None),
        ("f32[3,4] i32[3,1] f32[3]", lax.scatter_add, element, (0, 0, 0)),
        ("i8[3,3,3] u8[3,1] i8[3,3]", lax.scatter_max, ((0,), (1,), (1,)), (1, 0, 1)),
        ("i32[3,3,2] i32[2,2] i32[2]", lax.scatter_mul, ((), (0, 1), (1, 0)), (2, 0, 0)),
        ("f32[3,2] i32[1] f32[1,2]", lax.scatter, ((0, 1), (), (0,)), None),
        ("i32[4] i32[1] i32[2]", lax.scatter_add, ((0,), (), (0,)), None),
        ("i32[4] i32[4,1] i32[4]", lax.scatter_add, element, None),
        ("i32[3,3] i32[1] i32[]", lax.scatter_add, ((), (0, 1), (0,)), None),
        ("i32[20] i4[1] i32[]", lax.scatter_add, element, None),
        ("i32[3,1] i32[1] i32[]", lax.scatter_add, ((), (0, 1), (0,)), None),
    ):
        yield case(scattered, types, how=how, numbers=numbers, lanes=lanes)


def _windows() -> Cases:
    def read_back(x: Any, u: Any, i: Any, j: Any, sizes: Any, is_same: bool = True) -> Any:
        at = [i, j][: x.ndim]
        updated = lax.dynamic_update_slice(x, u, at, allow_negative_indices=False)
        at = at if is_same else at[::-1]
        return lax.dynamic_slice(updated, at, sizes, allow_negative_indices=False)

    def read_turned(x: Any, i: Any, j: Any) -> Any:
        return lax.dynamic_slice(x.transpose(1, 2, 0), [i, j, i], (2, 2, 1))

    yield case(read_back, "f32[5] f32[2] i32[] i32[]", sizes=(2,))
    yield case(read_back, "i8[4,4] i8[2,2] u8[] u8[]", sizes=(2, 2))
    yield case(read_back, "i8[4,4] i8[2,2] i32[] i32[]", sizes=(2, 2), is_same=False)
    yield case(read_back, "f32[5] f32[2] i32[] i32[]", sizes=(1,))
    yield case(read_turned, "f32[3,3,3] i32[] i32[]")
