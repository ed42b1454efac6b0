"""Small programs on which the built-in rules fire, or nearly do. Importing this needs JAX."""

from __future__ import annotations

from pathlib import Path

import jax

from egsink._jaxlib.syntax import parse
from egsink._rulecheck.tensors.cases import (
    control,
    indexing,
    layout,
    moves,
    ordering,
    products,
    reductions,
)
from egsink._rulecheck.tensors.cases.case import abstract

_NOT_FROM_JAX = Path(__file__).with_name("unusual.mlir")


def lowered_cases() -> list[tuple[str, str]]:
    """Each is a module in the generic form, and the symbol of its function."""
    modules = []
    for theme in (moves, control, products, reductions, indexing, layout, ordering):
        for function, *types in theme.cases():
            with jax.enable_x64(any("64[" in type for type in types)):
                traced = jax.jit(function, keep_unused=True).trace(*map(abstract, types))
                modules.append(traced.lower(lowering_platforms=("cpu",)).compiler_ir())
    parts = _NOT_FROM_JAX.read_text(encoding="utf-8").split("// -----")
    modules += map(parse, parts)
    return [(each.operation.get_asm(print_generic_op_form=True), "@main") for each in modules]
