"""Changes that would be wrong or slow under XLA are not made."""

import re

import pytest

from tensors.lowering import checked, flags, floats, ints, lowered, ops

# isort: split
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from egsink._dataflow.graph import present
from egsink._jaxlib.running import Executable
from egsink._jaxlib.syntax import parse as parse_for_xla
from egsink._kernels.price import Price
from egsink._kernels.tables import Machine
from egsink._passes.unrolling import unrollable_loops
from egsink._tensor.trials import Trials
from egsink_mlir import parse
from optimizing import optimize
from tensors.shorthand import graph_of, stays

MATRIX = floats(128, 128)
KEY = jax.ShapeDtypeStruct((2,), "uint32")


def chosen(flag, x):
    """A select that clearly pays as a branch."""
    return jnp.where(flag, x @ x @ x, x)


def beside_gain(function, *arguments, **options):
    return lowered(
        lambda c, x, *rest: (chosen(c, x), function(*rest)), flags(), MATRIX, *arguments, **options
    )


def run(text, *arguments):
    """With all of XLA's own rewrites, which the oracle turns off."""
    return Executable(parse_for_xla(text)).results(arguments)


@pytest.mark.parametrize(("dtype", "count"), [("uint32", 1), ("float16", 0), ("float32", 0)])
def test_only_a_loop_on_integers_may_be_unrolled(dtype, count):
    def scaled(x):
        return lax.while_loop(lambda s: s[0] < 4, lambda s: (s[0] + 1, s[1] * 200), (0, x))[1]

    assert len(unrollable_loops(graph_of(lowered(scaled, floats(64, dtype=dtype))))) == count


def test_a_loop_still_keeps_float_constants_apart():
    def scaled(x):
        return lax.fori_loop(0, 3, lambda _, v: v * 300, x)

    text = optimize(beside_gain(scaled, floats(8, dtype="float16"))).text
    assert ops(text, "case")
    zeros = np.zeros(8, np.float16)
    assert not run(text, True, np.zeros((128, 128), np.float32), zeros)[1].any()


@pytest.mark.parametrize(
    ("inner", "outer", "dtype", "may_regroup", "is_legal"),
    [
        (lax.mul, lax.mul, "float32", False, False),
        (lax.div, lax.mul, "float16", False, False),
        (lax.add, lax.add, "float32", False, False),
        (lax.sub, lax.add, "float32", False, False),
        (lax.add, lax.mul, "float32", False, True),
        (lax.mul, lax.mul, "int32", False, True),
        (lax.mul, lax.mul, "float32", True, True),
    ],
)
def test_no_change_brings_two_float_constants_together(inner, outer, dtype, may_regroup, is_legal):
    def apart(x):
        constant = jnp.full_like(x, 100)
        return outer(lax.rev(inner(x, constant), [0]), constant)

    graph = graph_of(lowered(apart, floats(1, dtype=dtype)))
    (between,) = (node for node in graph.live() if node.role == "reverse")
    trials = Trials(Price(graph, Machine()), 1.0, may_regroup=may_regroup)
    gain = trials.gain(lambda: graph.replace(between, between.operands[0], present))
    assert (gain is not None) == is_legal


@pytest.mark.parametrize("divide", [lax.div, lax.rem])
@pytest.mark.parametrize(("dividend", "divisor"), [(0, 0), (-(2**31), -1)])
def test_inlining_shows_xla_no_division_that_traps(divide, dividend, divisor):
    text = beside_gain(lambda: jax.jit(divide)(np.int32(dividend), np.int32(divisor)))
    module = parse(optimize(text).text)
    makers = {value: op.name for op in module.walk() for value in op.results}
    (division,) = (op for op in module.walk() if op.name.endswith(("divide", "remainder")))
    assert makers[division.operands[1]] == "func.call"


def test_a_hidden_division_by_zero_gives_what_it_gave():
    checked(beside_gain(lambda n: n + jax.jit(lax.div)(np.int32(0), np.int32(0)), ints()), trials=2)


