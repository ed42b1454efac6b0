"""States where each load, call and statement of the input stands, for rules that match those."""

from __future__ import annotations

from collections import defaultdict

from egsink._analysis.identity import all_operands
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Role, Scope, Tag, Term

MAX_LOADS = 32
"""In one state. Rules look at one in each iteration."""


def state_loads(function: LoweredFunction) -> None:
    """Numbers the loads of each state, so that a rule can go through all of them."""
    loads: dict[Term, list[tuple[int, int, int]]] = defaultdict(list)
    for term in function.input_terms:
        if term.tag is Tag.OP and term.kind is not None and term.kind.role is Role.LOAD:
            state, base, indices, _ = term.children
            loads[state].append((term.kind.id, base.id, indices.id))
    for state, each in loads.items():
        if len(each) <= MAX_LOADS:
            function.terms.state("load-count", state.id, len(each), function.read_by_regions[state])
            for number, load in enumerate(each):
                function.terms.state("load-at", state.id, number, *load)


def state_statements(function: LoweredFunction) -> None:
    terms = function.terms

    def seen(scope: Scope, *outer: Term) -> list[int]:
        return [terms.seen_from(scope, term, is_question=True).id for term in outer]

    for op, (scope, state, token, state_after, token_after) in function.spans.items():
        if state_after is not state:
            terms.state("spans", *seen(scope, state_after, state, token, token_after))
        site, facts = function.sites.get(op), function.effects.descriptions[op]
        if (
            site is None
            or site.kind is None
            or (site.kind.role is Role.VALUE and not facts.is_call)
        ):
            continue
        read = function.operands(op, all_operands(op))
        operands = terms.list_of([terms.seen_from(scope, term) for term in read])
        terms.state(
            "performs", site.id, scope.id, site.kind.id, operands.id, *seen(scope, state, token)
        )
        for position, value in enumerate(op.results):
            terms.state("gives", site.id, position, function.values[value].id)
