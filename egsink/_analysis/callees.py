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
    summaries: dict[str, Effects] = {}
    known = replace(environment, callees=summaries)
    entered = set()
    pending = [(callee, False) for callees in calls.values() for callee in callees]
    while pending:
        name, callees_done = pending.pop()
        function = by_symbol[name]
        if not callees_done:
            if name not in entered:
                entered.add(name)
                pending += [(name, True), *((callee, False) for callee in calls[name])]
        elif describe(function).pinned:
            summaries[name] = _CONVERGENT
        elif function.regions[0].blocks and function.get("linkage") in _FINAL_LINKAGES:
            summaries[name] = _summary(function, known)
    return summaries


def symbol(function: Op) -> str:
    """The function's name as a call writes it, if that needs no quotes."""
    return "@" + (attributes.string(function.get("sym_name") or '""') or "")


def _summary(function: Op, environment: Environment) -> Effects:
    effects = FunctionEffects(function, environment).with_regions(PURE, function)
    if FlowGraph(function.regions[0]).has_cycle():
        effects = effects.plus(_ENDLESS)
    if effects.reads & effects.writes & EVERYTHING == EVERYTHING and effects.pinned:
        return _CONVERGENT
    return effects._replace(stack=False, pinned=False)
