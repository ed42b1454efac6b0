"""States where the rules are worth trying in a lowered function. Nothing here proves legality."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from egsink._hints.expansion import reads, state_expansion
from egsink._hints.hoisting import state_hoisting
from egsink._hints.limits import Limits
from egsink._hints.sinking import state_sinking
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, Role, Scope, Tag, Term, items, outermost

REACH = 32
"""Constants and facts cross this many scopes, or a long chain of blocks would be quadratic."""
MAX_SELECTED_OPS = 16
MIN_SELECTED_COST = 4.0
"""Below this, skipping the work on one side of a select cannot pay for a branch."""


def offer_hints(function: LoweredFunction, limits: Limits, wanted: frozenset[str]) -> None:
    """`wanted` names the relations that some rule reads."""
    terms = function.terms
    if not wanted.isdisjoint(("try-sink", "try-sink-load", "try-sink-region", "try-past-test")):
        state_sinking(function, limits)
    if "try-while-if" in wanted:
        _state_loop_branches(function, limits)
    if not wanted.isdisjoint(("try-hoist", "try-share", "try-unswitch")):
        state_hoisting(function, limits)
    if not wanted.isdisjoint(("try-expand", "try-merge")):
        state_expansion(function, limits)
    if "try-branch" in wanted and function.vocabulary.branch is not None:
        _state_selects(function, limits)
    for scope in function.scopes:
        if scope.depth % REACH:
            terms.state("try-crossing", scope.id)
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


def _is_in_line(earlier: Scope, later: Scope) -> bool:
    are_arms = earlier.site is not None and earlier.site is later.site
    return are_arms or later.lies_in(earlier) or earlier.lies_in(later)


def _state_loop_branches(function: LoweredFunction, limits: Limits) -> None:
    for scope in function.scopes:
        test = scope.terms[-1] if scope.terms else None
        if test is None or not test.is_loop_test:
            continue
        for term in scope.terms[:-1]:
            is_free = term.tag is Tag.BRANCH and term.op not in function.tensors.early_readers
            if is_free and limits.allows(term, test.regions[0]):
                function.terms.state("try-while-if", test.id, term.id)


def _state_selects(function: LoweredFunction, limits: Limits) -> None:
    """Selects with costly work that only one side needs."""
    selects = [term for term in function.tokens if term.tag is Tag.OP and not term.scope.is_flat]
    if not selects:
        return
    uses = Counter(
        outermost(operand)
        for term in function.input_terms
        if term.tag not in (Tag.IN, Tag.CONS)
        for child in term.children
        for operand in items(child)
    )
    terms = function.terms
    for select in selects:
        sides = [_private_work(function, operand, uses) for operand in select.children[2:]]
        cost = sum(limits.op_cost(term.op) for side in sides for term in side if term.op)
        if cost >= MIN_SELECTED_COST:
            function.set_branch_aside(select, 0.5)
            terms.state("try-branch", select.id)
            for side, work in enumerate(sides):
                for term in work:
                    function.describe_term(term)
                    terms.state("try-select-sink", select.id, side, term.id)


def _private_work(function: LoweredFunction, root: Term, uses: Counter[Term]) -> list[Term]:
    found: list[Term] = []
    pending = [root]
    while pending and len(found) < MAX_SELECTED_OPS:
        term = pending.pop()
        kind = term.kind
        is_value = term.tag is Tag.OP and kind and kind.role is Role.VALUE and kind.movable
        if is_value and uses[term] == 1 and term.op not in function.tensors.early_readers:
            found.append(term)
            pending += reads(term)
    return found
