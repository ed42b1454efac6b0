"""Lowers functions into one set of terms, choosing the form that each region op takes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from egsink._analysis.effects import Arithmetic, FunctionEffects
from egsink._analysis.footprints import widen
from egsink._analysis.frequency import Weights
from egsink._forms import Branch, Switch, WhileLoop, body, signed
from egsink._lowering.basic_blocks import lower_blocks
from egsink._lowering.branches import lower_branch
from egsink._lowering.by_name import state_by_name
from egsink._lowering.catalog import Catalog
from egsink._lowering.constants import state_constants
from egsink._lowering.lowered import Cursor, LoweredFunction
from egsink._lowering.nests import lower_nest
from egsink._lowering.statements import state_loads, state_statements
from egsink._lowering.walk import Walk
from egsink._lowering.while_loops import lower_while
from egsink._terms.terms import STATE, Term, Terms
from egsink_mlir.ir import Op

MAX_CHAINED_CASES = 31
"""A longer switch is an op with optional regions: code sinks into it, but it is not folded."""


def lower_functions(
    sources: Sequence[tuple[Op, FunctionEffects, Weights]],
    named: Collection[str],
    *,
    separates_late_uses: bool = False,
    enters_payloads: bool = False,
) -> list[LoweredFunction]:
    """They share their terms and their catalog. `named` are the names that rules read."""
    terms = Terms(sum(len(effects.descriptions) for _, effects, _ in sources))
    catalog = Catalog(terms, _common({e.environment.arithmetic for _, e, _ in sources}), named)
    functions = []
    for source in sources:
        function = LoweredFunction(*source, terms, catalog)
        function.separates_late_uses = separates_late_uses
        function.enters_payloads = enters_payloads
        function.shows_statements = "spans" in named or "performs" in named
        function.root.first_state = terms.argument(function.root, STATE, STATE)
        at = Cursor(function.root, function.root.first_state, terms.none, terms.none)
        walk = Walk(function, _region_op)
        function.finish(lower_blocks(walk, function.op.regions[0], at, ordered=True))
        if "always-holds" in named:
            state_constants(function)
        if "load-at" in named:
            state_loads(function)
        if function.shows_statements:
            state_statements(function)
        functions.append(function)
    if "by-name" in named:
        state_by_name(functions, named)
    for dialect in sorted(
        frozenset.intersection(*(e.environment.module_dialects for _, e, _ in sources))
    ):
        terms.state("uses-dialect", dialect)
    return functions


def _common(kinds: set[Arithmetic]) -> Arithmetic:
    """What holds for functions of several kinds."""
    widths, undef, back_ends, flags = map(set, zip(*kinds, strict=True))
    width, back_end = (each.pop() if len(each) == 1 else None for each in (widths, back_ends))
    return Arithmetic(width, any(undef), back_end, frozenset.intersection(*flags))


def _region_op(walk: Walk, op: Op, at: Cursor) -> None:
    function, effects = walk.function, walk.effects.total[op]
    walk.terms.tick()
    if effects.reads and not effects.ordered:
        state = walk.terms.seen_from(at.scope, at.state)
        function.read_at[state] |= widen(effects.reads)
        function.read_by_regions[state] |= widen(effects.reads)
    for value, term in zip(op.results, _lower_by_form(walk, op, at), strict=True):
        function.define(at.scope, value, term)


def _lower_by_form(walk: Walk, op: Op, at: Cursor) -> list[Term]:
    match form := walk.form_of(op):
        case Branch():
            return lower_branch(walk, op, form.arms(op), at)
        case Switch() if _is_worth_chaining(walk, op, form):
            return lower_branch(walk, op, form.arms(op), at)
        case WhileLoop() if not _holds_values(walk, op):
            return lower_while(walk, op, form, at)
    return lower_nest(walk, op, at)


def _is_worth_chaining(walk: Walk, switch: Op, form: Switch) -> bool:
    cases = [case for case, _ in form.arms(switch).cases]
    width = min(walk.function.defined_by.width(switch.operands[0].type) or 64, 64)
    return 0 < len(cases) <= MAX_CHAINED_CASES and all(k == signed(k, width) for k in cases)


def _holds_values(walk: Walk, loop: Op) -> bool:
    """An affine symbol of a before region would be no symbol once it is forwarded."""
    held = walk.function.held
    return bool(held) and any(result in held for op in body(loop).ops for result in op.results)
