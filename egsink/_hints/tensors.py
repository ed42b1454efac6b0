"""Where the tensor rules are worth trying."""

from __future__ import annotations

from collections.abc import Iterator

from egsink._dialects.scaling import elements
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Role, Tag, Term, items

MAX_REGROUPED = 8
"""Products in one piece of a chain. Its groupings take the cube of that many nodes."""


def state_chains(function: LoweredFunction) -> None:
    """A long chain is cut into pieces from its end, and later rounds cut it elsewhere."""
    entry = function.effects.environment.dialects.entry
    products = {
        t: MAX_REGROUPED
        for t in _values(function)
        if t.op and (e := entry(t.op.name)) and e.reduction
    }
    chained: dict[Term, None] = {}
    for term in reversed(products):
        factors = [operand for operand in _operands(term) if operand in products]
        for factor in factors if products[term] else ():
            products[factor] = min(products[factor], (products[term] - 1) // len(factors))
            chained |= {term: None, factor: None}
    for term in (term for term in chained if products[term]):
        function.terms.state("try-regroup", term.id)


def state_narrowing(function: LoweredFunction) -> None:
    """The pointwise ops whose inputs all repeat the elements of something smaller."""
    descriptions, repeating = function.effects.descriptions, set[Term]()
    for term in _values(function):
        assert term.op is not None
        facts, operands = descriptions[term.op], term.op.operands
        if facts.pointwise:
            inputs = _operands(term)[: len(operands) - len(facts.updates)]
            variable = [each for each in inputs if each.tag is not Tag.CONST]
            if variable and repeating.issuperset(variable):
                repeating.add(term)
                function.terms.state("try-narrow", term.id)
        elif operands and elements(operands[0].type) < elements(term.op.results[0].type):
            repeating.add(term)


def _values(function: LoweredFunction) -> Iterator[Term]:
    for term in function.input_terms:
        if (
            term.tag is Tag.OP
            and term.kind
            and term.kind.role is Role.VALUE
            and term.op
            and term.op.results
        ):
            yield term


def _operands(term: Term) -> list[Term]:
    return [item for slot in term.children[1:] for item in items(slot)]
