"""Which ifs before a while loop's test could give their arms to its body and its way out."""

from __future__ import annotations

from collections import defaultdict

from egsink._hints.expansion import condition_of
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, TOKEN, Scope, Tag, Term

MAX_NESTED_MOVES = 2
"""A move copies the loops in its arm as they were, so a round takes one move in a nest. The
innermost ones go first, as a copy for each loop of a deep nest would be quadratic."""


def state_loop_branches(function: LoweredFunction, limits: Limits) -> None:
    moves_within: dict[Scope | None, int] = defaultdict(int)
    for scope in sorted(function.scopes, key=lambda scope: -scope.depth):
        moves = moves_within[scope]
        test = scope.terms[-1] if scope.terms else None
        if test is not None and test.is_loop_test and moves < MAX_NESTED_MOVES:
            moves += _try_branches(function, test, limits)
        moves_within[scope.parent] = max(moves_within[scope.parent], moves)


def _try_branches(function: LoweredFunction, test: Term, limits: Limits) -> bool:
    """Whether one is on the loop's own condition, which is all but sure to move."""
    scope, flag = test.scope, test.children[1]
    branches = [
        term
        for term in scope.terms[:-1]
        if term.tag is Tag.BRANCH and _may_move(function, term, test, limits)
    ]
    for branch in branches:
        function.terms.state("try-while-if", test.id, branch.id)
    inner = _innermost_exit(flag)
    if inner and inner.scope is not scope and _may_move(function, inner, test, limits):
        function.terms.state("try-exit", test.id, inner.id)
    return any(branch.children[1] is flag for branch in branches)


def _may_move(function: LoweredFunction, branch: Term, test: Term, limits: Limits) -> bool:
    return branch.op not in function.tensors.early_readers and limits.allows(
        branch, test.regions[0]
    )


def _innermost_exit(flag: Term) -> Term | None:
    """The if that decides the flag, where the arms beside the way to it only yield false."""
    while flag.tag is Tag.GAMMA:
        branch, *yielded = flag.children
        open_sides = [k for k, each in enumerate(yielded) if each.tag is not Tag.CONST]
        if not open_sides:
            return branch
        if len(open_sides) > 1 or yielded[1 - open_sides[0]].number:
            break
        if any(term.type in (STATE, TOKEN) for term in branch.regions[1 - open_sides[0]].terms):
            return None
        flag = yielded[open_sides[0]]
    branches = (term for term in flag.scope.terms if term.tag is Tag.BRANCH)
    return next((b for b in branches if condition_of(b.children[1]) == condition_of(flag)), None)
