"""Lowers branches and switches to a Branch and its Gammas."""

from __future__ import annotations

from egsink._analysis.identity import is_plain
from egsink._forms import Arms, body
from egsink._lowering.lowered import Cursor
from egsink._lowering.walk import Walk
from egsink._terms.terms import STATE, TOKEN, Term, outermost
from egsink_mlir.ir import Op


def lower_branch(walk: Walk, op: Op, ways: Arms[int], at: Cursor) -> list[Term]:
    """An if, or a switch as a chain of tests."""
    terms, effects = walk.terms, walk.effects.total[op]
    start = terms.tick()
    runs = [walk.weights[r.blocks[0]] if r.blocks else None for r in op.regions]
    ((case, region), *rest), default = ways
    form = walk.effects.descriptions[op].form
    taken = runs[region] or 0.0
    others = sum(
        1 - taken if runs[k] is None else runs[k] or 0.0 for k in [*dict(rest).values(), default]
    )
    chance = taken / (taken + others) if taken + others else 0.5
    selector = walk.function.read(at.scope, op.operands[0])
    anchor = terms.seen_from(at.scope, at.token)
    arms = [walk.enter(at, weight, op, (0, 1), form) for weight in (chance, 1 - chance)]
    then = _arm(walk, op, region, arms[0])
    arms[1].scope.is_switch_rest = bool(rest)
    if rest:
        otherwise = lower_branch(walk, op, Arms(rest, default), arms[1])
    else:
        otherwise = _arm(walk, op, default, arms[1])
    ends = list(zip(then, otherwise, strict=True))
    types = [walk.catalog.type(result.type) for result in op.results]
    if effects.ordered:
        ends.append((arms[0].state, arms[1].state))
        types.append(STATE)
    if not effects.returns:
        ends.append((arms[0].token, arms[1].token))
        types.append(TOKEN)
    scopes = arms[0].scope, arms[1].scope
    ends = [(terms.seen_from(scopes[0], a), terms.seen_from(scopes[1], b)) for a, b in ends]
    walk.close(at, list(scopes), start)
    branch = terms.branch(scopes, anchor, selector, case)
    results = [terms.gamma(branch, type, *end) for type, end in zip(types, ends, strict=True)]
    for term in (branch, *results):
        term.op = op
    walk.function.note_reached(branch, at)
    walk.function.tests[outermost(selector)].append(branch)
    terms.state("rejoins", branch.id)
    if len(op.regions) == 2:
        terms.state("two-way", branch.id)
    if is_plain(op):
        terms.state("plain-arm", scopes[0].id)
    if not effects.returns:
        at.token = results.pop()
    if effects.ordered:
        walk.function.advance(at, results.pop(), effects)
    return results


def _arm(walk: Walk, op: Op, region: int, at: Cursor) -> list[Term]:
    at.scope.region = region
    if not op.regions[region].blocks:
        return []
    block = body(op, region)
    walk.ops(block, at)
    function = walk.function
    return [function.read_late(at.scope, function.values[v]) for v in block.ops[-1].operands]
