"""The JAX benchmarks refuse figures that would mean nothing, and fit the kernel price."""

import time
from importlib import import_module

import pytest

import xla.needs_jax  # noqa: F401

# isort: split
import jax.numpy as jnp

import egsink
from egsink._driver.tensor_setup import DEFAULT
from egsink._kernels.tables import cpu_times
from optimizing import ROOT


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    return lambda name: import_module(f"benchmarks.{name}")


def products(x):
    for _ in range(40):
        x = jnp.sin(x.T.T[::-1] @ x)
    return jnp.tan(x + 1)


def assert_refused(trials, cause, **keywords):
    trial = trials.Trial((products, (jnp.full((4, 4), 3.5),)), time.process_time)
    with pytest.raises(trials.TrialError, match=cause):
        trial.with_egsink(**keywords)


def test_other_results_are_an_error(load, asked):
    assert_refused(load("xla_trial"), "differ")


def test_a_limit_is_an_error(load):
    assert_refused(load("xla_trial"), "row limit", options=egsink.Options(max_rows=1))


def test_a_table_is_fitted_to_versions_of_a_program_and_ranks_them(load):
    fitting, shipped = load("xla_fitting"), cpu_times()
    program = load("xla_versions").Program(load("workloads.small").first_columns())
    versions = program.as_it_is(), program.optimized(DEFAULT, shipped)
    assert load("xla_trial").agree(*(program.compiled(each)() for each in versions))

    slow, fast = (fitting.Timed("", each.price, 3 * each.price(shipped)) for each in versions)
    fitted = fitting.fit([slow, fast], shipped)
    for each in slow, fast:
        assert each.price(fitted) == pytest.approx(each.nanoseconds, rel=0.1)
    mistimed = fast._replace(nanoseconds=2 * slow.nanoseconds)
    assert fitting.ranking([(slow, fast), (fast, slow), (slow, mistimed)], fitted)[:2] == (3, 2)
