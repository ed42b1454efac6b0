"""A rewrite must pay for the thread switch if it makes XLA hand the program to another thread."""

import pytest

from tensors.lowering import floats, ints, lowered, ops, writes

# isort: split
import jax
import jax.numpy as jnp
from jax import lax

from egsink._kernels.dispatch import MIN_HANDED_OVER, is_handed_over
from optimizing import optimize
from tensors.shorthand import graph_of

PROGRAMS = {
    "elementwise": lambda x: x * x + x,
    "transcendental": jnp.tanh,
    "moves": lambda x: jnp.concatenate([x.T, x.T]),
    "sum": lambda x: x.sum(0),
    "argmax": lambda x: x[:, :4].argmax(1),
    "product": lambda x: x @ x[0],
    "loop": lambda x: lax.scan(lambda total, row: (total + row, None), x[0], x)[0],
    "window": lambda x: lax.reduce_window(x, 0.0, lax.add, (2, 1), (1, 1), "VALID"),
    "sort": lambda x: lax.sort(x[:, 0].astype(int)),
}


@pytest.mark.parametrize("rows", [8, 256])
@pytest.mark.parametrize("name", PROGRAMS)
def test_operations_are_counted_as_xla_counts_them(name, rows):
    function, x = PROGRAMS[name], floats(rows, 8)
    counted = jax.jit(function).lower(x).compile().cost_analysis().get("flops", 0)
    assert is_handed_over(graph_of(lowered(function, x))) == (counted >= MIN_HANDED_OVER)


@pytest.mark.parametrize(("length", "trips", "scatters"), [(8, 20, 1), (2, 20, 0), (8, 2000, 0)])
def test_a_short_run_stays_on_the_callers_thread(length, trips, scatters):
    arguments = floats(64, length), ints(64, trips), floats(64, trips)
    text = optimize(lowered(jax.vmap(writes), *arguments), jaxlib="0.12").text
    assert len(ops(text, "scatter")) == scatters
