"""Prices of nodes and of finished functions, and the policies that force one transformation."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field

from egsink._analysis.frequency import MAX_FREQUENCY, Weights
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink._dialects.vocabulary import Vocabulary, dialect_of, vocabulary_of
from egsink._emission import ops
from egsink._emission.spelling import branch_op
from egsink._forms import CountedLoop, end_of
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import Kind, Role, Tag
from egsink_mlir.ir import Op, Value

Policy = Callable[[Node], float]

TIE_BREAK = 1e-4
"""What a free op or a passed value costs, so that fewer and rarer ones win a tie."""
COUNTING_DISCOUNT = 0.95
"""A for loop counts a little cheaper than a while loop does: later passes understand it."""


@dataclass
class Prices:
    """The expected cost: each op's cost times how often it runs, plus a price for its size."""

    adjust: Callable[[Op, float], float]
    """An op's cost, given what its description says."""
    size_price: float
    dialects: Dialects
    _known: dict[Hashable, float] = field(default_factory=dict)

    def op_cost(self, op: Op) -> float:
        return self.adjust(op, self.dialects.describe(op).cost)

    def of_function(
        self, function: Op, weights: Weights, known: Mapping[Op, Description] | None = None
    ) -> tuple[float, int]:
        """The cost and the size. `known` saves describing each op again."""
        describe = self.dialects.describe if known is None else known.__getitem__
        cost, size = 0.0, 0
        pending = [(function, self.dialects.describe(function), 1.0)]
        while pending:
            owner, facts, runs = pending.pop()
            for block in (block for region in owner.regions for block in region.blocks):
                frequency = min(runs * weights.get(block, 0.0), MAX_FREQUENCY)
                if isinstance(facts.form, CountedLoop):
                    cost += frequency * self.counting(owner.name)
                for op in block.ops:
                    description = describe(op)
                    cost += frequency * self.adjust(op, description.cost)
                    size += not description.constant and op is not block.ops[-1]
                    if description.is_open:
                        pending.append((op, description, frequency))
        return cost + size * self.size_price, size

    def counting(self, loop: str) -> float:
        """What each trip of a counted loop costs: a little less than in a while loop beside it."""
        dialect = dialect_of(loop)
        if dialect not in self._known:
            vocabulary = vocabulary_of(self.dialects, (dialect,))
            index, flag = Value("index"), Value("i1")
            samples = [
                ops.spelled(vocabulary.computing("add"), [index, index], [index]),
                ops.spelled(vocabulary.computing("compare"), [index, index], [flag]),
            ]
            if other := vocabulary.while_loop(like=loop):
                samples.append(Op(other.form.test, [flag]))
            self._known[dialect] = COUNTING_DISCOUNT * sum(map(self.op_cost, samples))
        return self._known[dialect]

    def of_node(self, node: Node, graph: Graph, function: LoweredFunction) -> float:
        tag, place = node.tag, node.place
        if tag is Tag.OP or tag is Tag.NEST:
            each = self._of_kind(node, graph, function.vocabulary)
        elif tag is Tag.BRANCH:
            each = self._of_branch(node, function)
        elif tag is Tag.EXIT:
            owner = place.scope.op
            if owner is None or not isinstance(place.scope.form, CountedLoop):
                return 0.0
            return place.frequency * self.counting(owner.name)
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

    def _of_kind(self, node: Node, graph: Graph, vocabulary: Vocabulary) -> float:
        kind = node.kind
        assert kind is not None
        if node.tag is Tag.NEST and kind.template is None:
            (source,) = {exit.place.scope.op for exit in graph.nodes[node.operands[-1]]}
            counted = source and vocabulary.counted_loop(like=source.name)
            return self.op_cost(Op(counted.name)) if counted else 0.0
        cost = self._known.get((kind, vocabulary))
        if cost is None:
            cost = self._known[kind, vocabulary] = self._of_op(node, kind, graph, vocabulary)
        return cost

    def _of_op(self, node: Node, kind: Kind, graph: Graph, vocabulary: Vocabulary) -> float:
        if kind.template is not None:
            is_whole = node.tag is Tag.OP and self.dialects.describe(kind.template).is_open
            inside = self.of_function(kind.template, kind.weights)[0] if is_whole else 0.0
            return self.op_cost(kind.template) + inside
        if kind.role is not Role.VALUE:
            return 0.0
        operands = [Value(graph.type_names[kind.operand_type]) for _ in node.operands]
        return self.op_cost(
            ops.from_kind(kind, operands, graph.type_names[kind.type], vocabulary, {})
        )

    def _of_branch(self, node: Node, function: LoweredFunction) -> float:
        source = node.arms[0].scope.op
        if source is not None and node.is_loop_test:
            return self.op_cost(end_of(source))
        spelling = branch_op(node, function)
        if spelling is not None and (source is None or source.name != spelling.name):
            return self.op_cost(Op(spelling.name, [Value("i1")]))
        return self.op_cost(source) if source is not None and node.size else 0.0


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
