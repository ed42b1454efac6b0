"""`--verify` has jaxlib run StableHLO."""

import xla.needs_jax  # noqa: F401

# isort: split
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import egsink
from egsink._checking import stablehlo
from egsink._checking.stablehlo import StableHloCheck, compare_under_xla
from egsink_mlir import parse

X = np.ones(4, np.float32)


def generic(function, *arguments, **options):
    lowered = jax.jit(lambda *a: function(*a), keep_unused=True, **options).lower(*arguments)
    return lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)


def verdict(before, after, fast_math=()):
    ((_, found),) = StableHloCheck(parse(before), parse(after), fast_math).verdicts()
    return found


def compared(old, new, *arguments, fast_math=()):
    return verdict(generic(old, *arguments), generic(new, *arguments), fast_math)


def test_a_fault_in_a_private_function_behind_a_rare_condition_is_found():
    def version(step):
        return lambda n, x: jax.jit(lambda: lax.cond(n == 77, lambda: x + step, lambda: x))()

    found = compared(version(1), version(2), 0, X)
    assert found.status == "differs"
    assert "%arg0 = 77" in found.report and "optimized: [" in found.report


def test_rounding_is_no_difference_even_where_it_is_amplified():
    def version(step):
        return lambda x: lax.fori_loop(0, 200, lambda _, y: step(y), jnp.sin(x) ** 2)

    old, new = version(lambda y: 3.9 * y * (1 - y)), version(lambda y: 3.9 * (y - y * y))
    assert compared(old, new, X).status != "differs"


@pytest.mark.parametrize(
    ("flags", "status"), [((), "differs"), (("nnan", "ninf", "nsz"), "agreed")]
)
def test_a_product_with_a_flag_is_a_select_only_under_fast_math(flags, status):
    old, new = (lambda c, x: c * jnp.log(x)), (lambda c, x: jnp.where(c, jnp.log(x), 0))
    assert compared(old, new, True, X, fast_math=flags).status == status


M, V = np.ones((3, 3), np.float32), np.ones(3, np.float32)
BYTES, HALVES = M.astype(np.int8), np.ones((8, 40), jnp.bfloat16)


def widening_dot(a, b):
    return lax.dot(a, b, preferred_element_type=np.int32)


def cramer(a, b):
    determinant = a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0]
    return (
        jnp.stack([a[1, 1] * b[0] - a[0, 1] * b[1], a[0, 0] * b[1] - a[1, 0] * b[0]]) / determinant
    )


def last_argmax(x):
    return x.size - 1 - jnp.argmax(x[::-1])


def summed_backwards(a, b):
    return sum(a[:, k, None] * b[k] for k in reversed(range(len(b))))


def scanned(product):
    return lambda a, b: lax.scan(lambda c, _: (jnp.tanh(product(c, b)), c), a, length=3)


