"""What the source of a generated program may use."""

from functools import cache, partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

LANES = 4
WIDE = 96
"""The side of a matrix whose products are worth a branch."""
SIDE = 12
"""Of an image."""
_LAYOUT = ("NHWC", "HWIO", "NHWC")


def small(x):
    """A whole number from -9 to 9 that, unlike a clipped one, depends on all of `x`."""
    return lax.rem(x, jnp.asarray(10, x.dtype))


def tied(x, variable):
    """`x`, but with a derivative."""
    return x + jnp.resize(variable - lax.stop_gradient(variable), jnp.shape(x))


def spread(x, *shape):
    """Its period is odd, so that no two rows are alike."""
    return jnp.resize(x.ravel()[1:], shape)


def folded(x):
    """A matrix to which each element of `x` contributes."""
    flat = jnp.pad(x.ravel(), (0, -x.size % LANES**2))
    return flat.reshape(-1, LANES, LANES).sum(0)


def regular(m, size):
    """Well conditioned, whatever the elements from -9 to 9."""
    return m[..., :size, :size] + 40 * np.eye(size, dtype=np.float32)


def symmetric(m, signs, size):
    """Positive definite just where all of `signs` hold."""
    return (m + m.T)[:size, :size] + jnp.diag(jnp.where(signs[:size], 80.0, -80.0))


def triangular(m, mask):
    """Singular unless all of `mask` holds."""
    return jnp.tril(m, -1) + jnp.diag(jnp.where(mask, 32.0, 0.0))


def padded(x):
    return jnp.pad(x, [(0, LANES - size) for size in x.shape])


def convolved(image, weights, channels, features, window, stride, padding, dilation):
    """With several channels, it is depthwise."""
    kernel = spread(weights, window, window, 1, channels * features)
    return lax.conv_general_dilated(
        spread(image, 2, SIDE, SIDE, channels),
        kernel,
        (stride, stride),
        padding,
        rhs_dilation=(dilation, dilation),
        dimension_numbers=_LAYOUT,
        feature_group_count=channels,
    )


def pooled(image, combine, window, stride, padding):
    start = {lax.max: -np.inf, lax.min: np.inf, lax.add: 0.0}[combine]
    windows, strides = (1, window, window, 1), (1, stride, stride, 1)
    return lax.reduce_window(
        spread(image, 2, SIDE, SIDE, 3), start, combine, windows, strides, padding
    )


def pulled_back(function, x, cotangent):
    result, pull = jax.vjp(function, x)
    return pull(spread(cotangent, *result.shape))[0]


def in_loop(function, x):
    """XLA lays out and fuses ops in a loop by other rules."""
    return lax.map(function, jnp.stack([x, -x]))[1]


def masked(mask, update, x, *others):
    """`update` on the rows of `x` that are on, as a `cond` or a `while_loop` under `vmap` does."""
    return jax.vmap(lambda on, row, *rest: jnp.where(on, update(row, *rest), row))(mask, x, *others)


def repeated(step, x, trips):
    return lax.fori_loop(0, trips, lambda _, y: step(y), x)


@cache
def mesh():
    return Mesh(np.reshape(jax.devices()[:4], (2, 2)), ("x", "y"))


def sharding(*axes):
    return NamedSharding(mesh(), PartitionSpec(*axes))


def per_device(function, axes):
    """Like `vmap`, but each half of the mesh computes one lane and repeats it."""

    @partial(
        jax.shard_map,
        mesh=mesh(),
        in_specs=PartitionSpec("x"),
        out_specs=PartitionSpec("x"),
        axis_names=set(axes),
        check_vma=False,
    )
    def mapped(*blocks):
        return tuple(jnp.stack([each, each]) for each in function(*(each[0] for each in blocks)))

    return mapped
