"""A tensor's value: an array of elements, each of which may be poison."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from egsink._dialects.conditions import element_of, is_tensor
from egsink._interpreter.faults import Undefined
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import Datum, is_scalar, show, width_of
from egsink_mlir import types

Array = np.ndarray[Any, Any]
Shape = tuple[int, ...]

MAX_RANK = 16
"""numpy broadcasts over at most 32 axes, and a contraction may need those of two tensors."""
WORD_BITS = 64
_SHOWN_ELEMENTS = 16


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """Its arrays are never written, so they may be views of another tensor's."""

    element: str
    """A scalar type. An `index` is the integer type of its width."""
    data: Array
    """As scalars are held: floats as doubles, and integers unsigned."""
    poison: Array | None = None
    """Of the same shape. Where it is true, `data` holds any value of the type."""
    is_blank: bool = False
    """It came straight from `tensor.empty`, and so stands for a shape alone."""

    @classmethod
    def of(cls, element: str, items: Sequence[Datum], shape: Sequence[int]) -> Tensor:
        """From scalars in row-major order."""
        poison = np.array([item is None for item in items]) if None in items else None
        data: Array = np.array([0 if item is None else item for item in items], dtype_of(element))
        return cls(element, data, poison).moved(lambda array: array.reshape(shape))

    @classmethod
    def full(cls, element: str, item: Datum, shape: Sequence[int] = ()) -> Tensor:
        return cls.of(element, [item], ()).spread(tuple(shape))

    @property
    def shape(self) -> Shape:
        shape: Shape = self.data.shape
        return shape

    @property
    def has_poison(self) -> bool:
        return self.poison is not None and bool(self.poison.any())

    def poison_mask(self) -> Array:
        return np.zeros(self.shape, bool) if self.poison is None else self.poison

    def moved(self, move: Callable[[Array], Array]) -> Tensor:
        """With its elements rearranged, picked or repeated."""
        poison = None if self.poison is None else np.asarray(move(self.poison))
        return Tensor(self.element, np.asarray(move(self.data), self.data.dtype), poison)

    def spread(self, shape: Shape) -> Tensor:
        return self if shape == self.shape else self.moved(lambda a: np.broadcast_to(a, shape))

    def at(self, indices: Sequence[int]) -> Datum:
        place = tuple(indices)
        return None if self.poison is not None and self.poison[place] else self.data.item(place)

    def items(self) -> list[Datum]:
        """The scalars in row-major order."""
        items: list[Datum] = self.data.ravel().tolist()
        if self.poison is None:
            return items
        flags = self.poison.ravel().tolist()
        return [None if flag else item for item, flag in zip(items, flags, strict=True)]

    def __bool__(self) -> bool:
        """For a branch whose condition is a `tensor<i1>`."""
        if self.has_poison:
            raise Undefined("branch on poison")
        return bool(self.data.any())

    def __str__(self) -> str:
        first = self.moved(lambda array: array.flat[:_SHOWN_ELEMENTS]).items()
        shown = [show(item, self.element) for item in first]
        more = ["..."] * (self.data.size > _SHOWN_ELEMENTS)
        sizes = f"{'x'.join(map(str, self.shape))} " if len(self.shape) > 1 else ""
        return f"{sizes}[{', '.join(shown + more)}]"


def combined(parts: Sequence[Tensor], combine: Callable[[list[Array]], Array]) -> Tensor:
    """A tensor of elements from several."""
    is_defined = all(part.poison is None for part in parts)
    poison = None if is_defined else combine([part.poison_mask() for part in parts])
    return Tensor(parts[0].element, combine([part.data for part in parts]), poison)


def dtype_of(element: str) -> type:
    if element in FORMATS:
        return np.float64
    return np.uint64 if (width_of(element) or 0) <= WORD_BITS else object


def is_array(type: str, max_elements: int) -> bool:
    """Whether values of the type can be `Tensor`s. A dynamic size counts as 1."""
    shaped = types.shaped(type) if is_tensor(type) else None
    if shaped is None or shaped.shape is None or shaped.layout or not is_scalar(shaped.element):
        return False
    count = math.prod(size or 1 for size in shaped.shape)
    return len(shaped.shape) <= MAX_RANK and count <= max_elements


def sizes_of(type: str) -> tuple[int | None, ...]:
    """None for a dynamic size. A scalar has no sizes."""
    shaped = types.shaped(type)
    return (shaped and shaped.shape) or ()


def static_shape(type: str) -> Shape | None:
    sizes = sizes_of(type)
    return None if None in sizes else tuple(size or 0 for size in sizes)


def sized_element(type: str, index_width: int) -> str:
    """As `Tensor.element` spells it."""
    scalar = element_of(type)
    return f"i{index_width}" if scalar == "index" else scalar
