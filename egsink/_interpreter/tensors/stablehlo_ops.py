"""What StableHLO's ops compute, for those that have no regions."""

from __future__ import annotations

import re

import numpy as np

from egsink._dialects.conditions import element_of
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.tensors import stablehlo_elements as elements
from egsink._interpreter.tensors.context import (
    Arithmetic,
    Compute,
    Host,
    require_same_shape,
    reserve,
)
from egsink._interpreter.tensors.structured import accumulate, aligned
from egsink._interpreter.tensors.tensor import Tensor, combined, static_shape
from egsink._interpreter.values import number, numbers
from egsink_mlir.ir import Op

_DIRECTION = re.compile(r"comparison_direction (EQ|NE|LT|LE|GT|GE)>")
_ANY_ORDER = "#arith.fastmath<reassoc>"


def stablehlo_op(op: Op, host: Host, width: int) -> Compute | None:
    name, type = op.name.removeprefix("stablehlo."), op.results[0].type
    apply, element, shape = Arithmetic(host, width), element_of(type), static_shape(type)
    if not all(host.holds(value.type) for value in (*op.operands, *op.results)):
        return None
    match name:
        case "convert":
            return lambda a: [elements.convert(apply, a, element)]
        case "compare":
            return _comparison(op, apply)
        case "transpose":
            return lambda a: [a.moved(lambda array: array.transpose(numbers(op, "permutation")))]
        case "reverse":
            flipped = tuple(numbers(op, "dimensions"))
            return lambda a: [a.moved(lambda array: np.flip(array, flipped))]
        case "slice":
            lists = (numbers(op, key) for key in ("start_indices", "limit_indices", "strides"))
            window = tuple(map(slice, *lists))
            return lambda a: [a.moved(lambda array: array[window])]
        case "concatenate":
            axis = number(op, "dimension")
            return lambda *parts: [combined(parts, lambda arrays: np.concatenate(arrays, axis))]
        case "reshape" if shape is not None:
            return lambda a: [a.moved(lambda array: array.reshape(shape))]
        case "broadcast" if shape is not None:
            return lambda a: [a.spread(shape)]
        case "broadcast_in_dim" if shape is not None and (axes := _array(op)) is not None:
            return lambda a: [aligned(a, axes, range(len(shape))).spread(shape)]
        case "iota" if shape is not None:
            return lambda: [_iota(apply, number(op, "iota_dimension"), shape, element)]
        case "dot_general" if not op.get("algorithm"):
            return _dot_general(op, apply)
    if name not in elements.ELEMENTWISE or (name in elements.ON_FLOATS and element not in FORMATS):
        return None

    def elementwise(*operands: Tensor) -> list[Tensor]:
        # A select's condition and a clamp's bounds may have rank 0.
        require_same_shape([t for t in operands if t.shape or name not in ("select", "clamp")])
        return [elements.ELEMENTWISE[name](apply, *operands)]

    return elementwise


def _array(op: Op) -> list[int] | None:
    """None for the `dense<...>` of older versions."""
    key = "broadcast_dimensions"
    return numbers(op, key) if (op.get(key) or "").startswith("array<") else None


def _comparison(op: Op, apply: Arithmetic) -> Compute | None:
    direction = _DIRECTION.search(op.get("comparison_direction") or "")
    if direction is None or "TOTALORDER" in (op.get("compare_type") or ""):
        return None

    def compare(a: Tensor, b: Tensor) -> list[Tensor]:
        require_same_shape([a, b])
        return [elements.compare(apply, direction[1], a, b)]

    return compare


def _iota(apply: Arithmetic, axis: int, shape: tuple[int, ...], element: str) -> Tensor:
    counts = elements.convert(apply, Tensor.of("i32", range(shape[axis]), [shape[axis]]), element)
    return aligned(counts, [axis], range(len(shape))).spread(shape)


def _paired_axes(op: Op, kind: str) -> list[list[int]]:
    """Of the left operand of a `dot_general`, and of the right."""
    text = op.get("dot_dimension_numbers") or ""
    lists = (
        re.search(rf"{side}_{kind}_dimensions\s*=\s*\[(.*?)\]", text) for side in ("lhs", "rhs")
    )
    return [[*map(int, re.findall(r"\d+", found[1]))] if found else [] for found in lists]


def sums_in_any_order(op: Op) -> bool:
    """Nothing says which of several contracted dimensions is the outer loop."""
    if op.name != "stablehlo.dot_general" or len(_paired_axes(op, "contracting")[0]) < 2:
        return False
    return any(element_of(value.type) in FORMATS for value in op.results)


def _dot_general(op: Op, apply: Arithmetic) -> Compute:
    """Products and sums are in the result's element type."""
    batched, summed = _paired_axes(op, "batching"), _paired_axes(op, "contracting")
    depth, element, is_free = len(summed[0]), element_of(op.results[0].type), sums_in_any_order(op)

    def step(factors: list[Tensor], totals: list[Tensor]) -> list[Tensor]:
        product = elements.multiply(apply, *factors)
        if is_free:
            return [apply("arith.addf", totals[0], product, fastmath=_ANY_ORDER)]
        return [elements.add(apply, totals[0], product)]

    def contract(lhs: Tensor, rhs: Tensor) -> list[Tensor]:
        shared = [summed[side] + batched[side] for side in (0, 1)]
        trips = [lhs.shape[axis] for axis in shared[0]]
        if trips != [rhs.shape[axis] for axis in shared[1]] or depth != len(summed[1]):
            raise ValueError("the paired dimensions have different sizes")
        loops = []
        for operand, paired in zip((lhs, rhs), shared, strict=True):
            free = [axis for axis in range(len(operand.shape)) if axis not in paired]
            loop_of = dict(zip(paired, range(len(paired)), strict=True))
            loop_of.update(zip(free, range(len(trips), len(trips) + len(free)), strict=True))
            trips += [operand.shape[axis] for axis in free]
            loops.append([loop for _, loop in sorted(loop_of.items())])
        factors = [
            aligned(elements.convert(apply, operand, element), axes, range(len(trips)))
            for operand, axes in zip((lhs, rhs), loops, strict=True)
        ]
        zero = Tensor.full(element, 0, reserve(apply.host.charge, trips[depth:]))
        return accumulate(apply.host, trips[:depth], factors, [zero], step)

    return contract
