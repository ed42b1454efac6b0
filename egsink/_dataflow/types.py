"""Types with their parts at hand. Equal types are the same object."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cache

from egsink_mlir import types

Shape = tuple[int, ...]

_INTEGER = re.compile(r"[su]?i(\d+)")
_BITS = re.compile(r"\d+")


@dataclass(frozen=True, slots=True, eq=False)
class Type:
    text: str
    shape: Shape = ()
    element: str = ""
    """Empty for all but a tensor of fixed sizes above 0, which is all that rules may rewrite."""
    size: int = 1
    bytes: int = 0


@cache
def type_named(text: str) -> Type:
    found = types.shaped(text)
    if not found or found.kind != "tensor" or found.layout or found.shape is None:
        return Type(text)
    shape = tuple(size or 0 for size in found.shape)
    if not all(shape):
        return Type(text)
    size = math.prod(shape)
    return Type(text, shape, found.element, size, size * width(found.element))


@cache
def tensor(shape: Shape, element: str) -> Type:
    return type_named(f"tensor<{''.join(f'{size}x' for size in shape)}{element}>")


@cache
def bits(element: str) -> int:
    found = _BITS.search(element)
    return (int(found[0]) if found else 64) * (2 if element.startswith("complex") else 1)


@cache
def width(element: str) -> int:
    """In bytes."""
    return max(1, bits(element) // 8)


@cache
def integer_bits(element: str) -> int | None:
    """Of a signed or unsigned integer, or a boolean."""
    found = _INTEGER.fullmatch(element)
    return int(found[1]) if found else None


def integer_range(element: str) -> range:
    count = integer_bits(element) or 0
    if element.startswith("u") or count <= 1:
        return range(1 << count)
    return range(-(1 << count - 1), 1 << count - 1)


TUPLE = type_named("tuple")
"""Of a node that stands for several results, or none."""
