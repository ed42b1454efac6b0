"""Scalar values and their text.

An integer is held unsigned, from 0 to 2**width - 1, a float as a Python float, and poison as None.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

from egsink._base.flags import FAST_MATH, LISTING_PROPERTIES, UNIT_PROPERTIES
from egsink._forms import signed
from egsink._interpreter.floats import FORMATS
from egsink_mlir import attributes
from egsink_mlir.ir import Op
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

Datum = Any
"""Whatever an SSA value holds in a run. Its MLIR type says which Python type it has."""

MAX_DECIMAL_BITS = 2048
"""A longer number goes into an attribute in hexadecimal, which Python reads at any length."""

T = TypeVar("T")


@cache
def width_of(type: str, index_width: int = DEFAULT_INDEX_WIDTH) -> int | None:
    """The bits of an integer or index type, or None for any other type."""
    if type == "index":
        return index_width
    match = re.fullmatch(r"[su]?i([1-9]\d*)", type)
    return int(match[1]) if match else None


def is_scalar(type: str) -> bool:
    return type in FORMATS or width_of(type) is not None


def flags_of(op: Op) -> frozenset[str]:
    """The op's overflow, exact, nneg, disjoint and fastmath flags, with `fast` spelled out."""
    listed = " ".join(op.get(key) or "" for key in LISTING_PROPERTIES)
    flags = set(re.findall(r"(\w+)\s*[,>]", listed)) - {"none"}
    if "fast" in flags:
        flags = (flags - {"fast"}) | FAST_MATH
    return frozenset(flags | {flag for key, flag in UNIT_PROPERTIES.items() if op.get(key)})


def number(op: Op, key: str) -> int:
    """An integer property, or 0 if it is left out."""
    return attributes.integer(op.get(key) or "") or 0


def numbers(op: Op, key: str) -> list[int]:
    """An array property, which is empty if it is left out."""
    return attributes.dense_array(op.get(key) or "") or []


def split(items: Sequence[T], sizes: Sequence[int]) -> list[Sequence[T]]:
    groups, start = [], 0
    for size in sizes:
        groups.append(items[start : start + size])
        start += size
    return groups


def parse_integer(literal: str) -> int:
    """A decimal or `0x` literal of any length, which `int` limits. Raises ValueError."""
    if re.fullmatch(r"[-+]?[0-9]+", literal):
        return int(Decimal(literal))
    return int(literal, 16 if "x" in literal else 10)


def decimal(value: int) -> str:
    """Its digits, however many, which `str` limits."""
    return str(Decimal(value))


def parse_scalar(text: str, type: str, index_width: int = DEFAULT_INDEX_WIDTH) -> int | float:
    """The value of a literal such as `-1`, `true` or `0x7FC00000 : f32`. Raises ValueError."""
    literal = text.partition(":")[0].strip()
    hexadecimal = literal.lstrip("-").startswith("0x")
    if format := FORMATS.get(type):
        return format.from_bits(int(literal, 16)) if hexadecimal else format.round(float(literal))
    width = width_of(type, index_width)
    if width is None:
        raise ValueError(f"{type} is not an integer or float type")
    if literal in ("true", "false"):
        return int(literal == "true")
    return parse_integer(literal) & ((1 << width) - 1)


def attribute_text(value: int | float, type: str) -> str:
    """The attribute that denotes the value exactly."""
    if type == "i1":
        return "true" if value else "false"
    if format := FORMATS.get(type):
        short = f"{value:.6e}"
        if math.isfinite(value) and format.round(float(short)) == value:
            return f"{short} : {type}"
        if math.isfinite(value):
            return f"{value:.{16 if format.width == 64 else 8}e} : {type}"
        return f"0x{format.to_bits(value):0{format.width // 4}X} : {type}"
    whole = _denoted(int(value), type, DEFAULT_INDEX_WIDTH)
    return f"{hex(whole) if whole.bit_length() > MAX_DECIMAL_BITS else whole} : {type}"


def _denoted(value: int, type: str, index_width: int) -> int:
    width = width_of(type, index_width)
    return value if width is None or type.startswith("u") else signed(value, width)


def show(value: Datum, type: str, index_width: int = DEFAULT_INDEX_WIDTH) -> str:
    """A value for people to read, without loss."""
    if value is None:
        return "poison"
    if type == "i1":
        return "true" if value else "false"
    return decimal(_denoted(value, type, index_width)) if isinstance(value, int) else str(value)


def printed(value: Datum, type: str) -> str:
    """A value as `vector.print` shows it under mlir-runner."""
    if value is None:
        return "poison"
    if type in FORMATS:
        return f"{'-' if value != value and math.copysign(1, value) < 0 else ''}{value:g}"
    return decimal(value) if type in ("i1", "index") else show(value, type)
