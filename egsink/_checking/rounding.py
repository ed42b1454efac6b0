"""Tells results that differ by rounding from ones that differ in real numbers too.

Both versions run again with a small error in each float op. That shows how far rounding moves them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import Literal

import numpy as np

from egsink._checking.outcome import Outcome
from egsink._interpreter.closeness import MARGIN, gaps
from egsink._interpreter.floats import Format
from egsink._interpreter.tensors.kernels import rounded
from egsink._interpreter.tensors.tensor import Array, Tensor
from egsink._interpreter.values import Datum

MIN_RUNS, MAX_RUNS = 3, 12
GROSS_SHARE, GROSS_SIZE = 0.1, 0.001
"""A difference must exceed both, which leaves room for a function that `afn` approximates."""


def disturbed(value: Datum, format: Format, chance: Random) -> Datum:
    step = 2.0**-format.fraction_bits * (32 if format.width > 16 else 3)
    if isinstance(value, Tensor):
        noise = np.random.default_rng(chance.getrandbits(32)).uniform(-step, step, value.shape)
        with np.errstate(all="ignore"):
            data = rounded(np.asarray(value.data * (1 + noise)), format)
        return Tensor(value.element, np.asarray(data), value.poison)
    is_float = isinstance(value, float)
    return format.round(value * (1 + chance.uniform(-step, step))) if is_float else value


def distance(
    old: Outcome, new: Outcome, reruns: Iterable[tuple[Outcome, Outcome]]
) -> Literal["near", "far", "unclear"]:
    """Of the results. `reruns` are disturbed runs of both versions."""
    a, b = _numbers(old), _numbers(new)
    if a is None or b is None or a.shape != b.shape:
        return "unclear"
    with np.errstate(all="ignore"):
        gap, reach = np.where(np.isnan(a), 0, gaps(a, b)), np.zeros(a.shape)
        is_gross = gap > GROSS_SHARE * abs(a) + GROSS_SIZE
        for count, pair in enumerate(reruns, 1):
            for first, again in zip((a, b), map(_numbers, pair), strict=True):
                if again is None or again.shape != first.shape:
                    return "unclear"
                reach = np.maximum(reach, MARGIN * gaps(first, again))
            if count >= MIN_RUNS and not (is_gross & (gap > reach)).any():
                return "near" if (gap <= reach).all() and not is_gross.any() else "unclear"
    return "far"


def _numbers(outcome: Outcome) -> Array | None:
    """All results in one row, with NaN for poison. None if the run gave anything else."""
    values: Sequence[Datum] = [seen.value for seen in outcome.results]
    items = [x for v in values for x in (v.items() if isinstance(v, Tensor) else [v])]
    fits = (x is None or isinstance(x, float) or (type(x) is int and x < 1 << 64) for x in items)
    return None if outcome.fault or not all(fits) else np.array(items, float)
