"""Where copying the code next to a branch into its arms is worth trying."""

from __future__ import annotations

from egsink._forms import Branch
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, TOKEN, TUPLE, Role, Tag, Term, items, outermost

WINDOW = 48
"""How many terms after a branch are looked at."""
MAX_FOLDED_OPS = 6
MAX_CARRIED_OPS = 12
"""How many ops may be copied just to bring a later branch into the arms."""
MAX_LEAVES = 8
MAX_OVERLAPPING_MERGES = 8
"""A round merges a branch with one neighbour only. Later in a run, every other pair is tried."""


def state_expansion(function: LoweredFunction, limits: Limits) -> None:
    for scope in function.scopes:
        runs: dict[Term, int] = {}
        for position, term in enumerate(scope.terms):
            if term.tag is not Tag.BRANCH or term.is_loop_test:
                continue
            if not limits.expand_everything:
                after = scope.terms[position + 1 : position + WINDOW]
                _try_paying(function, term, after, runs, limits)
            elif isinstance(term.regions[0].form, Branch):
                _try_everything(function, term, position, limits)


def reads(term: Term) -> list[Term]:
    """The terms of its own scope that a term depends on."""
    if term.tag is Tag.GAMMA:
        return [term.children[0]]
    found = [operand for child in term.children for operand in items(child)]
    for region in term.regions:
        found += region.outer_reads
    return found


def _size(term: Term) -> int:
    if term.tag in (Tag.GET, Tag.GAMMA):
        return 0
    return 1 + sum(region.size for region in term.regions)


def _try_paying(
    function: LoweredFunction,
    branch: Term,
    after: list[Term],
    runs: dict[Term, int],
    limits: Limits,
) -> None:
    """Looks for ops that fold on a constant from an arm, and branches that an arm decides.

    `runs` has the place of each branch in a run of branches that can be merged.
    """
    results = [term for term in after if term.tag is Tag.GAMMA and term.children[0] is branch]
    flags = {result for result in results if _has_constant(result)}
    stored = any(result.type == STATE for result in results)
    condition = condition_of(branch.children[1])
    wanted: list[Term] = []
    repeated: list[Term] = []
    for term in after[len(results) :]:
        if term.tag is Tag.BRANCH and not term.is_loop_test:
            if condition_of(term.children[1]) == condition:
                repeated.append(term)
            elif term.children[1] in flags:
                wanted.append(term)
        elif term.tag is Tag.OP and term.kind is not None and term.kind.movable:
            if term.kind.role is Role.VALUE and len(wanted) < MAX_FOLDED_OPS:
                if not flags.isdisjoint(term.children):
                    wanted.append(term)
                    flags.add(term)
            elif stored and term.kind.role is Role.LOAD and _is_stored_in_arm(term, branch):
                wanted.append(term)
    place = runs.get(branch, 0)
    if repeated and (path := _path_to(repeated[0], branch, after, limits)):
        runs[repeated[0]] = place + 1
        if place <= MAX_OVERLAPPING_MERGES or place % 2 == 0:
            _ask_along(function, "try-merge", [branch], [path], limits)
    if wanted:
        paths = [_path_to(target, branch, after, limits) for target in wanted]
        _ask_along(function, "try-expand", _deciding_branches(results), paths, limits)


def _ask_along(
    function: LoweredFunction,
    relation: str,
    branches: list[Term],
    paths: list[list[Term]],
    limits: Limits,
) -> None:
    terms: dict[Term, None] = {}
    for path in paths:
        if not any(_hides_value(function, t) or _disturbs_updates(function, t) for t in path):
            terms.update(dict.fromkeys(path))
    if terms and limits.spend(2 * len(branches) * sum(map(_size, terms))):
        for term in terms:
            for branch in branches:
                _ask(function, relation, branch, term)


def _hides_value(function: LoweredFunction, term: Term) -> bool:
    """As a result of the branch, a view or a tensor would be lost to later passes."""
    op = term.children[0] if term.tag is Tag.GET else term
    is_value = op.tag is Tag.OP and term.type not in (STATE, TOKEN, TUPLE)
    return is_value and not function.catalog.is_selectable(function.catalog.type_names[term.type])


def _is_view(function: LoweredFunction, term: Term) -> bool:
    return term.op is not None and function.effects.descriptions[term.op].view_of is not None


