"""Bit patterns of the float types that Python can represent exactly."""

from __future__ import annotations

import math
import struct

WIDTHS = {"f16": 16, "bf16": 16, "f32": 32, "f64": 64}
_CODES = {"f16": "<e", "f32": "<f", "f64": "<d"}


def from_bits(bits: int, type: str) -> float:
    if type == "bf16":
        return from_bits(bits << 16, "f32")
    value: float = struct.unpack(_CODES[type], bits.to_bytes(WIDTHS[type] // 8, "little"))[0]
    return value


def to_bits(value: float, type: str) -> int:
    """The pattern of the nearest value of that type, with ties to even."""
    if type == "bf16":
        if math.isfinite(value) and 0 < abs(value) < 2.0**128:
            # Rounding to f32 first would round twice.
            unit = 2.0 ** (max(math.frexp(value)[1], -125) - 8)
            value = math.copysign(round(value / unit) * unit, value)
        return to_bits(value, "f32") >> 16
    try:
        return int.from_bytes(struct.pack(_CODES[type], value), "little")
    except OverflowError:
        return to_bits(math.copysign(math.inf, value), type)
