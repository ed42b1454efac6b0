"""Which ifs before a while loop's test could give their arms to its body and its way out."""

from __future__ import annotations

from egsink._hints.expansion import condition_of
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, TOKEN, Tag, Term


def state_loop_branches(function: LoweredFunction, limits: Limits) -> None:
    for scope in function.scopes:
        test = scope.terms[-1] if scope.terms else None
        if test is None or not test.is_loop_test:
            continue
        for term in scope.terms[:-1]:
            if term.tag is Tag.BRANCH and _may_move(function, term, test, limits):
                function.terms.state("try-while-if", test.id, term.id)
        inner = _innermost_exit(test.children[1])
        if inner and inner.scope is not scope and _may_move(function, inner, test, limits):
            function.terms.state("try-exit", test.id, inner.id)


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
