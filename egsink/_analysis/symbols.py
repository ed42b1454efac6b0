"""The symbol tables of a module, and what holds for all code in each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from egsink._dialects.marks import targets_device
from egsink._dialects.registry import Dialects
from egsink_mlir import attributes
from egsink_mlir.ir import Module, Op


@dataclass(frozen=True)
class SymbolTable:
    functions: list[Op]
    symbols: dict[str, Op]
    """The functions, and all else that a call may name."""
    on_device: bool
    """It is compiled for a GPU as a whole."""
    ops: list[Op]
    """The list that holds them."""
    depth: int
    """How many regions lie around it."""


def symbol_tables(module: Module, dialects: Dialects) -> Iterator[SymbolTable]:
    """One for each block that has functions. A function's own body is not searched."""

    def is_device(op: Op) -> bool:
        return dialects.describe(op).device or (bool(op.regions) and targets_device(op))

    pending = [(module.ops, False, 0)]
    while pending:
        ops, on_device, depth = pending.pop()
        functions = []
        for op in ops:
            if op.regions and dialects.describe(op).function:
                functions.append(op)
            elif op.regions:
                inside = on_device or is_device(op)
                pending += ((b.ops, inside, depth + 1) for each in op.regions for b in each.blocks)
        if functions:
            on_device = on_device or any(map(is_device, functions))
            symbols = {symbol(op): op for op in ops if op.get("sym_name")}
            yield SymbolTable(functions, symbols, on_device, ops, depth)


def symbol(op: Op) -> str:
    """The name that the op defines, with an `@` and without quotes."""
    return "@" + (attributes.string(op.get("sym_name") or '""') or "")
