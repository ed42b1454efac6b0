"""Small programs that compile quickly, whose variants the kernel price is asked to rank."""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from benchmarks.workloads import Workload, by_name
from benchmarks.workloads.inputs import key, normal


def walks_with_reset() -> Workload:
    def walk(x, pushes, fresh):
        def step(x, push):
            x = x + 0.1 * push
            x = lax.cond(x[0] > 3, lambda: jnp.tanh(jnp.sin(x) @ fresh), lambda: x)
            return x, x

        return lax.scan(step, x, pushes)[1]

    inputs = normal(0, 32, 48), normal(1, 32, 24, 48), normal(2, 48, 48)
    return jax.vmap(walk, (0, 0, None)), inputs


def noisy_paths() -> Workload:
    def path(rng):
        def step(x, rng):
            x = 0.9 * x + jax.random.uniform(rng, x.shape)
            return x, x

        return lax.scan(step, jnp.zeros(4), jax.random.split(rng, 32))[1]

    return jax.vmap(path), (jax.random.split(key(), 64),)


def rotations() -> Workload:
    def compose(matrices):
        return lax.scan(lambda a, b: (a @ b / 2, a[0]), jnp.eye(4), matrices)

    return jax.vmap(compose), (normal(0, 64, 32, 4, 4),)


def least_squares() -> Workload:
    def fit(x, y):
        return jnp.linalg.solve(x.T @ x + jnp.eye(3), x.T @ y)

    return jax.vmap(fit), (normal(0, 256, 6, 3), normal(1, 256, 6))


def gaussian_densities() -> Workload:
    def density(root, x):
        factor = jnp.linalg.cholesky(root @ root.T + jnp.eye(3))
        z = jax.scipy.linalg.solve_triangular(factor, x, lower=True)
        return -z @ z / 2 - jnp.log(jnp.diag(factor)).sum()

    return jax.vmap(density), (normal(0, 512, 3, 3), normal(1, 512, 3))


def mixture_weights() -> Workload:
    def step(points, centres):
        weights = jax.nn.softmax(-((points[:, None] - centres) ** 2).sum(-1))
        return weights.T @ points / weights.sum(0)[:, None]

    return step, (normal(0, 2048, 3), normal(1, 5, 3))


def heat_equation() -> Workload:
    def step(_, u):
        around = sum(jnp.roll(u, shift, axis) for shift in (-1, 1) for axis in (0, 1))
        return u + 0.1 * (around - 4 * u)

    return lambda u: lax.fori_loop(0, 8, lambda k, u: step(k, step(k, u)), u), (normal(0, 64, 64),)


def blur_and_pool() -> Workload:
    def features(images, kernel):
        edges = jax.nn.relu(lax.conv(images, kernel, (1, 1), "SAME"))
        return lax.reduce_window(edges, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")

    return features, (normal(0, 8, 1, 32, 32), normal(1, 4, 1, 3, 3))


def inverse_sampling() -> Workload:
    def draw(logits, uniform):
        return (jnp.cumsum(jax.nn.softmax(logits)) < uniform).sum()

    return jax.vmap(draw), (normal(0, 512, 24), jax.random.uniform(key(), (512,)))


def histograms() -> Workload:
    def count(values):
        def step(counts, value):
            return counts.at[jnp.int32(jnp.abs(value) * 3)].add(1), None

        return lax.scan(step, jnp.zeros(8, jnp.int32), values)[0]

    return jax.vmap(count), (normal(0, 128, 64),)


def newton_roots() -> Workload:
    def root(a):
        def step(carry):
            x, count, trace = carry
            return (x + a / x) / 2, count + 1, trace.at[count].set(x)

        def goes_on(carry):
            return (jnp.abs(carry[0] ** 2 - a) > 1e-3 * a) & (carry[1] < 64)

        return lax.while_loop(goes_on, step, (a, 0, jnp.zeros(64)))

    return jax.vmap(root), (jnp.exp(3 * normal(0, 256)),)


def first_columns() -> Workload:
    return lambda x, w: jnp.tanh(x @ w)[:, :16], (normal(0, 128, 64), normal(1, 64, 128))


def pair_forces() -> Workload:
    def energy(x):
        return jnp.exp(-((x[:, None] - x) ** 2).sum(-1)).sum()

    return jax.grad(energy), (normal(0, 96, 3),)


def table_lookups() -> Workload:
    def look_up(table, x):
        place = jnp.clip(jnp.int32(x + 2), 0, 2)
        return table[place] + (x + 2 - place) * (table[place + 1] - table[place])

    return jax.vmap(look_up), (normal(0, 64, 4), normal(1, 64, 256))


WORKLOADS = by_name(
    walks_with_reset,
    noisy_paths,
    rotations,
    least_squares,
    gaussian_densities,
    mixture_weights,
    heat_equation,
    blur_and_pool,
    inverse_sampling,
    histograms,
    newton_roots,
    first_columns,
    pair_forces,
    table_lookups,
)
