"""Which symbols of one table call which."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from egsink._analysis.symbols import SymbolTable, symbol
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink_mlir.ir import Op

T = TypeVar("T")


class CallGraph:
    def __init__(self, table: SymbolTable, dialects: Dialects, named: Collection[str] = ()) -> None:
        """The `named` symbols count as called."""
        self._named = named
        self.ops = {name: _ops_in(holder, dialects) for name, holder in table.symbols.items()}
        self.callees = {
            name: [callee for facts in ops.values() if (callee := facts.callee or "") in self.ops]
            for name, ops in self.ops.items()
        }
        self.callers: dict[str, list[str]] = {name: [] for name in self.ops}
        """One item for each call."""
        for caller, callees in self.callees.items():
            for callee in callees:
                self.callers[callee].append(caller)

    def is_unresolved(self, facts: Description) -> bool:
        return facts.is_call and facts.callee not in self.ops

    def reaching(self, holds: Callable[[Op, Description], bool]) -> set[str]:
        """The symbols that are or hold such an op, and all that may call one of them."""
        found = {name for name, ops in self.ops.items() if any(map(holds, ops, ops.values()))}
        return closure(found, self.callers)

    def reached_from(self, names: set[str]) -> set[str]:
        return closure(names, self.callees)

    @cached_property
    def leaves_first(self) -> list[str]:
        """The symbols that are called, each after its callees unless they call it in turn."""
        order: list[str] = []
        entered = set()
        pending = [(name, False) for name in self.ops if self.callers[name] or name in self._named]
        while pending:
            name, callees_done = pending.pop()
            if callees_done:
                order.append(name)
            elif name not in entered:
                entered.add(name)
                pending += [(name, True), *((c, False) for c in self.callees[name])]
        return order


def _ops_in(holder: Op, dialects: Dialects) -> dict[Op, Description]:
    """A call to a name that is also defined inside may mean that one, in a table of its own."""
    ops = {op: dialects.describe(op) for op in holder.walk()}
    inner = {symbol(op) for op in ops if op is not holder and op.get("sym_name")}
    for op in [op for op, facts in ops.items() if facts.callee in inner] if inner else ():
        ops[op] = replace(ops[op], callee=None)
    return ops


def closure(start: set[T], edges: Mapping[T, list[T]]) -> set[T]:
    seen, pending = set(start), list(start)
    while pending:
        new = set(edges.get(pending.pop(), ())) - seen
        seen |= new
        pending += new
    return seen
