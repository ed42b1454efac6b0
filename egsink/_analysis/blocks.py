"""The control flow between the basic blocks of one region."""

from __future__ import annotations

from functools import cached_property

from egsink_mlir.dominators import Dominators, successors
from egsink_mlir.ir import Block

MAX_BLOCKS_BETWEEN = 128


class FlowGraph(Dominators):
    def has_cycle(self) -> bool:
        return any(self.goes_back(b, s) for b in self.order for s in successors(b))

    def goes_back(self, source: Block, target: Block) -> bool:
        return self.position[target] <= self.position[source]

    def between(self, block: Block) -> set[Block] | None:
        """What may run after the dominator of `block` and before it; None if that is too many.

        It holds `block` itself if that may run again without its dominator running first.
        """
        dominator = self.dominator[block]
        found: set[Block] = set()
        pending = [block]
        while pending:
            for predecessor in self.predecessors[pending.pop()]:
                if predecessor is not dominator and predecessor not in found:
                    found.add(predecessor)
                    pending.append(predecessor)
            if len(found) > MAX_BLOCKS_BETWEEN:
                return None
        return found

    @cached_property
    def loops(self) -> dict[Block, set[Block]]:
        """The blocks of each loop, by its header."""
        bodies: dict[Block, set[Block]] = {}
        for header in self.order:
            pending = [p for p in self.predecessors[header] if self.goes_back(p, header)]
            if pending:
                body = bodies[header] = {header}
                while pending:
                    block = pending.pop()
                    if block not in body and self.position[block] > self.position[header]:
                        body.add(block)
                        pending += self.predecessors[block]
        return bodies
