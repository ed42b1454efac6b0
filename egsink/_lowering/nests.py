"""Lowers the region ops that are known by their bounds and effects, `scf.for` among them."""

from __future__ import annotations

from egsink._analysis import control
from egsink._lowering.basic_blocks import lower_blocks
from egsink._lowering.function import Cursor
from egsink._lowering.walk import UNBOUNDED, Walk
from egsink._terms.terms import Role, Term
from egsink_mlir.ir import Op

_ONE_REGION_RUNS = ("scf.if", "affine.if", "scf.index_switch")


def lower_nest(walk: Walk, op: Op, at: Cursor) -> list[Term]:
    """Any other region op. Its bounds and effects are all that is known of it."""
    terms, effects = walk.terms, walk.effects.total[op]
    start, token = terms.clock, at.token
    operands = [terms.seen_from(at.scope, t) for t in walk.function.operands(op, op.operands)]
    anchor = terms.seen_from(at.scope, at.state if effects.ordered else at.token)
    exits, ends = [], []
    for index, region in enumerate(op.regions):
        if region.blocks:
            bounds = _bounds(walk, op, index)
            inside = walk.enter(at, walk.weights[region.blocks[0]], op, bounds)
            inside.scope.region = index
            if effects.ordered:
                walk.own_state(inside, at, _written_before(walk, op, index), effects.writes)
            else:
                terms.state("writes-within", inside.scope.id, 0)
            exit, end = lower_blocks(walk, region, inside, ordered=effects.ordered)
            exits.append(exit)
            ends.append(end)
    last_tokens = [terms.seen_from(end.scope, end.token) for end in ends]
    nest, results = finish_nest(walk, op, at, anchor, operands, exits, start)
    if _passes_values_through(walk, op):
        outer_token = terms.seen_from(at.scope, token)
        _state_flow(walk, op, nest, exits[0], results, at)
        if not effects.returns:
            terms.state("final-effect", exits[0].scope.id, last_tokens[0].id, at.token.id)
            terms.state("skipped-value", exits[0].scope.id, at.token.id, outer_token.id)
    return results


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


def _bounds(walk: Walk, op: Op, region: int) -> tuple[int, int]:
    trips = control.trip_count(op, walk.function.defined_by)
    if trips is not None:
        return min(trips, 2), min(trips, 2) if trips < 2 else UNBOUNDED
    if op.name == "scf.index_switch" and len(op.regions) == 1:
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
        if index != region and op.name not in _ONE_REGION_RUNS:
            written |= walk.written_in(other.blocks)
    return written


def _passes_values_through(walk: Walk, op: Op) -> bool:
    known = op.name in ("scf.for", "scf.execute_region", "scf.index_switch")
    if not known or len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        return False
    return not (walk.effects.own[op].pinned or op in walk.function.fixed or op.get("no_inline"))


def _state_flow(
    walk: Walk, op: Op, nest: Term, exit: Term, results: list[Term], at: Cursor
) -> None:
    """How values enter and leave the one block of a for loop or of a region that runs once."""
    state, function, body = walk.terms.state, walk.function, exit.scope
    block = control.body(op)
    lasts = [function.read(body, value) for value in block.ops[-1].operands]
    variables = [function.values[value] for value in block.arguments[1:]]
    operands = [function.read(at.scope, value) for value in op.operands]
    inits = operands[3:]
    if body.first_state is not None:
        state("first-value", body.id, body.first_state.id, nest.children[0].id)
        state("final-effect", body.id, exit.children[0].id, at.state.id)
        state("skipped-value", body.id, at.state.id, nest.children[0].id)
    state("transparent", body.id)
    for last, result in zip(lasts, results, strict=True):
        state("final-value", body.id, last.id, result.id)
    if op.name != "scf.for":
        return
    counter = function.values[block.arguments[0]]
    state("first-value", body.id, counter.id, operands[0].id)
    for variable, init, last, result in zip(variables, inits, lasts, results, strict=True):
        state("first-value", body.id, variable.id, init.id)
        state("next-value", body.id, variable.id, last.id)
        state("skipped-value", body.id, result.id, init.id)
    if not op.get("unsignedCmp"):
        token = walk.terms.seen_from(at.scope, function.tokens[nest])
        state("for-loop", nest.id, body.id, token.id, operands[0].id, operands[1].id, counter.type)
