"""Batched programs on libraries that no rule or cost was tuned on.

They stand for the programs of users. Do not profile them or tune to them.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jax import lax

from benchmarks.workloads import Workload, by_name
from benchmarks.workloads.inputs import key, normal


def brax_ant_32() -> Workload:
    """32 four-legged robots under a linear policy, 4 steps, with Brax's training wrappers."""
    from brax import envs

    env = envs.create("ant", backend="spring", episode_length=1000, batch_size=32)
    # Brax checks this copy of the model by fields that newer MuJoCo lacks, and then leaves it be.
    env.unwrapped.sys = env.sys.replace(mj_model=None)

    def rollout(policy, state):
        def step(state, _):
            state = env.step(state, jnp.tanh(state.obs @ policy))
            return state, (state.obs, state.reward)

        return lax.scan(step, state, length=4)[1]

    state = jax.jit(env.reset)(key())
    return rollout, (normal(1, state.obs.shape[1], env.action_size) / 20, state)


def navix_64() -> Workload:
    """64 grid worlds with moving obstacles, 32 random steps, with automatic reset."""
    import navix

    env = navix.make("Navix-Dynamic-Obstacles-8x8-v0")

    def rollout(rng):
        start, play = jax.random.split(rng)

        def step(timestep, rng):
            timestep = env.step(timestep, env.action_space.sample(rng))
            return timestep, (timestep.reward, timestep.observation)

        return lax.scan(step, env.reset(start), jax.random.split(play, 32))[1]

    return jax.vmap(rollout), (jax.random.split(key(), 64),)


def jaxopt_curve_fits() -> Workload:
    """128 decay curves of 40 points, each fitted by Levenberg-Marquardt."""
    import jaxopt

    times = jnp.linspace(0, 4, 40)

    def curve(parameters):
        height, rate, floor = parameters
        return height * jnp.exp(-rate * times) + floor

    def residuals(parameters, seen):
        return curve(parameters) - seen

    solver = jaxopt.LevenbergMarquardt(
        residuals, maxiter=20, tol=1e-4, solver="cholesky", materialize_jac=True
    )

    def fit(seen):
        return solver.run(jnp.array([1.0, 1.0, 0.0]), seen).params

    truth = jnp.array([2.0, 1.3, 0.5]) + normal(0, 128, 3) / 5
    return jax.vmap(fit), (jax.vmap(curve)(truth) + normal(1, 128, 40) / 100,)


def tinygp_light_curves() -> Workload:
    """The likelihood and its gradient for 32 Gaussian processes, on 200 uneven times each."""
    from tinygp import GaussianProcess
    from tinygp.kernels import quasisep

    def loss(parameters, times, seen):
        scale, height, period, noise = jnp.exp(parameters)
        kernel = quasisep.Matern32(scale, height) + quasisep.Cosine(period)
        process = GaussianProcess(kernel, times, diag=noise**2, assume_sorted=True)
        return -process.log_probability(seen)

    times = jnp.sort(20 * jax.random.uniform(key(), (32, 200)))
    seen = jnp.sin(2 * times) + normal(1, 32, 200) / 2
    parameters = jnp.log(jnp.array([2.0, 0.5, 3.0, 0.5])) + normal(2, 32, 4) / 10
    return jax.vmap(jax.value_and_grad(loss)), (parameters, times, seen)


def e3nn_forces() -> Workload:
    """Energies and forces of 16 molecules of 12 atoms, by two equivariant convolutions."""
    import e3nn_jax as e3nn
    import haiku as hk
    import numpy as np

    atoms = 12
    senders, receivers = np.nonzero(~np.eye(atoms, dtype=bool))

    @hk.without_apply_rng
    @hk.transform
    def energy(positions, species):
        edges = e3nn.IrrepsArray("1o", positions[receivers] - positions[senders])
        lengths = e3nn.norm(edges).array[:, 0]
        harmonics = e3nn.spherical_harmonics("0e + 1o + 2e", edges, normalize=True)
        features = e3nn.IrrepsArray("8x0e", hk.Embed(4, 8)(species))
        for _ in range(2):
            messages = e3nn.tensor_product(features[senders], harmonics, filter_ir_out=["0e", "1o"])
            radial = e3nn.haiku.MultiLayerPerceptron(
                [16, messages.irreps.num_irreps], jax.nn.silu, output_activation=False
            )
            messages = messages * radial(e3nn.bessel(lengths, 8, 5.0))
            gathered = e3nn.scatter_sum(messages, dst=receivers, output_size=atoms) / atoms**0.5
            features = e3nn.gate(e3nn.haiku.Linear("12x0e + 4x1o")(gathered))
        return e3nn.haiku.Linear("0e")(features).array.sum()

    positions, species = 1.5 * normal(0, 16, atoms, 3), jax.random.randint(key(), (16, atoms), 0, 4)
    parameters = jax.jit(energy.init)(key(1), positions[0], species[0])
    predict = jax.vmap(jax.value_and_grad(energy.apply, argnums=1), (None, 0, 0))
    return predict, (parameters, positions, species)


def rlax_impala_grad() -> Workload:
    """IMPALA's loss and gradient for a recurrent agent, on 16 trajectories of 20 steps."""
    import distrax
    import haiku as hk
    import rlax

    steps, batch, choices = 21, 16, 6

    @hk.without_apply_rng
    @hk.transform
    def agent(frames, is_first):
        torso = hk.Sequential(
            [hk.Conv2D(16, 3, padding="VALID"), jax.nn.relu, hk.Flatten(), hk.Linear(64)]
        )
        core = hk.ResetCore(hk.GRU(64))
        seen = jax.nn.relu(hk.BatchApply(torso)(frames))
        hidden, _ = hk.dynamic_unroll(core, (seen, is_first), core.initial_state(batch))
        return hk.Linear(choices)(hidden), hk.Linear(1)(hidden)[..., 0]

    def trajectory_loss(logits, values, behaviour, actions, rewards, is_first):
        policy = distrax.Categorical(logits[:-1])
        ratios = distrax.importance_sampling_ratios(policy, distrax.Categorical(behaviour), actions)
        discounts = 0.99 * ~is_first[1:]
        trace = rlax.vtrace_td_error_and_advantage(
            values[:-1], values[1:], rewards, discounts, ratios
        )
        ones = jnp.ones_like(rewards)
        actor = rlax.policy_gradient_loss(logits[:-1], actions, trace.pg_advantage, ones)
        return actor + 0.25 * jnp.mean(trace.errors**2) - 0.01 * policy.entropy().mean()

    def loss(parameters, frames, is_first, *played):
        outputs = agent.apply(parameters, frames, is_first)
        return jax.vmap(trajectory_loss, 1)(*outputs, *played, is_first).mean()

    frames, is_first = normal(0, steps, batch, 10, 10, 4), normal(1, steps, batch) > 2
    behaviour, rewards = normal(2, steps - 1, batch, choices), normal(3, steps - 1, batch)
    actions = jax.random.categorical(key(4), behaviour)
    parameters = jax.jit(agent.init)(key(5), frames, is_first)
    return jax.value_and_grad(loss), (parameters, frames, is_first, behaviour, actions, rewards)


WORKLOADS = by_name(
    brax_ant_32, navix_64, jaxopt_curve_fits, tinygp_light_curves, e3nn_forces, rlax_impala_grad
)
