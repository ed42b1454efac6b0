"""A function's arguments and results, as they are written on the command line."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from egsink._dialects.conditions import is_tensor
from egsink._interpreter.faults import Undefined
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.layouts import is_memref, layout_of
from egsink._interpreter.memory import View
from egsink._interpreter.tensors.context import MAX_ELEMENTS
from egsink._interpreter.tensors.tensor import Tensor, is_array, sized_element, sizes_of
from egsink._interpreter.values import Datum, parse_integer, parse_scalar, show, width_of
from egsink_mlir.errors import Error
from egsink_mlir.ir import Op

MAX_SHOWN_CELLS = 10_000


def parse_arguments(function: Op, texts: Sequence[str], index_width: int) -> list[Datum]:
    types = [value.type for value in function.regions[0].blocks[0].arguments]
    if len(texts) != len(types):
        takes = f"{len(types)} argument{'s' * (len(types) != 1)} ({', '.join(types)})"
        raise Error(f"error: the function takes {takes}, and was given {len(texts)}")
    values = []
    for position, (text, type) in enumerate(zip(texts, types, strict=True), 1):
        try:
            read = _memref if is_memref(type) else _tensor if is_tensor(type) else _scalar
            values.append(read(text, type, index_width))
        except (ValueError, OverflowError):
            raise Error(f"error: argument {position}, '{text}', is not a value of {type}") from None
    return values


def _scalar(text: str, type: str, index_width: int) -> Datum:
    if text == "poison":
        return None
    if text in ("true", "false"):
        text = str(int(text == "true")) if type == "i1" else ""
    value, width = parse_scalar(text, type, index_width), width_of(type, index_width)
    if ":" in text or (width and not -(1 << width - 1) <= parse_integer(text) < 1 << width):
        raise ValueError(text)
    format = FORMATS.get(type)
    if format and "x" in text and not 0 <= parse_integer(text) < 1 << format.width:
        raise ValueError(text)
    return value


def _elements(text: str, shape: Sequence[int | None]) -> tuple[list[str], list[int]]:
    """The elements in row-major order, and the sizes. One dimension may be dynamic."""
    items = re.findall(r"[^\s,\[\]]+", text)
    known = math.prod(size for size in shape if size is not None)
    sizes = [len(items) // (known or 1) if size is None else size for size in shape]
    if not text.startswith("[") or math.prod(sizes) != len(items) or shape.count(None) > 1:
        raise ValueError(text)
    return items, sizes


def _tensor(text: str, type: str, index_width: int) -> Tensor:
    if not is_array(type, MAX_ELEMENTS):
        raise ValueError(text)
    element, (items, sizes) = sized_element(type, index_width), _elements(text, sizes_of(type))
    return Tensor.of(element, [_scalar(item, element, index_width) for item in items], sizes)


def _memref(text: str, type: str, index_width: int) -> View:
    layout = layout_of(type)
    items, sizes = _elements(text, layout.shape)
    view = layout.allocate(sizes, "caller")
    for indices, item in zip(view.all_indices(), items, strict=True):
        view.store(indices, _scalar(item, layout.element, index_width))
    return view


def show_result(value: Datum, type: str, index_width: int) -> str:
    if isinstance(value, Tensor):
        if value.data.size > MAX_SHOWN_CELLS:
            return f"a {type} of sizes {[*value.shape]}"
        return f"[{', '.join(show(item, value.element) for item in value.items())}]"
    if isinstance(value, np.ndarray):  # XLA made it, of elements that no `Tensor` has.
        return (
            f"[{', '.join(map(str, value.flat))}]" if value.size <= MAX_SHOWN_CELLS else f"a {type}"
        )
    if not isinstance(value, View):
        return show(value, type, index_width)
    if math.prod(value.sizes) > MAX_SHOWN_CELLS or is_memref(value.buffer.element):
        return f"a {type} of sizes {[*value.sizes]}"
    try:
        cells = [
            show(value.load(at), value.buffer.element, index_width) for at in value.all_indices()
        ]
    except Undefined as fault:
        return f"a {type} that cannot be read: {fault.cause}"
    return f"[{', '.join(cells)}]"
