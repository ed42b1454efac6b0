"""Decides which elements of two results differ by more than rounding explains."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from egsink._interpreter.closeness import MARGIN, gaps
from egsink._jaxlib.dtypes import is_inexact, limits
from egsink._jaxlib.freedoms import Freedoms
from egsink._jaxlib.running import Array, mismatches


def differences(old: Array, new: Array, freedoms: Freedoms) -> Array:
    """All NaNs are alike. Anything else must have the same bits, unless a flag frees it."""
    if not is_inexact(old.dtype):
        return np.asarray(old != new)
    a, b = _widened(old), _widened(new)
    is_free = (np.isnan(a) & freedoms.nan) | (np.isinf(a) & freedoms.infinity)
    return np.asarray((_distance(a, b, freedoms) > 0) & ~is_free)


def unexplained(
    old: Array, new: Array, disturbed: Sequence[Array], freedoms: Freedoms, has_loops: bool
) -> Array:
    """`disturbed` has what the original gives when its roundings fall otherwise."""
    wrong = differences(old, new, freedoms)
    # In a loop that amplifies errors, an element may agree with every disturbed run by chance.
    if has_loops and any(mismatches(old, each).any() for each in disturbed):
        return np.zeros_like(wrong)
    if not is_inexact(old.dtype):
        return np.asarray(wrong & np.all([old == each for each in disturbed], 0))
    a, b, others = _widened(old), _widened(new), _widened(np.stack(disturbed))
    spread = _distance(a, others, freedoms).max(0)
    # Below the smallest normal number, a result may be flushed to zero or have few digits.
    is_rounded = (spread > 0) | freedoms.rounding
    reach = MARGIN * np.where(is_rounded, np.maximum(spread, float(limits(old.dtype).tiny)), 0)
    # What a nearly singular matrix gives is huge, and shrinks under any disturbance.
    has_no_digit = (abs(others) < abs(a) / 2).mean(0) > 0.5
    return np.asarray(wrong & (_distance(a, b, freedoms) > reach) & ~has_no_digit)


def _widened(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def _distance(a: Array, b: Array, freedoms: Freedoms) -> Array:
    """The least there is between unlike zeros."""
    distance = gaps(a, b)
    if freedoms.zero_sign or a.dtype.kind == "c":
        return distance
    are_unlike_zeros = (a == 0) & (b == 0) & (np.signbit(a) != np.signbit(b))
    return np.asarray(np.where(are_unlike_zeros, np.finfo(np.float64).tiny, distance))
