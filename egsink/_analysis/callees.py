"""Effect summaries of the functions in one symbol table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import PURE, Effects, Environment, FunctionEffects
from egsink._analysis.footprints import EVERYTHING
from egsink_mlir import attributes
from egsink_mlir.ir import Op

_ENDLESS = Effects(ordered=True, needed=True, returns=False, speculatable=False)
_CONVERGENT = Effects(EVERYTHING, EVERYTHING, True, True, False, False, False, True)
_FINAL_LINKAGES = (None, *(f"#llvm.linkage<{kind}>" for kind in ("internal", "private")))


def summarize(functions: Sequence[Op], environment: Environment) -> dict[str, Effects]:
    """The effects of calling each function that is called. Recursive calls stay unknown."""
    describe = environment.dialects.describe
    by_symbol = {symbol(function): function for function in functions}
    calls = {
        name: [callee for op in function.walk() if (callee := describe(op).callee) in by_symbol]
        for name, function in by_symbol.items()
    }
    summaries = dict.fromkeys(_convergent(by_symbol, calls, environment), _CONVERGENT)
    known = replace(environment, callees=summaries)
    entered = set(summaries)
    pending = [(callee, False) for callees in calls.values() for callee in callees]
    while pending:
        name, callees_done = pending.pop()
        function = by_symbol[name]
        if not callees_done:
            if name not in entered:
                entered.add(name)
                pending += [(name, True), *((callee, False) for callee in calls[name])]
        elif function.regions[0].blocks and function.get("linkage") in _FINAL_LINKAGES:
            summaries[name] = _summary(function, known)
    return summaries


def symbol(function: Op) -> str:
    """The function's name as a call writes it, if that needs no quotes."""
    return "@" + (attributes.string(function.get("sym_name") or '""') or "")


def _convergent(
    by_symbol: dict[str, Op], calls: dict[str, list[str]], environment: Environment
) -> list[str]:
    """The functions that hold a barrier or the like, and all that may call one of them."""
    callers: dict[str, list[str]] = {name: [] for name in by_symbol}
    for caller, called in calls.items():
        for name in called:
            callers[name].append(caller)
    describe = environment.dialects.describe
    found = [
        name
        for name, function in by_symbol.items()
        if callers[name] and any(describe(op).pinned for op in function.walk())
    ]
    seen = set(found)
    for name in found:
        for caller in callers[name]:
            if caller not in seen:
                seen.add(caller)
                found.append(caller)
    return found


def _summary(function: Op, environment: Environment) -> Effects:
    effects = FunctionEffects(function, environment).with_regions(PURE, function)
    if FlowGraph(function.regions[0]).has_cycle():
        effects = effects.plus(_ENDLESS)
    return effects._replace(stack=False, pinned=False)
