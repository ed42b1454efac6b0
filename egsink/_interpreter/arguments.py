"""A function's arguments and results, as they are written on the command line."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from egsink._interpreter.faults import Undefined
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.layouts import is_memref, layout_of
from egsink._interpreter.memory import View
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
            values.append((_memref if is_memref(type) else _scalar)(text, type, index_width))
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


def _memref(text: str, type: str, index_width: int) -> View:
    """The elements in row-major order. One dimension may be dynamic."""
    layout, items = layout_of(type), re.findall(r"[^\s,\[\]]+", text)
    known = math.prod(size for size in layout.shape if size is not None)
    sizes = [len(items) // (known or 1) if size is None else size for size in layout.shape]
    if not text.startswith("[") or math.prod(sizes) != len(items) or layout.shape.count(None) > 1:
        raise ValueError(text)
    view = layout.allocate(sizes, "caller")
    for indices, item in zip(view.all_indices(), items, strict=True):
        view.store(indices, _scalar(item, layout.element, index_width))
    return view


def show_result(value: Datum, type: str, index_width: int) -> str:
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
