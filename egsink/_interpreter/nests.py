"""Ops that run a body at each point of a box, here one point after another in row-major order."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence

from egsink._forms import body, end_of, signed
from egsink._interpreter.affine import AffineMap
from egsink._interpreter.code import Driver, Runs
from egsink._interpreter.faults import Undefined, Unsupported
from egsink._interpreter.indexing import extents, indexing_maps
from egsink._interpreter.memory import usable
from egsink._interpreter.memref_ops import ATOMIC_KINDS, combination, mixed
from egsink._interpreter.values import (
    Datum,
    number,
    numbers,
    parse_integer,
    split,
    width_of,
)
from egsink_mlir import attributes
from egsink_mlir.ir import Op, Value

Points = Iterator[list[int]]

_FLOAT_IDENTITIES = {"addf": 0.0, "mulf": 1.0, "maximumf": -math.inf, "minimumf": math.inf}


def driver_of(op: Op, index_width: int) -> Driver | None:
    match op.name:
        case "scf.parallel":
            return _parallel(op, index_width)
        case "scf.forall" if not op.results:
            return _forall(op, index_width)
        case "affine.parallel":
            return _affine_parallel(op, index_width)
        case "linalg.generic" if not any(v.type.startswith("tensor<") for v in op.operands):
            return _generic(op, index_width)
    return None


def _points(lower: Sequence[int], upper: Sequence[int], steps: Sequence[int], width: int) -> Points:
    """Lazily, unlike `itertools.product`: a box may be far too large to list."""
    if any(step <= 0 for step in steps):
        raise Undefined("a loop's step must be positive")
    counts = [max(0, -((a - b) // step)) for a, b, step in zip(lower, upper, steps, strict=True)]
    for rest in range(math.prod(counts)):
        point = [0] * len(counts)
        for k in reversed(range(len(counts))):
            rest, trip = divmod(rest, counts[k])
            point[k] = (lower[k] + trip * steps[k]) % (1 << width)
        yield point


def _defined(bounds: Sequence[Datum] | None) -> Sequence[int]:
    if bounds is None or None in bounds:
        raise Undefined("a loop's bound or step is poison")
    return bounds


def _parallel(op: Op, width: int) -> Driver:
    rank, reductions = len(body(op).arguments), end_of(op).regions

    def run(operands: Sequence[Datum]) -> Runs:
        bounds = [signed(bound, width) for bound in _defined(operands[: 3 * rank])]
        lower, upper, steps = split(bounds, [rank] * 3)
        totals = list(operands[3 * rank :])
        for point in _points(lower, upper, steps, width):
            given = yield op.regions[0], point
            for k, region in enumerate(reductions):
                (totals[k],) = yield region, [totals[k], given[k]]
        return totals

    return Driver([*op.regions, *reductions], run)


def forall_points(op: Op, width: int) -> Callable[[Sequence[Datum]], Points]:
    """From the operands of an `scf.forall`."""
    static = [numbers(op, key) for key in ("staticLowerBound", "staticUpperBound", "staticStep")]

    def points(operands: Sequence[Datum]) -> Points:
        dynamic = iter(_defined(operands[: len(operands) - len(op.results)]))
        lower, upper, steps = (mixed(listed, dynamic, width) for listed in static)
        return _points(lower, upper, steps, width)

    return points


def _forall(op: Op, width: int) -> Driver:
    points = forall_points(op, width)

    def run(operands: Sequence[Datum]) -> Runs:
        for point in points(operands):
            yield op.regions[0], point
        return []

    return Driver(op.regions, run)


def _listed(op: Op, key: str) -> list[int]:
    """Of an array attribute such as `[1, 2 : i64]`."""
    return [parse_integer(item) for item in re.findall(r"[\[,]\s*(-?\w+)", op.get(key) or "")]


def _affine_parallel(op: Op, width: int) -> Driver:
    lower, upper = (AffineMap(op.get(f"{end}BoundsMap"), width) for end in ("lower", "upper"))
    steps, kinds = _listed(op, "steps"), [ATOMIC_KINDS[k] for k in _listed(op, "reductions")]
    reduced = [(kind, value.type) for kind, value in zip(kinds, op.results, strict=True)]
    combinations = [found for pair in reduced if (found := combination(*pair, width))]
    if len(combinations) < len(reduced):
        raise Unsupported(f"the reductions of {op.name}")

    def groups(key: str, results: Sequence[int] | None) -> list[Sequence[int]]:
        sizes = [int(size) for size in attributes.dense_elements(op.get(key) or "") or ()]
        return split(_defined(results), sizes if len(sizes) > 1 else sizes * len(steps))

    def run(operands: Sequence[Datum]) -> Runs:
        lows = groups("lowerBoundsGroups", lower(operands[: len(lower.inputs)]))
        highs = groups("upperBoundsGroups", upper(operands[len(lower.inputs) :]))
        totals = [_identity(kind, width_of(type, width)) for kind, type in reduced]
        for point in _points([*map(max, lows)], [*map(min, highs)], steps, width):
            given = yield op.regions[0], point
            totals = [c.apply(a, b) for c, a, b in zip(combinations, totals, given, strict=True)]
        return totals

    return Driver(op.regions, run)


def _identity(kind: str, width: int | None) -> Datum:
    if width is None:
        return _FLOAT_IDENTITIES.get(kind, math.nan)
    ones, top = (1 << width) - 1, 1 << width - 1
    return {"muli": 1, "andi": ones, "minui": ones, "maxsi": top, "minsi": top - 1}.get(kind, 0)


def counters_of(op: Op) -> dict[Value, int]:
    """The results of `linalg.index` in the op's body, each with its dimension."""
    asking = (inner for inner in body(op).ops if inner.name == "linalg.index")
    return {inner.results[0]: number(inner, "dim") for inner in asking}


def _generic(op: Op, width: int) -> Driver:
    maps = indexing_maps(op, width)
    if maps is None or len(op.operands) != len(body(op).arguments):
        raise Unsupported(f"the indexing maps of {op.name}")
    return structured_driver(op, maps, width)


def structured_driver(op: Op, maps: Sequence[AffineMap], width: int) -> Driver:
    """For a linalg op that is given a view for each memref or tensor."""
    counters, rank, arguments = counters_of(op), len(maps[0].inputs), len(body(op).arguments)
    stored = [k for k, v in enumerate(op.operands) if v.type.startswith(("memref<", "tensor<"))]
    outputs = range(len(maps) - len(end_of(op).operands), len(maps))

    def run(operands: Sequence[Datum]) -> Runs:
        shapes = [usable(operands[k]).sizes if k in stored else () for k in range(len(maps))]
        for point in _points([0] * rank, extents(maps, shapes), [1] * rank, width):
            cells, elements = {k: maps[k].indices(point) for k in stored}, list(operands)
            for k, cell in cells.items():
                elements[k] = operands[k].load(cell)
            asked = (point[k] for k in counters.values())
            given = yield op.regions[0], [*elements[:arguments], *asked]
            for k, value in zip(outputs, given, strict=True):
                operands[k].store(cells[k], value)
        return []

    return Driver(op.regions, run, [*counters])
