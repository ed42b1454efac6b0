"""Which blocks of a region dominate which, by Cooper, Harvey and Kennedy's iteration."""

from __future__ import annotations

from .ir import Block, Region


class Dominators:
    def __init__(self, region: Region) -> None:
        order = _reverse_postorder(region.blocks[0])
        self._numbers = {block: number for number, block in enumerate(order)}
        parents = _immediate_dominators(order, self._numbers)
        # A block's subtree takes a run of places, so that a query is two comparisons.
        self._sizes = [1] * len(order)
        for number in range(len(order) - 1, 0, -1):
            self._sizes[parents[number]] += self._sizes[number]
        self._places = [0] * len(order)
        next_free = [1] * len(order)
        for number in range(1, len(order)):
            self._places[number] = next_free[parents[number]]
            next_free[parents[number]] += self._sizes[number]
            next_free[number] = self._places[number] + 1

    def is_reachable(self, block: Block) -> bool:
        return block in self._numbers

    def dominates(self, first: Block, second: Block) -> bool:
        """`second` must be reachable."""
        number = self._numbers.get(first)
        if number is None:
            return False
        return 0 <= self._places[self._numbers[second]] - self._places[number] < self._sizes[number]


def _successors(block: Block) -> list[Block]:
    return block.ops[-1].successors if block.ops else []


def _reverse_postorder(entry: Block) -> list[Block]:
    order = []
    seen = {entry}
    path = [(entry, iter(_successors(entry)))]
    while path:
        block = next((block for block in path[-1][1] if block not in seen), None)
        if block is None:
            order.append(path.pop()[0])
        else:
            seen.add(block)
            path.append((block, iter(_successors(block))))
    return order[::-1]


def _immediate_dominators(order: list[Block], numbers: dict[Block, int]) -> list[int]:
    predecessors: list[list[int]] = [[] for _ in order]
    for number, block in enumerate(order):
        for successor in _successors(block):
            predecessors[numbers[successor]].append(number)
    parents = [0] + [-1] * (len(order) - 1)
    changed = True
    while changed:
        changed = False
        for number in range(1, len(order)):
            # Latest first, so that many exits from one chain walk up that chain only once.
            common, *others = (p for p in reversed(predecessors[number]) if parents[p] >= 0)
            for other in others:
                while common != other:
                    if common > other:
                        common = parents[common]
                    else:
                        other = parents[other]
            changed |= parents[number] != common
            parents[number] = common
    return parents
