"""Products, with what stands around them, and factorizations."""

from __future__ import annotations

from functools import partial
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case
from egsink._rulecheck.tensors.cases.indexing import rows

spread = lax.broadcast_in_dim
UNEVEN = lax.Precision.HIGHEST, lax.Precision.DEFAULT


def dot(a: Any, b: Any, summed: Any = ([1], [0]), batch: Any = ([], []), **how: Any) -> Any:
    return lax.dot_general(a, b, (summed, batch), **how)


def cases() -> Cases:
    for theme in (_single, _chains, _shared_weights, _parts, _elements, _one_hot, _solvers):
        yield from theme()


def _single() -> Cases:
    def in_loop(a: Any, b: Any, **how: Any) -> Any:
        return lax.scan(lambda _, a: (None, dot(a, b, **how)), None, a)[1]

    yield case(dot, "f32[2,3] f32[3,2]")
    yield case(dot, "f64[3,2] f64[2,3]", summed=([0], [1]), precision="highest")
    yield case(dot, "i32[2,2,2,2] i32[2,2,2,2]", summed=([3, 0], [1, 2]), batch=([1], [3]))
    yield case(dot, "i8[2,3] i8[3,2]", summed=([], []), batch=([1, 0], [0, 1]))
    yield case(dot, "f32[2] f32[3]", summed=([], []))
    yield case(dot, "f32[2,1] f32[1,3]")
    yield case(dot, "f32[3] f32[3]", summed=([0], [0]))
    yield case(dot, "i8[2,3] i8[3,2]", preferred_element_type="int32")
    yield case(dot, "bf16[4,9] bf16[9,4]")
    yield case(in_loop, "f32[2,3,130] f32[130,2]")
    yield case(in_loop, "f32[2,2,2] f32[131,2]", summed=([0], [1]), precision="highest")
    yield case(in_loop, "f16[2,2,130] f16[130,2]", preferred_element_type="float32")
    yield case(in_loop, "f32[2,2,2,2] f32[2]", summed=([1], [0]))


def _chains() -> Cases:
    def chain(a: Any, b: Any, c: Any, left: bool, first: Any, second: Any) -> Any:
        if left:
            return dot(dot(a, b, **first), c, **second)
        return dot(a, dot(b, c, **first), **second)

    lanes: dict[str, Any] = {"summed": ([2], [1]), "batch": ([0], [0])}
    turned, vectors = {"summed": ([0], [1])}, {"summed": ([0], [0])}
    square = "i32[2,2] " * 3
    for left in (True, False):
        for types, first, second in (
            ("i32[2,3] i32[3,4] i32[4,2]", {}, {}),
            ("f32[2,2] " * 3, {"precision": "highest"}, {"precision": "highest"}),
            ("i8[2,2,2] " * 3, lanes, lanes),
            (square, turned, {}),
            (square, {}, turned),
            ("i32[2,2] i32[2] i32[2,2]", *(({}, vectors) if left else (vectors, {}))),
        ):
            yield case(chain, types, left=left, first=first, second=second)
    row_by_row = {"summed": ([1], [1]), "batch": ([0], [0])}
    yield case(chain, square, left=True, first=row_by_row, second=vectors)


def _shared_weights() -> Cases:
    def shared(x: Any, w: Any, axes: Any, order: int, summed: Any, batch: Any, **how: Any) -> Any:
        wide = spread(w, (2,) * (w.ndim + len(batch[1])), axes)
        a, b = (x, wide)[::order]
        return dot(a, b, summed[::order], batch[::order], **how)

    for order in (1, -1):
        one = partial(case, shared, order=order)
        yield one("f32[2,2] f32[2,2]", axes=(1, 2), summed=([1], [1]), batch=([0], [0]))
        yield one("i32[2,3,2] i32[2,2]", axes=(0, 2), summed=([0], [2]), batch=([2], [1]))
        yield one("i32[2,2,2,2] i32[2,2]", axes=(1, 2), summed=([1], [1]), batch=([3, 0], [0, 3]))
        yield one("i32[2,2] i32[2,2]", axes=(0, 2), summed=([1], [1]), batch=([0], [0]))
        yield one(
            "f32[2,2] f32[2,2]", axes=(1, 2), summed=([1], [2]), batch=([0], [0]), precision=UNEVEN
        )


