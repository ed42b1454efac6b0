"""linalg's structured ops on tensors, whose bodies run on all the elements of an output at once.

Loops that index no output run in row-major order, so floats round as they do point by point.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from egsink._dialects.conditions import element_of
from egsink._forms import body, end_of
from egsink._interpreter.affine import AffineMap
from egsink._interpreter.code import Driver, Runs
from egsink._interpreter.faults import Undefined
from egsink._interpreter.fingerprint import outer_uses
from egsink._interpreter.indexing import extents, indexing_maps
from egsink._interpreter.memory import Buffer, Cells, View, row_major_strides
from egsink._interpreter.nests import counters_of, structured_driver
from egsink._interpreter.tensors.context import Compute, Host, reserve
from egsink._interpreter.tensors.tensor import MAX_RANK, Array, Tensor, sized_element
from egsink._interpreter.values import Datum, is_scalar
from egsink_mlir.ir import Op, Value

STEPS_PER_ROUND = 4
"""Of the loops that run in order, apart from the body's own work."""

Round = Callable[[list[Tensor], list[Tensor]], list[Tensor]]
"""From slices of the inputs, and the outputs so far, to the new outputs."""


def aligned(tensor: Tensor, axes: Sequence[int], order: Sequence[int]) -> Tensor:
    """With a dimension for each loop of `order`, of size 1 for those that are not among `axes`."""
    moves = sorted(range(len(axes)), key=lambda k: order.index(axes[k]))
    widening = tuple(slice(None) if loop in axes else None for loop in order)
    return tensor.moved(lambda array: array.transpose(moves)[(*widening, ...)])


def accumulate(
    host: Host, trips: Sequence[int], inputs: list[Tensor], totals: list[Tensor], step: Round
) -> list[Tensor]:
    """Run the loops that the inputs' first dimensions stand for."""
    host.charge(STEPS_PER_ROUND * math.prod(trips))
    inputs = [each.spread((*trips, *each.shape[len(trips) :])) for each in inputs]
    for point in itertools.product(*map(range, trips)):
        # The ellipsis keeps a single element an array.
        place: Datum = (*point, ...)
        slices = [
            Tensor(t.element, t.data[place], None if t.poison is None else t.poison[place])
            for t in inputs
        ]
        totals = step(slices, totals)
    return totals


def _maps_if_well_formed(op: Op, width: int) -> list[AffineMap] | None:
    maps = indexing_maps(op, width)
    if maps is None or [len(region.blocks) for region in op.regions] != [1] or not body(op).ops:
        return None
    scalars = [element_of(value.type) for value in op.operands]
    outputs = op.operands[-len(op.results) :]
    # In MLIR 19, the body of a map has no argument for the output.
    takes = [scalars, scalars[:-1]] if op.name == "linalg.map" else [scalars]
    fits = (
        [value.type for value in body(op).arguments] in takes
        and [value.type for value in end_of(op).operands] == scalars[-len(op.results) :]
        and [value.type for value in outputs] == [value.type for value in op.results]
        and not any(is_scalar(value.type) for value in outputs)
        and all(axis < len(maps[0].inputs) for axis in counters_of(op).values())
    )
    return maps if fits else None


