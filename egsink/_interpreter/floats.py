"""IEEE formats. A value of any format is held as the Python float that equals it."""

from __future__ import annotations

import math
import struct
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction

_SINGLE = struct.Struct("<f")
_DOUBLE = struct.Struct("<d")


class Rounding(IntEnum):
    """Numbered as in `arith.truncf`."""

    NEAREST_EVEN = 0
    DOWNWARD = 1
    UPWARD = 2
    TOWARD_ZERO = 3
    NEAREST_AWAY = 4


@dataclass(frozen=True, slots=True)
class Format:
    width: int
    fraction_bits: int

    @property
    def bias(self) -> int:
        return (1 << (self.width - self.fraction_bits - 2)) - 1

    @property
    def largest(self) -> float:
        return math.ldexp(2 - 2.0**-self.fraction_bits, self.bias)

    @property
    def smallest_normal(self) -> float:
        return math.ldexp(1, 1 - self.bias)

    def round(self, value: float) -> float:
        """The nearest value of this format.

        A double has over twice the digits of each narrower format, so rounding the double result
        of + - * / or sqrt again gives the correctly rounded one.
        """
        if self.width == 64:
            return value
        if self.width == 32 and -3e38 < value < 3e38:
            single: float = _SINGLE.unpack(_SINGLE.pack(value))[0]
            return single
        if value == 0 or not math.isfinite(value):
            return value
        return self.round_exact(Fraction(value))

    def round_exact(self, value: Fraction, mode: Rounding = Rounding.NEAREST_EVEN) -> float:
        if value == 0:
            return 0.0
        sign, magnitude = (-1.0 if value < 0 else 1.0), abs(value)
        exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        if magnitude < Fraction(2) ** exponent:
            exponent -= 1
        unit = Fraction(2) ** (max(exponent, 1 - self.bias) - self.fraction_bits)
        units = magnitude / unit
        inward = mode in (Rounding.TOWARD_ZERO, Rounding.UPWARD if sign < 0 else Rounding.DOWNWARD)
        if mode is Rounding.NEAREST_EVEN:
            whole = round(units)
        elif mode is Rounding.NEAREST_AWAY:
            whole = math.floor(units + Fraction(1, 2))
        else:
            whole = math.floor(units) if inward else math.ceil(units)
        if whole * unit > self.largest:
            return sign * (self.largest if inward else math.inf)
        return sign * float(whole * unit)

    def from_bits(self, bits: int) -> float:
        """A NaN keeps its payload in the top of the double's fraction."""
        negative = bits >> (self.width - 1) & 1
        fraction = bits & ((1 << self.fraction_bits) - 1)
        exponent = bits >> self.fraction_bits & (2 * self.bias + 1)
        if exponent == 2 * self.bias + 1:
            wide = negative << 63 | 0x7FF << 52 | fraction << (52 - self.fraction_bits)
            special: float = _DOUBLE.unpack(wide.to_bytes(8, "little"))[0]
            return special
        if exponent:
            fraction |= 1 << self.fraction_bits
        magnitude = math.ldexp(fraction, max(exponent, 1) - self.bias - self.fraction_bits)
        return -magnitude if negative else magnitude

    def to_bits(self, value: float) -> int:
        wide = int.from_bytes(_DOUBLE.pack(value), "little")
        sign = wide >> 63 << (self.width - 1)
        if not math.isfinite(value):
            fraction = (wide & ((1 << 52) - 1)) >> (52 - self.fraction_bits)
            if value != value and not fraction:
                fraction = 1 << (self.fraction_bits - 1)
            return sign | (2 * self.bias + 1) << self.fraction_bits | fraction
        exponent = math.frexp(max(abs(value), self.smallest_normal))[1] - 1
        significand = int(math.ldexp(abs(value), self.fraction_bits - exponent))
        # The significand's leading one, if it has one, carries into the exponent field.
        return sign | ((exponent + self.bias - 1) << self.fraction_bits) + significand


FORMATS = {"f16": Format(16, 10), "bf16": Format(16, 7), "f32": Format(32, 23)}
FORMATS["f64"] = Format(64, 52)
