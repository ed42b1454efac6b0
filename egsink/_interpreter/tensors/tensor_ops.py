"""What the ops of the tensor dialect compute."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from egsink._forms import signed
from egsink._interpreter.faults import Undefined
from egsink._interpreter.memref_ops import kept_dimensions, mixed, reassociation, static_lists
from egsink._interpreter.tensors.context import Compute, Host, reserve
from egsink._interpreter.tensors.tensor import (
    Array,
    Shape,
    Tensor,
    combined,
    sized_element,
    sizes_of,
    static_shape,
)
from egsink._interpreter.values import Datum, number, numbers
from egsink_mlir.ir import Op

Window = tuple[slice, ...]


def tensor_op(op: Op, host: Host, width: int) -> Compute | None:
    type = op.results[0].type
    element = sized_element(type, width)

    def filled(item: Datum, operands: Sequence[Datum]) -> Tensor:
        dynamic = iter(_sizes(operands, width))
        shape = [next(dynamic, 0) if size is None else size for size in sizes_of(type)]
        return Tensor.full(element, item, reserve(host.charge, shape))

    def empty(*sizes: Datum) -> list[Datum]:
        contents = filled(None, sizes)
        return [Tensor(element, contents.data, contents.poison, is_blank=True)]

    def insert(item: Datum, target: Tensor, *indices: Datum) -> list[Datum]:
        window = tuple(slice(index, index + 1) for index in _place(target, indices, width))
        return [_overwritten(host, target, window, Tensor.full(element, item))]

    def concat(*parts: Tensor) -> list[Datum]:
        reserve(host.charge, [sum(part.data.size for part in parts)])
        return [combined(parts, lambda arrays: np.concatenate(arrays, number(op, "dim")))]

    match op.name.removeprefix("tensor."):
        case "empty":
            return empty
        case "splat":
            return lambda item, *sizes: [filled(item, sizes)]
        case "from_elements":
            return lambda *items: [Tensor.of(element, items, static_shape(type) or ())]
        case "extract":
            return lambda source, *indices: [source.at(_place(source, indices, width))]
        case "insert":
            return insert
        case "dim":
            return lambda source, axis: [_dimension(source, axis, width)]
        case "rank":
            return lambda source: [len(source.shape)]
        case "cast":
            return lambda source: [source]
        case "concat":
            return concat
        case "collapse_shape" | "expand_shape" | "reshape":
            return _reshaping(op, width)
        case "extract_slice" | "insert_slice":
            return _slicing(op, host, width)
    return None


def _sizes(operands: Sequence[Datum], width: int) -> Shape:
    if any(size is None or signed(size, width) < 0 for size in operands):
        raise Undefined("a tensor's size is negative or poison")
    return tuple(operands)


def _place(tensor: Tensor, indices: Sequence[Datum], width: int) -> Sequence[int]:
    for index, size in zip(indices, tensor.shape, strict=True):
        if index is None:
            raise Undefined("an index is poison")
        if index >= size:
            shown = signed(index, width)
            raise Undefined(f"index {shown} is out of bounds for a dimension of size {size}")
    return indices


def _dimension(tensor: Tensor, axis: int | None, width: int) -> int | None:
    if axis is None:
        return None
    if axis >= len(tensor.shape):
        raise Undefined(f"a tensor of rank {len(tensor.shape)} has no dimension {axis}")
    return tensor.shape[axis] % (1 << width)


def _overwritten(host: Host, target: Tensor, window: Window, part: Tensor) -> Tensor:
    def overwrite(arrays: list[Array]) -> Array:
        whole = arrays[0].copy()
        whole[window] = arrays[1] if window else arrays[1].item()
        return whole

    reserve(host.charge, target.shape)
    return combined([target, part], overwrite)


def _reshaping(op: Op, width: int) -> Compute:
    groups = reassociation(op) if op.get("reassociation") else []

    def merged(shape: Shape) -> Shape:
        return tuple(math.prod(shape[axis] for axis in group) for group in groups)

    def reshape(source: Tensor, *operands: Datum) -> list[Datum]:
        if op.name == "tensor.reshape":
            shape = _sizes(operands[0].items(), width)
        elif op.name == "tensor.collapse_shape":
            shape = merged(source.shape)
        else:
            shape = mixed(numbers(op, "static_output_shape"), iter(_sizes(operands, width)), width)
            if merged(shape) != source.shape:
                raise Undefined("the expanded sizes do not multiply to those of the source")
        return [source.moved(lambda array: array.reshape(shape))]

    return reshape


def _slicing(op: Op, host: Host, width: int) -> Compute:
    lists = static_lists(op)

    def window_of(whole: Tensor, operands: Sequence[Datum]) -> tuple[Window, Shape]:
        if None in operands:
            raise Undefined("a slice's offset, size or stride is poison")
        dynamic, window = iter(operands), []
        offsets, sizes, steps = (mixed(static, dynamic, width) for static in lists)
        for first, size, step, bound in zip(offsets, sizes, steps, whole.shape, strict=True):
            last = first + (size - 1) * step
            if size < 0 or (size and not (0 <= first < bound and 0 <= last < bound)):
                raise Undefined("the slice is out of bounds")
            stop = last + (1 if step >= 0 else -1)
            window.append(
                slice(first, stop if stop >= 0 else None, step or 1) if size else slice(0)
            )
        return tuple(window), sizes

    def reduced(sizes: Shape, type: str) -> Shape:
        return tuple(sizes[axis] for axis in kept_dimensions(lists[1], sizes_of(type)))

    def extract(source: Tensor, *operands: Datum) -> list[Datum]:
        window, sizes = window_of(source, operands)
        shape = reduced(reserve(host.charge, sizes), op.results[0].type)
        # A stride of 0 repeats an element.
        part = source.moved(lambda array: array[window]).spread(sizes)
        return [part.moved(lambda array: array.reshape(shape))]

    def insert(part: Tensor, target: Tensor, *operands: Datum) -> list[Datum]:
        window, sizes = window_of(target, operands)
        if part.shape != reduced(sizes, op.operands[0].type):
            raise Undefined("the operands' sizes do not agree")
        return [_overwritten(host, target, window, part.moved(lambda a: a.reshape(sizes)))]

    return extract if op.name == "tensor.extract_slice" else insert
