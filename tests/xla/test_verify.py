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
from egsink._checking.stablehlo import StableHloCheck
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


@pytest.mark.parametrize(("flags", "status"), [((), "differs"), (("nnan", "ninf"), "agreed")])
def test_a_product_with_a_flag_is_a_select_only_under_fast_math(flags, status):
    old, new = (lambda c, x: c * jnp.log(x)), (lambda c, x: jnp.where(c, jnp.log(x), 0))
    assert compared(old, new, True, X, fast_math=flags).status == status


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
