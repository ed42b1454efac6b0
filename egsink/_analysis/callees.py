"""What calling each symbol of one table does."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import (
    BARRIER_CALL,
    EXTERNAL_CALL,
    PURE,
    Effects,
    Environment,
    FunctionEffects,
)
from egsink._analysis.symbols import SymbolTable, symbol
from egsink._dialects import marks
from egsink._dialects.description import Description
from egsink_mlir.ir import Op

_ENDLESS = Effects(ordered=True, needed=True, returns=False, speculatable=False)


def with_callees(
    environment: Environment, table: SymbolTable, *, summarize: bool
) -> dict[Op, Environment]:
    """For each function. One that shares calls with code for a GPU may run there too."""
    calls = _CallGraph(table, environment)
    device = calls.reached_from(calls.reaching(lambda _, facts: facts.device))
    places = {f: table.on_device or symbol(f) in device for f in table.functions}
    found = {
        on_device: _summarized(environment, replace(table, on_device=on_device), calls, summarize)
        for on_device in set(places.values())
    }
    return {function: found[on_device] for function, on_device in places.items()}


def _summarized(
    environment: Environment, table: SymbolTable, calls: _CallGraph, summarize: bool
) -> Environment:
    # A pointer may lead to any function, and on a GPU any that is not in sight may be convergent.
    unseen_converge = table.on_device or bool(calls.reaching(lambda _, facts: facts.pinned))
    if unseen_converge:
        environment = replace(environment, unknown_call=BARRIER_CALL)

    def is_barrier(op: Op, facts: Description) -> bool:
        if facts.function:
            return facts.pinned or (table.on_device and not _has_final_body(op))
        return facts.pinned or (unseen_converge and calls.is_unresolved(facts))

    callees = dict.fromkeys(table.symbols, EXTERNAL_CALL)
    for name in calls.reaching(lambda _, facts: not facts.described):
        callees[name] = EXTERNAL_CALL._replace(copyable=False)
    barriers = calls.reaching(is_barrier)
    callees |= dict.fromkeys(barriers, BARRIER_CALL)
    environment = replace(environment, callees=callees)
    for name in calls.leaves_first() if summarize else ():
        function = table.symbols[name]
        is_known = name not in barriers and environment.dialects.describe(function).function
        if is_known and _has_final_body(function) and not marks.forbids_optimizing(function):
            callees[name] = _summary(function, environment)
    return environment


class _CallGraph:
    def __init__(self, table: SymbolTable, environment: Environment) -> None:
        describe = environment.dialects.describe
        self._ops = {
            name: [(op, describe(op)) for op in symbol.walk()]
            for name, symbol in table.symbols.items()
        }
        self._callees = {
            name: [callee for _, facts in ops if (callee := facts.callee or "") in self._ops]
            for name, ops in self._ops.items()
        }
        self._callers: dict[str, list[str]] = {name: [] for name in self._ops}
        for caller, callees in self._callees.items():
            for callee in callees:
                self._callers[callee].append(caller)

    def is_unresolved(self, facts: Description) -> bool:
        return facts.is_call and facts.callee not in self._ops

    def reaching(self, holds: Callable[[Op, Description], bool]) -> set[str]:
        """The symbols that are or hold such an op, and all that may call one of them."""
        found = {name for name, ops in self._ops.items() if any(holds(*each) for each in ops)}
        return _closure(found, self._callers)

    def reached_from(self, names: set[str]) -> set[str]:
        return _closure(names, self._callees)

    def leaves_first(self) -> list[str]:
        """The symbols that are called, each after its callees unless they call it in turn."""
        order: list[str] = []
        entered = set()
        pending = [(name, False) for name in self._ops if self._callers[name]]
        while pending:
            name, callees_done = pending.pop()
            if callees_done:
                order.append(name)
            elif name not in entered:
                entered.add(name)
                pending += [(name, True), *((c, False) for c in self._callees[name])]
        return order


def _closure(start: set[str], edges: dict[str, list[str]]) -> set[str]:
    seen, pending = set(start), list(start)
    while pending:
        new = set(edges[pending.pop()]) - seen
        seen |= new
        pending += new
    return seen


def _has_final_body(function: Op) -> bool:
    return bool(function.regions[0].blocks) and not marks.is_replaceable(function)


def _summary(function: Op, environment: Environment) -> Effects:
    effects = FunctionEffects(function, environment).with_regions(PURE, function)
    if FlowGraph(function.regions[0]).has_cycle():
        effects = effects.plus(_ENDLESS)
    return effects._replace(stack=False, pinned=False)
