"""The price knows which kernels are not vectorized, and a fence of fewer axes mends some."""

import pytest

from tensors.lowering import checked, flags, floats, lowered, ops

# isort: split
import jax.numpy as jnp

from egsink._kernels.price import Price
from egsink._kernels.tables import Machine
from tensors.shorthand import graph_of


def code_of(function, *arguments):
    graph = graph_of(lowered(function, *arguments))
    return Price(graph, Machine()).code(graph.end.operands[0])


def scaled(x):
    return jnp.tanh(x * 1.5)


def picked(mask, x):
    return jnp.where(mask[:, None], jnp.exp(x), x)


def padded(x):
    return jnp.pad(jnp.exp(x), ((0, 0), (1, 1)))


@pytest.mark.parametrize(
    ("function", "arguments", "share"),
    [
        (scaled, [floats(600, 10, 4)], 1),
        (scaled, [floats(600, 8, 4)], 0),
        (scaled, [floats(600, 20, 4)], 0.2),
        (scaled, [floats(600, 10, 64)], 0),
        (picked, [flags(512), floats(512, 4)], 1),
        (picked, [flags(512), floats(512, 256)], 0),
        (picked, [flags(2), floats(2, 4)], 0),
        (
            lambda m, x, y: jnp.exp(jnp.where(m[:, None], x, y)),
            [flags(512), *[floats(512, 4)] * 2],
            0,
        ),
        (padded, [floats(64, 64)], 1),
    ],
)
def test_the_share_of_a_kernel_that_is_scalar_code(function, arguments, share):
    assert code_of(function, *arguments).scalar_share == share


def test_only_a_kernel_without_constants_is_tiled():
    assert code_of(jnp.tanh, floats(600, 10, 4)).is_tiled
    assert not code_of(scaled, floats(600, 10, 4)).is_tiled


@pytest.mark.parametrize(
    ("function", "arguments", "stored"),
    [
        (lambda x: scaled(x) * x - 2, [floats(600, 10, 3)], "tensor<6000x3xf32>"),
        (picked, [flags(512), floats(512, 3)], "tensor<1536xf32>"),
    ],
)
def test_a_scalar_kernel_stores_its_value_with_fewer_axes(function, arguments, stored):
    result = checked(lowered(function, *arguments), only="fence")
    assert stored in [op.results[0].type for op in ops(result.text, "reshape")]
    assert "with fewer axes" in result.changes[0].text