WRONG = {
    "int8 overflow": (
        lambda a, b: widening_dot(a, a) + widening_dot(a, b),
        lambda a, b: widening_dot(a, a + b),
        (BYTES, BYTES),
    ),
    "int32 overflow": (lambda n: n + 1 > n, lambda n: n == n, (0,)),
    "regrouped sum": (lambda x, y: (x + y) - x, lambda x, y: y + (x - x), (V, V)),
    "merged constants": (lambda x: x * 1e30 * 1e-30, lambda x: x * 1.0, (V,)),
    "sign of zero": (lambda x: 0 - x, lambda x: -x, (V,)),
    "NaN in a maximum": (jnp.maximum, lambda x, y: jnp.where(x > y, x, y), (V, V)),
    "tie after a product": (
        lambda a, x: jnp.argmax(a @ x),
        lambda a, x: last_argmax(a @ x),
        (M, V),
    ),
    "one-hot product": (lambda x: np.eye(3, dtype="f") @ x, lambda x: x + 0, (V,)),
    "mask all on": (lambda m: m.sum() % 50, lambda m: m.sum(), (np.ones(50, bool),)),
    "index out of range": (
        lambda x, i: x.at[i].set(7.0),
        lambda x, i: lax.dynamic_update_index_in_dim(x, 7.0, i, 0),
        (np.ones(30, np.float32), 0),
    ),
    "singular matrix": (jnp.linalg.solve, cramer, (M[:2, :2], V[:2])),
    "floor of a sum": (
        lambda x, y: jnp.floor(x) + jnp.floor(y),
        lambda x, y: jnp.floor(x + y),
        (V, V),
        ["reassoc"],
    ),
    "quotient": (lambda x, y: x / y / x, lambda x, y: x / (y / x), (V, V), ["fast"]),
    "infinity under nnan": (lambda x: x - 1 < jnp.inf, lambda x: x == x, (V,), ["nnan"]),
}
RIGHT = {
    "product": (jnp.dot, summed_backwards, (M, M)),
    "product in a loop": (scanned(jnp.dot), scanned(summed_backwards), (M, M)),
    "argmax of sums": (
        lambda a: jnp.argmax(a.sum(0)),
        lambda a: jnp.argmax(a[2] + a[0] + a[1]),
        (M,),
    ),
    "narrow sum": (lambda x: x.sum(1), lambda x: x[:, ::-1].sum(1), (HALVES,)),
    "factors": (lambda a: a.prod(0), lambda a: a[2] * a[0] * a[1], (M,)),
    "fused multiply": (
        lambda x, y: x * y + x,
        lambda x, y: lax.cond(x[0] > 0, lambda p: p + x, lambda p: x + p, x * y),
        (V, V),
    ),
    "distributed": (lambda a, b: a @ (a + b), lambda a, b: a @ a + a @ b, (M, M), ["reassoc"]),
    "subnormal power": (
        lambda x: lax.pow(x, np.float16(8)),
        lambda x: x * x * x * x * x * x * x * x,
        (np.ones(400, np.float16),),
        ["afn", "reassoc"],
    ),
    "sign of zero": (lambda x: 1 / (0 - x), lambda x: 1 / -x, (V,), ["nsz"]),
}


def under_xla(old, new, arguments, flags=()):
    texts = (jax.jit(f, keep_unused=True).lower(*arguments).as_text() for f in (old, new))
    return compare_under_xla(*texts, flags)


@pytest.mark.parametrize("name", WRONG)
def test_a_fault_that_needs_special_inputs_is_found(name):
    found = under_xla(*WRONG[name])
    assert found.status == "differs" and found.report.startswith("result 0 is"), found


@pytest.mark.parametrize("name", RIGHT)
def test_what_is_left_open_may_change(name):
    found = under_xla(*RIGHT[name])
    assert found.status == "agreed" and found.runs >= 30, found


def test_any_name_donation_wide_types_and_factorizations_run():
    with jax.enable_x64():
        x = np.eye(3)
        texts = [generic(f, x, donate_argnums=0) for f in (jnp.linalg.inv, lambda x: x.T)]
    found = verdict(*(text.replace('"main"', '"other"') for text in texts))
    assert found.status == "differs" and found.report.startswith("result 0")


def test_a_loop_that_never_ends_is_cut_off(monkeypatch):
    monkeypatch.setattr(stablehlo, "MAX_TIMEOUTS", 1)
    found = compared(lambda n: lax.while_loop(lambda n: n != 1, lambda n: 2 * n, 2 * n), abs, 0)
    assert (found.status, found.report) == ("unchecked", "the original runs too long")


def test_what_cannot_run_is_named(monkeypatch):
    def printing(x):
        jax.debug.print("{}", x)
        return x

    old, new = generic(jnp.sin, X), generic(jnp.cos, X)
    assert "host" in verdict(generic(printing, X), new).report
    assert "dynamic" in verdict(*(text.replace("<4x", "<?x") for text in (old, new))).report
    assert "devices" in verdict(old.replace("partitions = 1", "partitions = 2"), new).report
    monkeypatch.setitem(sys.modules, "jax", None)
    assert "egsink[jax]" in verdict(old, new).report


def test_a_wrong_rule_is_an_error(tmp_path):
    rule = tmp_path / "wrong.egg"
    rule.write_text("(rewrite (stablehlo.sine x) x)")
    with pytest.raises(egsink.VerificationError, match="@main changed\nresult 0"):
        egsink.optimize(generic(jnp.sin, X), egsink.Options(rules=[rule], verify=True))