@pytest.fixture
def mesh():
    if len(jax.devices()) < 2:
        pytest.skip("JAX was started with one device")
    return Mesh(np.array(jax.devices()[:2]), ("rows",))


def test_a_partitioned_program_is_left_alone(mesh):
    sharded = jax.ShapeDtypeStruct(
        (128, 128), "float32", sharding=NamedSharding(mesh, PartitionSpec("rows"))
    )
    text = lowered(chosen, flags(), sharded)
    stays(text)
    assert "XLA partitions it over devices" in optimize(text).warnings[0]


def test_a_manual_body_changes_but_its_collective_stays_outside_the_branch(mesh):
    def body(flag, x):
        return jnp.where(flag[0], lax.psum(x, "rows") @ x @ x, x)

    rows = PartitionSpec("rows")
    mapped = jax.shard_map(body, mesh=mesh, in_specs=rows, out_specs=rows)
    before = lowered(mapped, flags(2), floats(256, 128))
    after = optimize(before).text
    (branch,) = ops(after, "case")
    inside = [op.name for op in branch.walk()]
    assert "stablehlo.dot_general" in inside and "stablehlo.all_reduce" not in inside
    shardings = re.compile(r"#sdy\.sharding\w*<.*?>")
    assert shardings.findall(after) == shardings.findall(before) != []


def test_named_scopes_and_locations_survive_inlining():
    @jax.jit
    def helper(x):
        with jax.named_scope("inner"):
            return jnp.sin(x)

    def scoped(x):
        with jax.named_scope("outer"):
            return helper(x)

    def names(text):
        compiled = Executable(parse_for_xla(text))._loaded.hlo_modules()[0].to_string()
        return set(re.findall(r'op_name="([^"]*(?:sin|dot_general))"', compiled))

    before = beside_gain(scoped, floats(8), locations=True)
    after = optimize(before).text
    assert "callee" not in after and "call @" not in after and __file__ in after
    assert names(after) == names(before)
    assert any("outer" in name and "inner" in name for name in names(after))


def test_a_program_without_gain_comes_back_byte_for_byte():
    text = lowered(lambda x: jnp.where(x > 0, jnp.tanh(x @ x), x.T.T), MATRIX, locations=True)
    text = optimize(text, no_rules=True).text
    assert optimize(text).text == text


@pytest.mark.parametrize("order", [1, -1])
def test_arms_keep_their_order(order):
    """The older XLA copies a loop's buffer on each trip for one of them."""

    def journal(entries):
        def trip(k, rows):
            arms = [lambda: rows, lambda: rows.at[k].set(1.0)][::order]
            return lax.cond(k % 3 == 0, *arms)

        return lax.fori_loop(0, 4, trip, entries)

    def writes(text):
        (branch,) = (op for op in ops(text, "case") if op.results[0].type == "tensor<5000xf32>")
        return [len(arm.blocks[0].ops) > 1 for arm in branch.regions]

    before = beside_gain(journal, floats(5000))
    after = optimize(before).text
    assert len(ops(after, "case")) == 2
    assert writes(after) == writes(before) == [True, False][::order]


def test_a_cond_does_not_become_selects():
    def either(flag, x):
        return lax.cond(flag, lambda: (jnp.sin(x) * x, jnp.sin(x)), lambda: (x, -x))

    text = optimize(beside_gain(either, flags(), floats(4096))).text
    assert len(ops(text, "case")) == 2 and not ops(text, "select")


@pytest.mark.parametrize("jaxlib", ["0.10", "0.12"])
def test_a_hash_is_never_fused_into_the_reader_of_its_broadcast(jaxlib):
    text = lowered(lambda key, x: x * jax.random.normal(key, (20000,)), KEY, floats(8, 20000))
    module = parse(optimize(text, jaxlib=jaxlib).text)
    makers = {value: op for op in module.walk() for value in op.results}
    pending = [op for op in module.walk() if "8x20000" in "".join(v.type for v in op.results)]
    for op in pending:
        if op.name not in ("func.call", "stablehlo.while"):
            pending += {makers[value] for value in op.operands if value in makers} - {*pending}
    assert len(pending) > 2 and sum(op.name == "stablehlo.xor" for op in pending) <= 1