def _parts() -> Cases:
    def part(x: Any) -> Any:
        return lax.slice(x, [1, 0, 1][: x.ndim], x.shape, [1, 2, 1][: x.ndim])

    def window(a: Any, b: Any, i: Any, j: Any, **how: Any) -> Any:
        whole = dot(a, b, **how)
        return lax.dynamic_slice(whole, [i, j, i][: whole.ndim], [2, 1, 2][: whole.ndim])

    lanes: dict[str, Any] = {"summed": ([0], [2]), "batch": ([2], [1])}
    for types, how in (("f32[3,2] f32[2,3]", {}), ("i32[3,3,3] i32[3,3,3]", lanes)):
        yield case(lambda a, b, **how: part(dot(a, b, **how)), types, **how)
        yield case(window, f"{types} i32[] i32[]", **how)
    yield case(window, "i8[3,2] i8[2,3] u8[] u8[]", preferred_element_type="int32")
    for work in (
        lambda p: p.astype("int8"),
        lambda p: lax.lt(p, p.T),
        lambda p: lax.clamp(p.dtype.type(0), p, p.dtype.type(2)),
        lambda p: lax.rev(p, [0]),
        lambda p: p.T,
        lambda p: spread(p, (3, 3, 3), (0, 2)),
        lambda p: spread(p[:1], (3, 3), (0, 1)),
        lambda p: jnp.stack([p, -p, p * p]).transpose(1, 2, 0),
    ):
        yield case(lambda a, work: part(work(a @ a)), "i32[3,3]", work=work)
    for work in (lax.abs, lambda p: lax.select(p[0, 0] > 0, p, -p), lambda p: lax.rev(p, [0])):
        yield case(lambda a, i, work: rows(work(a @ a), i), "i32[4,4] i32[2,1]", work=work)
    yield case(lambda a: part(lax.exp(a @ a)), "f32[3,3]")
    yield case(lambda a, i: rows(jnp.isfinite(a @ a), i[:, None]), "f32[3,3] u8[2]")


def _elements() -> Cases:
    def picked(a: Any, b: Any, i: Any, axis: int = 0, **how: Any) -> Any:
        return rows(dot(a, b, **how), i, axis)

    def repeated(a: Any, b: Any, i: Any, axis: int = 0, **how: Any) -> Any:
        return dot(rows(a, i, axis), b, **how)

    def at(a: Any, b: Any, i: Any, order: Any = (0, 1), gone: Any = (0, 1), **how: Any) -> Any:
        numbers = lax.GatherDimensionNumbers((1,) * (2 - len(gone)), gone, order)
        sizes = [1 if k in gone else 2 for k in range(2)]
        return lax.gather(dot(a, b, **how), i, numbers, sizes, mode="promise_in_bounds")

    def diagonal(a: Any, b: Any, n: int, counted: int = 0, dtype: str = "int32", **how: Any) -> Any:
        i = spread(lax.iota(dtype, counted or n), (n, 1), (0,))
        return at(a, b, lax.concatenate([i, i], 1), **how)

    def masked(
        a: Any, b: Any, axes: Any = (0,), test: Any = lax.eq, by: Any = (0, 1), **how: Any
    ) -> Any:
        dtype, whole = how.pop("dtype", "int32"), dot(a, b, **how)
        mask = test(*(lax.broadcasted_iota(dtype, whole.shape, k) for k in by))
        kept = lax.select(mask, whole, jnp.zeros_like(whole))
        return lax.reduce(kept, whole.dtype.type(0), lax.add, axes)

    turned, narrow = {"summed": ([0], [1])}, {"preferred_element_type": "int32"}
    yield case(picked, "f32[4,2] f32[2,3] i32[2,1]", precision="highest")
    yield case(picked, "i32[5,2,2] i32[2,2] u8[2,2,1]", summed=([1], [1]))
    yield case(picked, "i32[3,3] i32[3,3] i32[2,1]", axis=1)
    yield case(picked, "i32[3,3] i32[3,3] i32[2,1]", **turned)
    yield case(picked, "i32[] i32[3,3] i32[2,1]", summed=([], []))
    yield case(repeated, "f32[2,3] f32[3,2] i32[4,1]", precision="highest")
    yield case(repeated, "i32[2,2,2] i32[2,2] u8[3,2,1]", summed=([2], [1]))
    yield case(repeated, "i32[3,3] i32[3,3] i32[4,1]", axis=1)
    yield case(repeated, "i32[2,2] i32[3,2] i32[3,1]", summed=([0], [0]))
    yield case(at, "f32[6,2] f32[2,5] i32[2,2]")
    yield case(at, "i32[2,6] i32[6,2] u8[1,2,2]", **turned)
    yield case(at, "i32[6,2] i32[2,6] i32[2,2]", order=(1, 0))
    yield case(at, "i32[6,2] i32[2,6] i32[1,2]", gone=(0,))
    yield case(at, "i8[6,2] i8[2,6] i32[2,2]", **narrow)
    yield case(at, "i32[2] i32[2,6,6] i32[2,2]", summed=([0], [0]))
    for form, sized in ((diagonal, {"n": 3}), (masked, {})):
        one = partial(case, form, **sized)
        yield one("f32[3,2] f32[2,3]")
        yield one("i32[3,3] i32[3,3]", **turned)
        yield one("i8[3,3] i8[3,3]", **narrow)
        yield one("i32[3,2] i32[2,4]")
        yield one("i32[3,3] i32[3,3,3]", summed=([1], [1]), batch=([0], [0]))
        yield one("i32[3] i32[3,3,3]", summed=([0], [0]))
        yield one("i32[260,1] i32[1,260]", dtype="int8", **dict.fromkeys(sized, 260))
    yield case(diagonal, "i32[3,3] i32[3,3]", n=3, counted=1)
    yield case(diagonal, "i32[3,3] i32[3,3]", n=2)
    yield case(masked, "i32[3,2] i32[2,3]", axes=(1,), by=(1, 0))
    yield case(masked, "i32[3,2] i32[2,3]", axes=(0, 1))
    yield case(masked, "f32[3,2] f32[2,3]", axes=(0, 1))
    yield case(masked, "i32[3,2] i32[2,3]", axes=())
    yield case(masked, "i32[3,2] i32[2,3]", test=lax.le)
    yield case(masked, "i32[3,2] i32[2,3]", by=(0, 0))
    yield case(masked, "i32[260,1] i32[1,260]", dtype="bfloat16")


