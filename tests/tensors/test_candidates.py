"""The candidates that only a timing can judge: the batch axis last, and loops as one kernel."""

import pytest

from tensors.lowering import floats, ints, lowered, ops

# isort: split
import jax
import jax.numpy as jnp
from jax import lax

from egsink._checking.stablehlo import compare_under_xla
from optimizing import optimize

LAST, ONE_KERNEL = "with the batch axis last", "with each loop as one kernel"


def candidates(text, **options):
    result = optimize(text, candidates=9, **options)
    assert result.warnings == []
    return {each.label: each.text for each in result.candidates}


def agrees(before, after):
    verdict = compare_under_xla(before, after, trials=5)
    assert verdict.status == "agreed", verdict.report


def orbit(position, speed, steps):
    def step(state):
        k, x, v = state
        pull = jnp.roll(x, 1) * jnp.abs(x).max()
        return k + 1, x + v, jnp.where(x > 0, v - pull, v[::-1])

    return lax.while_loop(lambda state: state[0] < steps % 5, step, (0, position, speed))[1:]


ORBITS = lowered(jax.vmap(orbit), floats(64, 3), floats(64, 3), ints(64))


@pytest.mark.parametrize("platform", ["cpu", "gpu"])
def test_a_loop_carries_its_lanes_last_and_transposes_nothing(platform):
    text = candidates(ORBITS, platform=platform)[LAST]
    (loop,) = ops(text, "while")
    assert [each.type for each in loop.results].count("tensor<3x64xf32>") == 2
    assert not any(op.name == "stablehlo.transpose" for op in loop.walk())
    agrees(ORBITS, text)


def test_the_lanes_stay_first_by_default_or_on_request():
    assert "3x64" not in optimize(ORBITS).text
    assert LAST not in candidates(ORBITS, disable="layout")


def test_a_program_without_lanes_has_no_such_candidate():
    assert LAST not in candidates(lowered(orbit, floats(3), floats(3), ints()))


def counts(x, i):
    return lax.fori_loop(0, 9, lambda k, x: x.at[i + k].add(1), x)


def test_only_the_newer_xla_is_told_to_make_one_kernel_of_a_loop_with_a_scatter():
    """The older one fails to compile that."""
    text = lowered(counts, ints(300), ints(7))
    assert "xla_cpu_small_call" in candidates(text, jaxlib="0.12")[ONE_KERNEL]
    assert not any("small_call" in each for each in candidates(text, jaxlib="0.10").values())
    for each in candidates(text).values():
        agrees(text, each)
