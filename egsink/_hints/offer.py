"""States where the rules are worth trying in a lowered function. Nothing here proves legality."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from egsink._analysis.effects import PURE
from egsink._analysis.footprints import PRIVATE
from egsink._hints.expansion import reads, state_expansion
from egsink._hints.hoisting import state_hoisting
from egsink._hints.limits import Limits
from egsink._hints.sinking import encloses, state_sinking
from egsink._lowering.function import LoweredFunction
from egsink._terms.terms import STATE, Role, Scope, Tag, Term, items, outermost

REACH = 32
"""Constants and facts cross this many scopes, or a long chain of blocks would be quadratic."""
MAX_SELECTED_OPS = 16
MIN_SELECTED_COST = 4.0
"""Below this, skipping the work on one side of a select cannot pay for a branch."""


def state_candidates(function: LoweredFunction, limits: Limits, wanted: frozenset[str]) -> None:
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
    if "try-branch" in wanted and function.effects.environment.may_add_branches:
        _state_selects(function, limits)
    for scope in function.scopes:
        if scope.depth % REACH:
            terms.state("try-crossing", scope.id)
    for term in terms.all[function.first_term :]:
        if term.type == STATE:
            terms.state("read-at", term.id, function.read_at.get(term, 0))
            if term.tag is Tag.IN:
                terms.state("enters", term.scope.id, term.id, term.children[0].id, 0)
    if "try-drop-write" in wanted:
        _state_unread_writes(function)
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
    return are_arms or encloses(earlier, later) or encloses(later, earlier)


def _state_unread_writes(function: LoweredFunction) -> None:
    whole = function.effects.with_regions(PURE, function.op)
    if unread := whole.writes & PRIVATE & ~whole.reads:
        for term in function.input_terms:
            if term.type == STATE and term.op and function.effects.own[term.op].writes & unread:
                function.terms.state("try-drop-write", term.id, unread)


def _state_loop_branches(function: LoweredFunction, limits: Limits) -> None:
    for scope in function.scopes:
        test = scope.terms[-1] if scope.terms else None
        if test is None or test.tag is not Tag.BRANCH or test.op is not scope.op:
            continue
        for term in scope.terms[:-1]:
            is_free = term.tag is Tag.BRANCH and term.op not in function.tensors.early_readers
            if is_free and limits.allows(term, test.regions[0]):
                function.terms.state("try-while-if", test.id, term.id)


def _state_selects(function: LoweredFunction, limits: Limits) -> None:
    """Selects with costly work that only one side needs."""
    selects = [term for term in function.tokens if term.tag is Tag.OP]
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
            arms = [terms.spare_scope(select.scope, 0.5, None) for _ in sides]
            terms.state("plain-arm", arms[0].id)
            token = terms.seen_from(select.scope, function.tokens[select], is_question=True)
            terms.state("try-branch", select.id, arms[0].id, arms[1].id, token.id)
            for arm, side in zip(arms, sides, strict=True):
                for term in side:
                    terms.state("try-select-sink", select.id, arm.id, term.id)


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
