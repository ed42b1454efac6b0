"""Batched programs on public libraries: vmap outside, loops in scan, grad inside.

egsink's rules and costs were tuned on these.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from benchmarks.workloads import Workload, by_name
from benchmarks.workloads.inputs import key, normal

# Reinforcement learning


def ppo_cartpole() -> Workload:
    """One PPO update: 64 environments x 32 steps, GAE, then 2 epochs of 4 minibatches."""
    import flax.linen as nn
    import gymnax
    import optax

    envs, steps = 64, 32
    env, settings = gymnax.make("CartPole-v1")

    class ActorCritic(nn.Module):
        @nn.compact
        def __call__(self, x):
            def tower(size):
                return nn.Dense(size)(nn.tanh(nn.Dense(64)(nn.tanh(nn.Dense(64)(x)))))

            return nn.log_softmax(tower(2)), tower(1)[..., 0]

    net = ActorCritic()
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), optax.adam(2.5e-4, eps=1e-5))

    def chosen(logp, action):
        return jnp.take_along_axis(logp, action[:, None], 1)[:, 0]

    def loss(parameters, batch):
        seen, action, old, advantage, target = batch
        logp, value = net.apply(parameters, seen)
        ratio = jnp.exp(chosen(logp, action) - old)
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        actor = -jnp.minimum(ratio * advantage, ratio.clip(0.8, 1.2) * advantage).mean()
        entropy = -(jnp.exp(logp) * logp).sum(-1).mean()
        return actor + 0.25 * ((value - target) ** 2).mean() - 0.01 * entropy

    def update(parameters, rng):
        start, play, shuffle = jax.random.split(rng, 3)

        def act(carry, rng):
            seen, state = carry
            choose, move = jax.random.split(rng)
            logp, value = net.apply(parameters, seen)
            action = jax.random.categorical(choose, logp)
            after, state, reward, done, *_ = jax.vmap(env.step, (0, 0, 0, None))(
                jax.random.split(move, envs), state, action, settings
            )
            return (after, state), (seen, action, chosen(logp, action), value, reward, done)

        first = jax.vmap(env.reset, (0, None))(jax.random.split(start, envs), settings)
        (last, _), played = lax.scan(act, first, jax.random.split(play, steps))
        seen, action, logp, value, reward, done = played

        def look_back(carry, now):
            advantage, following = carry
            value, reward, done = now
            delta = reward + 0.99 * following * (1 - done) - value
            advantage = delta + 0.99 * 0.95 * (1 - done) * advantage
            return (advantage, value), advantage

        end = jnp.zeros(envs), net.apply(parameters, last)[1]
        advantage = lax.scan(look_back, end, (value, reward, done), reverse=True, unroll=16)[1]
        data = seen, action, logp, advantage, advantage + value
        data = jax.tree.map(lambda x: x.reshape(envs * steps, *x.shape[2:]), data)

        def descend(carry, batch):
            parameters, state = carry
            value, gradients = jax.value_and_grad(loss)(parameters, batch)
            updates, state = optimizer.update(gradients, state)
            return (optax.apply_updates(parameters, updates), state), value

        def epoch(carry, rng):
            order = jax.random.permutation(rng, envs * steps).reshape(4, -1)
            return lax.scan(descend, carry, jax.tree.map(lambda x: x[order], data))

        carry = parameters, optimizer.init(parameters)
        (parameters, _), losses = lax.scan(epoch, carry, jax.random.split(shuffle, 2))
        return parameters, losses

    return update, (net.init(key(1), jnp.zeros((1, 4))), key())


def gymnax_breakout_64() -> Workload:
    """64 MinAtar environments, 32 random steps, with automatic reset."""
    import gymnax

    env, settings = gymnax.make("Breakout-MinAtar")

    def rollout(rng):
        def step(state, rng):
            choose, move = jax.random.split(rng)
            action = env.action_space(settings).sample(choose)
            seen, state, reward, *_ = env.step(move, state, action, settings)
            return state, (seen, reward)

        return lax.scan(step, env.reset(rng, settings)[1], jax.random.split(rng, 32))[1]

    return jax.vmap(rollout), (jax.random.split(key(), 64),)


def jumanji_snake_64() -> Workload:
    """64 games of Snake, 32 random steps, with automatic reset."""
    import jumanji
    from jumanji.wrappers import AutoResetWrapper

    envs, steps = 64, 32
    env = AutoResetWrapper(jumanji.make("Snake-v1"))

    def rollout(rng):
        def step(carry, rng):
            state, timestep = carry
            logits = jnp.where(timestep.observation.action_mask, 0.0, -1e9)
            state, timestep = env.step(state, jax.random.categorical(rng, logits))
            return (state, timestep), (timestep.reward, timestep.observation)

        return lax.scan(step, env.reset(rng), jax.random.split(rng, steps))[1]

    return jax.vmap(rollout), (jax.random.split(key(), envs),)


def pgx_go9_32() -> Workload:
    """32 games of Go on 9 x 9 points, 16 random moves, with automatic reset."""
    import pgx
    from pgx.experimental import auto_reset

    games, moves = 32, 16
    env = pgx.make("go_9x9")
    play = jax.vmap(auto_reset(env.step, env.init))

    def run(rng):
        def step(state, rng):
            choose, move = jax.random.split(rng)
            action = jax.random.categorical(choose, jnp.where(state.legal_action_mask, 0.0, -1e9))
            state = play(state, action, jax.random.split(move, games))
            return state, (state.rewards, state.observation)

        start = jax.vmap(env.init)(jax.random.split(rng, games))
        return lax.scan(step, start, jax.random.split(rng, moves))[1]

    return run, (key(),)


def xminigrid_64() -> Workload:
    """64 DoorKey environments, 32 random steps, with automatic reset."""
    import xminigrid
    from xminigrid.wrappers import GymAutoResetWrapper

    env, settings = xminigrid.make("MiniGrid-DoorKey-8x8")
    env = GymAutoResetWrapper(env)

    def rollout(rng):
        def step(timestep, rng):
            action = jax.random.randint(rng, (), 0, env.num_actions(settings))
            timestep = env.step(settings, timestep, action)
            return timestep, (timestep.reward, timestep.observation)

        return lax.scan(step, env.reset(settings, rng), jax.random.split(rng, 32))[1]

    return jax.vmap(rollout), (jax.random.split(key(), 64),)


def mctx_gumbel() -> Workload:
    """Gumbel MuZero search: 16 roots, 32 simulations, a small learned model."""
    import mctx

    def recurrent(weights, rng, action, hidden):
        hidden = jnp.tanh(hidden @ weights["move"] + weights["action"][action])
        out = mctx.RecurrentFnOutput(
            reward=hidden[:, 0],
            discount=jnp.full(len(hidden), 0.99),
            prior_logits=hidden @ weights["policy"],
            value=hidden[:, 1],
        )
        return out, hidden

    def search(weights, hidden, rng):
        root = mctx.RootFnOutput(
            prior_logits=hidden @ weights["policy"], value=hidden[:, 1], embedding=hidden
        )
        found = mctx.gumbel_muzero_policy(weights, rng, root, recurrent, num_simulations=32)
        return found.action, found.action_weights

    weights = {
        "move": normal(1, 64, 64) / 8,
        "action": normal(2, 8, 64),
        "policy": normal(3, 64, 8) / 8,
    }
    return search, (weights, normal(4, 16, 64), key())


# Physics

HOPPER = """
<mujoco>
  <option timestep="0.005" iterations="4" ls_iterations="6"/>
  <worldbody>
    <geom type="plane" size="5 5 .1"/>
    <body pos="0 0 .62">
      <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/><joint axis="0 1 0"/>
      <geom type="capsule" fromto="0 0 0 0 0 .3" size=".05" contype="0" conaffinity="0"/>
      <body>
        <joint name="hip" axis="0 1 0" range="-60 60" damping="1"/>
        <geom type="capsule" fromto="0 0 0 0 0 -.58" size=".04" contype="0" conaffinity="0"/>
        <body pos="0 0 -.58">
          <joint name="ankle" axis="0 1 0" range="-45 45" damping="1"/>
          <geom type="capsule" fromto="-.1 0 0 .2 0 0" size=".04"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="hip" gear="10"/><motor joint="ankle" gear="10"/></actuator>
