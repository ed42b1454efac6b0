"""Lowers while loops."""

from __future__ import annotations

from egsink._analysis.effects import PURE
from egsink._forms import TRUE, WhileLoop, body
from egsink._lowering.lowered import Cursor
from egsink._lowering.nests import finish_nest, state_extensible
from egsink._lowering.walk import UNBOUNDED, Walk
from egsink._terms.terms import PREDICATES, Role, Term, outermost
from egsink_mlir.ir import Op


def lower_while(walk: Walk, op: Op, form: WhileLoop, at: Cursor) -> list[Term]:
    """The after region and the way out are the two arms of the before region's test."""
    terms, function, effects = walk.terms, walk.function, walk.effects.total[op]
    before_block, after_block = body(op), body(op, 1)
    condition, forwarded = form.condition(op), form.forwarded(op)
    start, tests = terms.clock, walk.weights[before_block]
    inits = [function.read(at.scope, value) for value in op.operands]
    token = terms.seen_from(at.scope, at.token)
    state = terms.seen_from(at.scope, at.state) if effects.ordered else token
    before = walk.enter(at, tests, op, (1, UNBOUNDED), form)
    if effects.ordered:
        walk.own_state(before, at, effects.writes, 0)
    variables = walk.arguments(before_block, before.scope)
    yields = walk.catalog.region_kind(after_block.ops[-1], Role.TERMINATOR)

    def leave(arm: Cursor, values: list[Term]) -> Term:
        end = terms.op(arm.scope, yields, terms.none, [terms.list_of(values)])
        last = terms.seen_from(arm.scope, arm.state) if effects.ordered else terms.none
        return terms.exit(arm.scope, last, end, terms.none)

    walk.ops(before_block, before)
    tested = terms.tick()
    selector = function.read(before.scope, condition)
    anchor = terms.seen_from(before.scope, before.token)
    trips = walk.weights[after_block]
    after = walk.enter(before, trips / (tests or 1), op, (0, UNBOUNDED), form)
    out = walk.enter(before, 1 / (tests or 1), op, (0, UNBOUNDED), form)
    after.scope.region = 1
    for argument, value in zip(after_block.arguments, forwarded, strict=True):
        function.define(after.scope, argument, function.values[value])
    walk.ops(after_block, after)
    nexts = [function.read(after.scope, value) for value in after_block.ops[-1].operands]
    finals = [function.read(out.scope, value) for value in forwarded]
    exits = [leave(after, nexts), leave(out, finals)]
    last_token = terms.seen_from(out.scope, out.token)
    walk.close(before, [after.scope, out.scope], tested)
    test = terms.branch((after.scope, out.scope), anchor, selector, TRUE)
    test.op = op
    exit = terms.exit(before.scope, terms.none, test, terms.list_of(exits))
    loop, results = finish_nest(walk, op, at, state, inits, [exit], start)

    terms.state("while-loop", loop.id, before.scope.id, test.id)
    for term in before.scope.terms:
        is_load = term.kind is not None and term.kind.role is Role.LOAD
        if is_load and outermost(term.children[0]) is outermost(before.state):
            terms.state("reads-last-state", term.id)
    for variable, init, next_value in zip(variables, inits, nexts, strict=True):
        terms.state("first-value", before.scope.id, variable.id, init.id)
        terms.state("next-value", before.scope.id, variable.id, next_value.id)
    for last, result in zip(finals, results, strict=True):
        terms.state("final-value", out.scope.id, last.id, result.id)
    if form.forwards:
        state_extensible(walk, loop, before.scope, exits[0])
    if before.scope.first_state is None:
        return results
    _allow_counting(walk, loop, variables)
    terms.state("passes-effects", loop.id, state.id, at.state.id, token.id, at.token.id)
    if not walk.effects.own[op].needed:
        terms.state("surely-ends", loop.id)
    if not walk.effects.with_regions(PURE, op).needed:
        terms.state("only-computes", loop.id)
    terms.state("first-value", before.scope.id, before.scope.first_state.id, state.id)
    terms.state("final-effect", out.scope.id, exits[1].children[0].id, at.state.id)
    if not effects.returns:
        terms.state("final-effect", out.scope.id, last_token.id, at.token.id)
    return results


def _allow_counting(walk: Walk, loop: Term, variables: list[Term]) -> None:
    """States what a counted loop that takes its place could count."""
    assert loop.op is not None
    counted = walk.function.vocabulary.counted_loop(like=loop.op.name)
    if counted is None:
        return
    form = counted.form
    predicate = PREDICATES["sle" if form.inclusive else "slt"]
    for type in {variable.type: None for variable in variables}:
        if form.counter in (None, walk.catalog.type_names[type]):
            walk.terms.state("may-count", loop.id, type, predicate)