def test_an_unrolled_hash_gives_the_same_bits():
    def draws(keys):
        return lax.map(lambda key: jax.random.bits(key, (3, 40)), keys)

    text = lowered(draws, jax.ShapeDtypeStruct((20, 2), "uint32"))
    assert len(ops(checked(text, trials=3, jaxlib="0.10").text, "while")) == 1


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_a_stencil_is_not_unrolled(dtype):
    def smoothed(x):
        return lax.fori_loop(0, 4, lambda _, v: jnp.roll(v, 1) * 3 + jnp.roll(v, -1), x)

    assert len(ops(optimize(beside_gain(smoothed, floats(16, dtype=dtype))).text, "while")) == 1


def test_a_convert_behind_a_broadcast_ends():
    def converts(flag, n):
        wide = jnp.broadcast_to(flag[:, None], (4, 64))
        return wide.astype("int32").astype("float32") * jnp.broadcast_to(n, (4, 64)).astype("int8")

    assert optimize(lowered(converts, flags(4), ints())).functions[0].stopped == "saturated"


def test_a_loop_that_is_marked_as_one_kernel_compiles_and_is_right():
    def recurrence(xs, gain, unread):
        def trip(state, x):
            state = jnp.tanh(state * gain + x + np.linspace(0, 1, 128, dtype="float32"))
            return state, (state[0], state * unread)

        last, (firsts, _) = lax.scan(trip, jnp.zeros(128), xs)
        return last, firsts

    before = lowered(recurrence, floats(300, 128), floats(128), floats(128))
    after = optimize(before, jaxlib="0.10").text
    assert "xla_cpu_small_call" in after
    random = np.random.default_rng(0)
    inputs = [random.normal(size=s).astype("float32") / 4 for s in ((300, 128), 128)]
    for old, new in zip(run(before, *inputs), run(after, *inputs), strict=True):
        np.testing.assert_allclose(new, old, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("before", "is_written_out"), [(jnp.abs, True), (jnp.tanh, False)])
def test_a_pool_that_takes_a_dear_op_into_the_library_stays(before, is_written_out):
    window = (1, 3, 3, 1)
    text = lowered(
        lambda x: lax.reduce_window(before(x), -np.inf, lax.max, window, window, "VALID"),
        floats(8, 48, 48, 12),
    )
    assert ("reduce_window" not in optimize(text).text) == is_written_out


@pytest.mark.parametrize(("rows", "is_fenced"), [(10, True), (16, False)])
def test_a_dear_op_is_kept_from_a_broadcast_where_no_axis_would_be_vectorized(rows, is_fenced):
    text = lowered(lambda x, b: jnp.exp(x - b), floats(256, rows, 16), floats(16))
    assert ("fence-value" in optimize(text).matches) == is_fenced


@pytest.mark.parametrize(
    ("size", "jaxlib", "is_fenced"),
    [(10**4, "0.12", True), (10**6, "0.12", False), (10**6, "0.10", True)],
)
def test_no_fence_adds_a_buffer_whose_pages_would_cost_more_than_it_saves(size, jaxlib, is_fenced):
    """jaxlib 0.10 computes this sine without vectors, so storing it saves more."""
    text = lowered(lambda x, y: (jnp.sin(x) * y, jnp.sin(x) + y), floats(size), floats(size))
    assert ("fence-value" in optimize(text, jaxlib=jaxlib).matches) == is_fenced


def test_an_operand_of_shard_map_stays_read_so_that_its_sharding_spreads(mesh):
    def body(mask, flag, x):
        return jnp.where(mask[0], x, x), jnp.where(flag[0], x @ x.T @ x, x)

    rows = PartitionSpec("rows")
    mapped = jax.shard_map(body, mesh=mesh, in_specs=rows, out_specs=rows, check_vma=False)
    count = mesh.size
    result = optimize(lowered(mapped, flags(count), flags(count), floats(128 * count, 128)))
    assert result.cost_after == result.cost_before
    assert any("would not read an operand" in change.refused for change in result.changes)