</mujoco>
"""


def mjx_hopper_32() -> Workload:
    """32 one-legged robots with contact, 8 MJX steps."""
    import mujoco
    from mujoco import mjx

    model = mjx.put_model(mujoco.MjModel.from_xml_string(HOPPER))
    start = mjx.make_data(model)

    def rollout(controls):
        def step(data, control):
            data = mjx.step(model, data.replace(ctrl=control))
            return data, data.qpos

        return lax.scan(step, start, controls)[1]

    return jax.vmap(rollout), (normal(0, 32, 8, 2),)


def jaxcfd_turbulence() -> Workload:
    """Twenty Navier-Stokes steps on a 64 x 64 periodic grid."""
    import jax_cfd.base as cfd

    grid = cfd.grids.Grid((64, 64), domain=((0, 2 * jnp.pi),) * 2)
    step = cfd.equations.semi_implicit_navier_stokes(
        density=1.0, viscosity=1e-3, dt=0.01, grid=grid
    )
    edges = cfd.boundaries.periodic_boundary_conditions(2)

    def run(velocity):
        fields = tuple(
            cfd.grids.GridVariable(cfd.grids.GridArray(u, face, grid), edges)
            for u, face in zip(velocity, grid.cell_faces, strict=True)
        )
        return [field.data for field in cfd.funcutils.repeated(step, 20)(fields)]

    return run, (normal(0, 2, 64, 64) / 4,)


# Statistics


def hierarchical_regression(x: jax.Array, group: jax.Array, y: jax.Array) -> None:
    import numpyro
    import numpyro.distributions as dist

    scale = numpyro.sample("scale", dist.HalfNormal(1.0))
    offsets = numpyro.sample("offsets", dist.Normal().expand([10]).to_event(1))
    slopes = numpyro.sample("slopes", dist.Normal().expand([8]).to_event(1))
    with numpyro.plate("rows", len(x)):
        numpyro.sample("y", dist.Bernoulli(logits=x @ slopes + scale * offsets[group]), obs=y)


def regression_data() -> tuple[jax.Array, ...]:
    x = normal(0, 200, 8)
    return x, jnp.arange(200) % 10, (x[:, 0] + normal(1, 200) > 0).astype(jnp.int32)


def numpyro_nuts_4() -> Workload:
    """Four vectorized NUTS chains, 10 draws each, at a fixed step size."""
    from numpyro.infer import NUTS

    data = regression_data()
    kernel = NUTS(hierarchical_regression, step_size=0.1, adapt_step_size=False, max_tree_depth=6)
    start = kernel.init(jax.random.split(key(), 4), 0, model_args=data)

    def run(state, data):
        def step(state, _):
            state = kernel.sample(state, data, {})
            return state, state.z

        return lax.scan(step, state, length=10)[1]

    return run, (jax.tree.map(jnp.asarray, start), data)


def numpyro_svi() -> Workload:
    """A hundred steps of mean-field variational inference."""
    from numpyro.infer import SVI, Trace_ELBO, autoguide
    from numpyro.optim import Adam

    data = regression_data()
    model = hierarchical_regression
    svi = SVI(model, autoguide.AutoNormal(model), Adam(1e-2), Trace_ELBO())

    def run(state, data):
        return lax.scan(lambda state, _: svi.update(state, *data), state, length=100)

    return run, (svi.init(key(), *data), data)


def dynamax_kalman_grad() -> Workload:
    """The gradient of a Kalman filter's likelihood, on 8 sequences of 100 steps."""
    from dynamax.linear_gaussian_ssm import LinearGaussianSSM

    model = LinearGaussianSSM(4, 2)
    parameters, _ = model.initialize(key())

    def loss(parameters, sequences):
        return -jax.vmap(lambda y: model.marginal_log_prob(parameters, y))(sequences).mean()

    return jax.value_and_grad(loss), (parameters, normal(1, 8, 100, 2))


