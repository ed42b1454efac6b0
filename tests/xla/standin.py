"""What the tests of `egsink.jax` share."""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

X = np.array([0.5, 1.0, 2.0], np.float32)


def tan():
    """A new function each time, since equal requests share their cache."""
    return lambda x: lax.tan(x)


def rarely_costly():
    def step(flag, x):
        y = x
        for _ in range(4):
            y = jnp.tanh(y @ x)
        return jnp.where(flag, y, x)

    return step, np.linspace(-0.1, 0.1, 128 * 128, dtype=np.float32).reshape(128, 128)


def has_conditional(text):
    return "stablehlo.if" in text or "stablehlo.case" in text


def assert_same(got, expected):
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        assert jax.typeof(ours) == jax.typeof(theirs)
        if jnp.issubdtype(ours.dtype, jax.dtypes.prng_key):
            ours, theirs = jax.random.key_data(ours), jax.random.key_data(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def python_frames(function, argument):
    frames = []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        function(argument)
    finally:
        sys.setprofile(None)
    return frames


def run_python(script, **environment):
    command, environment = [sys.executable, "-c", script], {**os.environ, **environment}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)
