"""States the constants that pass through calls."""

from __future__ import annotations

from egsink._analysis.constants import Literals
from egsink._analysis.symbols import symbol
from egsink._dialects import marks
from egsink._forms import body
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Tag, Term
from egsink_mlir.ir import Value


def state_constants(function: LoweredFunction) -> None:
    environment, state = function.effects.environment, function.terms.state
    if environment.vocabulary.back_end:
        return  # It inlines, and then folds, by itself.
    if own := environment.constants.get(symbol(function.op)):
        _state_values(function, body(function.op).arguments, own.given)
        if own.all_calls_known:
            state("all-calls-known", function.root.id)
    for op, facts in function.effects.descriptions.items():
        name = facts.callee or ""
        callee, code = environment.constants.get(name), environment.bodies.get(name)
        if callee is None or code is None or function.effects.own[op].pinned:
            continue
        for result in _state_values(function, op.results, callee.returned):
            call = result.children[0] if result.tag is Tag.GET else result
            state("result-of", result.id, call.id)
            if not marks.is_replaceable(code.function):
                state("final-callee", call.id)


def _state_values(function: LoweredFunction, values: list[Value], texts: Literals) -> list[Term]:
    stated = []
    for value, text in zip(values, texts, strict=True):
        term = function.values.get(value)
        if term and text and (scalar := function.catalog.scalar(value.type, text)):
            function.terms.state("always-holds", term.id, term.scope.id, *scalar)
            stated.append(term)
    return stated
