"""Lowers the blocks of one region, and their terminators."""

from __future__ import annotations

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.footprints import EVERYTHING
from egsink._analysis.identity import all_operands
from egsink._forms import Jump
from egsink._lowering.catalog import CHOICE
from egsink._lowering.lowered import Cursor
from egsink._lowering.walk import UNBOUNDED, Walk
from egsink._terms.terms import Role, Scope, Term, items
from egsink_mlir.dominators import successors
from egsink_mlir.ir import Block, Op, Region

_LEAST = -(1 << 63)


def lower_blocks(walk: Walk, region: Region, at: Cursor, *, ordered: bool) -> Term:
    """Basic blocks nest along the dominator tree. Returns the entry's exit; `at` ends there."""
    graph = FlowGraph(region)
    below: dict[Block, list[Block]] = {block: [] for block in graph.order}
    for block in graph.order[1:]:
        below[graph.dominator[block]].append(block)
    # A jump names the scope of its target, so every block has its scope before any is lowered.
    scopes = {graph.order[0]: at.scope}
    for block in graph.order[1:]:
        parent = graph.dominator[block]
        runs = walk.weights[parent]
        weight = walk.weights[block] / runs if runs else 0.5
        scopes[block] = walk.terms.scope(scopes[parent], weight, at.scope.op)
    first = _block(walk, graph.order[0], at, graph, below, scopes, ordered)
    if ordered and len(graph.order) > 1:
        _state_edges(walk, first, graph, scopes)
    return first


def _state_edges(walk: Walk, first: Term, graph: FlowGraph, scopes: dict[Block, Scope]) -> None:
    exits = [first]
    for exit in exits:
        exits += items(exit.children[2])
    last_states = {exit.scope: exit.children[0] for exit in exits}
    for block in graph.order[1:]:
        sources = list(dict.fromkeys(graph.predecessors[block]))
        if len(sources) > 1 and all(isinstance(walk.form_of(b.ops[-1]), Jump) for b in sources):
            walk.terms.state("edge-count", scopes[block].id, len(sources))
            for number, source in enumerate(scopes[each] for each in sources):
                walk.terms.state(
                    "edge", scopes[block].id, number, source.id, last_states[source].id
                )


def _block(
    walk: Walk,
    block: Block,
    at: Cursor,
    graph: FlowGraph,
    below: dict[Block, list[Block]],
    scopes: dict[Block, Scope],
    ordered: bool,
) -> Term:
    terms = walk.terms
    walk.arguments(block, at.scope)
    walk.ops(block, at)
    end = _terminator(walk, block.ops[-1], at.scope, scopes)
    state = terms.seen_from(at.scope, at.state) if ordered else terms.none
    start, exits = terms.tick(), []
    for child in below[block]:
        inside = Cursor(scopes[child], at.state, at.token, at.token)
        _enter_block(walk, child, inside, at, graph, ordered)
        exits.append(_block(walk, child, inside, graph, below, scopes, ordered))
        _state_entry(walk, child, inside.scope, graph)
    walk.close(at, [exit.scope for exit in exits], start)
    return terms.exit(at.scope, state, end, terms.list_of(exits))


def _enter_block(
    walk: Walk, block: Block, inside: Cursor, outside: Cursor, graph: FlowGraph, ordered: bool
) -> None:
    dominator, between = graph.dominator[block], graph.between(block)
    jump = walk.effects.total[dominator.ops[-1]]
    lower = set(successors(dominator)) == {block} and jump.returns
    once = between is not None and block not in between
    inside.scope.outer_state = outside.state
    walk.terms.state("bounds", inside.scope.id, int(lower), 1 if once else UNBOUNDED)
    walk.terms.state("open", inside.scope.id)
    if ordered:
        written = EVERYTHING if between is None else jump.writes | walk.written_in(between)
        walk.own_state(inside, outside, written, walk.written_in([block]))


def _state_entry(walk: Walk, block: Block, scope: Scope, graph: FlowGraph) -> None:
    """The block's parameters, and what its jump says of it if no other jump enters it."""
    for position, argument in enumerate(block.arguments):
        walk.terms.state("parameter", scope.id, position, walk.catalog.type(argument.type))
    if len(graph.predecessors[block]) != 1 or scope.parent is None:
        return
    jump = graph.predecessors[block][0].ops[-1]
    if not isinstance(form := walk.form_of(jump), Jump):
        return
    read, side = walk.function.read, jump.successors.index(block)
    walk.terms.state("only-edge", scope.id)
    if form.has_selector:
        selector = read(scope.parent, jump.operands[0])
        cases = {way: case for case, way in form.arms(jump).cases}
        if (case := cases.get(side, None if form.cases else 0)) is not None and _fits(case):
            walk.terms.state("entered-on", scope.id, selector.id, selector.type, case)
    for argument, value in zip(block.arguments, form.passed(jump)[side], strict=True):
        term = walk.function.values[argument]
        walk.terms.state("first-value", scope.id, term.id, read(scope.parent, value).id)


def _terminator(walk: Walk, op: Op, scope: Scope, scopes: dict[Block, Scope]) -> Term:
    terms, function, form = walk.terms, walk.function, walk.form_of(op)
    if isinstance(form, Jump) and (form.has_selector or form.is_bare(op)):
        end = _jump(walk, op, form, scope, scopes)
    else:
        operands = [function.read_late(scope, t) for t in function.operands(op, all_operands(op))]
        kind = walk.catalog.region_kind(op, Role.TERMINATOR, "op")
        end = terms.op(scope, kind, terms.none, [terms.list_of(operands)])
    end.op = op
    return end


def _jump(walk: Walk, op: Op, form: Jump, scope: Scope, scopes: dict[Block, Scope]) -> Term:
    """Each way is a plain jump of its own, which may replace the choice among them."""
    terms, read = walk.terms, walk.function.read
    ways = [
        terms.op(
            scope,
            walk.catalog.jump_kind(scopes[target].id),
            terms.none,
            [terms.list_of([read(scope, value) for value in values])],
        )
        for target, values in zip(op.successors, form.passed(op), strict=True)
    ]
    if not form.has_selector:
        return ways[0]
    selector = read(scope, op.operands[0])
    slots = ways if form.cases is None else [terms.list_of(ways)]
    kind = walk.catalog.region_kind(op, Role.TERMINATOR, CHOICE if form.cases is None else "op")
    end = terms.op(scope, kind, terms.none, [selector, *slots])
    if form.is_bare(op):
        terms.state("plain-jump", scope.id)
    for least, most, way in _intervals(*form.arms(op)):
        terms.state("jumps-between", end.id, selector.id, least, most, ways[way].id)
    return end


def _intervals(cases: list[tuple[int, int]], default: int) -> list[tuple[int, int, int]]:
    """The way that is taken from one value of the selector to another."""
    values = sorted(dict(cases))
    if len(values) < len(cases) or not all(map(_fits, values)):
        return []
    gaps = zip([_LEAST, *(k + 1 for k in values)], [*(k - 1 for k in values), ~_LEAST], strict=True)
    return [(k, k, way) for k, way in cases] + [(a, b, default) for a, b in gaps if a <= b]


def _fits(number: int) -> bool:
    return _LEAST <= number <= ~_LEAST
