"""Seeded arguments for a StableHLO function."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np

from egsink._jaxlib.running import Array
from egsink_mlir import types

MAX_ELEMENTS = 50_000_000
MAX_INTEGER_LANDMARK = 100_000
"""An integer may well be a trip count."""

_NAMES = {"i1": "bool", "bf16": "bfloat16", "complex<f32>": "complex64"}
_NAMES |= {"complex<f64>": "complex128"}
_PREFIXES = {"i": "int", "ui": "uint", "f": "float"}


class UnsupportedTypeError(Exception):
    """No argument of this type can be made."""


def draw(
    inputs: Sequence[str], landmarks: Sequence[float], trial: int, finite: bool
) -> list[Array]:
    """`landmarks` are the function's constants, around which its conditions are likely to turn."""
    rng = np.random.default_rng(trial)
    arguments, flags = [], 0
    for type in inputs:
        shape, dtype = _shape_and_dtype(type)
        if dtype == "bool" and not shape and flags < 4:
            # Sixteen trials give every combination of four flags.
            values = np.asarray(trial >> flags & 1)
            flags += 1
        elif dtype == "bool":
            values = np.asarray(rng.random(shape) < rng.choice([0, 0.5, 0.5, 1]))
        elif "int" in dtype:
            values = _integers(rng, shape, landmarks, is_unsigned=dtype.startswith("u"))
        else:
            values = _floats(rng, shape, landmarks, finite or trial % 4 != 3)
            if "complex" in dtype:
                values = values + 1j * _floats(rng, shape, landmarks, finite=True)
        with np.errstate(all="ignore"):
            arguments.append(np.asarray(values).astype(jnp.dtype(dtype)))
    return arguments


def _shape_and_dtype(type: str) -> tuple[tuple[int, ...], str]:
    shaped = types.shaped(type)
    element = shaped.element if shaped else ""
    number = re.fullmatch(r"(i|ui|f)(8|16|32|64)", element)
    dtype = _PREFIXES[number[1]] + number[2] if number else _NAMES.get(element)
    shape = tuple(size or 0 for size in (shaped and shaped.shape) or ())
    if dtype is None or math.prod(shape) > MAX_ELEMENTS:
        raise UnsupportedTypeError(f"it takes a {type}")
    return shape, dtype


def _integers(
    rng: np.random.Generator, shape: tuple[int, ...], landmarks: Sequence[float], is_unsigned: bool
) -> Array:
    if is_unsigned and shape and rng.random() < 0.7:
        return rng.integers(0, 2**32, shape)
    near = [int(x) + d for x in landmarks if abs(x) <= MAX_INTEGER_LANDMARK for d in (-1, 0, 1)]
    values = rng.choice(near if near and rng.random() < 0.5 else range(-2, 6), shape)
    return np.asarray(abs(values) if is_unsigned else values)


def _floats(
    rng: np.random.Generator, shape: tuple[int, ...], landmarks: Sequence[float], finite: bool
) -> Array:
    noise = rng.standard_normal(shape)
    centre = rng.choice([x for x in landmarks if abs(x) < 1e4] or [0.0])
    # The first keeps a product of matrices as large as its factors.
    styles = [noise / math.sqrt(max((1, *shape))), noise, abs(noise), -abs(noise), 10 * noise]
    styles += [centre + noise / 4, np.round(noise), np.full(shape, centre)]
    values = np.array(styles[rng.integers(len(styles))])
    if not finite and values.size and rng.random() < 0.5:
        values.flat[rng.integers(values.size)] = rng.choice([np.nan, np.inf, -np.inf])
    return values
