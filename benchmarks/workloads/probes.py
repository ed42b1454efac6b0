"""Loops around one or a few ops, to whose times the table of the kernel price is fitted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from benchmarks.workloads import Workload

Shape = tuple[int, ...]
Probe = tuple[str, Workload]
Function = Callable[..., Any]

POINTWISE: dict[str, Function] = {
    "cheap": lambda x, y: jnp.maximum(x * y - x, y) * x + y,
    "divide": lambda x, y: y / x,
    "root": lambda x, y: jnp.sqrt(x) + y,
    "exponential": lambda x, y: jnp.exp(-x) + y,
    "tanh and log": lambda x, y: jnp.tanh(x) - jnp.log(y),
    "sine": lambda x, y: jnp.sin(x) + y * y,
    "power": lambda x, y: jnp.power(x, y) + 1,
}


def probes() -> Iterator[Probe]:
    for family in (_overheads, _pointwise, _movement, _reductions, _products, _libraries):
        yield from family()


def _uniform(shape: Shape) -> np.ndarray:
    return np.random.default_rng(shape).uniform(0.5, 1.5, shape).astype(np.float32)


def _indices(count: int, bound: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, bound, count, np.int32)


def _probe(name: str, function: Function, *inputs: Shape | np.ndarray, trips: int = 32) -> Probe:
    """Each trip changes one element of the first input, so that XLA cannot hoist the function."""
    arrays = tuple(_uniform(each) if isinstance(each, tuple) else each for each in inputs)

    def run(first, *others):
        def trip(number, carry):
            corner = jnp.full((1,) * first.ndim, 1 + number * 1e-3, first.dtype)
            changed = lax.dynamic_update_slice(carry[0], corner, (0,) * first.ndim)
            return changed, function(changed, *others)

        empty = jax.tree.map(jnp.zeros_like, jax.eval_shape(function, first, *others))
        return lax.fori_loop(0, trips, trip, (first, empty))[1]

    return f"{name}, {'x'.join(map(str, arrays[0].shape))}", (run, arrays)


def _chain(function: Function, length: int) -> Function:
    def run(x, *others):
        for _ in range(length):
            x = function(x, *others)
        return x

    return run


def _apart(function: Function) -> Function:
    """A sort keeps XLA from making one kernel of the loop."""
    return lambda x: (function(x), jnp.sort(x.ravel()[:2]))


def _overheads() -> Iterator[Probe]:
    def branch(x):
        return lax.cond(x[0] > 1.1, lambda: jnp.sqrt(x) * 0.75, lambda: x * x * 0.5 + 0.75)

    def spread(x):
        return [x * (k + 2) for k in range(24)]

    for name, body in {"kernels": spread, "branches": _chain(branch, 12)}.items():
        yield _probe(f"{name} in one", body, (8,), trips=500)
        yield _probe(f"{name} apart", _apart(body), (8,), trips=200)


def _pointwise() -> Iterator[Probe]:
    def bounded(function, x, y):
        return jnp.minimum(jnp.abs(function(x, y)), y) + 0.5

    def shifted(function, x):
        return function(jnp.roll(x, 1, 1), jnp.roll(x, -1, 1))

    for name, function in POINTWISE.items():
        yield _probe(name, _chain(partial(bounded, function), 4), (64, 128), (64, 128))
        yield _probe(f"{name} of two rolls", partial(shifted, function), (64, 64))
        yield _probe(f"{name} of two rolls apart", _apart(partial(shifted, function)), (64, 64))
    yield _probe("long chain", _chain(POINTWISE["cheap"], 12), (64, 128), (64, 128))
    yield _probe("narrow chain", lambda x, y: x * y[:, None] + x * x, (4096, 3), (4096,))
    for shape in (64, 64), (128, 256), (512, 1024), (1024, 1024):
        yield _probe("store", lambda x: x + 1, shape, trips=16 if shape[0] > 128 else 128)


def _movement() -> Iterator[Probe]:
    for shape in (64, 64), (256, 192):
        yield _probe("transpose", lambda x: x.T + 1, shape)
        yield _probe("every other column", lambda x: x[:, ::2] + 1, shape)
        yield _probe("reverse", lambda x: x[:, ::-1] + 1, shape)
        yield _probe("pad", lambda x: jnp.pad(x, 1) + 1, shape)
        yield _probe("roll", lambda x: jnp.roll(x, 1, 1) + 1, shape)
    for shape in (64, 64, 4), (32, 32, 24):
        yield _probe("transpose of rows", lambda x: x.swapaxes(0, 1) + 1, shape)
    yield _probe("stack of columns", lambda x: jnp.stack([x, x * x, x + 1], -1), (4096,))
    yield _probe("join of many", lambda x, y: jnp.hstack([x, y] * 6), (256, 4), (256, 4))
    yield _probe("update of a column", lambda x, y: lax.dynamic_update_slice(x, y, (0, 1)),
                 (2048, 4), (2048, 1))  # fmt: skip
    for shape in (4096,), (256, 32):
        places = _indices(shape[0], shape[0])
        yield _probe("gather", lambda x, i: x[i], shape, places)
        yield _probe("scatter", lambda x, i: jnp.zeros_like(x).at[i].add(x), shape, places)


def _reductions() -> Iterator[Probe]:
    def pool(x, side=2):
        return lax.reduce_window(x, -np.inf, lax.max, (1, side, side), (1, side, side), "VALID")

    for shape in (512, 4), (128, 24), (32, 96), (256, 256):
        yield _probe("sum of rows", lambda x: x.sum(1), shape)
    for shape in (16, 192), (96, 32), (256, 256):
        yield _probe("sum of columns", lambda x: x.sum(0), shape)
    for shape in (256, 8), (16, 256):
        yield _probe("argmax", lambda x: x.argmax(1), shape)
        yield _probe("running sum", lambda x: x.cumsum(1), shape)
        yield _probe("sort", lambda x: x.sort(1), shape, trips=4)
    for shape in (4, 24, 24), (32, 24, 24):
        yield _probe("pool", partial(pool, side=3), shape)
        yield _probe("pool gradient", jax.grad(lambda x: pool(x).sum()), shape, trips=8)


def _products() -> Iterator[Probe]:
    for rows, terms, columns in (16, 32, 16), (32, 64, 64), (48, 48, 48), (128, 256, 128):
        yield _probe("product", jnp.matmul, (rows, terms), (terms, columns))
    yield _probe("product with a transpose", lambda x, y: x @ y.T, (8, 8), (8, 8), trips=200)
    for side in 64, 256:
        yield _probe("product with a vector", jnp.matmul, (side, side), (side,))
    for shape in (512, 2, 2), (128, 6, 6), (16, 40, 40):
        yield _probe("batch of products", jnp.matmul, shape, shape)
    yield _probe("batch of vector products", jnp.matvec, (512, 4, 4), (512, 4))
    yield _probe("batch of integer products", jnp.matmul, *[np.ones((4, 40, 40), np.int32)] * 2)


def _libraries() -> Iterator[Probe]:
    def convolve(x, kernel, layout=("NHWC", "HWIO", "NHWC")):
        return lax.conv_general_dilated(x, kernel, (1, 1), "VALID", dimension_numbers=layout)

    for channels, side in (1, 3), (4, 1), (16, 3), (8, 5):
        shapes = (4, 16, 16, channels), (side, side, channels, 16)
        yield _probe(f"convolution by {side}x{side}", convolve, *shapes, trips=8)
    channels_first = partial(convolve, layout=("NCHW", "OIHW", "NCHW"))
    yield _probe("convolution, channels first", channels_first, (2, 4, 12, 12), (4, 4, 3, 3))
    for batch, order in (1, 4), (64, 3), (16, 12), (2, 48):
        matrices = _uniform((batch, order, order)) / order / 4 + np.eye(order, dtype=np.float32)
        solve = partial(lax.linalg.triangular_solve, left_side=True)
        yield _probe("cholesky", partial(lax.linalg.cholesky, symmetrize_input=False), matrices)
        yield _probe("triangular solve", solve, matrices, matrices.shape)
    for shape in (1, 64), (32, 256):
        yield _probe("fft", jnp.fft.rfft, shape)
