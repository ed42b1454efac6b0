"""Argmax and sorts become ops on integers where that pays, and keep their ties."""

import numpy as np
import pytest

from tensors.lowering import checked, floats, ints, lowered, ops

# isort: split
import jax
import jax.numpy as jnp

import egsink.jax
from optimizing import optimize

ORDERINGS = {
    "argmax": jnp.argmax,
    "argmin": jnp.argmin,
    "sort": jnp.sort,
    "argsort": jnp.argsort,
    "smallest": lambda x: jnp.sort(x)[:3],
    "places of the largest": lambda x: jnp.argsort(x)[::-1][:3],
}


def widths(text, name):
    return [len(op.results) for op in ops(text, name)]


@pytest.mark.parametrize("name", ORDERINGS)
def test_zeros_subnormals_and_nan_keep_their_places_and_bits(name):
    special = [0.0, -0.0, 1e-40, -1e-40, 2e-40, -1.0, 1.0, np.inf, -np.inf, np.nan, -np.nan]
    random = np.random.default_rng(0)
    rows = [random.choice(special[:n], (64, 500)) for n in (5, 9, 11)]
    x, function = np.concatenate(rows, dtype=np.float32), jax.vmap(ORDERINGS[name])
    fast = egsink.jax.jit(function, cache=False)
    assert np.asarray(fast(x)).tobytes() == np.asarray(jax.jit(function)(x)).tobytes()
    assert fast.reports[0].optimized


def test_a_long_argmax_is_one_reduction_of_integers():
    result = checked(lowered(lambda x: x.argmax(1), floats(64, 500)))
    assert set(widths(result.text, "reduce")) == {1}


def test_an_argmax_that_llvm_unrolls_stays():
    result = optimize(lowered(lambda x: x.argmax(1), floats(2048, 16)))
    assert widths(result.text, "reduce") == [2]


def test_a_sort_of_several_operands_is_a_sort_of_one():
    assert widths(checked(lowered(jnp.argsort, ints(16, 200))).text, "sort") == [1]


def test_the_ends_of_a_sort_need_no_sort():
    text = lowered(jax.vmap(ORDERINGS["places of the largest"]), floats(16, 200))
    assert not ops(checked(text).text, "sort")


def test_an_unstable_sort_is_packed_only_if_the_signs_of_zeros_do_not_matter():
    text = lowered(lambda x: jnp.sort(x, stable=False), floats(16, 200))
    assert "pack-sort" not in optimize(text).matches
    assert "pack-sort" in [change.rule for change in checked(text, ["nsz"]).changes]
