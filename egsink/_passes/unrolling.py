"""The pass that writes out a short loop on integers, such as the hash behind `jax.random`.

A loop on floats stays: it keeps XLA from merging the constants of its trips.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import POINTWISE, VIEWS
from egsink._dataflow.loops import variables
from egsink._dataflow.nodes import Node, Scope, counting
from egsink._dataflow.types import Shape, Type, integer_bits, tensor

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


def unroll(graph: Graph, loop: Node, body: list[Node]) -> None:
    """The trips become one kernel between fences.

    Fused with its neighbours, so long a chain would seldom be vectorized, and often be repeated.
    """
    counted, carried = counting(loop), variables(loop)
    assert counted is not None and counted.trips is not None
    finals = {final.variable: final for final in loop.users}
    kernel = _Kernel(
        graph, loop, max((final.kind.type for final in loop.users), key=lambda t: t.size)
    )
    values = [variable.operands[0] for variable in carried]
    for _ in range(counted.trips):
        copies = {variable.arguments[1]: v for variable, v in zip(carried, values, strict=True)}
        for node in body:
            copies[node] = kernel.copy(node, [copies.get(each, each) for each in node.operands])
        values = [copies.get(variable.operands[1], variable.operands[1]) for variable in carried]
    wanted = {finals[v]: value for v, value in zip(carried, values, strict=True) if v in finals}
    first, *others = {user: None for final in wanted for user in final.users}
    is_joined = first.role == "pointwise" and wanted.keys() == {*first.operands}
    if is_joined and not others and first.scope is loop.scope:
        wanted = {first: kernel.copy(first, [wanted[final] for final in first.operands])}
    for final, value in zip(wanted, kernel.results([*wanted.values()]), strict=True):
        graph.replace(final, value)


class _Kernel:
    """Builds the ops on the loop's widest values as ops on vectors, whose loop is then simple."""

    def __init__(self, graph: Graph, loop: Node, wide: Type) -> None:
        self._graph, self._loop, self._shape = graph, loop, wide.shape
        self._flat: Shape = (wide.size,) if wide.size > 1 else wide.shape
        self._flats: dict[Node, Node] = {}

    def _op(self, name: str, *operands: Node, type: Type | None = None, **values: Any) -> Node:
        loop = self._loop
        return self._graph.op(f"stablehlo.{name}", operands, loop.scope, loop.origin, values, type)

    def _stored(self, node: Node) -> Node:
        return self._graph.fence(node, self._loop.scope, self._loop.origin)

    def _reshaped(self, node: Node, shape: Shape) -> Node:
        type = tensor(shape, node.kind.type.element)
        return node if node.kind.type is type else self._op("reshape", node, type=type)

    def _filled(self, scalar: Node) -> Node:
        type, scalar = tensor(self._flat, scalar.kind.type.element), self._reshaped(scalar, ())
        return self._op("broadcast_in_dim", scalar, type=type, broadcast_dimensions=())

    def _flattened(self, node: Node) -> Node:
        if node not in self._flats:
            source = node.operands[0] if node.role == "broadcast" else node
            if source.kind.type.size == 1:
                self._flats[node] = self._filled(source)
            else:
                # Ahead of the fence, the reshape would make its kernel divide for each index.
                self._flats[node] = self._reshaped(self._stored(node), self._flat)
        return self._flats[node]

    def copy(self, node: Node, operands: list[Node]) -> Node:
        kind, loop = node.kind, self._loop
        is_wide = node.role in POINTWISE and kind.type.shape == self._shape and kind.type.size > 1
        if not is_wide or kind.template.attributes:
            return self._graph.add(kind, operands, loop.scope, node.origin)
        flats, type = [*map(self._flattened, operands)], tensor(self._flat, kind.type.element)
        flat = self._graph.op(kind.name, flats, loop.scope, node.origin, kind.values, type)
        self._flats[shaped := self._reshaped(flat, self._shape)] = flat
        return shaped

    def results(self, values: list[Node]) -> list[Node]:
        flats = [self._flats.get(value, value) for value in values]
        word = tensor(self._flat, "ui32")
        if [flat.kind.type for flat in flats] == [word, word]:
            stored = self._stored_together(*flats)
        else:
            stored = [flat if flat.is_constant else self._stored(flat) for flat in flats]
        return [self._reshaped(s, v.kind.type.shape) for s, v in zip(stored, values, strict=True)]

    def _stored_together(self, high: Node, low: Node) -> list[Node]:
        """A kernel has one result, so two would each compute the whole chain."""
        both, graph = tensor(self._flat, "ui64"), self._graph
        half = self._filled(graph.add(graph.kinds.constant(32, both.element), [], graph.root))
        upper = self._op("shift_left", self._op("convert", high, type=both), half)
        packed = self._stored(self._op("or", upper, self._op("convert", low, type=both)))
        halves = self._op("shift_right_logical", packed, half), packed
        return [self._op("convert", each, type=low.kind.type) for each in halves]
