"""What a memref type says about the views that have it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from egsink._interpreter.faults import Unsupported
from egsink._interpreter.memory import Buffer, Cells, Origin, View, row_major_strides
from egsink_mlir import types


@dataclass(frozen=True, slots=True)
class Layout:
    """None stands for a `?`."""

    element: str
    shape: tuple[int | None, ...]
    strides: tuple[int | None, ...] | None
    """None for the row-major layout."""
    offset: int | None

    def place(self, buffer: Buffer, sizes: Sequence[int], free_offset: int = 0) -> View:
        """A view of this layout, packed tightly where the type leaves a choice."""
        strides = row_major_strides(sizes)
        if self.strides is not None:
            pairs = zip(self.strides, strides, strict=True)
            strides = tuple(packed if stated is None else stated for stated, packed in pairs)
        offset = free_offset if self.offset is None else self.offset
        return View(buffer, offset, tuple(sizes), strides)

    def allocate(self, sizes: Sequence[int], origin: Origin) -> View:
        view = self.place(Buffer(self.element, None, origin, Cells()), sizes)
        view.buffer.size = extent(view)
        return view

    def admits(self, view: View) -> bool:
        strides = row_major_strides(view.sizes) if self.strides is None else self.strides
        if len(self.shape) != len(view.sizes):
            return False
        return self.offset in (None, view.offset) and all(
            size in (None, actual_size) and (stride in (None, actual_stride) or actual_size <= 1)
            for size, actual_size, stride, actual_stride in zip(
                self.shape, view.sizes, strides, view.strides, strict=True
            )
        )


def extent(view: View) -> int:
    """How many cells a buffer needs to hold the view."""
    if 0 in view.sizes:
        return 0
    steps = zip(view.sizes, view.strides, strict=True)
    return view.offset + 1 + sum((size - 1) * stride for size, stride in steps)


def is_memref(type: str) -> bool:
    return type.startswith("memref<")


@cache
def layout_of(type: str) -> Layout:
    shaped = types.shaped(type)
    if shaped is None or shaped.shape is None:
        raise Unsupported(f"the type {type}")
    shape = tuple(shaped.shape)
    if not shaped.layout:
        return Layout(shaped.element, shape, None, 0)
    strided = re.match(r"strided<\[(.*?)\](?:, offset: (\?|-?\d+))?>", shaped.layout)
    if strided is None:
        raise Unsupported(f"the layout of {type}")
    strides = tuple(_entry(text) for text in strided[1].split(",") if text)
    return Layout(shaped.element, shape, strides, _entry(strided[2] or "0"))


def _entry(text: str) -> int | None:
    return None if "?" in text else int(text)
