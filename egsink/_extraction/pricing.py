"""Prices of nodes and of finished functions, and the policies that force one transformation."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from egsink._analysis import control
from egsink._analysis.frequency import MAX_FREQUENCY, Weights
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink._emission.ops import sample_op
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import Kind, Role, Tag
from egsink_mlir.ir import Op, Value

Policy = Callable[[Node], float]

TIE_BREAK = 1e-4
"""What a free op or a passed value costs, so that fewer and rarer ones win a tie."""
COUNTING_DISCOUNT = 0.95
"""A for loop counts a little cheaper than a while loop does: later passes understand it."""

_COUNTED_LOOPS = ("scf.for", "affine.for")


@dataclass
class Prices:
    """The expected cost: each op's cost times how often it runs, plus a price for its size."""

    adjust: Callable[[Op, float], float]
    """An op's cost, given what its description says."""
    size_price: float
    dialects: Dialects
    _by_kind: dict[Kind, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._if = self.op_cost(Op("scf.if", [Value("i1")]))
        self._for = self.op_cost(Op("scf.for"))
        index, flag = Value("index"), Value("i1")
        counting = (
            Op("arith.addi", [index, index], [index]),
            Op("arith.cmpi", [index, index], [flag], {"predicate": "2 : i64"}),
            Op("scf.condition", [flag]),
        )
        self._iteration = COUNTING_DISCOUNT * sum(map(self.op_cost, counting))

    def op_cost(self, op: Op) -> float:
        return self.adjust(op, self.dialects.describe(op).cost)

    def of_function(
        self, function: Op, weights: Weights, known: Mapping[Op, Description] | None = None
    ) -> tuple[float, int]:
        """The cost and the size. `known` saves describing each op again."""
        describe = self.dialects.describe if known is None else known.__getitem__
        cost, size = 0.0, 0
        pending = [(function, 1.0)]
        while pending:
            owner, runs = pending.pop()
            for block in (block for region in owner.regions for block in region.blocks):
                frequency = min(runs * weights.get(block, 0.0), MAX_FREQUENCY)
                if owner.name in _COUNTED_LOOPS:
                    cost += frequency * self._iteration
                for op in block.ops:
                    description = describe(op)
                    cost += frequency * self.adjust(op, description.cost)
                    size += not description.constant and op is not block.ops[-1]
                    if op.regions and control.is_transparent(op, description):
                        pending.append((op, frequency))
        return cost + size * self.size_price, size

    def of_node(self, node: Node, graph: Graph) -> float:
        tag, place = node.tag, node.place
        if tag is Tag.OP or tag is Tag.NEST:
            each = self._of_kind(node, graph)
        elif tag is Tag.BRANCH:
            each = self._of_branch(node)
        elif tag is Tag.EXIT:
            owner = place.scope.op
            counted = place.scope.is_spare or (owner is not None and owner.name in _COUNTED_LOOPS)
            return place.frequency * self._iteration if counted else 0.0
        elif tag is Tag.USE:
            return TIE_BREAK / 10 * place.frequency
        else:
            return TIE_BREAK * place.frequency if tag in (Tag.GET, Tag.GAMMA, Tag.ARG) else 0.0
        if place.scope.is_switch_rest and node.size and place.scope.op is not None:
            # An op between two cases splits the switch in two.
            each += self.op_cost(place.scope.op)
        return (
            each + TIE_BREAK * (1 + len(node.operands) / 100)
        ) * place.frequency + node.size * self.size_price

    def _of_kind(self, node: Node, graph: Graph) -> float:
        kind = node.kind
        assert kind is not None
        cost = self._by_kind.get(kind)
        if cost is None:
            if kind.template is not None:
                cost = self.op_cost(kind.template)
            elif node.tag is Tag.NEST:
                cost = self._for
            elif kind.role is Role.VALUE:
                cost = self.op_cost(sample_op(kind, len(node.operands), graph.type_names))
            else:
                cost = 0.0
            self._by_kind[kind] = cost
        return cost

    def _of_branch(self, node: Node) -> float:
        source = node.arms[0].scope.op
        if source is not None and source.name == "scf.while":
            return self.op_cost(control.body(source).ops[-1])
        if source is None or (source.name != "scf.if" and node.type == 1):
            return self._if
        return self.op_cost(source) if node.size else 0.0


def size_of(node: Node) -> int:
    """How many ops the node adds to the program's text, constants and terminators aside."""
    if node.tag is Tag.BRANCH:
        source, scope = node.arms[0].scope.op, node.place.scope
        continues_switch = scope.is_switch_rest and scope.op is source
        return int(not continues_switch and (source is None or source.name != "scf.while"))
    return int(node.kind is not None and node.kind.role not in (Role.TERMINATOR, Role.HOLD))


def sink_everything(node: Node) -> float:
    """Deeper is cheaper, and no gain pays for a second copy."""
    return (1e6 - node.place.depth) * (node.size or (TIE_BREAK if node.tag is Tag.GET else 0))


def expand_everything(node: Node) -> float:
    """Two copies in the arms are cheaper than one op beside the if."""
    return node.size * 0.25**node.place.depth


def remove_every_if(node: Node) -> float:
    return node.size * (1.0 if node.tag is Tag.BRANCH else 1e-6)


def at_random(seed: int) -> Policy:
    """Bad choices on purpose, which show that correctness does not rest on cost."""
    chance = random.Random(seed)
    return lambda node: chance.choice((0.0, 1.0, 10.0, 1000.0)) * chance.random()