def _disturbs_updates(function: LoweredFunction, term: Term) -> bool:
    return term.op in function.tensors.updating or term.op in function.tensors.early_readers


def _ask(function: LoweredFunction, relation: str, branch: Term, term: Term) -> None:
    function.describe_term(term)
    function.describe_nesting(branch.scope, term.scope)
    function.terms.state(relation, branch.id, term.id)


def _path_to(target: Term, branch: Term, after: list[Term], limits: Limits) -> list[Term]:
    """The target, its results, and what lies between it and the branch. Empty if too much does."""
    downstream = {branch}
    for term in after:
        is_statement = term.kind is not None and term.kind.role is not Role.VALUE
        if is_statement or any(read in downstream for read in reads(term)):
            downstream.add(term)
        if term is target:
            break
    needed = {target}
    for term in reversed(after):
        if term in needed:
            needed.update(read for read in reads(term) if read in downstream)
    if any(term.type == STATE for term in needed) or _orders_effects(target, after):
        # A load left behind would read a state that no longer exists.
        needed |= {t for t in downstream if t.kind is not None and t.kind.role is Role.LOAD}
        for term in reversed(after):
            if term in needed:
                needed.update(read for read in reads(term) if read in downstream)
    needed.discard(branch)
    path = [
        term
        for term in after
        if (term.children[0] in needed if term.tag in (Tag.GET, Tag.GAMMA) else term in needed)
    ]
    carried = sum(_size(term) for term in path if term is not target)
    allowed = all(limits.allows(term, branch.regions[0]) for term in path)
    return path if carried <= MAX_CARRIED_OPS and allowed else []


def _orders_effects(site: Term, after: list[Term]) -> bool:
    return any(term.type == STATE and term.children[0] is site for term in after)


def _has_constant(term: Term, depth: int = 0) -> bool:
    if term.tag is Tag.GAMMA and term.type not in (STATE, TOKEN) and depth < MAX_LEAVES:
        return any(_has_constant(child, depth + 1) for child in term.children[1:])
    return term.tag is Tag.CONST


def _deciding_branches(results: list[Term]) -> list[Term]:
    """The branch of these results, and those inside it that choose between their constants."""
    branches = {result.children[0]: None for result in results}
    pending = [result for result in results if _has_constant(result)]
    while pending and len(branches) < MAX_LEAVES:
        for child in pending.pop().children[1:]:
            if child.tag is Tag.GAMMA and _has_constant(child):
                branches[child.children[0]] = None
                pending.append(child)
    return list(branches)


def condition_of(selector: Term) -> object:
    """The same for one value, its negation, and comparisons of the same values."""
    selector = outermost(selector)
    operation = selector.kind and selector.kind.computes
    if operation == "xor" and selector.children[2].tag is Tag.CONST:
        selector = outermost(selector.children[1])
        operation = selector.kind and selector.kind.computes
    if operation != "compare":
        return selector
    return frozenset(
        (operand.type, operand.number) if operand.tag is Tag.CONST else outermost(operand)
        for operand in selector.children[1:3]
    )


def _is_stored_in_arm(load: Term, branch: Term) -> bool:
    address = [outermost(o) for slot in load.children[1:3] for o in items(slot)]
    return any(
        term.kind is not None
        and term.kind.role is Role.STATEMENT
        and term.tag is Tag.OP
        and [outermost(o) for slot in term.children[2:] for o in items(slot)] == address
        for arm in branch.regions
        for term in arm.terms[-4:]
    )


def _try_everything(function: LoweredFunction, branch: Term, position: int, limits: Limits) -> None:
    """All of the block on both sides of the if, as far as the budget goes."""
    terms = branch.scope.terms
    for term in terms[position + 1 :]:
        if term.kind is not None and term.kind.role is Role.TERMINATOR:
            break
        if term.tag is Tag.GAMMA and term.children[0] is branch:
            continue
        if _disturbs_updates(function, term) or _is_view(function, term):
            break
        if not limits.allows(term, branch.regions[0]) or not limits.spend(2 * _size(term)):
            break
        _ask(function, "try-expand", branch, term)
    for term in reversed(terms[:position]):
        if _disturbs_updates(function, term) or _is_view(function, term):
            break
        if not limits.allows(term, branch.regions[0]) or not limits.spend(2 * _size(term)):
            break
        if term.tag is not Tag.BRANCH:
            _ask(function, "try-expand-before", branch, term)
