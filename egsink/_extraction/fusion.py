"""What kernels and buffers cost under a back end that fuses ops, beyond the ops' own work.

A fused op is free of both, until something needs its result in memory: an op that does not fuse, or
a region. So a new branch has a price for each value that enters or leaves it.
"""

from __future__ import annotations

from collections.abc import Mapping

from egsink._dialects.back_end import BackEnd
from egsink._dialects.description import Description
from egsink._dialects.scaling import elements
from egsink._forms import Branch, Form, Switch, WhileLoop
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import STATE, TOKEN, TUPLE, Tag
from egsink_mlir.ir import Block, Op, Value


class Fusion:
    def __init__(
        self,
        back_end: BackEnd,
        function: Op,
        descriptions: Mapping[Op, Description],
        is_callee: bool,
    ) -> None:
        """The back end will inline a callee, so that nothing is stored for its results."""
        self._back_end = back_end
        self._descriptions = descriptions
        self._callee = function if is_callee else None
        self._fused: set[Value] = set()
        self._stored: set[Value] = set()
        self._constants: set[Value] = set()
        self._homes: dict[Value, Block] = {}
        self._reads: dict[Block, set[Value]] = {}
        """For the block of a region, the outer values that are read in it at any depth."""
        self._visit(function, None)

    def _visit(self, holder: Op, form: Form | None) -> set[Value]:
        outer: set[Value] = set()
        for block in (block for region in holder.regions for block in region.blocks):
            reads: set[Value] = set()
            for op in block.ops:
                facts = self._descriptions[op]
                reads.update(op.operands)
                if facts.is_open:
                    reads |= self._visit(op, facts.form)
                self._homes.update(dict.fromkeys(op.results, block))
                is_end = op is block.ops[-1]
                if facts.constant:
                    self._constants.update(op.results)
                elif facts.fuses or facts.is_call:
                    self._fused.update(op.results)
                elif not (is_end and (holder is self._callee or _is_branch(form))):
                    self._stored.update(op.operands)
            reads.difference_update(block.arguments, *(op.results for op in block.ops))
            self._reads[block] = reads - self._constants
            outer |= reads
        return outer

    def of_block(self, holder: Op, block: Block) -> float:
        """For one run of it."""
        return self._of_entry(holder, block) + sum(self._of_op(op, block) for op in block.ops)

    def _of_op(self, op: Op, block: Block) -> float:
        cost = sum(map(self._of_result, op.results))
        facts = self._descriptions[op]
        if facts.is_open:
            entering = (v for region in op.regions for b in region.blocks for v in self._reads[b])
            cost += sum(self._of_entering(v) for v in entering if self._homes.get(v) is block)
        if _is_branch(facts.form):
            cost += sum(self._of_leaving(result.type) for result in op.results)
        return cost

    def _of_entry(self, holder: Op, block: Block) -> float:
        """A loop passes its values once for each trip, and its variables both ways."""
        if holder is self._callee or holder not in self._descriptions:
            return 0.0
        if not isinstance(self._descriptions[holder].form, WhileLoop):
            return self._back_end.fused * len(self._reads[block])
        if block is not holder.regions[0].blocks[0]:
            return 0.0
        reads = set().union(*(self._reads[region.blocks[0]] for region in holder.regions))
        return self._back_end.fused * (len(reads) + 2 * len(block.arguments))

    def of_node(self, node: Node, graph: Graph) -> float:
        """With its frequency. The sum over a choice comes close to that over its function."""
        place, scope = node.place, node.place.scope
        if node.type in (STATE, TOKEN, TUPLE) or node.tag in (Tag.CONST, Tag.USE):
            return 0.0
        if node.tag in (Tag.OP, Tag.GET):
            origin = graph.origin(node)
            return place.frequency * self._of_result(origin.value) if origin else 0.0
        if node.tag is Tag.GAMMA and not scope.is_switch_rest:
            return place.frequency * self._of_leaving(graph.type_names[node.type])
        if node.tag is Tag.ARG and isinstance(scope.form, WhileLoop):
            return place.frequency * 2 * self._back_end.fused
        if node.tag is Tag.IN and place.parent is not None and not scope.is_loop_arm:
            (outer,) = node.operands
            terms = graph.terms[outer] or graph.terms[graph.copied_from.get(outer, 0)]
            value = terms[0].value if terms else None
            entering = place.parent.frequency * self._of_entering(value)
            return entering + place.frequency * self._back_end.fused
        return 0.0

    def _of_result(self, value: Value | None) -> float:
        is_stored = value is not None and value in self._fused and value in self._stored
        return self._of_storing(value.type) if value and is_stored else 0.0

    def _of_entering(self, value: Value | None) -> float:
        is_loose = value in self._fused and value not in self._stored
        return self._of_storing(value.type) if value and is_loose else 0.0

    def _of_leaving(self, type: str) -> float:
        """Each arm stores or copies it. Whether it is then copied again is not known."""
        return self._of_storing(type) + self._back_end.store * elements(type) / 2

    def _of_storing(self, type: str) -> float:
        return self._back_end.kernel + self._back_end.store * elements(type)


def overhead(back_end: BackEnd, facts: Description) -> float:
    """What one op costs whatever its shapes."""
    if facts.fuses:
        return 0.0 if facts.constant else back_end.fused
    return back_end.kernel if facts.cost and not facts.form and not facts.is_call else 0.0


def _is_branch(form: Form | None) -> bool:
    return isinstance(form, Branch | Switch)
