"""States where each load, call and statement of the input stands, for rules that match those."""

from __future__ import annotations

from egsink._analysis.identity import all_operands
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Role, Scope, Term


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
