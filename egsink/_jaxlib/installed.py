"""Whether JAX is there, without importing it."""

from __future__ import annotations

from importlib.util import find_spec

ADVICE = "install it with `pip install 'egsink[jax]'`"


def has_jax() -> bool:
    return all(find_spec(name) for name in ("jax", "jaxlib"))
