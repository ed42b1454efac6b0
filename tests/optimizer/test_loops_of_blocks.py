"""The loops of a graph of blocks, against their definition."""

import random

import pytest

from egsink._analysis.blocks import FlowGraph, Loops
from egsink_mlir.dominators import successors
from egsink_mlir.ir import Block, Op, Region


def random_graph(seed):
    chance = random.Random(seed)
    blocks = [Block() for _ in range(12)]
    for block in blocks:
        block.ops = [Op("test.jump", successors=chance.choices(blocks[1:], k=2))]
    return FlowGraph(Region(blocks))


def body_of(header, graph):
    body = {header}
    pending = [source for source in graph.predecessors[header] if graph.goes_back(source, header)]
    while pending:
        block = pending.pop()
        if block not in body and graph.position[block] > graph.position[header]:
            body.add(block)
            pending += graph.predecessors[block]
    return body


@pytest.mark.parametrize("seed", range(20))
def test_a_loop_holds_the_blocks_behind_its_header_that_lead_back_to_it(seed):
    graph = random_graph(seed)
    loops = Loops(graph)
    bodies = {block: body_of(block, graph) for block in graph.order if loops.is_header(block)}
    assert bodies
    for header, body in bodies.items():
        assert {block for block in graph.order if loops.holds(header, block)} == body
        assert loops.exits()[header] == sum(not body.issuperset(successors(b)) for b in body)
    for block in graph.order:
        around = [header for header, body in bodies.items() if block in body]
        assert loops.innermost(block) is (around[-1] if around else None)
