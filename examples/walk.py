"""Prints the StableHLO of 64 walkers, each of which starts afresh when it strays."""

import jax
import jax.numpy as jnp


def step(x, w):
    fresh = jnp.tanh(x @ w)
    return jnp.where(x[0] > 3, fresh, x + 1)


batched = jax.jit(jax.vmap(step, (0, None)))
print(batched.lower(jnp.ones((64, 256)), jnp.ones((256, 256))).as_text(debug_info=True))
