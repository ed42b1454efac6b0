"""States where the rules are worth trying in a lowered function. Nothing here proves legality."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from egsink._analysis.footprints import PRIVATE
from egsink._hints.counters import state_counters
from egsink._hints.expansion import state_expansion
from egsink._hints.hoisting import state_hoisting
from egsink._hints.limits import Limits
from egsink._hints.selects import state_selects
from egsink._hints.sinking import state_sinking
from egsink._hints.tensors import state_chains, state_narrowing
from egsink._hints.while_loops import state_loop_branches, state_uplifts
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, Role, Scope, Tag, Term, items, outermost
from egsink_mlir.ir import Value

REACH = 32
"""Constants and facts cross this many scopes, or a long chain of blocks would be quadratic."""


def offer_hints(function: LoweredFunction, limits: Limits, wanted: frozenset[str]) -> None:
    """`wanted` names the relations that some rule reads."""
    terms = function.terms
    if not wanted.isdisjoint(("try-sink", "try-sink-load", "try-sink-region", "try-past-test")):
        state_sinking(function, limits)
    if "try-while-if" in wanted:
        state_loop_branches(function, limits)
    if "try-uplift" in wanted:
        state_uplifts(function)
    if not wanted.isdisjoint(("try-recount", "try-reduce", "try-split", "try-sink-store")):
        state_counters(function, limits, wanted)
    if not wanted.isdisjoint(("try-hoist", "try-share", "try-unswitch")):
        state_hoisting(function, limits)
    if not wanted.isdisjoint(("try-expand", "try-merge")):
        state_expansion(function, limits)
    if "try-branch" in wanted and limits.new_branches and function.vocabulary.branch is not None:
        state_selects(function, limits)
    if "try-regroup" in wanted:
        state_chains(function)
    if "try-narrow" in wanted:
        state_narrowing(function)
    for scope in function.scopes:
        if scope.depth % REACH:
            terms.state("try-crossing", scope.id)
    if "try-shifts" in wanted:
        for division in _lone_divisions(function):
            terms.state("try-shifts", division.id)
    if "try-far-walk" in wanted:
        for footprint in _private_variables(function, limits):
            terms.state("try-far-walk", footprint)
    if "try-drop-store" in wanted:
        for state in repeated_stores(function):
            terms.state("try-drop-store", state.id)


def repeated_stores(function: LoweredFunction) -> list[Term]:
    """The states after the stores to each address where one store may overwrite another."""
    stores: dict[tuple[Term, ...], list[Term]] = {}
    for term in function.input_terms:
        op = term.op if term.tag is Tag.GET and term.type == STATE else None
        if op is not None and function.effects.descriptions[op].access == "store":
            address = tuple(function.values[value] for value in op.operands[1:])
            stores.setdefault(address, []).append(term)
    return [
        state
        for states in stores.values()
        if any(_is_in_line(a.scope, b.scope) for a, b in pairwise(states))
        for state in states
    ]


def _lone_divisions(function: LoweredFunction) -> list[Term]:
    """All but those that are a loop variable's only use. LLVM unrolls and joins such ones."""
    ops = [t for t in function.input_terms if t.kind and t.kind.role is not Role.TERMINATOR]
    divisions = [term for term in ops if term.kind and term.kind.computes == "divide"]
    read = (each for term in ops for child in term.children for each in items(child))
    uses = Counter(map(outermost, read)) if divisions else Counter()

    def is_repeated(dividend: Term) -> bool:
        is_variable = dividend.tag is Tag.ARG and dividend.scope.weight > 1
        return is_variable and uses[dividend] == 1

    return [term for term in divisions if not is_repeated(outermost(term.children[1]))]


def _private_variables(function: LoweredFunction, limits: Limits) -> list[int]:
    """The footprints of private memory that is loaded only at constant indices."""
    effects, defined_by = function.effects, function.defined_by
    cells: dict[int, set[tuple[Value, ...]]] = {}
    for op, facts in effects.descriptions.items():
        if facts.access == "load" and not effects.own[op].reads & ~PRIVATE:
            cells.setdefault(effects.own[op].reads, set()).add(tuple(op.operands))
    states = sum(term.type == STATE for term in function.input_terms) if cells else 0
    return [
        footprint
        for footprint, addresses in cells.items()
        if all(defined_by.integer(index) is not None for at in addresses for index in at[1:])
        and limits.spend_views(states * len(addresses))
    ]


def _is_in_line(earlier: Scope, later: Scope) -> bool:
    are_arms = earlier.site is not None and earlier.site is later.site
    return are_arms or later.lies_in(earlier) or earlier.lies_in(later)
