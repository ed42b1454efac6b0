"""The control flow between the basic blocks of one region."""

from __future__ import annotations

from functools import reduce
from operator import and_, or_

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


class Loops:
    """A loop holds the blocks behind its header that can reach a way back to it.

    Sets of loops are bit sets, since each block of an irreducible graph may lie in most loops.
    """

    def __init__(self, graph: FlowGraph) -> None:
        self._headers: list[Block] = []
        self._bits: dict[Block, int] = {}
        """The number of each header's loop."""
        earlier: dict[Block, int] = {}
        for block in graph.order:
            if any(graph.goes_back(source, block) for source in graph.predecessors[block]):
                self._bits[block] = len(self._headers)
                self._headers.append(block)
            earlier[block] = len(self._headers)
        around = self._around = dict.fromkeys(graph.order, 0)
        around.update((header, 1 << bit) for header, bit in self._bits.items())
        is_growing = bool(self._headers)
        while is_growing:
            is_growing = False
            for block in reversed(graph.order):
                reached = reduce(or_, (around[target] for target in successors(block)), 0)
                if new := reached & ((1 << earlier[block]) - 1) & ~around[block]:
                    around[block] |= new
                    is_growing = True

    def is_header(self, block: Block) -> bool:
        return block in self._bits

    def innermost(self, block: Block) -> Block | None:
        """The header of the last loop that holds the block."""
        return self._headers[loops.bit_length() - 1] if (loops := self._around[block]) else None

    def holds(self, header: Block, block: Block) -> bool:
        return bool(self._around[block] >> self._bits[header] & 1)

    def exits(self) -> dict[Block, int]:
        """By header, how many blocks of its loop may leave it."""
        digits = [0] * len(self._around).bit_length()  # Of all the counts at once, in binary.
        for block, loops in self._around.items():
            kept = reduce(and_, (self._around[target] for target in successors(block)), loops)
            carry, place = loops & ~kept, 0
            while carry:
                digits[place], carry = digits[place] ^ carry, digits[place] & carry
                place += 1
        return {
            header: sum((digit >> bit & 1) << place for place, digit in enumerate(digits))
            for header, bit in self._bits.items()
        }
