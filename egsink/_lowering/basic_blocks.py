"""Lowers the blocks of one region, and their terminators."""

from __future__ import annotations

from egsink._analysis import control
from egsink._analysis.blocks import FlowGraph, successors
from egsink._analysis.footprints import EVERYTHING
from egsink._lowering.function import Cursor
from egsink._lowering.walk import UNBOUNDED, Walk
from egsink._terms.terms import TRUE, Role, Scope, Term
from egsink_mlir.ir import Block, Op, Region


def lower_blocks(walk: Walk, region: Region, at: Cursor, *, ordered: bool) -> tuple[Term, Cursor]:
    """Basic blocks nest along the dominator tree. Returns the entry block's exit and end."""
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
    return _block(walk, graph.order[0], at, graph, below, scopes, ordered), at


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
    with walk.function.nested():
        walk.arguments(block, at.scope)
        walk.ops(block, at)
        end = _terminator(walk, block.ops[-1], at.scope, scopes)
        state = terms.seen_from(at.scope, at.state) if ordered else terms.none
        start, exits = terms.tick(), []
        for child in below[block]:
            inside = Cursor(scopes[child], at.state, at.token, at.token)
            _enter_block(walk, child, inside, at, graph, ordered)
            exits.append(_block(walk, child, inside, graph, below, scopes, ordered))
            _state_only_edge(walk, child, inside.scope, graph)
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
    if ordered:
        written = EVERYTHING if between is None else jump.writes | walk.written_in(between)
        walk.own_state(inside, outside, written, walk.written_in([block]))


def _state_only_edge(walk: Walk, block: Block, scope: Scope, graph: FlowGraph) -> None:
    """What the jump says about a block that no other jump enters."""
    for position, argument in enumerate(block.arguments):
        walk.terms.state("parameter", scope.id, position, walk.catalog.type(argument.type))
    if len(graph.predecessors[block]) != 1 or scope.parent is None:
        return
    jump = graph.predecessors[block][0].ops[-1]
    passed = control.branch_operands(jump)
    if passed is None or walk.effects.own[jump].pinned:
        return
    read, side = walk.function.read, jump.successors.index(block)
    walk.terms.state("only-edge", scope.id)
    if jump.name == "cf.cond_br":
        condition = read(scope.parent, jump.operands[0])
        walk.terms.state("entered-on", scope.id, condition.id, 0 if side else TRUE)
    for argument, value in zip(block.arguments, passed[side], strict=True):
        term = walk.function.values[argument]
        walk.terms.state("first-value", scope.id, term.id, read(scope.parent, value).id)


def _terminator(walk: Walk, op: Op, scope: Scope, scopes: dict[Block, Scope]) -> Term:
    terms, read = walk.terms, walk.function.read
    passed = control.branch_operands(op)
    if passed is None or walk.effects.own[op].pinned or (op.name == "cf.br" and op.attributes):
        operands = walk.function.operands(op, op.operands)
        slots = [terms.list_of([walk.function.read_late(scope, term) for term in operands])]
        kind = walk.catalog.region_kind(op, Role.TERMINATOR, readable=False)
    else:
        jumps = [
            terms.op(
                scope,
                walk.catalog.jump_kind(scopes[target].id),
                terms.none,
                [terms.list_of([read(scope, value) for value in values])],
            )
            for target, values in zip(op.successors, passed, strict=True)
        ]
        if op.name == "cf.br":
            jumps[0].op = op
            return jumps[0]
        if control.is_plain(op):
            terms.state("plain-jump", scope.id)
        slots = [read(scope, op.operands[0]), *jumps]
        kind = walk.catalog.region_kind(op, Role.TERMINATOR)
    end = terms.op(scope, kind, terms.none, slots)
    end.op = op
    return end
