"""The time of ops that fuse with nothing, and whether XLA calls a library for them."""

from __future__ import annotations

import math
from collections.abc import Callable

from egsink._dataflow.kinds import Kind
from egsink._dataflow.shapes import without
from egsink._dataflow.types import integer_bits, width
from egsink._kernels.tables import Machine

Time = tuple[float, bool]
"""Nanoseconds, and whether a library runs it."""

_SWEEPS = 20
"""How many direct factorizations one that iterates is worth, such as that into eigenvalues."""
_MAX_WRITTEN_OUT = 8
_MIN_FAST_FEATURES = 32
"""The older XLA has a faster library for a convolution with this many outputs."""
_MAX_NAIVE_SIDE = 3
_MAX_INLINE_SIDES = 32, 128
"""XLA writes a product's code itself up to these sizes of the result's sides and of the sum."""


def time_of(kind: Kind, machine: Machine) -> Time:
    return _TIMES.get(kind.role, _other)(kind, machine)


def _other(kind: Kind, machine: Machine) -> Time:
    size = max((each.size for each in kind.operands + kind.results), default=0)
    return size * machine.times["other"], True


def is_naive_product(rows: int, columns: int, terms: int) -> bool:
    """XLA writes plain loops, for any layout, if each factor has a short side."""
    return min(terms, max(rows, columns)) <= _MAX_NAIVE_SIDE


def _dot(kind: Kind, machine: Machine) -> Time:
    times, (left, right) = machine.times, kind.operands
    lanes, summed = (kind.get(f"lhs_{key}_dimensions") for key in ("batching", "contracting"))
    batch, terms = (math.prod(left.shape[axis] for axis in axes) for axes in (lanes, summed))
    rows, columns = (side.size // batch // terms for side in (left, right))
    products = batch * rows * columns * terms * width(left.element) / 4
    if terms == 1:
        return products * times["cheap"], False
    if min(rows, columns) == 1:
        return products * times["vector_product"] + batch * times["inline_matrix"], False
    short, long = _MAX_INLINE_SIDES if machine.is_recent else (7, 7)
    is_small = min(rows, columns) <= short and max(rows, columns, terms) <= long
    is_plain = (summed, kind.get("rhs_contracting_dimensions")) == ((len(left.shape) - 1,), (0,))
    if is_naive_product(rows, columns, terms) or (is_small and (is_plain or batch > 1)):
        return products * times["inline_product"] + batch * times["inline_matrix"], False
    if integer_bits(left.element):
        return products * times["vector_product"], True
    overhead = times["library"] + (batch - 1) * times["library_matrix"]
    return overhead + products * times["library_product"], True


def is_plain_convolution(kind: Kind) -> bool:
    """Whether it has the layout of XLA's library. In a loop, no other is rearranged for it."""
    rank = len(kind.type.shape)
    image, kernel = tuple(range(rank)), (rank - 2, *range(rank - 2), rank - 1)
    return (kind.get("input"), kind.get("kernel"), kind.get("output")) == (image, kernel, image)


def convolution_products(kind: Kind) -> float:
    kernel = kind.operands[1]
    outputs: int = kernel.shape[kind.get("kernel", (0,))[-1]]
    return kind.type.size * kernel.size / outputs


def _convolution(kind: Kind, machine: Machine) -> Time:
    times, products = machine.times, convolution_products(kind)
    outputs = kind.type.shape[kind.get("output", (0,))[-1]]
    groups = kind.get("feature_group_count", 1)
    positions = kind.type.size / outputs * groups
    reads = products / outputs * groups
    time = positions * times["convolution_position"] + reads * times["convolution_read"]
    is_point = all(kind.operands[1].shape[axis] == 1 for axis in kind.get("kernel")[1:-1])
    is_point &= max(kind.get("lhs_dilation") or (1,)) == 1
    if is_point and groups in (1, outputs):
        time = 0.0  # With a window of one element, it is a product.
    elif groups == 1 and outputs >= _MIN_FAST_FEATURES and not machine.is_recent:
        time /= 4
    if not is_plain_convolution(kind):
        time += sum(each.size for each in (*kind.operands, kind.type)) * times["transpose"]
    return times["library"] + time + products * times["library_product"], True


def _window(kind: Kind, machine: Machine) -> Time:
    times, operand, window = machine.times, kind.operands[0], kind.get("window_dimensions")
    long = [axis for axis, size in enumerate(window) if size > 1]
    if len(long) == 1 and window[long[0]] == operand.shape[long[0]] > 16:
        return operand.size * times["running_window"], False
    taps = kind.results[0].size * math.prod(window)
    if not integer_bits(operand.element) and len(kind.results) == 1 and operand.size >= 4096:
        return times["library"] + taps * times["library_window"], True
    return taps * times["window"] * len(kind.results), False


def _select_and_scatter(kind: Kind, machine: Machine) -> Time:
    taps = kind.operands[1].size * math.prod(kind.get("window_dimensions"))
    return taps * machine.times["select_and_scatter"], not machine.is_recent


def _scatter(kind: Kind, machine: Machine) -> Time:
    times, updates = machine.times, kind.operands[-1]
    indices = math.prod(without(updates.shape, kind.get("update_window_dims")))
    time = indices * times["scatter_index"] + updates.size * times["scatter"]
    return time, not machine.is_recent


def _sort(kind: Kind, machine: Machine) -> Time:
    operand = kind.operands[0]
    length = operand.shape[kind.get("dimension", -1)] if kind.results[0] is operand else 2
    is_integer = bool(integer_bits(operand.element))
    if is_integer and len(kind.results) == 1:
        each = machine.times["integer_sort"]
    else:
        each = machine.times["sort"] / (2 if is_integer and machine.is_recent else 1)
    return operand.size * math.log2(length + 1) * each, True


def _fft(kind: Kind, machine: Machine) -> Time:
    size = max(kind.type.size, kind.operands[0].size)
    steps = math.log2(math.prod(kind.get("fft_length")) + 1)
    return machine.times["library"] + size * steps * machine.times["fft"], True


def _is_direct(kind: Kind) -> bool:
    name = kind.get("call_target_name", "")
    return not name or any(routine in name for routine in ("potrf", "getrf", "trsm", "geqrf"))


def is_beyond_rules(kind: Kind) -> bool:
    """Whether it calls a library however it is rewritten."""
    if kind.role == "factorization":
        return (
            not _is_direct(kind) or max(kind.operands[0].shape[-1:], default=0) > _MAX_WRITTEN_OUT
        )
    return kind.role in ("sort", "fft", "other")


def _factorization(kind: Kind, machine: Machine) -> Time:
    times, shape = machine.times, kind.operands[0].shape if kind.operands else ()
    if len(shape) < 2:
        return _other(kind, machine)
    batch, order = math.prod(shape[:-2]), shape[-1]
    is_solve = len(kind.operands) > 1
    products = kind.operands[-1].size * order * (1 if _is_direct(kind) else _SWEEPS)
    each = times["library_matrix"] + (0 if is_solve else order * times["factor_column"])
    # LAPACK takes its matrices by columns, so XLA transposes them on the way in and out.
    moved = 2 * kind.operands[-1].size * times["transpose"] + 2 * times["launch"]
    return times["library"] / 2 + batch * each + products * times["factor_product"] + moved, True


_TIMES: dict[str, Callable[[Kind, Machine], Time]] = {
    "dot": _dot,
    "convolution": _convolution,
    "window": _window,
    "select-and-scatter": _select_and_scatter,
    "scatter": _scatter,
    "sort": _sort,
    "fft": _fft,
    "factorization": _factorization,
}
