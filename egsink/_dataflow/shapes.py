"""The result types of a new op, by its role. Each rule checks StableHLO's constraints."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from egsink._dataflow.attributes import field_of
from egsink._dataflow.types import Shape, Type, bits, integer_bits, tensor


class IllShapedError(Exception):
    """A new op's operands and attributes do not fit together."""


class Request(NamedTuple):
    operands: Sequence[Type]
    values: dict[str, Any]
    shape: Shape | None
    element: str | None
    """These two are what the rule says of the result, if anything."""

    def get(self, key: str, default: Any = ()) -> Any:
        return field_of(self.values, key, default)

    def need(self, key: str) -> Any:
        _check(key in self.values, f"it lacks '{key}'")
        return self.values[key]

    def each_axis(self, *keys: str) -> list[Shape]:
        lists = [self.need(key) for key in keys]
        for key, items in zip(keys, lists, strict=True):
            _check(len(items) == len(self.operands[0].shape), f"'{key}' must have an item an axis")
        return lists

    def take(self, count: int) -> Sequence[Type]:
        _check(len(self.operands) == count, f"it takes {count} operand{'s' * (count != 1)}")
        return self.operands

    def stated_shape(self) -> Shape:
        _check(self.shape is not None, "it needs :type or :shape")
        return self.shape or ()


def can_infer(role: str | None) -> bool:
    return role in _RULES


def infer(role: str | None, request: Request) -> tuple[Type, ...]:
    _check(can_infer(role), "egsink cannot infer the type of such an op")
    _check(bool(request.operands) or role == "iota", "it has no operands")
    _check(all(each.element for each in request.operands), "an operand has no fixed shape")
    try:
        results = _RULES[role or ""](request)
    except (IndexError, TypeError, ValueError, ZeroDivisionError):
        raise IllShapedError("its attributes do not fit its operands") from None
    for result in results:
        _check(bool(result.element), "its result would be empty")
        is_as_stated = request.shape in (None, result.shape)
        is_as_stated &= request.element in (None, result.element)
        _check(is_as_stated, f"its result is a {result.text}, and not of the stated type")
    return results


def _check(holds: bool, cause: str) -> None:
    if not holds:
        raise IllShapedError(cause)


def _axes(axes: Sequence[int], rank: int, *, ordered: bool = False) -> None:
    is_valid = len(set(axes)) == len(axes) and all(0 <= axis < rank for axis in axes)
    _check(is_valid, f"{list(axes)} are not different axes of rank {rank}")
    _check(not ordered or list(axes) == sorted(axes), f"{list(axes)} are not in order")


def _same(items: Iterable[object], what: str) -> None:
    _check(len(set(items)) <= 1, f"its operands differ in {what}")


def _pick(shape: Shape, axes: Iterable[int]) -> Shape:
    return tuple(shape[axis] for axis in axes)


def without(items: Sequence[Any], positions: Sequence[int]) -> tuple[Any, ...]:
    return tuple(item for position, item in enumerate(items) if position not in positions)


def _like(request: Request, shape: Iterable[int]) -> tuple[Type, ...]:
    return (tensor(tuple(max(size, 0) for size in shape), request.operands[0].element),)


def _pointwise(request: Request) -> tuple[Type, ...]:
    operands = request.operands
    _same((each.element for each in operands), "element")
    # The bounds of a clamp may be scalars.
    shaped = [each for each in operands if each.shape or len(operands) < 3] or operands
    _same((each.shape for each in shaped), "shape")
    return (shaped[0],)


def _compare(request: Request) -> tuple[Type, ...]:
    request.take(2)
    request.need("comparison_direction")
    return (tensor(_pointwise(request)[0].shape, "i1"),)


def _select(request: Request) -> tuple[Type, ...]:
    mask, first, second = request.take(3)
    _same((first, second), "type")
    _check(mask.element == "i1" and mask.shape in ((), first.shape), "its mask does not fit")
    return (first,)


def _convert(request: Request) -> tuple[Type, ...]:
    (operand,) = _pointwise(request)
    return (tensor(operand.shape, request.element or operand.element),)


