"""What calling each symbol of one table does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.call_graph import CallGraph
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
    environment: Environment,
    table: SymbolTable,
    calls: CallGraph,
    own: Mapping[Op, tuple[str, ...]],
    *,
    summarize: bool,
) -> dict[Op, Environment]:
    """For each function. One that shares calls with code for a GPU may run there too.

    `own` has the dialects of each.
    """
    device = calls.reached_from(calls.reaching(lambda _, facts: facts.device))
    places = {f: table.on_device or symbol(f) in device for f in table.functions}
    found = {
        on_device: _summarized(
            environment, replace(table, on_device=on_device), calls, own, summarize
        )
        for on_device in set(places.values())
    }
    return {function: found[on_device] for function, on_device in places.items()}


def _summarized(
    environment: Environment,
    table: SymbolTable,
    calls: CallGraph,
    own: Mapping[Op, tuple[str, ...]],
    summarize: bool,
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
    for name in calls.leaves_first if summarize else ():
        function = table.symbols[name]
        is_known = name not in barriers and environment.dialects.describe(function).function
        if is_known and _has_final_body(function) and not marks.forbids_optimizing(function):
            callees[name] = _summary(function, replace(environment, own_dialects=own[function]))
    return environment


def _has_final_body(function: Op) -> bool:
    return bool(function.regions[0].blocks) and not marks.is_replaceable(function)


def _summary(function: Op, environment: Environment) -> Effects:
    effects = FunctionEffects(function, environment).with_regions(PURE, function)
    if FlowGraph(function.regions[0]).has_cycle():
        effects = effects.plus(_ENDLESS)
    return effects._replace(stack=False, pinned=False)
