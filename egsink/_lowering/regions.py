"""Lowers a function, choosing the form that each region op takes."""

from __future__ import annotations

from egsink._analysis import control
from egsink._analysis.footprints import widen
from egsink._lowering.basic_blocks import lower_blocks
from egsink._lowering.branches import lower_branch
from egsink._lowering.function import Cursor, LoweredFunction
from egsink._lowering.nests import lower_nest
from egsink._lowering.walk import Walk
from egsink._lowering.while_loops import lower_while
from egsink._terms.terms import STATE, TRUE
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Op

MAX_CHAINED_CASES = 32
"""A longer switch is an op with optional regions: code sinks into it, but it is not folded."""


def lower(function: LoweredFunction) -> None:
    root, none = function.root, function.terms.none
    root.first_state = function.terms.argument(root, STATE, STATE)
    at = Cursor(root, root.first_state, none, none)
    walk = Walk(function, _region_op)
    function.finish(lower_blocks(walk, function.op.regions[0], at, ordered=True)[0])


def _region_op(walk: Walk, op: Op, at: Cursor) -> None:
    function, effects = walk.function, walk.effects.total[op]
    walk.terms.tick()
    if effects.reads and not effects.ordered:
        function.read_at[walk.terms.seen_from(at.scope, at.state)] |= widen(effects.reads)
    special = not walk.effects.own[op].pinned and op not in function.fixed
    if special and op.name == "scf.if":
        results = lower_branch(walk, op, [(TRUE, 0)], 1, at)
    elif special and op.name == "scf.index_switch" and (cases := _chained_cases(walk, op)):
        results = lower_branch(walk, op, [(k, n + 1) for n, k in enumerate(cases)], 0, at)
    elif special and op.name == "scf.while" and not _holds_values(walk, control.body(op)):
        results = lower_while(walk, op, at)
    else:
        results = lower_nest(walk, op, at)
    for value, term in zip(op.results, results, strict=True):
        function.define(at.scope, value, term)


def _chained_cases(walk: Walk, switch: Op) -> list[int]:
    cases = attributes.dense_array(switch.get("cases") or "") or []
    width = walk.function.defined_by.index_width
    fit = all(case == control.signed(case, width) for case in cases)
    return cases if fit and len(cases) < MAX_CHAINED_CASES else []


def _holds_values(walk: Walk, block: Block) -> bool:
    """An affine symbol of a before region would be no symbol once it is forwarded."""
    held = walk.function.held
    return bool(held) and any(result in held for op in block.ops for result in op.results)