def _bitcast(request: Request) -> tuple[Type, ...]:
    """The parts of a wider element lie along a last axis."""
    (operand,) = request.take(1)
    element, shape = request.element or operand.element, operand.shape
    _check(("complex" in element) == ("complex" in operand.element), "only one side is complex")
    before, after = bits(operand.element), bits(element)
    if before < after:
        _check(shape[-1:] == (after // before,), f"it needs a last axis of size {after // before}")
        return (tensor(shape[:-1], element),)
    return (tensor((*shape, before // after) if before > after else shape, element),)


def _broadcast(request: Request) -> tuple[Type, ...]:
    (operand,), shape = request.take(1), request.stated_shape()
    (axes,) = request.each_axis("broadcast_dimensions")
    _axes(axes, len(shape))
    fits = all(size in (1, shape[axis]) for size, axis in zip(operand.shape, axes, strict=True))
    _check(fits, f"a {operand.text} cannot be repeated to {list(shape)}")
    return _like(request, shape)


def _reshape(request: Request) -> tuple[Type, ...]:
    results = _like(request, request.stated_shape())
    _check(results[0].size == request.take(1)[0].size, "it changes the number of elements")
    return results


def _iota(request: Request) -> tuple[Type, ...]:
    request.take(0)
    _axes([request.need("iota_dimension")], len(request.stated_shape()))
    _check(request.element is not None, "it needs :type")
    return (tensor(request.stated_shape(), request.element or ""),)


def _transpose(request: Request) -> tuple[Type, ...]:
    (operand,), (order,) = request.take(1), request.each_axis("permutation")
    _axes(order, len(order))
    return _like(request, _pick(operand.shape, order))


def _reverse(request: Request) -> tuple[Type, ...]:
    _axes(request.need("dimensions"), len(request.take(1)[0].shape))
    return (request.operands[0],)


def _slice(request: Request) -> tuple[Type, ...]:
    lists = request.each_axis("start_indices", "limit_indices", "strides")
    spans = list(zip(*lists, request.take(1)[0].shape, strict=True))
    is_inside = all(0 <= start <= end <= size and step > 0 for start, end, step, size in spans)
    _check(is_inside, "it reaches outside its operand")
    return _like(request, (len(range(*span[:3])) for span in spans))


def _window_of(whole: Type, sizes: Shape, indices: Sequence[Type]) -> None:
    _check(len(indices) == len(whole.shape), "it needs an index for each axis")
    _same(indices, "the type of their indices")
    _check(all(integer_bits(i.element) and not i.shape for i in indices), "an index is no integer")
    _check(all(a <= b for a, b in zip(sizes, whole.shape, strict=True)), "its window is too large")


def _dynamic_slice(request: Request) -> tuple[Type, ...]:
    (sizes,) = request.each_axis("slice_sizes")
    _window_of(request.operands[0], sizes, request.operands[1:])
    return _like(request, sizes)


def _update(request: Request) -> tuple[Type, ...]:
    whole, part, *indices = request.operands
    _same((whole.element, part.element), "element")
    _window_of(whole, part.shape, indices)
    return (whole,)


def _concatenate(request: Request) -> tuple[Type, ...]:
    axis, shape = request.need("dimension"), request.operands[0].shape
    _axes([axis], len(shape))
    _same(((without(each.shape, [axis]), each.element) for each in request.operands), "type")
    total = sum(each.shape[axis] for each in request.operands)
    return _like(request, (*shape[:axis], total, *shape[axis + 1 :]))


def _pad(request: Request) -> tuple[Type, ...]:
    operand, filling = request.take(2)
    _check(filling is tensor((), operand.element), "its filling is no scalar of the same element")
    lists = request.each_axis("edge_padding_low", "edge_padding_high", "interior_padding")
    _check(min(lists[2], default=0) >= 0, "its interior padding is negative")
    spans = zip(operand.shape, *lists, strict=True)
    return _like(request, (size + low + high + (size - 1) * gap for size, low, high, gap in spans))


def _index_batch(indices: Type, axis: int, targets: Sequence[int]) -> Shape:
    _check(integer_bits(indices.element) is not None, "its indices are no integers")
    _check(0 <= axis <= len(indices.shape), "'index_vector_dim' is no axis of its indices")
    _check((*indices.shape, 1)[axis] == len(targets), "an index has another length than its map")
    return without(indices.shape, [axis])


def _interleaved(axes: Sequence[int], listed: Shape, others: Shape) -> Shape:
    """The `listed` sizes at the `axes`, and the `others` in between."""
    rank = len(listed) + len(others)
    _axes(axes, rank, ordered=True)
    _check(len(axes) == len(listed), "its window has another rank than its list of axes")
    sizes = iter(others), iter(listed)
    return tuple(next(sizes[axis in axes]) for axis in range(rank))


def _gather(request: Request) -> tuple[Type, ...]:
    (operand, indices), get = request.take(2), request.get
    (sizes,), lanes = request.each_axis("slice_sizes"), get("operand_batching_dims")
    batch = _index_batch(indices, get("index_vector_dim", 0), get("start_index_map"))
    gone = get("collapsed_slice_dims") + lanes
    _axes(gone, len(sizes))
    _axes(get("start_index_map") + lanes, len(sizes))
    _check(all(sizes[axis] == 1 for axis in gone), "it collapses an axis of several elements")
    _check(all(a <= b for a, b in zip(sizes, operand.shape, strict=True)), "its slice is too large")
    paired = _pick(indices.shape, get("start_indices_batching_dims"))
    _same((_pick(operand.shape, lanes), paired), "their batch sizes")
    return _like(request, _interleaved(get("offset_dims"), without(sizes, gone), batch))


def _scatter(request: Request) -> tuple[Type, ...]:
    (operand, indices, updates), get = request.take(3), request.get
    lanes, targets = get("input_batching_dims"), get("scatter_dims_to_operand_dims")
    batch = _index_batch(indices, get("index_vector_dim", 0), targets)
    _axes(targets + lanes, len(operand.shape))
    _axes(gone := get("inserted_window_dims") + lanes, len(operand.shape))
    window = _pick(updates.shape, get("update_window_dims"))
    fits = all(a <= b for a, b in zip(window, without(operand.shape, gone), strict=True))
    fits &= updates.shape == _interleaved(get("update_window_dims"), window, batch)
    _check(fits and updates.element == operand.element, "its updates do not fit")
    paired = _pick(indices.shape, get("scatter_indices_batching_dims"))
    _same((_pick(operand.shape, lanes), paired), "their batch sizes")
    _body_on(request, [operand])
    return (operand,)


def _body_on(request: Request, inputs: Sequence[Type]) -> None:
    (body,) = request.need("regions")
    scalars = [tensor((), each.element) for each in inputs]
    _check(body.has_types(scalars * 2, scalars), "its body has other types")


def _sort(request: Request) -> tuple[Type, ...]:
    operands, (body,) = request.operands, request.need("regions")
    _same((each.shape for each in operands), "shape")
    _axes([request.need("dimension")], len(operands[0].shape))
    pairs = [tensor((), each.element) for each in operands for _ in range(2)]
    _check(body.has_types(pairs, [tensor((), "i1")]), "its body has other types")
    return (*operands,)


def _reduced(request: Request) -> Sequence[Type]:
    half = len(request.operands) // 2
    inputs, starts = request.operands[:half], request.operands[half:]
    _same((each.shape for each in inputs), "shape")
    fits = half and [*starts] == [tensor((), each.element) for each in inputs]
    _check(bool(fits), "it needs a scalar to start from for each input")
    _body_on(request, inputs)
    return inputs


def _reduce(request: Request) -> tuple[Type, ...]:
    inputs, axes = _reduced(request), request.need("dimensions")
    _axes(axes, len(inputs[0].shape))
    return tuple(tensor(without(each.shape, axes), each.element) for each in inputs)


def _positions(request: Request, sizes: Shape, window: Shape, dilations: Sequence[str]) -> Shape:
    """How many windows fit along each axis."""
    ones = (1,) * len(sizes)
    lists = [request.get(key) or ones for key in ("window_strides", *dilations)]
    spans = zip(sizes, window, request.get("padding") or [(0, 0)] * len(sizes), *lists, strict=True)
    return tuple(
        ((size - 1) * apart + sum(edges) - (taps - 1) * gap) // step + 1
        for size, taps, edges, step, apart, gap in spans
    )


def _window(request: Request) -> tuple[Type, ...]:
    inputs, (window,) = _reduced(request), request.each_axis("window_dimensions")
    shape = _positions(request, inputs[0].shape, window, ("base_dilations", "window_dilations"))
    return tuple(tensor(tuple(max(n, 0) for n in shape), each.element) for each in inputs)


def _dot(request: Request) -> tuple[Type, ...]:
    request.need("dot_dimension_numbers")
    shared, free = [], []
    for operand, side in zip(request.take(2), ("lhs", "rhs"), strict=True):
        batch, summed = (request.get(f"{side}_{k}_dimensions") for k in ("batching", "contracting"))
        _axes(batch + summed, len(operand.shape))
        shared.append((_pick(operand.shape, batch), _pick(operand.shape, summed)))
        free.append(without(operand.shape, batch + summed))
    _same(shared, "their batch or contracted sizes")
    element = request.element or request.operands[0].element
    return (tensor(shared[0][0] + free[0] + free[1], element),)


def _convolution(request: Request) -> tuple[Type, ...]:
    (image, kernel), get = request.take(2), request.get
    for key in ("input", "kernel", "output"):
        _axes(get(key), len(image.shape))
    batch, *sizes, features = _pick(image.shape, get("input"))
    inputs, *window, outputs = _pick(kernel.shape, get("kernel"))
    groups, batches = request.need("feature_group_count"), request.need("batch_group_count")
    fits = inputs * groups == features and not (batch % batches or outputs % (groups * batches))
    _check(fits, "its kernel has other features than its input")
    space = _positions(request, (*sizes,), (*window,), ("lhs_dilation", "rhs_dilation"))
    placed = sorted(zip(get("output"), (batch // batches, *space, outputs), strict=True))
    return (tensor(tuple(max(size, 0) for _, size in placed), request.element or image.element),)


_RULES: dict[str, Callable[[Request], tuple[Type, ...]]] = {
    "pointwise": _pointwise,
    "compare": _compare,
    "select": _select,
    "convert": _convert,
    "bitcast": _bitcast,
    "broadcast": _broadcast,
    "reshape": _reshape,
    "iota": _iota,
    "transpose": _transpose,
    "reverse": _reverse,
    "slice": _slice,
    "dynamic-slice": _dynamic_slice,
    "update": _update,
    "concatenate": _concatenate,
    "pad": _pad,
    "gather": _gather,
    "scatter": _scatter,
    "reduce": _reduce,
    "window": _window,
    "sort": _sort,
    "dot": _dot,
    "convolution": _convolution,
}
