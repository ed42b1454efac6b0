"""The price knows which kernels are not vectorized, and a fence of fewer axes mends some."""

import pytest

from tensors.lowering import checked, flags, floats, ints, lowered, ops, writes

# isort: split
import jax
import jax.numpy as jnp
from jax import lax

from egsink._kernels.price import Price
from egsink._kernels.tables import Machine
from optimizing import optimize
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


def scan_beside_a_sort(step, *row):
    """The sort keeps the loop from being one kernel."""

    def scan(xs):
        return lax.scan(lambda few, x: (jnp.sort(few), step(x)), xs.ravel()[:2], xs)

    return lowered(scan, floats(100, *row))


def test_a_row_that_a_kernel_reads_at_two_places_is_stored():
    result = checked(scan_beside_a_sort(lambda x: jnp.tanh(x[0] * x[1]), 2, 1024), only="fence")
    assert "not fused into its readers" in result.changes[0].text


def test_a_row_that_a_kernel_reads_at_one_place_is_not():
    assert not optimize(scan_beside_a_sort(lambda x: jnp.tanh(x[0]), 2, 1024), only="fence").changes


@pytest.mark.parametrize(("terms", "share"), [(16, 0), (32, 1)])
def test_only_a_short_argmax_is_vectorized(terms, share):
    graph = graph_of(lowered(lambda x: x.argmax(1), floats(512, terms)))
    (reduction,) = graph.end.operands[0].operands
    assert Price(graph, Machine()).code(reduction).scalar_share == share


@pytest.mark.parametrize(("terms", "calls_library"), [(3, False), (4, True)])
def test_a_product_of_few_terms_calls_no_library(terms, calls_library):
    text = lowered(lambda a, b: jnp.einsum("ik,jk", a, b), floats(64, terms), floats(64, terms))
    graph = graph_of(text)
    assert Price(graph, Machine()).traits(graph.end.operands[0]).calls_library == calls_library


def padded_rows(x):
    return jnp.tanh(jnp.pad(x, [(0, 0), (0, 48)]))


@pytest.mark.parametrize(
    ("rule", "function", "arguments"),
    [
        ("fold-long-reduction", lambda x: (x > 0).sum(1), [floats(8, 200, 64)]),
        ("pack-argmax", lambda x: x.argmax(1), [floats(1000, 256, 6)]),
        ("running-sum-as-loop", lambda x: x.cumsum(1), [floats(4096, 64)]),
        ("pad-as-update", padded_rows, [floats(2048, 48)]),
        ("gather-as-selects", lambda x, i: x[i] * 2, [floats(2, 3), ints(16384)]),
        ("write-out-product", jax.vmap(jnp.dot), [floats(1000, 8), floats(1000, 8, 8)]),
    ],
)
def test_a_rule_leaves_the_shapes_on_which_it_loses(rule, function, arguments):
    assert rule not in [change.rule for change in optimize(lowered(function, *arguments)).changes]


@pytest.mark.parametrize(("row", "share"), [(16, 1.0), (128, 0.5)])
def test_a_select_of_long_rows_computes_one_side_of_each(row, share):
    assert code_of(picked, flags(512), floats(512, row)).computed_share == share


@pytest.mark.parametrize("is_recent", [True, False])
def test_only_a_recent_xla_vectorizes_a_sine(is_recent):
    graph = graph_of(lowered(jnp.sin, floats(512)))
    traits = Price(graph, Machine(is_recent=is_recent)).traits(graph.end.operands[0])
    assert (traits.vector < traits.scalar) == is_recent


def viterbi(scores, moves):
    def step(best, score):
        paths = best[:, None] + moves
        return paths.max(0) + score, paths.argmax(0)

    return lax.scan(step, scores[0], scores)


def test_the_older_xla_gets_no_long_argmax_in_a_loop_that_is_one_kernel():
    text = lowered(jax.vmap(viterbi, (0, None)), floats(8, 64, 8), floats(8, 8))
    assert "small_call" not in optimize(text, jaxlib="0.10", disable="order").text


def written_for_older_xla(length, *element):
    arguments = floats(400, length, *element), ints(400, 100), floats(400, 100, *element)
    return optimize(lowered(jax.vmap(writes), *arguments), jaxlib="0.10").text


@pytest.mark.parametrize(("length", "scatters"), [(8, 0), (10, 1)])
def test_the_older_xla_keeps_a_scatter_whose_select_would_not_be_vectorized(length, scatters):
    assert len(ops(written_for_older_xla(length), "scatter")) == scatters


@pytest.mark.parametrize(("length", "is_one_kernel"), [(4, True), (3, False)])
def test_the_older_xla_gets_no_ragged_column_in_a_loop_that_is_one_kernel(length, is_one_kernel):
    assert ("small_call" in written_for_older_xla(length, 1)) == is_one_kernel


@pytest.mark.parametrize(("row", "is_fenced"), [(48, False), (128, True)])
def test_no_fence_follows_a_roll_whose_rows_are_unrolled(row, is_fenced):
    text = lowered(lambda x: x + (jnp.roll(x, 1, 1) + jnp.roll(x, -1, 1)) / 4, floats(1024, row))
    assert ("fence-value" in optimize(text, jaxlib="0.12").matches) == is_fenced


@pytest.mark.parametrize(
    "function", [lambda x: jnp.pad(x, 2), lambda x: x.reshape(64, 10, 5).sum(-1)]
)
@pytest.mark.parametrize(("reader", "kernels"), [(jnp.diff, 2), (jnp.negative, 1)])
def test_a_pad_or_a_sum_that_is_read_at_two_indices_is_stored(function, reader, kernels):
    def program(x):
        return reader(function(x))

    compiled = jax.jit(program).lower(ints(64, 50)).compile()
    assert compiled.as_text().count(" fusion(") == kernels
    graph = graph_of(lowered(program, ints(64, 50)))
    price = Price(graph, Machine())
    assert sum(price.kernel_time(node) > 0 for node in graph.live()) == kernels


def test_the_older_xla_gets_no_hash_of_short_rows_in_a_loop_that_is_one_kernel():
    def noise(key):
        return jax.random.bits(jax.random.wrap_key_data(key), (4,))

    text = lowered(jax.vmap(noise), jax.ShapeDtypeStruct((256, 2), "uint32"))
    assert "small_call" not in optimize(text, jaxlib="0.10", disable="unroll").text
