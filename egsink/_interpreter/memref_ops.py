"""What the memref ops do, apart from those that need a stack frame or the module's globals."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from functools import partial

from egsink._forms import signed
from egsink._interpreter.faults import TooLong, Undefined
from egsink._interpreter.integer_ops import Function
from egsink._interpreter.layouts import layout_of
from egsink._interpreter.memory import Origin, View, row_major_strides, usable
from egsink._interpreter.scalars import Meaning, meaning_of
from egsink._interpreter.values import Datum, number, numbers
from egsink_mlir.ir import Op, Value

MAX_COPIED_CELLS = 1 << 22
_DYNAMIC = -(1 << 63)
# In the order of `memref.atomic_rmw`'s kinds.
ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui"),
    *("minimumf", "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori"),
)


def meaning_of_memref_op(op: Op, index_width: int) -> Meaning | None:
    """Ops that touch memory are undefined on poison; those that only make a view pass it on."""
    match op.name.removeprefix("memref."):
        case "load":
            return Meaning(lambda view, *at: usable(view).load(at), True)
        case "store":
            return Meaning(lambda value, view, *at: usable(view).store(at, value), True)
        case "alloc":
            return Meaning(allocation(op, "heap", index_width), True)
        case "realloc":
            return Meaning(_reallocation(op, index_width), True)
        case "dealloc":
            return Meaning(_free, True)
        case "copy":
            return Meaning(_copy, True)
        case "atomic_rmw":
            return _atomic_update(op, index_width)
        case "prefetch":
            return Meaning(lambda *_: None)
        case "dim":
            return Meaning(partial(_dimension, index_width))
        case "rank":
            return Meaning(lambda view: len(view.sizes))
        case "cast":
            return Meaning(_cast(op.results[0].type))
        case "memory_space_cast" | "assume_alignment":
            return Meaning(lambda view: view)
        case "subview":
            return Meaning(_subview(op, index_width))
        case "reinterpret_cast":
            return Meaning(_reinterpretation(op, index_width))
        case "expand_shape":
            return Meaning(_expansion(op, index_width))
        case "collapse_shape":
            return Meaning(_collapse(op))
        case "transpose":
            return Meaning(_transposition(op))
        case "extract_strided_metadata":
            return Meaning(partial(_metadata, index_width))
    return None


def allocation(op: Op, origin: Origin, index_width: int) -> Function:
    layout = layout_of(op.results[0].type)

    def allocate(*operands: Datum) -> View:
        if any(size is None or signed(size, index_width) < 0 for size in operands):
            raise Undefined("allocation of a negative or poison size")
        dynamic = iter(operands)
        sizes = [next(dynamic) if size is None else size for size in layout.shape]
        return layout.allocate(sizes, origin)

    return allocate


def _reallocation(op: Op, index_width: int) -> Function:
    allocate = allocation(op, "heap", index_width)

    def reallocate(source: View | None, *size: Datum) -> View:
        old, new = usable(source), allocate(*size)
        new.buffer.cells = old.buffer.cells.copy()
        _free(old)
        return usable(new)

    return reallocate


def _free(view: View | None) -> None:
    buffer = usable(view).buffer
    if buffer.ended:
        raise Undefined("memory is freed twice")
    if buffer.origin not in ("heap", "caller"):
        raise Undefined("free of memory that is not on the heap")
    buffer.ended = "after it was freed"


def _copy(source: View | None, target: View | None) -> None:
    source, target = usable(source), usable(target)
    if source.sizes != target.sizes:
        raise Undefined("copy between different shapes")
    if math.prod(source.sizes) > MAX_COPIED_CELLS:
        raise TooLong(f"a copy of more than {MAX_COPIED_CELLS} elements")
    for indices, value in [(at, source.load(at)) for at in source.all_indices()]:
        target.store(indices, value)


def combination(kind: str, type: str, index_width: int) -> Meaning | None:
    """How one of `ATOMIC_KINDS` combines two values."""
    value = Value(type)
    return meaning_of(Op(f"arith.{kind}", [value, value], [value]), index_width)


def _atomic_update(op: Op, index_width: int) -> Meaning | None:
    kind = ATOMIC_KINDS[number(op, "kind")]
    combine = combination(kind, op.results[0].type, index_width)
    if combine is None and kind != "assign":
        return None

    def update(operand: Datum, view: View | None, *indices: Datum) -> Datum:
        old = usable(view).load(indices)
        usable(view).store(indices, combine.apply(old, operand) if combine else operand)
        return old

    return Meaning(update, True)


def _dimension(index_width: int, view: View, index: int) -> int:
    if index >= len(view.sizes):
        raise Undefined(f"a memref of rank {len(view.sizes)} has no dimension {index}")
    return view.sizes[index] % (1 << index_width)


def _cast(type: str) -> Function:
    layout = None if type.startswith("memref<*") else layout_of(type)
    # MLIR may speculate the op, so a cast that does not hold can only give poison.
    return lambda view: view if layout is None or layout.admits(view) else None


def mixed(static: Sequence[int], dynamic: Iterator[int], index_width: int) -> tuple[int, ...]:
    return tuple(signed(next(dynamic), index_width) if n == _DYNAMIC else n for n in static)


def static_lists(op: Op) -> list[Sequence[int]]:
    keys = ("static_offsets", "static_sizes", "static_strides")
    return [numbers(op, key) for key in keys]


def kept_dimensions(static_sizes: Sequence[int], shape: Sequence[int | None]) -> list[int]:
    """Which dimensions a slice of that `shape` keeps. All those that it drops have size 1."""
    kept: list[int] = []
    for dimension, size in enumerate(static_sizes):
        if len(kept) < len(shape) and (size != 1 or shape[len(kept)] == 1):
            kept.append(dimension)
    return kept


def _subview(op: Op, index_width: int) -> Function:
    lists = static_lists(op)
    kept = kept_dimensions(lists[1], layout_of(op.results[0].type).shape)

    def cut(view: View, *operands: int) -> View | None:
        dynamic = iter(operands)
        offsets, sizes, steps = (mixed(static, dynamic, index_width) for static in lists)
        for first, size, step, bound in zip(offsets, sizes, steps, view.sizes, strict=True):
            last = first + (size - 1) * step
            if size < 0 or (size and not (0 <= first < bound and 0 <= last < bound)):
                return None
        offset = view.offset + sum(a * b for a, b in zip(offsets, view.strides, strict=True))
        strides = tuple(steps[d] * view.strides[d] for d in kept)
        return View(view.buffer, offset, tuple(sizes[d] for d in kept), strides)

    return cut


def _reinterpretation(op: Op, index_width: int) -> Function:
    lists = static_lists(op)

    def reinterpret(view: View, *operands: int) -> View:
        dynamic = iter(operands)
        offsets, sizes, strides = (mixed(static, dynamic, index_width) for static in lists)
        return View(view.buffer, offsets[0], sizes, strides)

    return reinterpret


def reassociation(op: Op) -> list[list[int]]:
    groups: list[list[int]] = json.loads((op.get("reassociation") or "").replace(" : i64", ""))
    return groups


def _expansion(op: Op, index_width: int) -> Function:
    groups, static = reassociation(op), numbers(op, "static_output_shape")

    def expand(view: View, *operands: int) -> View | None:
        sizes, strides = mixed(static, iter(operands), index_width), list[int]()
        for group, size, stride in zip(groups, view.sizes, view.strides, strict=True):
            parts = [sizes[d] for d in group]
            if math.prod(parts) != size:
                return None
            strides += [stride * inner for inner in row_major_strides(parts)]
        return View(view.buffer, view.offset, sizes, tuple(strides) or (1,) * len(sizes))

    return expand


def _collapse(op: Op) -> Function:
    groups = reassociation(op)

    def collapse(view: View) -> View:
        sizes = tuple(math.prod(view.sizes[d] for d in group) for group in groups)
        inner = [max((d for d in g if view.sizes[d] != 1), default=g[-1]) for g in groups]
        return View(view.buffer, view.offset, sizes, tuple(view.strides[d] for d in inner))

    return collapse


def _transposition(op: Op) -> Function:
    sources, _, targets = (op.get("permutation") or "").partition("->")
    names = re.findall(r"\w+", sources.removeprefix("affine_map"))
    order = [names.index(name) for name in re.findall(r"\w+", targets)]
    return lambda view: View(
        view.buffer,
        view.offset,
        tuple(view.sizes[d] for d in order),
        tuple(view.strides[d] for d in order),
    )


def _metadata(index_width: int, view: View) -> tuple[Datum, ...]:
    numbers = (view.offset, *view.sizes, *view.strides)
    return View(view.buffer, 0, (), ()), *(number % (1 << index_width) for number in numbers)
