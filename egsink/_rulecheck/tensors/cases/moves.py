"""Reshapes, transposes, broadcasts, slices and converts, behind each other."""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from egsink._rulecheck.tensors.cases.case import Cases, case

spread = lax.broadcast_in_dim


def cases() -> Cases:
    yield from _views()
    yield from _slices()
    yield from _booleans()
    for dtype, shape in (("f32", "3,2,2"), ("i32", "3,2,1,4")):
        for order in ((1, 2, 0), (2, 1, 0)):
            yield case(_scan_between_transposes, f"{dtype}[{shape}]", order=order)


def _views() -> Cases:
    yield case(lambda x: x.reshape(3, 4).reshape(2, 6), "f32[12]")
    yield case(lambda x: x.reshape(6).reshape(2, 3), "i8[2,3]")
    yield case(lambda x: x.transpose(1, 2, 0).transpose(0, 2, 1), "f32[2,2,2]")
    yield case(lambda x: x.T.T, "i32[3,3]")
    yield case(lambda x: spread(spread(x, (2, 2), (1,)), (2, 2, 2), (0, 1)), "f32[2]")
    yield case(lambda x: spread(spread(x, (2, 3, 2), (0, 1)), (3, 2, 3, 2), (1, 2, 3)), "i8[1,3]")
    yield case(lambda x: spread(x, (2, 2, 2), (0,)).transpose(1, 2, 0), "f32[2]")
    yield case(lambda x: spread(x, (2, 2, 2), (0, 2)).transpose(2, 1, 0), "i32[2,2]")
    yield case(lambda x: spread(x.reshape(1, 3), (3, 3, 3), (0, 1)), "f32[3]")
    yield case(lambda x: spread(x.reshape(2, 1, 2), (2, 2, 2), (0, 1, 2)), "i32[2,2]")
    yield case(lambda x: spread(x.reshape(3, 2), (2, 3, 2), (1, 2)), "f32[2,3]")
    yield case(lambda x: spread(x, (3, 3), (1,)).reshape(3, 1, 3, 1), "f32[3]")
    yield case(lambda x: spread(x, (2, 3), (1,)).reshape(3, 2), "i32[3]")
    yield case(lambda x: spread(x, (2, 3), (0, 1)).reshape(2, 1, 3), "i32[1,3]")
    yield case(lambda x: spread(x, (2, 3), ()).reshape(6), "f16[]")


def _slices() -> Cases:
    def cut(x: Any, *spans: tuple[int, int, int]) -> Any:
        return lax.slice(x, *zip(*spans, strict=True))

    def padded(x: Any, z: Any, edges: Any, span: Any) -> Any:
        return cut(lax.pad(x, z, [edges, (0, 0, 0)]), span, (1, 3, 1))

    yield case(lambda x: cut(cut(x, (1, 20, 2)), (2, 9, 3)), "f32[20]")
    yield case(lambda x: cut(cut(x, (1, 5, 1), (0, 6, 2)), (1, 3, 1), (1, 3, 1)), "i8[6,6]")
    for span in ((0, 2, 1), (2, 5, 2), (1, 4, 1), (5, 7, 1)):
        joined = lambda a, b, c, span: cut(lax.concatenate([a, b, c], 1), (1, 2, 1), span)  # noqa: E731
        yield case(joined, "f32[2,2] f32[2,3] f32[2,2]", span=span)
    yield case(lambda a, b: cut(lax.concatenate([a, b], 0), (3, 5, 1)), "i32[3] i32[3]")
    spans = (2, 5, 2), (1, 4, 1), (3, 7, 1)
    for edges, span in (*(((2, 1, 0), span) for span in spans), ((1, 0, 1), (1, 4, 1))):
        yield case(padded, "f32[4,3] f32[]", edges=edges, span=span)
    for edges in ((-1, 2, 0), (1, -1, 0)):
        yield case(padded, "i32[4,3] i32[]", edges=edges, span=(1, 3, 1))
    for edges in ((-1, 6, 0), (6, -1, 0), (2, 3, 1), (2, 3, 0)):
        yield case(lax.pad, "i32[3,2] i32[]", padding_config=(edges, (0, 0, 0)))
    yield case(lax.pad, "i8[2,3] i8[]", padding_config=((1, 0, 0), (2, 160, 0)))
    yield case(lambda x, z: -lax.pad(x, z, [(1, 2, 0), (0, 0, 0)]), "f32[2,3] f32[]")
    yield case(lambda x, z: lax.pad(x, z, [(3, 1, 0)])[3:5], "bool[2] bool[]")


def _booleans() -> Cases:
    def zero_sum(x: Any, k: float) -> Any:
        return lax.add(x, lax.full_like(x, k))

    def against(m: Any, compare: Any, k: int) -> Any:
        return compare(m.astype("int32"), lax.full(m.shape, k, "int32"))

    def below(x: Any, n: int, compare: Any = lax.lt) -> Any:
        return compare(lax.iota(x.dtype, n), lax.full((n,), 0, x.dtype))

    for types, k in (("i32[3]", 0), ("u8[2,2]", 0), ("i32[3]", 1), ("f32[3]", 0.0)):
        yield case(zero_sum, types, k=k)
    for compare in (lax.eq, lax.ne, lax.lt, lax.ge):
        for k in (0, 1, 2):
            yield case(against, f"bool[{k + 2}]", compare=compare, k=k)
    yield case(against, "i8[4]", compare=lax.ne, k=0)
    yield case(below, "i32[]", n=5)
    yield case(below, "i8[]", n=200)
    yield case(below, "i32[]", n=4, compare=lax.le)
    yield case(lambda m: spread(m, (3, 3), (1,)).astype("float32"), "bool[3]")
    yield case(lambda x: spread(x, (2, 2), (0,)).astype("int8"), "f32[2]")
    yield case(lambda i: spread(i, (3, 3), (0,)) < 2, "i32[3]")
    yield case(lambda i: spread(i, (2, 2, 2), (1, 2)) >= 200, "u8[2,2]")
    for flag, types in ((True, "f32[3] f32[3]"), (False, "i8[2,2] i8[2,2]")):
        yield case(lambda a, b, flag: lax.select(jnp.full(a.shape, flag), a, b), types, flag=flag)
    for types in ("bool[3] f32[3] f32[3]", "bool[] i8[2,2] i8[2,2]"):
        yield case(lambda m, a, _: lax.select(m, a, a), types)
        yield case(lambda m, a, b: lax.select(~m, a, b), types)
    for axis, types in ((0, "bool[3] f32[3,3] f32[3,3]"), (1, "bool[2] i8[2,2] i8[2,2]")):
        negated = lambda m, a, b, axis: lax.select(spread(~m, a.shape, (axis,)), a, b)  # noqa: E731
        yield case(negated, types, axis=axis)


def _scan_between_transposes(xs: jax.Array, order: tuple[int, ...]) -> Any:
    order = (*order, *range(len(order), xs.ndim))
    rows = xs.transpose(order)
    _, sums = lax.scan(lambda total, x: (total - x, total * x), rows[0], rows)
    return sums.transpose(order)
