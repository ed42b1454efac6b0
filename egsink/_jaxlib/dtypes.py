"""The numpy types of StableHLO's tensors."""

from __future__ import annotations

import re
from typing import Any

import jax
import jax.numpy as jnp

from egsink_mlir import types

_NAMES = {
    "i1": "bool",
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
_PREFIXES = {"i": "int", "ui": "uint", "f": "float"}


def array_type(type: str) -> Any:
    """A `ShapeDtypeStruct`, or None if no array has this type."""
    shaped = types.shaped(type) if type.startswith("tensor<") else None
    if shaped is None or shaped.shape is None or None in shaped.shape:
        return None
    name = _NAMES.get(shaped.element, "")
    if number := re.fullmatch(r"(i|ui|f)(2|4|8|16|32|64)", shaped.element):
        name = _PREFIXES[number[1]] + number[2]
    elif small := re.fullmatch(r"f([48])(E\w+)", shaped.element):
        name = f"float{small[1]}_{small[2].lower()}"
    if not hasattr(jnp, name):
        return None
    return jax.ShapeDtypeStruct(shaped.shape, jnp.dtype(name))  # type: ignore[no-untyped-call, unused-ignore]


def is_inexact(dtype: Any) -> bool:
    return bool(jnp.issubdtype(dtype, jnp.inexact))


def limits(dtype: Any) -> Any:
    """Like `numpy.finfo` and `iinfo`, which know no `bfloat16` or `int4`."""
    describe: Any = jnp.finfo if is_inexact(dtype) else jnp.iinfo
    return describe(dtype)
