"""Which blocks of a region dominate which, by Cooper, Harvey and Kennedy's iteration."""

from __future__ import annotations

from functools import cached_property

from .ir import Block, Region


def successors(block: Block) -> list[Block]:
    return block.ops[-1].successors if block.ops else []


class Dominators:
    """Covers the blocks that the entry block reaches. The tree is built when first asked for."""

    def __init__(self, region: Region) -> None:
        self.order = _reverse_postorder(region.blocks[0])
        self.position = {block: position for position, block in enumerate(self.order)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.order}
        """One item for each edge."""
        for block in self.order:
            for successor in successors(block):
                self.predecessors[successor].append(block)

    @cached_property
    def dominator(self) -> dict[Block, Block]:
        """The immediate dominator of each block but the entry, in order."""
        entry, *rest = self.order
        parent = {entry: entry}
        changed = True
        while changed:
            changed = False
            for block in rest:
                # Latest first, so that many exits from one chain walk up that chain only once.
                common, *others = (p for p in reversed(self.predecessors[block]) if p in parent)
                for other in others:
                    while common is not other:
                        if self.position[common] > self.position[other]:
                            common = parent[common]
                        else:
                            other = parent[other]
                changed |= parent.get(block) is not common
                parent[block] = common
        del parent[entry]
        return parent

    def dominates(self, first: Block, second: Block) -> bool:
        """`second` must be reachable."""
        return self._subtrees[second].start in self._subtrees.get(first, ())

    @cached_property
    def _subtrees(self) -> dict[Block, range]:
        """A block's subtree takes a run of places, so that a query is two comparisons."""
        sizes = dict.fromkeys(self.order, 1)
        for block, parent in reversed(self.dominator.items()):
            sizes[parent] += sizes[block]
        subtrees = {self.order[0]: range(len(self.order))}
        taken = dict.fromkeys(self.order, 1)
        for block, parent in self.dominator.items():
            start = subtrees[parent].start + taken[parent]
            subtrees[block] = range(start, start + sizes[block])
            taken[parent] += sizes[block]
        return subtrees


def _reverse_postorder(entry: Block) -> list[Block]:
    """Successors are visited last to first, which puts them in their written order."""
    order = []
    seen = {entry}
    path = [(entry, reversed(successors(entry)))]
    while path:
        block = next((block for block in path[-1][1] if block not in seen), None)
        if block is None:
            order.append(path.pop()[0])
        else:
            seen.add(block)
            path.append((block, reversed(successors(block))))
    return order[::-1]
