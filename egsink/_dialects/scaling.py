"""How many times an op pays its base cost, given its shapes."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass

from egsink._dialects.conditions import affine_maps
from egsink._dialects.selection import MismatchError, Selection
from egsink_mlir.ir import Op, Value
from egsink_mlir.types import shaped

DYNAMIC_SIZE = 64
"""Stands in for a `?` in a shape, and for the trip count of a parallel loop."""
MAX_COUNT = 10**15
"""Keeps costs finite under absurd shapes and deep nests."""

UNITS = (
    "run",
    "element",
    "result-element",
    "first-operand-element",
    "second-operand-element",
    "iteration",
    "trip",
)


@dataclass(frozen=True, slots=True)
class Reduction:
    """The dimensions of one operand that are summed over for each element of the output."""

    operand: int
    dimensions: Selection
    property: str | None = None
    list: str = ""
    """With a property, the dimensions are those in its text `LIST = [...]`."""

    def among(self, op: Op, rank: int) -> set[int]:
        if self.property is None:
            return self.dimensions.among(rank)
        found = re.search(rf"\b{re.escape(self.list)} = \[(.*?)\]", op.get(self.property) or "")
        listed = re.findall(r"\d{1,9}", found[1]) if found else []
        return Selection(tuple(map(int, listed))).among(rank)


def repetitions(op: Op, unit: str | None, reduction: Reduction | None) -> int:
    match unit:
        case "element":
            values = (*op.operands, *op.results)
            count = _largest(value for value in values if not value.type.startswith("memref<"))
        case "result-element":
            count = _largest(op.results)
        case "first-operand-element":
            count = _largest(op.operands[:1])
        case "second-operand-element":
            count = _largest(op.operands[1:2])
        case "iteration":
            count = _iterations(op, reduction)
        case "trip":
            count = DYNAMIC_SIZE
        case _:
            count = 1
    return min(count, MAX_COUNT)


def _iterations(op: Op, reduction: Reduction | None) -> int:
    if maps := affine_maps(op.get("indexing_maps")):
        extents: dict[str, int] = {}
        for (dimensions, results), operand in zip(maps, op.operands, strict=False):
            for result, size in zip(results, _shape(operand.type), strict=False):
                if size is not None and result in dimensions:
                    extents[result] = size
        return _product(extents.get(dimension) for dimension in maps[0][0])
    if reduction is None:
        return _largest((*op.operands, *op.results))
    if reduction.operand >= len(op.operands):
        raise MismatchError
    shape = _shape(op.operands[reduction.operand].type)
    summed = _product(shape[index] for index in reduction.among(op, len(shape)))
    return summed * _largest(op.results or op.operands[-1:])


def _shape(type: str) -> tuple[int | None, ...]:
    found = shaped(type)
    if found is None:
        return ()
    return (None, None) if found.shape is None else tuple(found.shape)


def _product(sizes: Iterable[int | None]) -> int:
    return math.prod(DYNAMIC_SIZE if size is None else size for size in sizes)


def elements(type: str) -> int:
    return min(_product(_shape(type)), MAX_COUNT)


def _largest(values: Iterable[Value]) -> int:
    return max((elements(value.type) for value in values), default=1)
