"""Where a counted loop is worth changing: its bounds, its tests of the counter, its stores."""

from __future__ import annotations

from collections import defaultdict

from egsink._analysis.footprints import widen
from egsink._forms import CountedLoop, WhileLoop, end_of
from egsink._hints.hoisting import try_guard
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._lowering.recounting import allow_recount, allow_split, may_recount
from egsink._terms.terms import STATE, Scope, Tag, Term, items, outermost

MAX_COPIED_OPS = 120
MAX_SPLITS = MAX_SUNK_STORES = 4
"""For each loop and round. Each is a copy of the loop, and at most one is chosen."""
MIN_REDUCED_COST = 2.0
"""A cheaper op gains nothing by becoming an addition."""

Users = dict[Term, list[Term]]


def state_counters(function: LoweredFunction, limits: Limits, wanted: frozenset[str]) -> None:
    bodies = [s for s in function.scopes if isinstance(s.form, CountedLoop) and s.site and s.block]
    users: Users = defaultdict(list)
    for term in function.input_terms if bodies else ():
        if term.tag not in (Tag.IN, Tag.CONS):
            for operand in (operand for child in term.children for operand in items(child)):
                users[outermost(operand)].append(term)
    outer_bodies = _around_loops(function.scopes)
    for body in bodies:
        assert body.block is not None and body.site is not None
        counter, loop = function.values[body.block.arguments[0]], body.site
        is_light = body.size <= MAX_COPIED_OPS and loop.op not in function.tensors.updating
        new_counter = None
        if is_light and may_recount(function, loop):
            if "try-recount" in wanted:
                new_counter = _try_recounting(function, loop, counter, users, limits)
            # Splitting an outer loop would copy much, to save a test that seldom runs.
            if "try-split" in wanted and body not in outer_bodies:
                _try_splitting(function, loop, counter, users, limits)
            if "try-sink-store" in wanted:
                _try_sinking_stores(function, loop, limits)
        if "try-reduce" in wanted and new_counter is None:
            _try_reducing(function, counter, users, limits, body in outer_bodies)


def _around_loops(scopes: list[Scope]) -> set[Scope]:
    """The scopes that hold a loop."""
    found: set[Scope] = set()
    for scope in reversed(scopes):
        if scope.parent and (scope in found or isinstance(scope.form, CountedLoop | WhileLoop)):
            found.add(scope.parent)
    return found


def _is_outer(term: Term, body: Scope) -> bool:
    return term.tag is Tag.CONST or outermost(term).scope.depth < body.depth


def _steps(value: Term, users: Users) -> list[Term]:
    """The ops beside it that read nothing else of the loop."""
    return [
        user
        for user in users[value]
        if user.tag is Tag.OP
        and user.scope is value.scope
        and user.kind is not None
        and user.kind.speculatable
        and all(o is value or _is_outer(o, value.scope) for o in user.children[1:] if o.tag)
    ]


def _try_reducing(
    function: LoweredFunction, counter: Term, users: Users, limits: Limits, is_outer: bool
) -> None:
    """Each dear op on the counter, with the step before it and the one after it.

    LLVM unrolls an innermost loop, and then addresses worse by a variable of unknown stride.
    """
    for first in _steps(counter, users):
        for chain in ([first], *([first, second] for second in _steps(first, users))):
            last = chain[-1]
            is_dear = last.op is not None and limits.op_cost(last.op) >= MIN_REDUCED_COST
            if is_dear and (is_outer or any(each.tag is Tag.CONST for each in last.children)):
                for term in chain + _steps(last, users):
                    function.terms.state("try-reduce", term.id)


def _try_recounting(
    function: LoweredFunction, loop: Term, counter: Term, users: Users, limits: Limits
) -> Term | None:
    """The end of a chain of ops through which the counter is always read."""
    is_fixed = loop.op is not None and function.defined_by.trips(loop.op) is not None
    value = counter
    while len(users[value]) == 1 and (steps := _steps(value, users)):
        step = steps[0]
        if step.type != counter.type:
            is_cast = step.kind is not None and step.kind.computes == "resize"
            value = step if is_cast and value is counter else value
            break
        if not is_fixed or sum(child.tag is Tag.CONST for child in step.children) != 1:
            break
        value = step
    if value is counter or not limits.spend(counter.scope.size):
        return None
    allow_recount(function, loop, value)
    function.terms.state("try-recount", loop.id, value.id)
    return value


def _try_splitting(
    function: LoweredFunction, loop: Term, counter: Term, users: Users, limits: Limits
) -> None:
    tests = (t for t in _steps(counter, users) if t.kind and t.kind.computes == "compare")
    for test in list(tests)[:MAX_SPLITS]:
        branches = [user for user in users[test] if user.tag is Tag.BRANCH]
        if limits.spend(2 * counter.scope.size):
            allow_split(function, loop, test, branches[0].regions[0].weight if branches else 0.5)
            function.terms.state("try-split", loop.id, test.id)


def _try_sinking_stores(function: LoweredFunction, loop: Term, limits: Limits) -> None:
    """Those of a variable's next value, which is what is left of a cell that the loop updated."""
    (body,), effects = loop.regions, function.effects
    assert loop.op is not None
    tried = 0
    for state in (term for term in body.terms if term.tag is Tag.GET and term.type == STATE):
        if state.op is None or effects.descriptions[state.op].access != "store":
            continue
        if state.op.operands[0] not in end_of(loop.op).operands:
            continue
        if tried == MAX_SUNK_STORES or not effects.own[state.op].writes & ~function.unread:
            continue  # A store that nothing reads is dropped where it stands.
        address = (o for slot in state.children[0].children[2:] for o in items(slot))
        is_read = widen(effects.total[loop.op].reads) & widen(effects.own[state.op].writes)
        if is_read or not all(_is_outer(o, body) for o in address) or not limits.spend(body.size):
            continue
        tried += 1
        allow_recount(function, loop, state)
        function.terms.state("try-sink-store", loop.id, state.id)
        if function.defined_by.trips(loop.op) is None:
            try_guard(function, body, limits)
