"""A program, and beside it the equal values that rules have found. A change can be taken back."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from egsink._dataflow.kinds import Kind, Kinds
from egsink._dataflow.nodes import PORTS, Node, Origin, Scope, followers, needs
from egsink._dataflow.types import Type

Chooser = Callable[[Node], Node]
"""Gives the node that is to stand for a class, which it is told by one of its nodes."""
_STEP = 2.0**-12
"""The least gap between the positions of a node and of one that needs it."""
_UNSHARED = frozenset(("argument", "variable", "end", "loop", "branch", "final"))


class IllegalMoveError(Exception):
    """A value would need itself, or be read outside its scope."""


class Graph:
    def __init__(self, kinds: Kinds) -> None:
        self.kinds = kinds
        self.root = Scope(None)
        self.nodes: list[Node] = []
        self.arguments: list[Node] = []
        self.end: Node
        self.touched: dict[Node, None] = {}
        """Those whose users, operands or scope have changed since the price last looked."""
        self.trail: list[tuple[Any, ...]] = []
        """Calls that undo the changes since the last `commit`."""
        self.new_edges: list[tuple[Node, Node]] = []
        """Each operand and its user."""
        self._shared: dict[tuple[object, ...], Node] = {}
        self._joined: dict[int, list[Node]] = {}
        """By leader, the nodes of a class with those that were struck from it."""

    def add(
        self, kind: Kind, operands: list[Node], scope: Scope, origin: Origin | None = None
    ) -> Node:
        """The node is not in the program until something that is reads it."""
        role, key = kind.role, None
        if role == "constant":
            scope = self.root
        if kind.is_pure and role not in _UNSHARED:
            key = (kind, scope, *[operand.leader for operand in operands])
            found = self._shared.get(key)
            if found is not None and found.scope is scope:
                return current(found)
        number = len(self.nodes)
        node = Node(number, kind, role, operands, scope, origin, number, [], leader=number)
        node.equals.append(node)
        node.has_effects = not kind.is_pure
        if key is not None:
            self._shared[key] = node
            node.is_constant = role != "fence" and all(each.is_constant for each in operands)
        self.nodes.append(node)
        return node

    def op(
        self,
        name: str,
        operands: Sequence[Node],
        scope: Scope,
        origin: Origin | None,
        values: dict[str, Any],
        type: Type | None = None,
    ) -> Node:
        stated = (type.shape, type.element) if type else ()
        kind = self.kinds.built(name, values, [each.kind.type for each in operands], *stated)
        return self.add(kind, [*operands], scope, origin)

    def part(
        self, role: str, type: Type, operands: list[Node], scope: Scope, origin: Origin | None
    ) -> Node:
        return self.add(self.kinds.part(role, type), operands, scope, origin)

    def fence(self, value: Node, scope: Scope, origin: Origin | None) -> Node:
        return self.part("fence", value.kind.type, [value], scope, origin)

    def results(self, node: Node) -> list[Node]:
        if len(node.kind.results) == 1:
            return [node]
        kinds = (self.kinds.part("result", type, k) for k, type in enumerate(node.kind.results))
        return [self.add(kind, [node], node.scope, node.origin) for kind in kinds]

    def start(self, end: Node) -> None:
        """Makes all that the end needs the program."""
        self.end = end
        end.users[end] = 1
        pending = [end]
        for node in pending:
            for operand in node.operands:
                if not operand.users:
                    pending.append(operand)
                operand.users[node] = operand.users.get(node, 0) + 1

    def live(self) -> list[Node]:
        """In an order in which they can be computed."""
        return sorted((node for node in self.nodes if node.users), key=lambda node: node.position)

    # Changes

    def commit(self) -> None:
        self.trail.clear()
        self.new_edges.clear()

    def roll_back(self) -> None:
        """To the last `commit`, at which the price must have been up to date."""
        while self.trail:
            undo, *arguments = self.trail.pop()
            undo(*arguments)
        self.touched.clear()
        self.new_edges.clear()

    def set(self, holder: object, name: str, value: object) -> None:
        self.trail.append((setattr, holder, name, getattr(holder, name)))
        setattr(holder, name, value)

    def replace(self, old: Node, new: Node, choose: Chooser | None = None) -> Node:
        """Gives the users of `old` another operand, which is returned."""
        users, choose = [*old.users], choose or partial(present, before=old.position)
        new = present(new, old.position)
        if new is old or not new.scope.encloses(old.scope):
            raise IllegalMoveError
        entered = self._bring_in(new, choose)
        for user in users:
            self.set_operands(user, [new if each is old else each for each in user.operands])
        for variable in (node.variable for node in entered):
            if variable and not variable.users and (loop := variable.scope.holder):
                self._bring_in(variable, choose)
                place = sum(each.role in ("end", "variable") for each in loop.operands)
                self.set_operands(loop, [*loop.operands[:place], variable, *loop.operands[place:]])
        return new

    def set_operands(self, user: Node, operands: list[Node]) -> None:
        """Of a node in the program. The new ones must be in it, or have all their own in it."""
        before = user.operands
        self.set(user, "operands", operands)
        for operand in operands:
            self._link(operand, user, 1)
        for operand in operands:
            if operand not in before:
                self.new_edges.append((operand, user))
                self._order(operand, user)
        self._release(user, before)

    def _link(self, operand: Node, user: Node, change: int) -> int:
        self.trail.append((_count, operand, user, -change))
        self.touched[operand] = self.touched[user] = None
        return _count(operand, user, change)

    def _release(self, user: Node, operands: Iterable[Node]) -> None:
        pending = [(user, operands)]
        for user, operands in pending:
            for operand in operands:
                if not self._link(operand, user, -1):
                    pending.append((operand, operand.operands))

    def replace_operand(self, user: Node, old: Node, new: Node) -> None:
        self._bring_in(new, present)
        self.set_operands(user, [new if each is old else each for each in user.operands])

    def _bring_in(self, top: Node, choose: Chooser) -> list[Node]:
        """Returns the nodes that were not in the program."""
        pending = [(top, False)]
        is_done: dict[Node, bool] = {}
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                self._enter(node)
                is_done[node] = True
            elif is_done.get(node) is False:
                raise IllegalMoveError
            elif not node.users and node not in is_done:
                is_done[node] = False
                self.set(node, "operands", [choose(each) for each in node.operands])
                pending.append((node, True))
                pending += ((each, False) for each in node.operands)
        return [*is_done]

    def _enter(self, node: Node) -> None:
        self.touched[node] = None
        for position, operand in enumerate(node.operands):
            if not operand.scope.encloses(node.reads_in(position)):
                raise IllegalMoveError
            self._link(operand, node, 1)
            self.new_edges.append((operand, node))
        if node.role in PORTS:
            for operand in node.operands[1:]:
                self._order(operand, node)
        self.set(node, "position", _after(node.operands))

    def _order(self, operand: Node, user: Node) -> None:
        """Moves the user, and all that needs it, behind the operand."""
        if user.role in PORTS and operand is not user.operands[0]:
            user = user.operands[0]
        if user.position > operand.position:
            return
        queue, queued = [(user.position, user.id, user)], {user}
        while queue:
            node = heapq.heappop(queue)[2]
            queued.remove(node)
            if node is operand:
                raise IllegalMoveError
            self.set(node, "position", max(_after(needs(node)), operand.position + _STEP))
            for later in followers(node):
                if later is not node and later.position <= node.position and later not in queued:
                    queued.add(later)
                    heapq.heappush(queue, (later.position, later.id, later))

    def move(self, node: Node, scope: Scope) -> None:
        self.set(node, "scope", scope)
        self.touched[node] = None
        self.touched.update(dict.fromkeys(node.operands))
        for region in node.regions:
            self.set(region, "parent", scope)

    # Classes. These changes are for good.

    def merge(self, first: Node, second: Node) -> None:
        if first.leader > second.leader:
            first, second = second, first
        if first.equals is not second.equals:
            self._joined.setdefault(first.leader, [first]).extend(
                joined := self._joined.pop(second.leader, [second])
            )
            first.equals.extend(second.equals)
            for node in joined:
                node.equals, node.leader = first.equals, first.leader

    def forget_classes(self) -> None:
        """Leaves each node alone in its class, so that rules can start afresh on the program."""
        self._shared.clear()
        self._joined.clear()
        for node in self.nodes:
            node.equals, node.leader = [node], node.id
        for node in self.live():
            self.share(node)

    def strike(self, node: Node, successor: Node) -> None:
        """Takes a node that is not in the program out of its class."""
        self.merge(node, successor)
        node.equals.remove(node)
        node.successor = successor

    def share(self, node: Node) -> Node | None:
        """Lets `add` find it, or else returns its twin: the same op on the same classes."""
        if node.has_effects or node.role in _UNSHARED:
            return None
        key = (node.kind, node.scope, *[operand.leader for operand in node.operands])
        found = self._shared.get(key)
        if found is None or found.scope is not node.scope or found.successor:
            found = self._shared[key] = node
        return None if found is node else found


def current(node: Node) -> Node:
    """The node, or the simpler one that has taken its place."""
    while node.successor is not None:
        node = node.successor
    return node


def present(node: Node, before: float = math.inf) -> Node:
    """The node if it is in the program, or else an equal one that is, or else the node again.

    An equal one counts only if it comes `before` a position, so that it cannot need what is there.
    """
    node = current(node)
    if node.users or len(node.equals) == 1:
        return node
    live = (each for each in node.equals if each.users and each.position < before)
    return next((each for each in live if each.scope.encloses(node.scope)), node)


def _count(operand: Node, user: Node, change: int) -> int:
    """Returns how many users the operand then has."""
    users = operand.users
    if count := users.get(user, 0) + change:
        users[user] = count
    else:
        del users[user]
    return len(users)


def _after(nodes: Iterable[Node]) -> float:
    return max((node.position for node in nodes), default=0.0) + _STEP
