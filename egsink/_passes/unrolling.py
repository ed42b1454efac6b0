"""The pass that writes out a short loop on integers, such as the hash behind `jax.random`.

A loop on floats stays: it keeps XLA from merging the constants of its trips.
"""

from __future__ import annotations

from collections import defaultdict

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import POINTWISE, VIEWS
from egsink._dataflow.loops import variables
from egsink._dataflow.nodes import Node, Scope, counting
from egsink._dataflow.types import integer_bits

MAX_TRIPS = 8
MAX_UNROLLED_OPS = 600
"""XLA takes long to compile more."""
MAX_MOVED_ELEMENTS = 16
"""Trips that move the elements of more would each be computed again for every reader."""


def unrollable_loops(graph: Graph) -> dict[Node, list[Node]]:
    """Each with the ops of its body, in order."""
    inside: dict[Scope, list[Node]] = defaultdict(list)
    live = graph.live()
    for node in live:
        if node.role not in ("argument", "variable", "end"):
            inside[node.scope].append(node)
    loops = (node for node in live if node.role == "loop" and not node.has_effects)
    return {loop: body for loop in loops if _is_smooth(loop, body := inside[loop.regions[1]])}


def _is_smooth(loop: Node, body: list[Node]) -> bool:
    counted = counting(loop)
    trips = counted.trips if counted else None
    if trips is None or trips > MAX_TRIPS or trips * len(body) > MAX_UNROLLED_OPS:
        return False
    if any(user.role != "final" for user in loop.users):
        return False
    for node in body:
        types = node.kind.operands + node.kind.results
        is_small = all(each.size <= MAX_MOVED_ELEMENTS for each in types)
        is_aside = node.role in ("slice", "concatenate") and is_small and _is_fixed(node)
        if not (node.role in POINTWISE | VIEWS or is_aside):
            return False
        if not all(integer_bits(each.element) for each in types):
            return False
    return True


def _is_fixed(node: Node) -> bool:
    """Whether it moves elements of what starts as a constant, which XLA will then fold."""
    source = node.operands[0]
    while source.role in ("slice", "reshape"):
        source = source.operands[0]
    return (source.variable.operands[0] if source.variable else source).is_constant


def unroll(graph: Graph, loop: Node, body: list[Node]) -> list[Node]:
    """Returns the values that stand for its results."""
    counted, carried = counting(loop), variables(loop)
    assert counted is not None and counted.trips is not None
    values = [variable.operands[0] for variable in carried]
    for _ in range(counted.trips):
        copies = {variable.arguments[1]: v for variable, v in zip(carried, values, strict=True)}
        for node in body:
            operands = [copies.get(operand, operand) for operand in node.operands]
            copies[node] = graph.add(node.kind, operands, loop.scope, node.origin)
        values = [copies.get(variable.operands[1], variable.operands[1]) for variable in carried]
    last = dict(zip(carried, values, strict=True))
    return [graph.replace(final, last[final.variable]) for final in [*loop.users] if final.variable]
