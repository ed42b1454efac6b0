"""The bounds and successors of regions and basic blocks, as the rules were told them."""

from __future__ import annotations

from egsink._explain.inputs import Inputs
from egsink._explain.model import RegionNote
from egsink._explain.naming import block_label, region_label
from egsink._forms import WhileLoop, body
from egsink._lowering.lowered import LoweredFunction
from egsink_mlir.ir import Block, Op

PARENT = "parent"
Bounds = tuple[int, int | None]


class Regions:
    def __init__(self, inputs: Inputs) -> None:
        scopes = inputs.terms.scopes
        self._bounds: dict[Block | None, Bounds] = {
            scopes[int(number)].block: (int(lower), None if int(upper) < 0 else int(upper))
            for number, lower, upper in inputs.terms.rows.get("bounds", ())
        }
        self._never = {
            scope.block
            for (number,), region in inputs.snapshot.table("InputScope").items()
            if (region, 0) in inputs.snapshot.table("settled") and (scope := inputs.scope(region))
        }

    def of_op(self, op: Op, function: LoweredFunction) -> tuple[list[str], list[RegionNote]]:
        """Where control goes on entering the op, and its regions with their further blocks."""
        bounds = {
            k: self._of_region(op, k, function)
            for k, region in enumerate(op.regions)
            if region.blocks
        }
        facts = function.effects.descriptions[op]
        labels = {k: region_label(op, k, facts) for k in bounds}
        running = [labels[k] for k in bounds if bounds[k][1] != 0]
        if isinstance(facts.form, WhileLoop):
            first = [labels[0]]
            following = {0: [labels[1], PARENT], 1: [labels[0]]}
        elif facts.exclusive:
            first = running + [PARENT] * (len(bounds) < len(op.regions))
            following = {k: [PARENT] for k in bounds}
            bounds |= {k: (1, 1) for k in bounds if first == [labels[k]]}
        else:
            first = running + [PARENT] * all(lower == 0 for lower, _ in bounds.values())
            following = {
                k: [*(r for r in running if r != labels[k] or upper is None or upper > 1), PARENT]
                for k, (_, upper) in bounds.items()
            }
        notes = [
            RegionNote(name=labels[k], lower=lower, upper=upper, successors=tuple(following[k]))
            for k, (lower, upper) in bounds.items()
        ]
        return first, notes + self.further_blocks(op)

    def further_blocks(self, op: Op) -> list[RegionNote]:
        return [
            RegionNote(
                name=block_label(block),
                lower=self._bounds[block][0],
                upper=self._bounds[block][1],
                successors=tuple(map(block_label, block.ops[-1].successors)) or (PARENT,),
            )
            for region in op.regions
            for block in region.blocks[1:]
            if block in self._bounds
        ]

    def _of_region(self, op: Op, index: int, function: LoweredFunction) -> Bounds:
        block = body(op, index)
        if block not in self._bounds:
            described = function.effects.descriptions[op].regions[index : index + 1]
            return (described[0].lower, described[0].upper) if described else (0, None)
        if block in self._never:
            return 0, 0
        trips = function.defined_by.trips(op)
        return self._bounds[block] if trips is None else (trips, trips)