def _one_hot() -> Cases:
    def looked_up(
        k: Any, table: Any, axis: int = 0, counts: Any = (1, 3), along: int = 1, **how: Any
    ) -> Any:
        size, test = table.shape[0], how.pop("test", lax.eq)
        numbers = spread(lax.broadcasted_iota(k.dtype, counts, along), (3, size), (0, 1))
        return dot(test(spread(k, (3, size), (axis,)), numbers).astype(table.dtype), table, **how)

    yield case(lambda k, table: jax.nn.one_hot(k, 4) @ table, "i32[2,3] f32[4,2]")
    yield case(lambda k, table: jax.nn.one_hot(k, 4, dtype="int8") @ table, "u8[3] i8[4]")
    one = partial(case, looked_up, "i32[3] i32[3,3]")
    yield one()
    yield one(test=lax.le)
    yield one(axis=1)
    yield one(counts=(3, 1), along=0)
    yield one(counts=(3, 1), along=1)
    yield one(counts=(1, 1))
    yield one(summed=([0], [0]))
    yield case(looked_up, "f32[3] i32[3,3]")
    yield case(looked_up, "i8[3] i32[260,2]", counts=(1, 260))
    yield case(looked_up, "i32[3] i8[3,2]", preferred_element_type="int32")


def _solvers() -> Cases:
    factor = partial(lax.linalg.cholesky, symmetrize_input=False)
    for types in ("f32[1,1]", "f32[4,3,3]", "f64[2,2,2,2]", "c64[2,2]"):
        yield case(factor, types)
        yield case(lambda a: lax.linalg.lu(a)[:2], types)
    yield case(lambda a: lax.linalg.lu(a)[:2], "f32[3,2]")
    yield case(jnp.linalg.eigh, "f32[2,2]")
    for left, lower, turned in product((False, True), repeat=3):
        how = {"left_side": left, "lower": lower, "transpose_a": turned}
        types = "f32[2,3,3] f32[2,3,3]" if lower else "f64[2,2] f64[2,2]"
        yield case(lax.linalg.triangular_solve, types, unit_diagonal=left == lower == turned, **how)
    yield case(lax.linalg.triangular_solve, "f32[2,2] f32[2,4]", left_side=True)
    how = {"left_side": True, "transpose_a": True, "conjugate_a": True}
    yield case(lax.linalg.triangular_solve, "c64[2,2] c64[2,3]", **how)
