"""Which element of each operand a structured linalg op uses at each point of its loops."""

from __future__ import annotations

import re
from collections.abc import Sequence

from egsink._interpreter.affine import AffineMap
from egsink._interpreter.faults import Undefined, Unsupported
from egsink._interpreter.values import numbers
from egsink_mlir import types
from egsink_mlir.ir import Op

# The loops, and then those that index each operand.
_PRODUCTS = {
    "dot": "k:k,k,",
    "matvec": "mk:mk,k,m",
    "vecmat": "nk:k,kn,n",
    "matmul": "mnk:mk,kn,mn",
    "batch_matvec": "bmk:bmk,bk,bm",
    "batch_vecmat": "bnk:bk,bkn,bn",
    "batch_matmul": "bmnk:bmk,bkn,bmn",
    "batch_reduce_matmul": "bmnk:bmk,bkn,mn",
    "mmt4d": "MNKmnk:MKmk,NKnk,MNmn",
}
_ELEMENTWISE = frozenset(
    (
        *("map", "fill", "copy", "elementwise", "select", "add", "sub", "mul", "div"),
        *("div_unsigned", "min", "max", "powf", "abs", "ceil", "floor", "round", "exp", "log"),
        *("erf", "tanh", "negf", "reciprocal", "sqrt", "rsqrt", "square"),
    )
)


def indexing_maps(op: Op, index_width: int) -> list[AffineMap] | None:
    """One for each operand. None if the op's maps are not known, or do not fit it."""
    if not op.name.startswith("linalg.") or not op.operands:
        return None
    ranks = [_rank(value.type) for value in op.operands]
    texts = re.findall(r"affine_map<.*?->.*?>", op.get("indexing_maps") or "", re.DOTALL)
    if not texts and (implied := _implied_axes(op, ranks)):
        rank, picks = implied
        if not all(0 <= axis < rank for pick in picks for axis in pick):
            return None
        texts = [f"affine_map<({_loops(range(rank))}) -> ({_loops(pick)})>" for pick in picks]
    maps = [AffineMap(text, index_width) for text in texts]
    fits = [len(map.bare_results()) for map in maps] == ranks
    return maps if fits and len({len(map.inputs) for map in maps}) == 1 else None


def _rank(type: str) -> int:
    """A vector is one element."""
    shaped = types.shaped(type)
    return len(shaped.shape or ()) if shaped and shaped.kind != "vector" else 0


def _loops(axes: Sequence[int]) -> str:
    return ", ".join(f"d{axis}" for axis in axes)


def _implied_axes(op: Op, ranks: Sequence[int]) -> tuple[int, list[Sequence[int]]] | None:
    """The number of loops, and the loop for each dimension of each operand."""
    name, rank = op.name.removeprefix("linalg."), max(ranks)
    others = [axis for axis in range(rank) if axis not in numbers(op, "dimensions")]
    if name in _PRODUCTS:
        loops, _, operands = _PRODUCTS[name].partition(":")
        return len(loops), [[*map(loops.index, each)] for each in operands.split(",")]
    if name in _ELEMENTWISE:
        return rank, [range(own) for own in ranks]
    if name == "transpose":
        return rank, [range(rank), numbers(op, "permutation")]
    if name == "broadcast":
        return rank, [others, range(rank)]
    if name == "reduce":
        half = len(ranks) // 2
        return rank, [*[range(rank)] * half, *[others] * half]
    return None


def extents(maps: Sequence[AffineMap], shapes: Sequence[Sequence[int]]) -> list[int]:
    """The trip count of each loop, from the operands' shapes."""
    found: dict[int, int] = {}
    for map, shape in zip(maps, shapes, strict=True):
        for axis, size in zip(map.bare_results(), shape, strict=True):
            if axis is not None and found.setdefault(axis, size) != size:
                raise Undefined("the operands' sizes do not agree")
    if len(found) < len(maps[0].inputs):
        raise Unsupported("indexing maps that leave a loop without a trip count")
    return [size for _, size in sorted(found.items())]
