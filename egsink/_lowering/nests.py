"""Lowers the region ops that are known by their bounds and effects, counted loops among them."""

from __future__ import annotations

from egsink._analysis.identity import captured_values, is_plain
from egsink._forms import CountedLoop, PlainRegion, Switch, body
from egsink._lowering.basic_blocks import lower_blocks
from egsink._lowering.lowered import Cursor
from egsink._lowering.walk import UNBOUNDED, Walk
from egsink._terms.terms import PREDICATES, Role, Scope, Tag, Term
from egsink_mlir.ir import Op, Value


def lower_nest(walk: Walk, op: Op, at: Cursor) -> list[Term]:
    """Any other region op. Its bounds and effects are all that is known of it."""
    terms, effects = walk.terms, walk.effects.total[op]
    start, token = terms.clock, at.token
    function, form = walk.function, walk.form_of(op)
    captured = _passed_in(walk, op)
    operands = [terms.seen_from(at.scope, t) for t in function.operands(op, op.operands + captured)]
    outside = [
        {v: table[v] for v in captured if v in table} for table in (function.values, function.holds)
    ]
    anchor = terms.seen_from(at.scope, at.state if effects.ordered else at.token)
    exits, ends = [], []
    for index, region in enumerate(op.regions):
        if region.blocks:
            bounds = _bounds(walk, op, index)
            inside = walk.enter(at, walk.weights[region.blocks[0]], op, bounds, form)
            inside.scope.region = index
            for position, value in enumerate(captured, len(region.blocks[0].arguments)):
                argument = terms.argument(inside.scope, position, walk.catalog.type(value.type))
                function.define(inside.scope, value, argument)
            if effects.ordered:
                walk.own_state(inside, at, _written_before(walk, op, index), effects.writes)
            else:
                terms.state("writes-within", inside.scope.id, 0)
            exits.append(lower_blocks(walk, region, inside, ordered=effects.ordered))
            ends.append(inside)
    function.values.update(outside[0])
    function.holds.update(outside[1])
    last_tokens = [terms.seen_from(end.scope, end.token) for end in ends]
    nest, results = finish_nest(walk, op, at, anchor, operands, exits, start)
    if isinstance(form, CountedLoop):
        state_extensible(walk, nest, exits[0].scope, exits[0])
    is_loop = isinstance(form, CountedLoop) and form.has_operand_bounds
    if is_loop or (isinstance(form, PlainRegion | Switch) and len(exits) == 1):
        outer_token = terms.seen_from(at.scope, token)
        _state_flow(walk, op, nest, exits[0], results, at)
        if isinstance(form, CountedLoop):
            _state_counting(walk, op, form, nest, results)
        if not effects.returns:
            terms.state("final-effect", exits[0].scope.id, last_tokens[0].id, at.token.id)
            terms.state("skipped-value", exits[0].scope.id, at.token.id, outer_token.id)
    return results


def _passed_in(walk: Walk, op: Op) -> list[Value]:
    """What a closed region reads from outside. It gets these as further arguments."""
    if not walk.effects.descriptions[op].is_closed:
        return []
    values = walk.function.values
    return [v for v in captured_values(op) if values[v].tag not in (Tag.CONST, Tag.POISON)]


def finish_nest(
    walk: Walk,
    op: Op,
    at: Cursor,
    anchor: Term,
    operands: list[Term],
    exits: list[Term],
    start: int,
) -> tuple[Term, list[Term]]:
    terms, effects = walk.terms, walk.effects.total[op]
    scopes = [exit.scope for exit in exits]
    walk.close(at, scopes, start)
    kind = walk.catalog.region_kind(op, Role.STATEMENT if effects.ordered else Role.VALUE)
    nest = terms.nest(at.scope, kind, anchor, terms.list_of(operands), terms.list_of(exits))
    nest.op = op
    nest.regions = tuple(scopes)
    for scope in scopes:
        scope.site = nest
    walk.function.tokens[nest] = at.token
    return nest, walk.function.unpack(op, nest, effects, at)


def state_extensible(walk: Walk, loop: Term, first: Scope, last: Term) -> None:
    """`last` is the exit that ends each trip. An attribute may describe each of the variables."""
    assert loop.op is not None
    if is_plain(loop.op):
        walk.terms.state("takes-variables", loop.id, first.id, last.scope.id)
    if first.first_state is not None:
        walk.terms.state("trip-states", first.id, first.first_state.id, last.children[0].id)


def _bounds(walk: Walk, op: Op, region: int) -> tuple[int, int]:
    trips = walk.function.defined_by.trips(op)
    if trips is not None:
        return min(trips, 2), min(trips, 2) if trips < 2 else UNBOUNDED
    if isinstance(walk.form_of(op), Switch) and len(op.regions) == 1:
        return 1, 1
    described = walk.effects.descriptions[op].regions[region]
    stops = walk.effects.own if len(op.regions) == 1 else walk.effects.total
    lower = min(described.lower, 2) if stops[op].returns else 0
    return lower, UNBOUNDED if described.upper is None else min(described.upper, 2)


def _written_before(walk: Walk, op: Op, region: int) -> int:
    """What the op may write between its start and a run of this region."""
    if _bounds(walk, op, region)[1] not in (0, 1):
        return walk.effects.total[op].writes
    written = walk.effects.own[op].writes
    for index, other in enumerate(op.regions):
        if index != region and not walk.effects.descriptions[op].exclusive:
            written |= walk.written_in(other.blocks)
    return written


def _state_flow(
    walk: Walk, op: Op, nest: Term, exit: Term, results: list[Term], at: Cursor
) -> None:
    """How values leave the one block of a counted loop, or of a region that runs once."""
    state, inside = walk.terms.state, exit.scope
    if inside.first_state is not None:
        state("first-value", inside.id, inside.first_state.id, nest.children[0].id)
        state("final-effect", inside.id, exit.children[0].id, at.state.id)
        state("skipped-value", inside.id, at.state.id, nest.children[0].id)
    state("transparent", inside.id)
    for last, result in zip(_yielded(walk, op, inside), results, strict=True):
        state("final-value", inside.id, last.id, result.id)


def _state_counting(walk: Walk, op: Op, form: CountedLoop, nest: Term, results: list[Term]) -> None:
    state, function, (inside,) = walk.terms.state, walk.function, nest.regions
    counter, *variables = (function.values[value] for value in body(op).arguments)
    lower, upper = (function.read(nest.scope, value) for value in form.limits(op))
    inits = [function.read(nest.scope, value) for value in op.operands[len(form.positions) :]]
    state("first-value", inside.id, counter.id, lower.id)
    lasts = _yielded(walk, op, inside)
    for variable, init, last, result in zip(variables, inits, lasts, results, strict=True):
        state("first-value", inside.id, variable.id, init.id)
        state("next-value", inside.id, variable.id, last.id)
        state("skipped-value", inside.id, result.id, init.id)
    token = walk.terms.seen_from(nest.scope, function.tokens[nest])
    state("for-loop", nest.id, inside.id, token.id)
    predicate = form.predicate(op, function.defined_by.integer)
    if predicate is not None and function.defined_by.width(body(op).arguments[0].type):
        state("counts-while", inside.id, lower.id, PREDICATES[predicate], upper.id, counter.type)
        if isinstance(form.step, int):
            step = function.read(nest.scope, op.operands[form.step])
            state("steps-by", inside.id, step.id, walk.terms.list_of(inits).id)


def _yielded(walk: Walk, op: Op, inside: Scope) -> list[Term]:
    return [walk.function.read(inside, value) for value in body(op).ops[-1].operands]