# Optimization


def ott_sinkhorn() -> Workload:
    """The entropic transport cost between two clouds of 128 points, and its gradient."""
    from ott.geometry import pointcloud
    from ott.solvers import linear

    def cost(x, y):
        return linear.solve(
            pointcloud.PointCloud(x, y, epsilon=0.5), max_iterations=200
        ).reg_ot_cost

    return jax.value_and_grad(cost), (normal(0, 128, 3), normal(1, 128, 3) + 1)


def evosax_cmaes() -> Workload:
    """Twenty generations of CMA-ES: 32 candidates in 16 dimensions."""
    from evosax.algorithms import CMA_ES

    strategy = CMA_ES(population_size=32, solution=jnp.zeros(16))
    settings = strategy.default_params

    def run(mean, rng):
        def generation(state, rng):
            ask, tell = jax.random.split(rng)
            x, state = strategy.ask(ask, state, settings)
            fitness = (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1)
            state, _ = strategy.tell(tell, x, fitness, state, settings)
            return state, fitness.min()

        start = strategy.init(rng, mean, settings)
        return lax.scan(generation, start, jax.random.split(rng, 20))[1]

    return run, (jnp.zeros(16), key())


# Neural networks


def transformer() -> Any:
    import flax.linen as nn

    class Transformer(nn.Module):
        @nn.compact
        def __call__(self, tokens, train=False):
            x = nn.Embed(256, 64)(tokens)
            mask = nn.make_causal_mask(tokens)
            for _ in range(2):
                attend = nn.MultiHeadDotProductAttention(4, dropout_rate=0.1)
                x += attend(nn.LayerNorm()(x), mask=mask, deterministic=not train)
                wide = nn.gelu(nn.Dense(256)(nn.LayerNorm()(x)))
                x += nn.Dropout(0.1, deterministic=not train)(nn.Dense(64)(wide))
            return nn.Dense(256)(nn.LayerNorm()(x))

    return Transformer()


