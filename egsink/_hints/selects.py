"""Which selects could become one branch, and the work that could then sink into its arms."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from egsink._hints.expansion import reads
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, TOKEN, Role, Scope, Tag, Term, items

MIN_SELECTED_COST = 4.0
"""Below this, skipping the work on one side of a select cannot pay for a branch."""
MAX_REMADE_OPS = 3
"""How long a chain of fused ops an arm may compute again, so that its result need not be stored."""


@dataclass(eq=False)
class _Group:
    """Selects on one condition, with no effect between them, none of which needs another."""

    bit: int
    selects: list[Term] = field(default_factory=list)
    needs: int = 0
    """The bits of the groups whose results it reads."""


def state_selects(function: LoweredFunction, limits: Limits) -> None:
    scopes = {t.scope: None for t in function.states if t.children[1].type == 1}
    if not scopes:
        return
    uses = _count_uses(function)
    back_end = function.vocabulary.back_end
    least = 2 * back_end.kernel if back_end else MIN_SELECTED_COST
    for group in (g for scope in scopes if not scope.is_flat for g in _groups(function, scope)):
        sides = [
            _private_work(function, [select.children[2 + side] for select in group.selects], uses)
            for side in (0, 1)
        ]
        ops = {term.op: None for side in sides for term in side if term.op}
        if sum(map(limits.op_cost, ops)) < least or not limits.spend(sum(map(_size, sides))):
            continue
        function.allow_branch(group.selects)
        for select in group.selects:
            function.terms.state("try-branch", select.id)
        for side, work in enumerate(sides):
            read = [select.children[2 + side] for select in group.selects]
            for term in work + _remade(function, read + [r for t in work for r in reads(t)]):
                function.describe_term(term)
                function.terms.state("try-select-sink", group.selects[0].id, side, term.id)


def _size(work: list[Term]) -> float:
    return len(work) / 4 + sum(region.size for term in work for region in term.regions)


def _count_uses(function: LoweredFunction) -> Counter[Term]:
    """A region's read of an outer value counts once. An unused result is no use of its op."""
    uses: Counter[Term] = Counter()
    for term in reversed(function.input_terms):
        is_idle = term.is_question or (term.tag is Tag.GET and not uses[term] and term.value)
        if term.tag is not Tag.CONS and not is_idle:
            uses.update(operand for child in term.children for operand in items(child))
    return uses


def _groups(function: LoweredFunction, scope: Scope) -> list[_Group]:
    """Making each group one op leaves no cycle, whichever of them are."""
    groups: list[_Group] = []
    latest: dict[tuple[Term, ...], _Group] = {}
    behind: dict[Term, int] = {}
    for term in scope.terms:
        needs = 0
        for read in reads(term):
            needs |= behind.get(read, 0)
        if term in function.states and term.children[1].type == 1:
            key = term.children[1], function.states[term], function.tokens[term]
            group = latest.get(key)
            if group is None or _leads_to(group, needs, groups):
                groups.append(group := _Group(1 << len(groups)))
                latest[key] = group
            group.selects.append(term)
            group.needs |= needs
            needs |= group.bit
        behind[term] = needs
    return groups


def _leads_to(target: _Group, needs: int, groups: list[_Group]) -> bool:
    seen = 0
    while new := needs & ~seen:
        if new & target.bit:
            return True
        last = groups[new.bit_length() - 1]
        seen |= last.bit
        needs |= last.needs
    return False


def _private_work(function: LoweredFunction, roots: list[Term], uses: Counter[Term]) -> list[Term]:
    """What nothing but these uses needs. A result comes only along with its whole op."""
    found: list[Term] = []
    results: dict[Term, list[Term]] = defaultdict(list)
    seen: Counter[Term] = Counter()
    pending = list(roots)
    while pending:
        seen[term := pending.pop()] += 1
        if seen[term] == uses[term] and _may_sink(function, term):
            pending += reads(term)
            if term.tag in (Tag.GET, Tag.GAMMA):
                results[term.children[0]].append(term)
            else:
                found += [term] * (term.tag is not Tag.BRANCH) + results[term]
    return found


def _may_sink(function: LoweredFunction, term: Term) -> bool:
    if term.op is None or term.type in (STATE, TOKEN) or term.tag is Tag.CONST:
        return False
    effects = function.effects.total[term.op]
    is_value = term.kind is None or term.kind.role is Role.VALUE
    is_free = effects.copyable and not effects.ordered and not effects.reads
    return is_value and is_free and term.op not in function.tensors.early_readers


def _remade(function: LoweredFunction, read: list[Term]) -> list[Term]:
    found: list[Term] = []
    for _ in range(MAX_REMADE_OPS):
        read = [term for term in dict.fromkeys(read) if _fuses(function, term)]
        found += read
        read = [operand for term in read for operand in reads(term)]
    return found


def _fuses(function: LoweredFunction, term: Term) -> bool:
    is_op = term.tag is Tag.OP and term.op is not None
    return is_op and term.op is not None and function.effects.descriptions[term.op].elementwise
