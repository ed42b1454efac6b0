"""Optimizes a marked function that another program calls, apart from that program."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from jax.extend.mlir import ir
from jax.extend.mlir.dialects import func
from jax.interpreters import mlir

from egsink.jax._optimizer import Optimizer, Program

_DEVICE_COUNTS = ("mhlo.num_partitions", "mhlo.num_replicas")


def is_inlined(params: Mapping[str, Any]) -> bool:
    """Whether `inline=True` dissolves the function in its caller, leaving no call.

    jax 0.10 has done that while tracing. Later ones do it now, and have an enum for it.
    """
    return getattr(params["inline"], "name", None) == "JAX_LATE"


def lower_apart(
    lower_plainly: Callable[..., Any],
    optimizer: Optimizer,
    ctx: Any,
    operands: tuple[Any, ...],
    params: Mapping[str, Any],
) -> Any:
    """Emits the call in its place and the callee in a new module, which is then merged back."""
    outer = ctx.module_context
    # At a further call, JAX finds the callee in the same context and emits only the call.
    known, key = outer.cached_primitive_lowerings, (outer.axis_context, *params.items())
    apart, merged_name = known.get(key) or (_context_apart(outer), None)
    inner = ctx.replace(module_context=apart)
    results = lower_plainly(inner, *operands, **params)
    if inner.tokens_out is not None:
        ctx.set_tokens_out(inner.tokens_out)
    emitted = reversed(ir.InsertionPoint.current.block.operations)
    call = next(op for op in emitted if op.operation.name == "func.call")
    if merged_name is None:
        callee = ir.FlatSymbolRefAttr(call.attributes["callee"]).value
        _make_main(apart.symbol_table, callee)
        program = Program(params["name"], tuple(outer.platforms), bool(ctx.dim_var_values))
        outcome = optimizer.improve(apart.module, program)
        outcome.cannot_measure("it is called inside another compiled program")
        module = outcome.module() or apart.module
        merged_name = mlir.merge_mlir_modules(outer.module, callee, module, outer.symbol_table)
        known[key] = apart, merged_name
    call.attributes["callee"] = ir.FlatSymbolRefAttr.get(merged_name)
    return results


def _context_apart(outer: Any) -> Any:
    """Callbacks and channels are still numbered with those of the whole program."""
    module = ir.Module.create(ir.Location.unknown())
    whole = outer.module.operation.attributes
    for name in _DEVICE_COUNTS:
        if name in whole:
            module.operation.attributes[name] = whole[name]
    symbols, end = ir.SymbolTable(module.operation), ir.InsertionPoint(module.body)
    # Keeps the name free, as one of the user's functions may have it.
    symbols.insert(func.FuncOp("main", ([], []), ip=end))
    return outer.replace(
        module=module,
        ip=end,
        symbol_table=symbols,
        lowering_cache={},
        cached_primitive_lowerings={},
    )


def _make_main(symbols: Any, name: str) -> None:
    symbols.erase(symbols["main"])
    ir.SymbolTable.set_visibility(symbols[name], "public")
    ir.SymbolTable.set_symbol_name(symbols[name], "main")
