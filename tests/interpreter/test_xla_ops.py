"""`egsink run` leaves to XLA the StableHLO ops that the interpreter lacks."""

import xla.needs_jax  # noqa: F401

# isort: split
import ast
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from egsink._cli.main import main

A = np.array([[4, 1, -2], [1, 5, 0.5], [-2, 0.5, 6]], np.float32)
INDICES = np.array([2, -1, 7], np.int32)


def everything(a, indices):
    image = a[None, None]
    results = [
        jnp.pad(a, 1)[indices].sum(0),
        a.at[indices].add(1.0).argmax(1),
        lax.switch(indices[1], [jnp.sort, jnp.cumsum], a[0]),
        lax.dynamic_update_slice(a, lax.dynamic_slice(a, indices[:2], (2, 1)), indices[1:]),
        lax.conv(image, image[..., 1:, 1:], (1, 1), "SAME"),
        jax.grad(lambda x: lax.reduce_window(x, -np.inf, lax.max, (2, 2), (1, 1), "VALID").sum())(
            a
        ),
        jnp.linalg.solve(a, jnp.linalg.cholesky(a)),
        jnp.fft.fft(a[0]).imag,
        lax.erf(a.astype(jnp.float8_e4m3fn).astype(np.float32)),
        lax.top_k(-indices.astype(np.int8), 2)[0],
    ]
    return [each.astype(np.float32) for each in results]


@pytest.fixture
def run(tmp_path, capsys):
    module = jax.jit(everything).lower(A, INDICES).compiler_ir()
    file = tmp_path / "everything.mlir"
    file.write_text(module.operation.get_asm(print_generic_op_form=True))
    return lambda: (main(["run", str(file), str(A.tolist()), "[2,-1,7]"]), capsys.readouterr())


def test_results_are_those_of_jax(run):
    status, output = run()
    assert status == 0, output.err
    expected = jax.jit(everything)(A, INDICES)
    for line, wanted in zip(output.out.splitlines(), expected, strict=True):
        np.testing.assert_allclose(ast.literal_eval(line), wanted.ravel(), rtol=1e-5, atol=1e-6)


def test_without_jax_the_op_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    status, output = run()
    assert status == 1 and "stablehlo.pad without JAX" in output.err
