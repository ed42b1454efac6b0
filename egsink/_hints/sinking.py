"""Where sinking is worth trying: one backward pass finds the scopes that demand each value."""

from __future__ import annotations

from egsink._dialects.conditions import is_tensor
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import STATE, TOKEN, Role, Scope, Tag, Term, items, outermost

MAX_DESTINATIONS = 8
"""A value that more scopes demand stays; copying a chain into each would be quadratic."""
MAX_DISTANCE = 64
"""How many scopes a value sinks in one round. Each takes an iteration, and a term."""


def state_sinking(function: LoweredFunction, limits: Limits) -> None:
    demands: dict[Term, list[Scope]] = {}
    results: dict[Term, list[Term]] = {}
    for term in reversed(function.input_terms):
        if term.tag in (Tag.IN, Tag.CONS, Tag.CONST, Tag.POISON, Tag.ARG):
            continue
        readers = demands.get(term)
        if term.tag in (Tag.GET, Tag.GAMMA):
            if readers is None and term.type not in (STATE, TOKEN):
                continue
            results.setdefault(term.children[0], []).append(term)
        if (
            readers is None
            or readers[0] is term.scope
            or not _may_move(term)
            or _would_harm(function, term, readers)
        ):
            readers = [term.scope]
        elif term.tag in (Tag.OP, Tag.GET):
            readers = _try_value(function, term, readers, limits)
        elif term.tag is not Tag.GAMMA:
            readers = _try_region_op(function, term, results.get(term, []), readers, limits)
        for position, child in enumerate(term.children):
            # What an arm yields is demanded by the arm itself.
            yielded = term.tag is Tag.GAMMA and position
            for operand in items(child):
                _demand(demands, outermost(operand), [operand.scope] if yielded else readers)


def _may_move(term: Term) -> bool:
    if term.type in (STATE, TOKEN):
        return False
    if term.tag is Tag.GET:
        return _may_move(term.children[0])
    if term.tag is Tag.OP:
        assert term.kind is not None
        return term.kind.movable and term.kind.role is not Role.STATEMENT
    return term.tag is not Tag.EXIT and (term.kind is None or term.kind.role is Role.VALUE)


def _would_harm(function: LoweredFunction, term: Term, readers: list[Scope]) -> bool:
    """Whether the passes that follow would do worse with the op sunk."""
    tensors = function.tensors
    shares_target = term.op in tensors.updating and term.op not in tensors.self_contained
    if term.op in tensors.early_readers or (len(readers) > 1 and shares_target):
        return True
    # Loads of whole tensors in a loop are pipelined, but only while they are unconditional.
    is_load = term.kind is not None and term.kind.role is Role.LOAD
    type = function.catalog.type_names.get(term.type, "")
    return is_load and is_tensor(type) and term.scope.weight > 1


def _demand(demands: dict[Term, list[Scope]], term: Term, readers: list[Scope]) -> None:
    """Keeps only the outermost readers. The term's own scope stands for all."""
    known = demands.get(term)
    if known is None:
        demands[term] = readers
    elif known is not readers and known[0] is not term.scope:
        added = [new for new in readers if not any(new.lies_in(old) for old in known)]
        if added:
            kept = [old for old in known if not any(old.lies_in(new) for new in added)]
            merged = kept + added
            demands[term] = merged if len(merged) <= MAX_DESTINATIONS else [term.scope]


def _try_value(
    function: LoweredFunction, term: Term, readers: list[Scope], limits: Limits
) -> list[Scope]:
    terms = function.terms
    is_load = term.kind is not None and term.kind.role is Role.LOAD
    readers = list(dict.fromkeys(_within_reach(reader, term) for reader in readers))
    distance = sum(reader.depth - term.scope.depth for reader in readers)
    if not limits.spend_views(distance):
        return [term.scope]
    allowed = [scope for scope in readers if limits.allows(term, scope)]
    for reader in allowed:
        inner = terms.seen_from(reader, term, is_question=True)
        while inner is not term:
            scope, outer = inner.scope, inner.children[0]
            if scope.is_loop_arm:
                if outer is term:
                    _try_past_test(function, term, scope)
            elif is_load:
                terms.state("try-sink-load", inner.id, function.entry_state(scope).id)
            else:
                terms.state("try-sink", inner.id)
                if len(readers) == 1 and term.kind is not None and not term.kind.copyable:
                    terms.state("try-sink-alone", inner.id)
            inner = outer
    return readers if len(allowed) == len(readers) else [term.scope]


def _within_reach(reader: Scope, term: Term) -> Scope:
    while reader.depth > term.scope.depth + MAX_DISTANCE and reader.parent is not None:
        reader = reader.parent
    return reader


def _try_past_test(function: LoweredFunction, term: Term, arm: Scope) -> None:
    function.describe_term(term)
    function.terms.state("try-past-test", arm.id, term.id)


def _try_region_op(
    function: LoweredFunction, site: Term, results: list[Term], readers: list[Scope], limits: Limits
) -> list[Scope]:
    size = sum(region.size for region in site.regions)
    if site.is_loop_test or not limits.spend(size * len(readers)):
        return [site.scope]
    for reader in readers:
        if not limits.allows(site, reader):
            continue
        scope = reader
        while scope is not site.scope and scope.parent is not None:
            function.terms.state("try-sink-path", site.scope.id, scope.id)
            scope = scope.parent
        for result in results:
            function.describe_term(result)
            function.terms.state("try-sink-region", reader.id, result.id)
            if reader.is_loop_arm and reader.parent is site.scope:
                _try_past_test(function, result, reader)
    return readers
