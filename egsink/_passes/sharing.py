"""Replaces an op without effects by an equal one that has surely run before it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import FunctionEffects
from egsink._analysis.identity import all_operands, structure
from egsink._analysis.tensors import TensorUpdates
from egsink_mlir.ir import Block, Op, Region, Value


def share_equal(function: Op, effects: FunctionEffects) -> dict[Op, Op]:
    """Changes the function in place. Returns the op that replaced each."""
    sharing = _Sharing(function, effects)
    sharing.region(function.regions[0])
    return sharing.shared


class _Sharing:
    def __init__(self, function: Op, effects: FunctionEffects) -> None:
        self._effects = effects
        self._fates = TensorUpdates(function, effects).fates
        self._available: dict[Hashable, Op] = {}
        self._replacements: dict[Value, Value] = {}
        self.shared: dict[Op, Op] = {}

    def region(self, region: Region) -> None:
        dominated: dict[Block, list[Block]] = defaultdict(list)
        if len(region.blocks) > 1:
            for block, dominator in FlowGraph(region).dominator.items():
                dominated[dominator].append(block)
        if region.blocks:
            self._block(region.blocks[0], dominated)

    def _block(self, block: Block, dominated: dict[Block, list[Block]]) -> None:
        count = len(self._available)
        block.ops = [op for op in block.ops if self._keeps(op, block)]
        for below in dominated[block]:
            self._block(below, dominated)
        while len(self._available) > count:
            self._available.popitem()

    def _keeps(self, op: Op, block: Block) -> bool:
        description, replacements = self._effects.descriptions[op], self._replacements
        if replacements:
            for user in op.walk() if op.regions and not description.is_open else (op,):
                user.operands = [replacements.get(value, value) for value in user.operands]
        if description.is_open:
            outside = self._available
            self._available = {} if description.is_closed else outside
            for region in op.regions:
                self.region(region)
            self._available = outside
        effects = self._effects.total[op]
        is_control_flow = description.is_open and not description.has_payload
        # A call that only may not return has returned, if an equal one ran before.
        is_repeatable = description.is_call and effects.is_silent and not effects.writes
        is_ordered = effects.ordered and not is_repeatable
        if not op.results or is_ordered or effects.reads or is_control_flow:
            return True
        # A value that a back end fuses would have to be stored, to enter another region.
        is_local = description.stays or (description.fuses and not description.constant)
        twin = self._available.setdefault(self._key(op, block if is_local else None), op)
        if twin is not op:
            replacements.update(zip(op.results, twin.results, strict=True))
            self.shared[op] = twin
        return twin is op

    def _key(self, op: Op, home: Block | None) -> Hashable:
        operands = all_operands(op)
        if op.regions or op.attributes or len(op.properties) > 1 or len(op.results) > 1:
            return structure(op, operands), home, self._fates.get(op), *operands
        return (
            op.name,
            op.results[0].type,
            *op.properties.items(),
            home,
            self._fates.get(op),
            *operands,
        )