def flax_transformer_train() -> Workload:
    """One AdamW step of a two-layer language model with dropout, on 8 x 32 tokens."""
    import optax

    model = transformer()
    schedule = optax.warmup_cosine_decay_schedule(1e-5, 1e-3, 100, 1000)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule))

    def step(parameters, state, tokens, rng):
        def loss(parameters):
            logits = model.apply(parameters, tokens[:, :-1], True, rngs={"dropout": rng})
            return optax.softmax_cross_entropy_with_integer_labels(logits, tokens[:, 1:]).mean()

        value, gradients = jax.value_and_grad(loss)(parameters)
        updates, state = optimizer.update(gradients, state, parameters)
        return optax.apply_updates(parameters, updates), state, value

    tokens = jax.random.randint(key(), (8, 33), 0, 256)
    parameters = jax.jit(model.init)(key(1), tokens[:, :-1])
    return step, (parameters, optimizer.init(parameters), tokens, key(2))


def flax_lstm_grad() -> Workload:
    """The gradient of an LSTM over 16 sequences of 64 steps."""
    import flax.linen as nn

    model = nn.RNN(nn.OptimizedLSTMCell(64))
    x = normal(0, 16, 64, 32)

    def loss(parameters, x):
        return jnp.mean(model.apply(parameters, x) ** 2)

    return jax.value_and_grad(loss), (jax.jit(model.init)(key(1), x), x)


def equinox_cnn_train() -> Workload:
    """One Adam step of a small convolutional classifier, on 16 images."""
    import equinox as eqx
    import optax

    a, b, c = jax.random.split(key(), 3)
    layers = [
        eqx.nn.Conv2d(1, 8, 3, key=a),
        eqx.nn.Lambda(jax.nn.relu),
        eqx.nn.MaxPool2d(2, 2),
        eqx.nn.Conv2d(8, 16, 3, key=b),
        eqx.nn.Lambda(jax.nn.relu),
        eqx.nn.Lambda(jnp.ravel),
        eqx.nn.Linear(16 * 11 * 11, 10, key=c),
    ]
    parameters, static = eqx.partition(eqx.nn.Sequential(layers), eqx.is_array)
    optimizer = optax.adam(1e-3)

    def step(parameters, state, images, labels):
        def loss(parameters):
            logits = jax.vmap(eqx.combine(parameters, static))(images)
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

        value, gradients = jax.value_and_grad(loss)(parameters)
        updates, state = optimizer.update(gradients, state)
        return eqx.apply_updates(parameters, updates), state, value

    return step, (
        parameters,
        optimizer.init(parameters),
        normal(1, 16, 1, 28, 28),
        jnp.arange(16) % 10,
    )


WORKLOADS = by_name(
    ppo_cartpole,
    gymnax_breakout_64,
    jumanji_snake_64,
    pgx_go9_32,
    xminigrid_64,
    mctx_gumbel,
    mjx_hopper_32,
    jaxcfd_turbulence,
    numpyro_nuts_4,
    numpyro_svi,
    dynamax_kalman_grad,
    ott_sinkhorn,
    evosax_cmaes,
    flax_transformer_train,
    flax_lstm_grad,
    equinox_cnn_train,
)
