"""How far apart two results are, for the checks that allow for rounding."""

from __future__ import annotations

import numpy as np

from egsink._interpreter.tensors.tensor import Array

MARGIN = 4
"""How many times as far as any disturbed run rounding may move a result."""


def gaps(a: Array, b: Array) -> Array:
    """Zero between two NaNs, and infinite between other special values that differ."""
    is_same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.asarray(np.where(is_same, 0, np.nan_to_num(abs(a - b), nan=np.inf, posinf=np.inf)))