def structured_op(op: Op, host: Host, width: int) -> Compute | None:
    """It applies to `outer_uses(op)`. None unless the body is straight-line arithmetic."""
    maps = _maps_if_well_formed(op, width)
    if maps is None or len(maps[0].inputs) > MAX_RANK:
        return None
    first_output, counters, uses = len(maps) - len(op.results), counters_of(op), outer_uses(op)
    written = [axes for map in maps[first_output:] if (axes := _permuted_axes(map)) is not None]
    if len(written) < len(op.results) or len({frozenset(axes) for axes in written}) > 1:
        return None
    if not all(is_scalar(value.type) for value in uses[len(maps) :]):
        return None
    arguments = body(op).arguments
    varying = [*arguments[:first_output], *counters]
    run_body = _body_runner(op, host, width, [*varying, *arguments[first_output:]])
    if run_body is None:
        return None
    parallel = written[0]
    serial = [loop for loop in range(len(maps[0].inputs)) if loop not in parallel]
    order = serial + parallel

    def compute(*values: Datum) -> Sequence[Datum]:
        tensors = [
            value
            if isinstance(value, Tensor)
            else Tensor.full(sized_element(use.type, width), value)
            for use, value in zip(uses, values, strict=True)
        ]
        operands, captured = tensors[: len(maps)], dict(zip(uses, tensors, strict=True))
        trips = extents(maps, [operand.shape for operand in operands])
        if 0 in trips:
            return operands[first_output:]
        shape = reserve(host.charge, [trips[loop] for loop in parallel])

        def counter(loop: int) -> Tensor:
            data = np.arange(trips[loop], dtype=np.uint64) & np.uint64((1 << min(width, 64)) - 1)
            return aligned(Tensor(f"i{width}", data), [loop], order)

        inputs = [_read(host, operands[k], maps[k], trips, order) for k in range(first_output)]
        totals = accumulate(
            host,
            [trips[loop] for loop in serial],
            [*inputs, *map(counter, counters.values())],
            [
                aligned(*pair, parallel)
                for pair in zip(operands[first_output:], written, strict=True)
            ],
            lambda slices, totals: run_body(captured, slices + totals),
        )
        if op.name == "linalg.generic":
            host.count_entries(body(op), math.prod(trips))
        return [
            aligned(total.spread(shape), parallel, axes)
            for total, axes in zip(totals, written, strict=True)
        ]

    return compute


def _permuted_axes(map: AffineMap) -> list[int] | None:
    """The loop for each dimension, if each has one of its own."""
    results = map.bare_results()
    axes = [axis for axis in results if axis is not None]
    return axes if len(set(axes)) == len(results) else None


def _body_runner(
    op: Op, host: Host, width: int, arguments: Sequence[Value]
) -> Callable[[dict[Value, Tensor], Sequence[Tensor]], list[Tensor]] | None:
    steps = []
    for inner in body(op).ops[:-1]:
        if inner.name == "linalg.index":
            continue
        is_on_scalars = all(is_scalar(value.type) for value in inner.results)
        if not is_on_scalars or (kernel := host.kernel(inner, width)) is None:
            return None
        steps.append((kernel, inner.operands, inner.results))
    yielded = end_of(op).operands

    def run(values: dict[Value, Tensor], given: Sequence[Tensor]) -> list[Tensor]:
        values.update(zip(arguments, given, strict=False))
        for kernel, operands, results in steps:
            values.update(zip(results, kernel(*[values[v] for v in operands]), strict=True))
        return [values[value] for value in yielded]

    return run


def _read(
    host: Host, operand: Tensor, map: AffineMap, trips: Sequence[int], order: Sequence[int]
) -> Tensor:
    """The operand's element at each point of the loops."""
    if (axes := _permuted_axes(map)) is not None:
        return aligned(operand, axes, order)
    reserve(host.charge, trips)
    grids = dict(zip(order, np.indices([trips[loop] for loop in order], sparse=True), strict=True))
    origin = np.zeros([1] * len(order), np.int64)
    indices: list[Array] = [origin + at for at in map.unwrapped([grids[k] for k in sorted(grids)])]
    if any(at.min() < 0 or at.max() >= n for at, n in zip(indices, operand.shape, strict=True)):
        raise Undefined("an indexing map reaches out of the bounds of its operand")
    return operand.moved(lambda array: array[tuple(indices)])


def pointwise_driver(
    op: Op, host: Host, width: int, whole: Callable[[Sequence[Datum]], list[Datum] | None]
) -> Driver | None:
    """For any body: it runs at one point after another, on copies of the tensors in buffers."""
    if (maps := _maps_if_well_formed(op, width)) is None:
        return None
    on_buffers = structured_driver(op, maps, width)

    def run(operands: Sequence[Datum]) -> Runs:
        if (values := whole(operands)) is None:
            return [None] * len(op.results)
        host.charge(sum(value.data.size for value in values if isinstance(value, Tensor)))
        views = [_buffered(value) if isinstance(value, Tensor) else value for value in values]
        yield from on_buffers.run(views)
        return [
            Tensor.of(view.buffer.element, [*view.buffer.cells.values()], view.sizes)
            for view in views[-len(op.results) :]
        ]

    return on_buffers._replace(run=run)


def _buffered(tensor: Tensor) -> View:
    buffer = Buffer(tensor.element, tensor.data.size, "heap", Cells())
    buffer.cells.update(enumerate(tensor.items()))
    return View(buffer, 0, tensor.shape, row_major_strides(tensor.shape))
