"""Seeded arguments for a StableHLO function, which reach the edges of each type."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from egsink._jaxlib.dtypes import array_type, is_inexact, limits
from egsink._jaxlib.freedoms import Freedoms
from egsink._jaxlib.job import FIRST_RECKLESS_TRIAL
from egsink._jaxlib.running import Array
from egsink._jaxlib.survey import Survey

MAX_ELEMENTS = 50_000_000
MAX_INTEGER_LANDMARK = 100_000
"""An integer may well be a trip count."""
FLAGS_IN_EVERY_COMBINATION = 4

_MOODS = ("whole", "smooth", "special", "smooth", "extreme")
"""An odd number of them, so that each meets each value of the scalar flags."""

Shape = tuple[int, ...]


class UnsupportedTypeError(Exception):
    """No argument of this type can be made."""


def draw(survey: Survey, freedoms: Freedoms, seed: int, trial: int) -> list[Array]:
    drawing = _Drawing(survey, freedoms, seed, trial)
    with np.errstate(all="ignore"):
        return [drawing.argument(type) for type in survey.inputs]


class _Drawing:
    def __init__(self, survey: Survey, freedoms: Freedoms, seed: int, trial: int) -> None:
        self._survey, self._freedoms, self._trial = survey, freedoms, trial
        self._rng = np.random.default_rng([seed, trial])
        self._mood = _MOODS[trial % len(_MOODS)]
        self._flags = 0

    def argument(self, type: str) -> Array:
        array = array_type(type)
        if array is None or array.size > MAX_ELEMENTS:
            raise UnsupportedTypeError(f"it takes a {type}")
        shape, dtype = array.shape, array.dtype
        if dtype.kind == "b":
            return self._mask(shape)
        if not is_inexact(dtype):
            return self._integers(shape, dtype)
        values = np.array(self._floats(shape, dtype)).astype(dtype)
        if dtype.kind == "c":
            values.imag = self._floats(shape, dtype)
        return values

    def _pick(self, *options: Any) -> Any:
        return options[self._rng.integers(len(options))]

    def _mask(self, shape: Shape) -> Array:
        if not shape and self._flags < FLAGS_IN_EVERY_COMBINATION:
            self._flags += 1
            return np.asarray(bool(self._trial >> self._flags - 1 & 1))
        if self._rng.random() < 0.25:
            return np.asarray(self._one_place(shape) ^ self._pick(False, True))
        return np.asarray(self._rng.random(shape) < self._pick(0, 0.5, 0.5, 1))

    def _one_place(self, shape: Shape) -> Array:
        size = math.prod(shape)
        return np.asarray(np.arange(size).reshape(shape) == self._rng.integers(size or 1))

    def _some_places(self, shape: Shape) -> Array:
        share = self._pick(0, 0, 0.3, 0.9)
        return np.asarray(self._one_place(shape) | (self._rng.random(shape) < share))

    def _integers(self, shape: Shape, dtype: Any) -> Array:
        rng, info = self._rng, limits(dtype)
        low, high, wide = int(info.min), int(info.max), np.int64 if info.min else np.uint64
        may_be_huge = info.bits <= 16 or not self._survey.has_loops
        may_be_huge |= self._trial >= FIRST_RECKLESS_TRIAL
        is_key = bool(shape) and not low
        if rng.random() < (0.5 if is_key else 0.2 * may_be_huge):
            return np.asarray(rng.integers(low, high, shape, wide, endpoint=True)).astype(dtype)
        landmarks = (int(x) for x in self._survey.landmarks if abs(x) <= MAX_INTEGER_LANDMARK)
        near = [x + step for x in landmarks for step in (-1, 0, 1)]
        pool = self._pick(near, near, range(-2, 6), range(-2, 6), range(2), [self._pick(*near)])
        if may_be_huge and self._mood in ("special", "extreme") and rng.random() < 0.7:
            pool = [low, low, high, high, low + 1, high - 1, high // 2 + 1, -1, -1, 0, 1]
        fitting = [n for n in pool if low <= n <= high] or [0]
        return np.asarray(rng.choice(np.array(fitting, wide), shape)).astype(dtype)

    def _floats(self, shape: Shape, dtype: Any) -> Array:
        values = self._smooth(shape) if self._mood == "smooth" else self._whole(shape)
        if len(shape) > 1 and shape[-1] == shape[-2] > 1 and self._rng.random() < 0.6:
            values = self._matrices(values)
        if self._mood not in ("special", "extreme") or self._rng.random() < 0.3:
            return values
        pool = self._special() if self._mood == "special" else self._extreme(dtype)
        pool = self._pick(pool, [self._pick(*pool)])
        return np.where(self._some_places(shape), self._rng.choice(pool, shape), values)

    def _whole(self, shape: Shape) -> Array:
        """No sum of these is rounded, and ties are common."""
        pool = self._pick(range(-3, 4), range(-3, 4), range(2), range(-4, 0), [-0.0, 0, 1, -1])
        return np.asarray(self._rng.choice(np.array(pool, float), shape))

    def _smooth(self, shape: Shape) -> Array:
        noise = np.asarray(self._rng.standard_normal(shape))
        centre = self._pick(*(x for x in self._survey.landmarks if abs(x) < 1e4))
        # The first keeps a product of matrices as large as its factors.
        styles = [noise / math.sqrt(max((1, *shape))), noise, abs(noise), -abs(noise), 10 * noise]
        styles += [centre + noise / 4, np.round(4 * noise) / 2, np.full(shape, centre)]
        return np.asarray(self._pick(*styles))

    def _special(self) -> list[float]:
        nan = [] if self._freedoms.nan else [math.nan] * 2
        infinities = [] if self._freedoms.infinity else [math.inf, -math.inf]
        return [*nan, *infinities, 0.0, -0.0]

    def _extreme(self, dtype: Any) -> list[float]:
        """No subnormals: whether XLA flushes one depends on which op happens to touch it."""
        info = limits(dtype)
        sizes = [float(info.max), float(info.max) ** 0.6, float(info.tiny), 2 / float(info.eps)]
        sizes = [0.125, 0.5, 7.0, 12.5] if self._freedoms.rounding else sizes
        return [size * sign for size in sizes for sign in (1, -1)]

    def _matrices(self, values: Array) -> Array:
        """Positive definite, indefinite, singular or in need of pivoting, each on its own."""
        size, flipped = values.shape[-1], np.swapaxes(values, -1, -2)
        identity, (row, other) = np.eye(size), self._rng.permutation(size)[:2]
        symmetric, repeated, cleared = values + flipped, values.copy(), values.copy()
        definite = symmetric + identity * (abs(symmetric).sum(-1, keepdims=True) * 2 + 1)
        repeated[..., row, :], cleared[..., row, :] = values[..., other, :], 0
        kinds = [definite, definite, symmetric, repeated, cleared, np.swapaxes(cleared, -1, -2)]
        kinds += [np.roll(definite, 1, -2), values * (1 - identity), np.zeros_like(values)]
        batch = (*values.shape[:-2], 1, 1) if self._rng.random() < 0.5 else ()
        return np.asarray(np.choose(self._rng.integers(len(kinds), size=batch), kinds))
