"""Where hoisting is worth trying: out of loops, out of both arms, and out of tiny arms."""

from __future__ import annotations

from egsink._forms import CountedLoop, WhileLoop
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Role, Scope, Tag, Term, items, outermost
from egsink_mlir.ir import Op

MAX_LEVELS = 12
MAX_SPECULATED_OPS = 6
"""A branch with more ops than this is not worth turning into selects."""
MAX_UNSWITCHED_OPS = 120


def state_hoisting(function: LoweredFunction, limits: Limits) -> None:
    state = function.terms.state
    # The depth of the outermost scope where each term's operands all exist.
    earliest: dict[Term, int] = {}
    twins: dict[tuple[object, ...], Term] = {}
    hoisted: dict[Term, int] = {}
    guarded: set[Scope] = set()
    for term in function.input_terms:
        scope, kind = term.scope, term.kind
        if term.tag is Tag.BRANCH:
            _try_unswitching(function, term, limits)
        if term.tag is not Tag.OP or not scope.depth or kind is None or not kind.movable:
            continue
        if kind.role is Role.STATEMENT:
            continue
        operands = [outermost(o) for slot in term.children[1:] for o in items(slot)]
        depths = [_depth(operand, earliest) for operand in operands]
        depth = earliest[term] = max(depths, default=0)
        if depth == scope.depth:
            is_sum = kind.computes == "add" and term.op is not None and not term.op.attributes
            if is_sum and min(depths) < depth and scope.weight > 1:
                state("try-reassociate", term.id)
            continue
        levels = _useful_levels(term, depth, limits)
        if kind.role is Role.LOAD:
            earliest[term] = scope.depth
        if levels and not kind.speculatable and scope.weight > 1 and scope not in guarded:
            guarded.add(scope)
            try_guard(function, scope, limits)
        twin = twins.setdefault((scope.site, kind, *map(_identity, operands)), term)
        if levels:
            hoisted[term] = levels
        is_twin = twin.scope is not scope and scope.site is not None
        if is_twin and _may_leave(term, limits) and not _touches_updates(function, twin, term):
            state("try-share", twin.id, term.id)
    _keep_updates_in_place(function, hoisted)
    for term, levels in hoisted.items():
        if levels:
            state("try-hoist", term.id, levels)


def _touches_updates(function: LoweredFunction, *terms: Term) -> bool:
    tensors = function.tensors
    return any(term.op in tensors.updating or term.op in tensors.consumers for term in terms)


def _keep_updates_in_place(function: LoweredFunction, hoisted: dict[Term, int]) -> None:
    """An update leaves only loops, and a tensor leaves a loop only along with its updates."""
    tensors = function.tensors
    sure: dict[tuple[Op, Scope], int] = {}
    for term in reversed(hoisted if tensors.updating else ()):
        assert term.op is not None and term.kind is not None
        if term.op in tensors.updating:
            loops, scope = 0, term.scope
            while scope.weight > 1 and scope.parent is not None:
                loops, scope = loops + 1, scope.parent
            hoisted[term] = 0 if term.op in tensors.late_writers else min(hoisted[term], loops)
        for consumer in tensors.consumers.get(term.op, ()):
            hoisted[term] = min(hoisted[term], sure.get((consumer, term.scope), 0))
        sure[term.op, term.scope] = hoisted[term] if term.kind.speculatable else 0


def _depth(operand: Term, earliest: dict[Term, int]) -> int:
    if operand.tag in (Tag.CONST, Tag.POISON):
        return 0
    return earliest.get(operand, operand.scope.depth)


def _identity(operand: Term) -> object:
    return (operand.tag, operand.type, operand.number) if operand.tag is Tag.CONST else operand


def _may_leave(term: Term, limits: Limits) -> bool:
    return term.scope.parent is not None and limits.allows(term, term.scope.parent)


def _useful_levels(term: Term, depth: int, limits: Limits) -> int:
    """How far up the least frequent scope is that has the operands."""
    levels = int(_is_tiny_arm(term.scope) and _may_leave(term, limits))
    scope, lowest = term.scope, term.scope.frequency
    for level in range(1, min(MAX_LEVELS, scope.depth - depth) + 1):
        assert scope.parent is not None
        scope = scope.parent
        if not limits.allows(term, scope):
            break
        if scope.frequency < lowest:
            levels, lowest = level, scope.frequency
    return levels


def _is_tiny_arm(scope: Scope) -> bool:
    if scope.site is None:
        return scope.size <= MAX_SPECULATED_OPS // 2 and scope.weight < 1
    if scope.site.tag is not Tag.BRANCH or scope.op is None or not scope.op.results:
        return False
    size = sum(arm.size for arm in scope.site.regions)
    return not scope.is_loop_arm and size <= MAX_SPECULATED_OPS


def try_guard(function: LoweredFunction, body: Scope, limits: Limits) -> None:
    may_branch = limits.new_branches and function.vocabulary.branch is not None and not body.is_flat
    if body.site is not None and isinstance(body.form, CountedLoop) and may_branch:
        function.allow_branch([body.site])
        function.terms.state("try-guard", body.site.id)


def _try_unswitching(function: LoweredFunction, branch: Term, limits: Limits) -> None:
    is_arm = branch.scope.site is not None and branch.scope.site.tag is Tag.BRANCH
    body = branch.scope.parent if is_arm else branch.scope
    loop, selector = body.site if body else None, branch.children[1]
    if body is None or loop is None or not isinstance(body.form, CountedLoop | WhileLoop):
        return
    if selector.tag is not Tag.IN or outermost(selector).scope is body or branch.is_loop_test:
        return
    if (
        (isinstance(body.form, WhileLoop) or not is_arm)
        and loop.tag is Tag.NEST
        and body.size <= MAX_UNSWITCHED_OPS
        and loop.op not in function.tensors.updating
        and _may_leave(branch, limits)
        and limits.spend(2 * body.size)
    ):
        function.describe_term(loop)
        function.terms.state("try-unswitch", loop.id, branch.id)
