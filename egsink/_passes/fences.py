"""The pass that makes XLA store a value, where fusing it would repeat work or lose vectors.

A fence is a call that XLA may not inline. It drops an `optimization_barrier` before it fuses.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import POINTWISE, TRANSCENDENTAL, VIEWS
from egsink._dataflow.nodes import Node, splat
from egsink._dataflow.types import Shape, Type, integer_bits, tensor
from egsink._kernels.price import Price
from egsink._kernels.traits import long_axes
from egsink._kernels.vectors import Code, branches_in

MIN_REPEATS = 1.9
MIN_SCALAR_SHARE = 0.5


def fence(graph: Graph, *nodes: Node) -> None:
    for node in nodes:
        stored = graph.fence(node, node.scope, node.origin)
        for user in [user for user in node.users if user is not stored]:
            graph.replace_operand(user, node, stored)


def _fence_flat(graph: Graph, node: Node, shape: Shape) -> None:
    """A kernel loops over the axes of what it stores, so with fewer axes its loops are longer."""

    def reshaped(value: Node, type: Type) -> Node:
        return graph.op("stablehlo.reshape", [value], node.scope, node.origin, {}, type)

    users, type = [*node.users], node.kind.type
    stored = graph.fence(reshaped(node, tensor(shape, type.element)), node.scope, node.origin)
    shaped = reshaped(stored, type)
    for user in users:
        graph.replace_operand(user, node, shaped)


class Place(NamedTuple):
    """Values that are fenced together."""

    nodes: list[Node]
    flat: Shape | None = None
    """The shape in which the one value is stored."""

    def fence(self, graph: Graph) -> None:
        if self.flat:
            _fence_flat(graph, self.nodes[0], self.flat)
        else:
            fence(graph, *self.nodes)


def places(price: Price, least: float) -> list[Place]:
    """Those that might save at least that much, the most promising first."""
    found: list[tuple[float, list[Node]]] = []
    flat: dict[Node, tuple[float, Place]] = {}
    branching: dict[Node, list[Node]] = defaultdict(list)
    each: dict[Node, float] = {}
    for node in price.graph.live():
        traits, fate = price.traits(node), price.fates.get(node)
        if fate is None or not fate.uses or not traits.fuses:
            continue
        is_scalar = any(count < 0 for count in fate.uses.values())
        own = traits.scalar if is_scalar else traits.vector
        size = node.kind.type.size
        behind = (
            each.get(x, 0.0) * min(x.kind.type.size / size, 32) / len(x.users)
            for x in node.operands
        )
        time = own + sum(behind)
        if not fate.is_stored:
            each[node] = time
        for kernel, share in fate.shares.items():
            if kernel is not node and (traits.branches or branches_in(kernel, share, traits)):
                branching[kernel].append(node)
        # Cheap ops gain too little from vectors to make up for a fence.
        if node.role == "pointwise" and node.kind.work in TRANSCENDENTAL:
            for kernel in (k for k in fate.shares if price.kernel_time(k) > least):
                code, lost = price.code(kernel), price.kernel_time(kernel)
                if code.scalar_share > MIN_SCALAR_SHARE and kernel.role in POINTWISE:
                    flat[kernel] = lost, Place([kernel], _flat_shape(kernel, code))
                if code.scalar_share == 1:
                    inputs = [
                        x for x in node.operands if price.traits(x).fuses and not x.is_constant
                    ]
                    found.append((lost, inputs + [node] * (kernel is not node)))
        repeats = sum(map(abs, fate.uses.values())) / size
        if size > 1 and _is_top(node) and (repeats >= MIN_REPEATS or is_scalar):
            waste = (repeats - (not is_scalar)) * size * time * price.frequency(node.scope)
            found.append((waste, [node]))
    found += ((price.kernel_time(kernel), nodes) for kernel, nodes in branching.items())
    both = [*flat.values(), *((waste, Place(nodes)) for waste, nodes in found)]
    return [place for waste, place in sorted(both, key=lambda pair: -pair[0]) if waste > least]


def _flat_shape(kernel: Node, code: Code) -> Shape:
    """Rows stay rows, so that a broadcast of one needs no division, unless a mask picks them."""
    type = kernel.kind.type
    row = type.shape[long_axes(type.shape)[-1]]
    return (type.size,) if code.is_masked else (type.size // row, row)


def _is_top(node: Node) -> bool:
    """Whether the repeats start with it, and not with its one reader."""
    if node.role in VIEWS or node.role == "slice":
        return False
    user = next(iter(node.users))
    while len(node.users) == 1 and user.role == "reshape" and len(user.users) == 1:
        user = next(iter(user.users))
    return len(node.users) > 1 or user.role not in POINTWISE


def hide_zero_divisors(graph: Graph) -> None:
    """jaxlib 0.10 folds an integer division of constants in its own process, which may then die."""
    constant: set[Node] = set()
    for node in graph.live():
        if node.regions or node.role in ("argument", "fence"):
            continue
        if not constant.issuperset(node.operands):
            continue
        if _may_trap(node):
            divisor = node.operands[1]
            graph.replace_operand(node, divisor, graph.fence(divisor, node.scope, node.origin))
        else:
            constant.add(node)
    graph.commit()


def _may_trap(node: Node) -> bool:
    is_division = node.kind.name in ("stablehlo.divide", "stablehlo.remainder")
    is_whole = is_division and integer_bits(node.kind.type.element) is not None
    return is_whole and splat(node.operands[1]) in (None, 0, -1)
