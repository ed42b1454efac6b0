"""Prices of nodes and of finished functions, and the policies that force one transformation."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from egsink._analysis.bodies import Body
from egsink._analysis.effects import Environment
from egsink._analysis.frequency import MAX_FREQUENCY, Weights
from egsink._dialects.back_end import BackEnd
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink._dialects.vocabulary import Vocabulary, dialect_of, vocabulary_of
from egsink._emission import ops
from egsink._emission.spelling import branch_op
from egsink._extraction.fusion import Fusion, overhead
from egsink._forms import CountedLoop, end_of
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import Kind, Role, Tag
from egsink_mlir.ir import Op, Value

Policy = Callable[[Node], float]

CARRYING = 0.5
"""For each trip. A new loop variable takes a register."""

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
    environment: Environment | None = None
    """That of the function. It says what calls cost, and which back end will fuse ops."""
    _known: dict[Hashable, float] = field(default_factory=dict)

    def within(self, environment: Environment) -> Prices:
        return replace(self, environment=environment, _known={})

    @cached_property
    def _back_end(self) -> BackEnd | None:
        return self.environment.vocabulary.back_end if self.environment else None

    def _callee(self, facts: Description) -> Body | None:
        return (
            self.environment.bodies.get(facts.callee) if self.environment and facts.callee else None
        )

    def op_cost(self, op: Op, facts: Description | None = None) -> float:
        """That of a call includes its callee's."""
        facts = facts or self.dialects.describe(op)
        cost, callee = facts.cost, self._callee(facts)
        if self._back_end:
            cost = 0.0 if callee else cost + overhead(self._back_end, facts)
        return self.adjust(op, cost) + (callee.cost if callee else 0.0)

    def of_function(
        self, function: Op, weights: Weights, known: Mapping[Op, Description] | None = None
    ) -> tuple[float, int]:
        """The cost and the size. `known` saves describing each op again."""
        known = known or {op: self.dialects.describe(op) for op in function.walk()}
        cost, size, called = self._of_regions(
            function, weights, known, self.fusion(function, known)
        )
        return cost + (size + called) * self.size_price, size

    def of_callee(
        self, function: Op, weights: Weights, known: Mapping[Op, Description]
    ) -> tuple[float, int]:
        """What a call will cost, and the function's size."""
        fusion = self.fusion(function, known, is_callee=True)
        return self._of_regions(function, weights, known, fusion)[:2]

    def whole_cost(self, op: Op, weights: Weights, known: Mapping[Op, Description]) -> float:
        """Of one run of the op, with all that its regions hold."""
        inside = self.of_function(op, weights, known)[0] if known[op].is_open else 0.0
        return self.op_cost(op, known[op]) + inside

    def fusion(
        self, function: Op, known: Mapping[Op, Description], *, is_callee: bool = False
    ) -> Fusion | None:
        return Fusion(self._back_end, function, known, is_callee) if self._back_end else None

    def _of_regions(
        self, root: Op, weights: Weights, known: Mapping[Op, Description], fusion: Fusion | None
    ) -> tuple[float, int, int]:
        """The cost of running them, their size, and that of the functions that only they call."""
        cost, size, called = 0.0, 0, 0
        pending = [(root, self.dialects.describe(root), 1.0)]
        while pending:
            owner, facts, runs = pending.pop()
            for block in (block for region in owner.regions for block in region.blocks):
                each = self.counting(owner.name) if isinstance(facts.form, CountedLoop) else 0.0
                frequency = min(runs * weights.get(block, 0.0), MAX_FREQUENCY)
                for op in block.ops:
                    description = known[op]
                    each += self.op_cost(op, description)
                    size += not description.constant and op is not block.ops[-1]
                    if (callee := self._callee(description)) and callee.is_last_use:
                        called += callee.size
                    if description.is_open:
                        pending.append((op, description, frequency))
                cost += frequency * (each + (fusion.of_block(owner, block) if fusion else 0.0))
        return cost, size, called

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
        elif tag is Tag.CARRIED:
            return CARRYING * place.frequency
        elif tag is Tag.USE:
            return TIE_BREAK / 10 * place.frequency
        else:
            is_passed = tag in (Tag.GET, Tag.GAMMA, Tag.ARG, Tag.FINAL)
            return TIE_BREAK * place.frequency if is_passed else 0.0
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
            return self.op_cost(Op(spelling.name, [Value(function.vocabulary.scalar("i1"))]))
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
    """Bad choices on purpose, which show that correctness does not rest on cost.

    The dearest node outweighs all others, so a larger program often wins too.
    """
    chance = random.Random(seed)
    return lambda node: 10 ** chance.uniform(-4, 6) * (chance.random() < node.size + 0.25)
