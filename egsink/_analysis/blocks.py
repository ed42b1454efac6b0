"""The control flow between the basic blocks of one region."""

from __future__ import annotations

from functools import cached_property

from egsink_mlir.ir import Block, Region

MAX_BLOCKS_BETWEEN = 128


def successors(block: Block) -> list[Block]:
    return block.ops[-1].successors if block.ops else []


class FlowGraph:
    """Covers the blocks that the entry block reaches."""

    def __init__(self, region: Region) -> None:
        self.order = _reverse_postorder(region.blocks[0])
        self.position = {block: position for position, block in enumerate(self.order)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.order}
        """One item for each edge."""
        for block in self.order:
            for successor in successors(block):
                self.predecessors[successor].append(block)

    def has_cycle(self) -> bool:
        return any(self.goes_back(b, s) for b in self.order for s in successors(b))

    def goes_back(self, source: Block, target: Block) -> bool:
        return self.position[target] <= self.position[source]

    @cached_property
    def dominator(self) -> dict[Block, Block]:
        """The immediate dominator of each block but the entry."""
        parent = {self.order[0]: self.order[0]}
        changed = True
        while changed:
            changed = False
            for block in self.order[1:]:
                first, *others = (p for p in self.predecessors[block] if p in parent)
                for other in others:
                    while first is not other:
                        if self.position[first] > self.position[other]:
                            first = parent[first]
                        else:
                            other = parent[other]
                if parent.get(block) is not first:
                    parent[block] = first
                    changed = True
        del parent[self.order[0]]
        return parent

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


def _reverse_postorder(entry: Block) -> list[Block]:
    order = []
    seen = {entry}
    stack = [(entry, reversed(successors(entry)))]
    while stack:
        block, rest = stack[-1]
        for successor in rest:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(successors(successor))))
                break
        else:
            order.append(block)
            stack.pop()
    return order[::-1]
