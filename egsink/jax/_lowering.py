"""Hands the StableHLO of marked `jax.jit` calls to an optimizer while JAX lowers them.

The mark is the call's name, which every transformation of JAX carries over to the calls that it
derives. So derivatives and batched versions are optimized too, and none needs a rule of ours.
A primitive of our own would need one each for jvp, transposition, batching, partial evaluation,
remat, dead code, refs and checkify, mostly against private interfaces.
"""

from __future__ import annotations

from typing import Any, Self

from jax.extend.core.primitives import jit_p
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import func
from jax.interpreters import mlir

from egsink.jax._optimizer import Optimizer

_lower_plain_jit = mlir._lowerings[jit_p].rule  # noqa: SLF001


class Mark(str):
    """A function's name that says who optimizes it. JAX's caches must tell it from any other."""

    optimizer: Optimizer

    def __new__(cls, optimizer: Optimizer) -> Self:
        mark = super().__new__(cls, optimizer.name)
        mark.optimizer = optimizer
        return mark

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mark) and self.optimizer is other.optimizer

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def _lower_jit(ctx: Any, *operands: Any, name: str, **params: Any) -> Any:
    if not isinstance(name, Mark):
        return _lower_plain_jit(ctx, *operands, name=name, **params)
    outer = ctx.module_context
    module, call, results = _lower_apart(ctx, operands, name=str(name), **params)
    text = module.operation.get_asm(print_generic_op_form=True)
    # A function that a program calls many times is optimized, and kept, once.
    merged, key = outer.cached_primitive_lowerings, (name, text)
    if key not in merged:
        platforms, symbolic = tuple(outer.platforms), bool(ctx.dim_var_values)
        module = name.optimizer.improve(module, text, platforms, symbolic)
        merged[key] = mlir.merge_mlir_modules(outer.module, str(name), module, outer.symbol_table)
    call.attributes["callee"] = ir.FlatSymbolRefAttr.get(merged[key])
    return results


def _lower_apart(ctx: Any, operands: tuple[Any, ...], **params: Any) -> tuple[Any, Any, Any]:
    """Emits the call in its place, and the callee as `main` of a new module.

    Returns that module, the call and its results. Callbacks and channels are still numbered
    with those of the whole program.
    """
    module = ir.Module.create()
    symbols, end = ir.SymbolTable(module.operation), ir.InsertionPoint(module.body)
    apart = ctx.module_context.replace(
        module=module,
        ip=end,
        symbol_table=symbols,
        lowering_cache={},
        cached_primitive_lowerings={},
    )
    # Keeps the name free, as one of the user's functions may have it.
    placeholder = func.FuncOp("main", ([], []), ip=end)
    symbols.insert(placeholder)
    inner = ctx.replace(module_context=apart)
    results = _lower_plain_jit(inner, *operands, **params)
    if inner.tokens_out is not None:
        ctx.set_tokens_out(inner.tokens_out)
    symbols.erase(placeholder)

    emitted = reversed(ir.InsertionPoint.current.block.operations)
    call = next(op for op in emitted if op.operation.name == "func.call")
    callee = symbols[ir.FlatSymbolRefAttr(call.attributes["callee"]).value]
    ir.SymbolTable.set_symbol_name(callee, "main")
    ir.SymbolTable.set_visibility(callee, "public")
    return module, call, results


mlir.register_lowering(jit_p, _lower_jit, cacheable=False)
