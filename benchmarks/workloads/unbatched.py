"""Programs without vmap, in which a condition is a scalar. Most only call a public library."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy import special

from benchmarks.workloads import Workload

KEY = jax.random.PRNGKey(0)


def training(optimizer_from: Callable[[Any], Any]) -> Workload:
    """Sixteen steps of a three-layer network. `optimizer_from` is given the module optax."""
    import optax

    optimizer = optimizer_from(optax)
    data, *keys = jax.random.split(KEY, 4)

    def loss(weights, x):
        for w in weights:
            x = jnp.tanh(x @ w)
        return jnp.mean(x**2)

    def step(carry, batch):
        weights, state = carry
        value, gradients = jax.value_and_grad(loss)(weights, batch)
        updates, state = optimizer.update(gradients, state, weights)
        return (optax.apply_updates(weights, updates), state), value

    def run(weights, batches):
        (weights, _), losses = lax.scan(step, (weights, optimizer.init(weights)), batches)
        return weights, losses

    weights = [jax.random.normal(key, (256, 256)) / 16 for key in keys]
    return run, (weights, jax.random.normal(data, (16, 32, 256)))


def rollout(name: str) -> Workload:
    """Two hundred random steps in one environment, which resets itself at an episode's end."""
    import gymnax

    env, settings = gymnax.make(name)

    def step(state, key):
        choose, move = jax.random.split(key)
        action = env.action_space(settings).sample(choose)
        seen, state, reward, *_ = env.step(move, state, action, settings)
        return state, (reward, jax.tree.map(jnp.sum, seen))

    def run(key):
        return lax.scan(step, env.reset(key, settings)[1], jax.random.split(key, 200))[1]

    return run, (KEY,)


def ode() -> Workload:
    import diffrax

    a = jax.random.normal(KEY, (48, 48)) / 7
    term = diffrax.ODETerm(lambda t, y, _: jnp.tanh(a @ y) - y)
    options = {
        "saveat": diffrax.SaveAt(ts=jnp.linspace(0, 10, 20)),
        "stepsize_controller": diffrax.PIDController(rtol=1e-5, atol=1e-6),
        "throw": False,
    }
    solve = partial(diffrax.diffeqsolve, term, diffrax.Tsit5(), 0, 10, None, **options)
    return lambda y: solve(y).ys, (jnp.ones(48),)


def nuts() -> Workload:
    import blackjax

    x = jax.random.normal(KEY, (200, 20))
    kernel = blackjax.nuts(lambda w: -jnp.logaddexp(0, x @ w).sum() - w @ w / 2, 0.05, jnp.ones(20))

    def step(state, key):
        state, _ = kernel.step(key, state)
        return state, state.position

    return lambda k: lax.scan(step, kernel.init(jnp.zeros(20)), jax.random.split(k, 20))[1], (KEY,)


def one_by_one(function: Callable[..., Any], inputs: jax.Array) -> Workload:
    return partial(lax.map, function), (inputs,)


def refresh() -> Workload:
    """A select between expensive work and none, with a false condition."""

    def step(refresh, x):
        return jnp.where(refresh, jnp.tanh(x @ x) @ x, x)

    return step, (jnp.array(False), jnp.ones((256, 256)))


def perceptron() -> Workload:
    """The gradient of a plain network, in which there is nothing to skip."""
    data, *keys = jax.random.split(KEY, 5)

    def loss(weights, x):
        for w in weights:
            x = jax.nn.relu(x @ w)
        return jnp.mean(x**2)

    weights = [jax.random.normal(key, (256, 256)) / 12 for key in keys]
    return jax.grad(loss), (weights, jax.random.normal(data, (64, 256)))


def matrix_chain() -> Workload:
    """Its wide product comes first. On small whole numbers, any grouping gives the same result."""
    shapes = (1000, 100), (100, 1500), (1500, 80)
    keys = jax.random.split(KEY, 3)
    factors = (
        jax.random.randint(key, shape, -4, 5) for key, shape in zip(keys, shapes, strict=True)
    )
    return lambda a, b, c: a @ b @ c, tuple(factor.astype(jnp.float32) for factor in factors)


def periodic_evaluation() -> Workload:
    """Gradient descent that keeps the loss on held-out data of every twentieth step."""
    shapes = (16, 128), (2048, 128), (128, 32)
    data = tuple(map(jax.random.normal, jax.random.split(KEY, 3), shapes))

    def run(training, held_out, weights):
        def loss(weights, x):
            return jnp.mean(jnp.tanh(x @ weights / 11) ** 2)

        def step(carry, number):
            weights, last = carry
            weights = weights - jax.grad(loss)(weights, training)
            last = jnp.where(number % 20 == 0, loss(weights, held_out), last)
            return (weights, last), last

        return lax.scan(step, (weights, 0.0), jnp.arange(100))[1]

    return run, data


def experts() -> Workload:
    """Each token goes to one of four layers, all of which are computed ahead of the switch."""

    def run(layers, tokens):
        def route(token):
            outputs = [jnp.tanh(token @ layer) for layer in layers]
            return lax.switch(jnp.argmax(token[:4]), [partial(jnp.add, y) for y in outputs], token)

        return lax.map(route, tokens)

    data, *keys = jax.random.split(KEY, 5)
    layers = [jax.random.normal(key, (256, 256)) / 16 for key in keys]
    return run, (layers, jax.random.normal(data, (64, 256)))


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "optax-accumulate-adamw": partial(
        training, lambda optax: optax.MultiSteps(optax.adamw(1e-3), 8)
    ),
    "optax-accumulate-muon": partial(
        training, lambda optax: optax.MultiSteps(optax.contrib.muon(1e-3), 8)
    ),
    "optax-clipped-adam": partial(
        training, lambda optax: optax.chain(optax.clip_by_global_norm(1.0), optax.adam(1e-3))
    ),
    "gymnax-cartpole": partial(rollout, "CartPole-v1"),
    "gymnax-breakout": partial(rollout, "Breakout-MinAtar"),
    "gymnax-freeway": partial(rollout, "Freeway-MinAtar"),
    "gymnax-rooms": partial(rollout, "FourRooms-misc"),
    "gymnax-deepsea": partial(rollout, "DeepSea-bsuite"),
    "diffrax-explicit": ode,
    "blackjax-nuts": nuts,
    "jax-poisson": partial(
        one_by_one,
        lambda key: jax.random.poisson(key, 4 + jax.random.uniform(key)),
        jax.random.split(KEY, 100),
    ),
    "jax-special": partial(
        one_by_one,
        lambda x: special.log_ndtr(x - 3) + special.ndtri(x / 7) + special.gammainc(2.5, x),
        jnp.linspace(0.1, 6, 500),
    ),
    "jax-expm": lambda: (jax.scipy.linalg.expm, (jax.random.normal(KEY, (96, 96)) / 30,)),
    "rare-refresh": refresh,
    "plain-mlp": perceptron,
    "matrix-chain": matrix_chain,
    "periodic-evaluation": periodic_evaluation,
    "experts": experts,
}
