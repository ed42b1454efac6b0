"""Arbitrary tensors, and how tensors are compared and hashed."""

from __future__ import annotations

import hashlib
from random import Random

import numpy as np

from egsink._checking.arbitrary import Arbitrary
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.tensors.kernels import rounded
from egsink._interpreter.tensors.tensor import WORD_BITS, Array, Shape, Tensor
from egsink._interpreter.values import Datum, width_of

POOL = 12
"""How many scalars are drawn for a tensor, which is too many elements to draw one for each."""


def _words(source: Random, shape: Shape) -> Array:
    count = int(np.prod(shape))
    return np.frombuffer(source.randbytes(8 * count), "<u8").astype(np.uint64).reshape(shape)


def _picked(source: Random, element: str, pool: list[Datum], shape: Shape) -> Tensor:
    choices = _words(source, shape) % np.uint64(len(pool))
    return Tensor.of(element, pool, [len(pool)]).moved(lambda array: array[choices])


def varied(arbitrary: Arbitrary, source: Random, element: str, shape: Shape) -> Tensor:
    """Its elements are rarely the same twice, so that one in the wrong place shows."""
    if format := FORMATS.get(element):
        if arbitrary.has_round_floats:
            return typical(arbitrary, source, element, shape, may_be_poison=False)
        data = rounded(np.asarray(_words(source, shape) * 2.0**-61 - 4), format)
        return Tensor(element, np.asarray(data))
    width = width_of(element) or 1
    if width > WORD_BITS:
        return _picked(source, element, [source.getrandbits(width) for _ in range(POOL)], shape)
    return Tensor(element, np.asarray(_words(source, shape) >> np.uint64(WORD_BITS - width)))


def typical(
    arbitrary: Arbitrary, source: Random, element: str, shape: Shape, may_be_poison: bool
) -> Tensor:
    """Its elements are like the trial's scalars.

    Poison is confined to some tensors, or else every sum of products would be poison.
    """
    pool: list[Datum] = [arbitrary.number(source, element) for _ in range(POOL if shape else 1)]
    if may_be_poison and source.random() < arbitrary.mood.poison:
        pool = [*pool[1:], None] if source.random() < 0.5 else [None]
    return _picked(source, element, pool, shape)


def is_uniform(tensor: Tensor) -> bool:
    """Whether it has elements, and all are the same."""
    if not tensor.data.size:
        return False
    first = Tensor.full(tensor.element, tensor.at([0] * len(tensor.shape)), tensor.shape)
    return not (mismatches(tensor, first).any() or mismatches(first, tensor).any())


def mismatches(old: Tensor, new: Tensor, zeros_differ: bool = True) -> Array:
    """Where `new`, of the same shape, fails to refine `old`."""
    a, b = old.data, new.data
    differ = a != b
    if old.element in FORMATS:
        if zeros_differ:
            differ = differ | (np.signbit(a) != np.signbit(b))
        differ = differ & ~(np.isnan(a) & np.isnan(b))
    if new.poison is not None:
        differ = differ | new.poison
    return np.asarray(differ if old.poison is None else differ & ~old.poison)


def key_of(tensor: Tensor) -> object:
    """Equal for equal tensors. None if an element is poison."""
    if tensor.is_blank:
        return "blank", tensor.shape
    if tensor.has_poison:
        return None
    data = tensor.data
    if data.dtype == object:
        return tensor.shape, [*map(hex, tensor.items())]
    if tensor.element in FORMATS:
        data = np.where(np.isnan(data), np.nan, data)
    return tensor.shape, hashlib.sha256(data.tobytes()).hexdigest()
