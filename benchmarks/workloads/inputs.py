"""Random inputs that are the same in every run."""

from __future__ import annotations

import jax


def key(seed: int = 0) -> jax.Array:
    return jax.random.PRNGKey(seed)


def normal(seed: int, *shape: int) -> jax.Array:
    return jax.random.normal(key(seed), shape)
