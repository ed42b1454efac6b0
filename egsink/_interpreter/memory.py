"""Buffers, and the views of them that memref values are."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from egsink._forms import signed
from egsink._interpreter.faults import Undefined
from egsink._interpreter.values import Datum
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

Origin = Literal["heap", "stack", "global", "constant", "caller"]


class Cells(dict[Any, Datum]):
    """The cells that were written. Being sparse, a buffer of any size is cheap."""

    __slots__ = ("background",)

    def __init__(self, background: Callable[[Any], Datum] | None = None) -> None:
        self.background = background
        """What the other cells hold. Without it they are uninitialized, and read as poison."""

    def __missing__(self, position: Any) -> Datum:
        return self.background(position) if self.background else None

    def copy(self) -> Cells:
        copied = Cells(self.background)
        copied.update(self)
        return copied


@dataclass(slots=True, eq=False)
class Buffer:
    element: str
    size: int | None
    """None where the extent is unknown, as for memory that the caller owns."""
    origin: Origin
    cells: Cells
    ended: str | None = None
    """Why it may no longer be used."""


@dataclass(slots=True, eq=False)
class View:
    buffer: Buffer
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    def locate(self, indices: Sequence[Datum]) -> int:
        """The position in the buffer of an element that may be accessed."""
        buffer, position = self.buffer, self.offset
        if buffer.ended:
            raise Undefined(f"use of memory {buffer.ended}")
        for index, size, stride in zip(indices, self.sizes, self.strides, strict=True):
            if index is None:
                raise Undefined("an index is poison")
            if index >= size:
                shown = signed(index, DEFAULT_INDEX_WIDTH)
                raise Undefined(f"index {shown} is out of bounds for a dimension of size {size}")
            position += index * stride
        if buffer.size is not None and not 0 <= position < buffer.size:
            raise Undefined("the view reaches out of the bounds of its buffer")
        return position

    def load(self, indices: Sequence[Datum]) -> Datum:
        return self.buffer.cells[self.locate(indices)]

    def store(self, indices: Sequence[Datum], value: Datum) -> None:
        if self.buffer.origin == "constant":
            raise Undefined("store to a constant global")
        self.buffer.cells[self.locate(indices)] = value

    def all_indices(self) -> Iterator[tuple[int, ...]]:
        return itertools.product(*map(range, self.sizes))


def row_major_strides(sizes: Sequence[int]) -> tuple[int, ...]:
    strides = [1] * len(sizes)
    for dimension in reversed(range(len(sizes) - 1)):
        strides[dimension] = strides[dimension + 1] * sizes[dimension + 1]
    return tuple(strides)


def usable(view: View | None) -> View:
    if view is None:
        raise Undefined("use of a poison memref")
    return view
