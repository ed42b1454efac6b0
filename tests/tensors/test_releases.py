"""What is written out follows the LAPACK of the jaxlib that will run it."""

from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest

from tensors.lowering import floats, lowered

# isort: split
import jax
import jax.numpy as jnp
from jax import lax

import egsink
import egsink.jax
from egsink._base.releases import NEWEST_JAXLIB, jaxlib_release


@pytest.mark.parametrize(
    ("given", "installed", "expected"),
    [
        (None, ["0.11.2"], (0, 11, 2)),
        (None, ["0.12.3.dev20270101"], (0, 12, 3)),
        (None, [], NEWEST_JAXLIB),
        ("0.12", ["0.12.1"], (0, 12, 1)),
        ("0.12", ["0.10.2"], NEWEST_JAXLIB),
        ("0.12.0.1", ["0.12.2"], (0, 12, 0)),
        ("0.10", ["0.12.2"], (0, 10)),
    ],
)
def test_which_release_is_meant(monkeypatch, given, installed, expected):
    found = [SimpleNamespace(version=each) for each in installed]
    monkeypatch.setattr(metadata, "distributions", lambda name: found)
    assert jaxlib_release.__wrapped__(given) == expected


def in_a_loop(factor):
    return lambda matrices: lax.map(factor, matrices)


def cholesky(matrix):
    return lax.linalg.cholesky(matrix, symmetrize_input=False)


@pytest.mark.parametrize(("jaxlib", "test"), [("0.12.1", "LE"), ("0.12.2", "GT")])
def test_the_given_release_decides_whether_nan_fails_a_factorization(jaxlib, test):
    program = lowered(in_a_loop(cholesky), floats(64, 2, 2))
    text = egsink.optimize(program, egsink.Options(jaxlib=jaxlib)).text
    assert [each for each in ("LE", "GT") if f"comparison_direction {each}" in text] == [test]


@pytest.mark.parametrize("factor", [cholesky, lambda matrix: lax.linalg.lu(matrix)[0]])
def test_nan_and_infinity_come_out_as_from_the_installed_lapack(factor):
    nan, inf = np.nan, np.inf
    special = [[[2, nan], [nan, nan]], [[nan, -inf], [inf, 0]], [[inf, 1], [inf, 0]]]
    matrices = jnp.array(special * 20, jnp.float32)
    optimized = egsink.jax.jit(in_a_loop(factor), cache=False)
    assert "lapack" not in optimized.lower(matrices).as_text()
    np.testing.assert_allclose(optimized(matrices), jax.jit(in_a_loop(factor))(matrices), rtol=1e-6)
