"""Finds the functions of a module, and what is known around each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.bodies import Body
from egsink._analysis.call_graph import CallGraph
from egsink._analysis.callees import with_callees
from egsink._analysis.constants import find_constants
from egsink._analysis.effects import Environment
from egsink._analysis.symbols import SymbolTable, symbol, symbol_tables
from egsink._dialects.vocabulary import dialect_of
from egsink_mlir.ir import Module, Op
from egsink_mlir.layout import index_widths


class Functions(NamedTuple):
    """Those of one symbol table that have a body."""

    table: SymbolTable
    calls: CallGraph
    environments: dict[Op, Environment]
    bodies: dict[str, Body]
    """All of the environments hold it. It is empty, since filling it takes prices."""


def defined_functions(
    module: Module, bare: Environment, *, summarize: bool, with_constants: bool = False
) -> Iterator[Functions]:
    """Without `summarize`, a call is only held back by its callee, and never set free."""
    bare = replace(bare, module_dialects=frozenset(_dialects_in(module)))
    bare = replace(bare, may_be_deallocated=_may_be_deallocated(module))
    widths = index_widths(module)
    for table in symbol_tables(module, bare.dialects):
        calls, bodies = CallGraph(table, bare.dialects, bare.named), dict[str, Body]()
        own = _dialects_with_callees(table, calls)
        width = widths[table.functions[0]]
        shared = replace(bare, index_width=width, bodies=bodies, depth=table.depth)
        if with_constants:
            shared = replace(shared, constants=find_constants(module, table, calls, bare.named))
        known = with_callees(shared, table, calls, own, summarize=summarize)
        named = sorted(bare.named & table.symbols.keys())
        signatures = {name: table.symbols[name].get("function_type") or "" for name in named}
        called = calls.reached_from(set(named))
        environments = {
            function: replace(
                each,
                index_width=widths[function],
                own_dialects=own[function],
                signatures={} if symbol(function) in called else signatures,
            )
            for function, each in known.items()
            if function.regions[0].blocks
        }
        yield Functions(table, calls, environments, bodies)


def _may_be_deallocated(module: Module) -> bool:
    types: set[str] = set()
    for op in module.walk():
        types.update(value.type for value in op.results)
        for region in op.regions:
            if len(region.blocks) > 1 and FlowGraph(region).has_cycle():
                return False
            types.update(value.type for block in region.blocks for value in block.arguments)
    return any(type.startswith(("memref<", "tensor<")) for type in types)


def _dialects_with_callees(table: SymbolTable, calls: CallGraph) -> dict[Op, tuple[str, ...]]:
    """A function's dialects, and then those that inlining may bring into it."""
    own = {function: _dialects_in(function) for function in table.functions}
    for function in (*(table.symbols[name] for name in calls.leaves_first), *table.functions):
        if function in own:
            callees = (table.symbols[name] for name in calls.callees.get(symbol(function), ()))
            inner = (dialect for callee in callees for dialect in own.get(callee, ()))
            own[function] = tuple(dict.fromkeys((*own[function], *inner)))
    return own


def _dialects_in(holder: Module | Op) -> tuple[str, ...]:
    counts: Counter[str] = Counter()
    for name, count in Counter([op.name for op in holder.walk()]).items():
        counts[dialect_of(name)] += count
    return tuple(dialect for dialect, _ in counts.most_common())
