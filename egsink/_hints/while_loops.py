"""Where a while loop is worth changing: the ifs before its test, and the loop as a whole."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from egsink._analysis.frequency import MAX_FREQUENCY
from egsink._hints.expansion import condition_of
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, TOKEN, Scope, Tag, Term

MAX_NESTED_MOVES = 2
"""A move copies the loops in its arm as they were, so a round takes one move in a nest. The
innermost ones go first, as a copy for each loop of a deep nest would be quadratic."""
MAX_NESTED_UPLIFTS = 4
"""The same for uplifts. It is higher, as the innermost loops may be ones that never count."""


def state_loop_branches(function: LoweredFunction, limits: Limits) -> None:
    _from_innermost(function, MAX_NESTED_MOVES, lambda test: _try_branches(function, test, limits))


def state_uplifts(function: LoweredFunction) -> None:
    def try_uplift(test: Term) -> bool:
        loop = test.scope.site
        # Further in, a trip is priced like the start of its loop, so no uplift would pay.
        if loop is None or loop.scope.frequency >= MAX_FREQUENCY:
            return False
        function.terms.state("try-uplift", loop.id)
        return True

    _from_innermost(function, MAX_NESTED_UPLIFTS, try_uplift)


def _from_innermost(function: LoweredFunction, most: int, offer: Callable[[Term], bool]) -> None:
    """Offers the test of each loop that holds no nest of `most` loops whose offer counted."""
    counted_within: dict[Scope | None, int] = defaultdict(int)
    for scope in sorted(function.scopes, key=lambda scope: -scope.depth):
        counted = counted_within[scope]
        if scope.terms and scope.terms[-1].is_loop_test and counted < most:
            counted += offer(scope.terms[-1])
        counted_within[scope.parent] = max(counted_within[scope.parent], counted)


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
