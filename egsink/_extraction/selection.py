"""A choice of nodes with reference counts, which prices a change exactly and can take it back."""

from __future__ import annotations

import math
from typing import NamedTuple

from egsink._extraction.timeline import Alternatives
from egsink._terms.graph import Choice, Node
from egsink._terms.terms import Tag


class Mark(NamedTuple):
    changes: int
    cost: float
    size: int


class Selection:
    def __init__(self, alternatives: Alternatives) -> None:
        self.nodes = alternatives.nodes
        self.root = alternatives.root
        self.choice: Choice = dict(alternatives.original)
        self.uses = dict.fromkeys(self.nodes, 0)
        self.readers: dict[int, list[Node]] = {eclass: [] for eclass in self.nodes}
        """Every node that has the class as an operand, chosen or not."""
        for nodes in self.nodes.values():
            if len(nodes) > 1:
                # An estimate that starts with a free node need not walk the others.
                nodes.sort(key=lambda node: node.cost)
            for node in nodes:
                for child in node.children:
                    self.readers[child].append(node)
        self.cost = 0.0
        """The change in cost since the last commit."""
        self.size = 0
        self.changes: list[tuple[int, int, Node | None]] = []
        """Each class that was touched, with its earlier use count and node."""
        self.banned: set[int] = set()
        """No new node may read these."""
        self.work = 0
        self._allowance = 0
        self._estimates: dict[int, float] = {}
        self._plan = self.choice
        self.uses[self.root] = 1
        self._acquire(self.choice[self.root])
        self.commit()

    def live_choice(self) -> Choice:
        return {eclass: self.choice[eclass] for eclass, uses in self.uses.items() if uses}

    def users(self, eclass: int) -> list[Node]:
        choice, uses = self.choice, self.uses
        return [n for n in self.readers[eclass] if uses[n.owner] and choice[n.owner] is n]

    def mark(self) -> Mark:
        return Mark(len(self.changes), self.cost, self.size)

    def roll_back(self, mark: Mark) -> None:
        while len(self.changes) > mark.changes:
            eclass, uses, node = self.changes.pop()
            self.uses[eclass] = uses
            if node is not None:
                self.choice[eclass] = node
        self.cost, self.size = mark.cost, mark.size

    def commit(self) -> None:
        self.changes.clear()
        self.cost = 0.0

    def switch(self, nodes: list[Node], allowance: int) -> bool:
        """Gives a live class the one of these nodes that looks cheapest, and computes its operands.

        False if each needs a banned class, or more than `allowance` new classes.
        """
        self._estimates, self._plan, self._allowance = {}, {}, allowance
        new = self._cheapest(nodes)[0]
        self.work += len(self._estimates) + 1
        if new is None:
            return False
        old = self.choice[new.owner]
        self.changes.append((new.owner, self.uses[new.owner], old))
        self.choice[new.owner] = new
        # In this order, what both nodes read stays alive and is not walked.
        self._acquire(new)
        self._release(old)
        return True

    def _cheapest(self, nodes: list[Node]) -> tuple[Node | None, float]:
        """Live classes count as free, and the others as trees."""
        best, lowest = None, math.inf
        uses, banned, estimates = self.uses, self.banned, self._estimates
        for node in nodes:
            total = node.cost
            if total >= lowest:
                continue
            if node.tag is Tag.CARRIED:
                estimates[node.owner] = 0.0  # Its next value may read it.
            for child in node.children:
                if child in banned:
                    total = math.inf
                elif not uses[child]:
                    total += estimates[child] if child in estimates else self._estimate(child)
                if total >= lowest:
                    break
            else:
                if total < lowest:
                    best, lowest = node, total
        return best, lowest

    def _estimate(self, eclass: int) -> float:
        self._allowance -= 1
        if self._allowance < 0:
            return math.inf
        node, cost = self._cheapest(self.nodes[eclass])
        if node is not None:
            self._plan[eclass] = node
            # A tree counts shared operands again and again, and must not reach infinity.
            cost = min(cost, 1e200)
        self._estimates[eclass] = cost
        return cost

    def _acquire(self, first: Node) -> None:
        uses, choice, changes = self.uses, self.choice, self.changes
        pending = [first]
        while pending:
            node = pending.pop()
            self.cost += node.cost
            self.size += node.size
            for child in node.children:
                count = uses[child]
                changes.append((child, count, choice.get(child)))
                uses[child] = count + 1
                if not count:
                    choice[child] = self._plan[child]
                    pending.append(choice[child])

    def _release(self, first: Node) -> None:
        uses, choice, changes = self.uses, self.choice, self.changes
        pending = [first]
        while pending:
            node = pending.pop()
            self.work += 1
            self.cost -= node.cost
            self.size -= node.size
            for child in node.children:
                count = uses[child]
                changes.append((child, count, None))
                uses[child] = count - 1
                if count == 1:
                    pending.append(choice[child])
