"""What fast-math flags let change in a StableHLO module."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from egsink._base.flags import FAST_MATH


class Freedoms(NamedTuple):
    nan: bool
    """A NaN, given or computed, may be any number."""
    infinity: bool
    zero_sign: bool
    rounding: bool
    """Any float op may round differently, and not only a sum."""

    @classmethod
    def of(cls, flags: Collection[str]) -> Freedoms:
        """Regrouping moves overflows and signs of zeros too, so it frees all of these."""
        rounding = not (FAST_MATH - {"nnan", "ninf", "nsz"}).isdisjoint(flags)
        nan, infinity, zero_sign = (rounding or flag in flags for flag in ("nnan", "ninf", "nsz"))
        return cls(nan, infinity, zero_sign, rounding)
