"""JAX functions as StableHLO, and its ops."""

import xla.needs_jax  # noqa: F401

# isort: split
import jax

from egsink._checking.stablehlo import compare_under_xla
from egsink_mlir import parse
from optimizing import optimize


def floats(*shape, dtype="float32"):
    return jax.ShapeDtypeStruct(shape, dtype)


def ints(*shape):
    return jax.ShapeDtypeStruct(shape, "int32")


def flags(*shape):
    return jax.ShapeDtypeStruct(shape, "bool")


def lowered(function, *arguments, locations=False):
    module = jax.jit(function).lower(*arguments).compiler_ir()
    return module.operation.get_asm(print_generic_op_form=True, enable_debug_info=locations)


def ops(text, name):
    return [op for op in parse(text).walk() if op.name == f"stablehlo.{name}"]


def checked(text, fast_math=(), trials=10, **options):
    """The result of optimizing, which changes the program and not what it computes."""
    result = optimize(text, fast_math=fast_math, **options)
    assert result.warnings == [] and result.cost_after < result.cost_before
    verdict = compare_under_xla(text, result.text, fast_math, trials=trials)
    assert verdict.status == "agreed", verdict.report
    return result


def writes(x, places, values):
    """A scan with one scatter in each trip."""

    def step(x, write):
        return x.at[write[0]].set(write[1]), None

    return jax.lax.scan(step, x, (places, values))[0]
