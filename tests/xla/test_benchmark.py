"""The JAX benchmark refuses figures that would mean nothing."""

import time

import pytest

import xla.needs_jax  # noqa: F401

# isort: split
import jax.numpy as jnp

import egsink
from optimizing import ROOT


@pytest.fixture
def trial(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benchmarks import xla_trial

    def function(x):
        for _ in range(40):
            x = jnp.sin(x.T.T[::-1] @ x)
        return jnp.tan(x + 1)

    return xla_trial.Trial((function, (jnp.full((4, 4), 3.5),)), time.process_time), xla_trial


def test_other_results_are_an_error(trial, asked):
    with pytest.raises(trial[1].TrialError, match="differ"):
        trial[0].with_egsink()


def test_a_limit_is_an_error(trial):
    with pytest.raises(trial[1].TrialError, match="row limit"):
        trial[0].with_egsink(options=egsink.Options(max_rows=1))
