"""Places values in the arm that needs them, where a rule says that they may sink."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import VIEWS
from egsink._dataflow.nodes import PARTS, Node, Scope, needs

MaySink = Callable[[Node], bool]
_WINDOWS = ("dynamic-slice", "gather", "slice")


def sink(graph: Graph, arm: Scope, reads: Iterable[Node], may_sink: MaySink) -> list[Node]:
    """`reads` are outer values that the arm reads. Returns the nodes that moved."""
    moved: list[Node] = []
    queue: list[tuple[float, int, Node]] = []
    queued: set[Node] = set()

    def offer(nodes: Iterable[Node]) -> None:
        for node in map(whole_of, nodes):
            if node.scope is arm.parent and node not in queued and _can_move(node):
                queued.add(node)
                heapq.heappush(queue, (-node.position, node.id, node))

    offer(reads)
    while queue:
        node = heapq.heappop(queue)[2]
        queued.remove(node)
        parts = [user for user in node.users if user.role in PARTS and user.operands[0] is node]
        edges = [(user, value) for value in parts or [node] for user in value.users]
        inside = [(user, value) for user, value in edges if _reads_only_in(user, value, arm)]
        if not inside or node is arm.holder or not may_sink(node):
            continue
        if len(inside) == len(edges) and node.role not in VIEWS:
            for each in (node, *parts):
                graph.move(each, arm)
            moved.append(node)
            offer(outer_needs(node))
        elif node.role in VIEWS:
            # XLA would store what enters a branch, so the arm repeats the value for itself.
            copy = graph.add(node.kind, [*node.operands], arm, node.origin)
            for user, _ in inside:
                graph.replace_operand(user, node, copy)
            offer(node.operands)
    return moved


def whole_of(node: Node) -> Node:
    return node.operands[0] if node.role in PARTS else node


def outer_needs(node: Node) -> list[Node]:
    """What it reads, and what its regions read from outside."""
    if not node.regions:
        return node.operands
    found, seen = [], set(pending := [*needs(node)])
    for each in pending:
        if each.scope.encloses(node.scope):
            found.append(each)
        else:
            new = [operand for operand in dict.fromkeys(needs(each)) if operand not in seen]
            seen.update(new)
            pending += new
    return found


def _can_move(node: Node) -> bool:
    """A read of a buffer that a loop carries stays, or XLA would copy the whole buffer."""
    if node.role in _WINDOWS:
        buffer = node.operands[0]
        while buffer.role in ("update", "scatter"):
            buffer = buffer.operands[0]
        if buffer.variable is not None and buffer.kind.type.size > 4 * node.kind.type.size:
            return False
    return bool(node.users) and node.role not in ("argument", "constant")


def _reads_only_in(user: Node, value: Node, arm: Scope) -> bool:
    positions = (k for k, operand in enumerate(user.operands) if operand is value)
    return all(arm.encloses(user.reads_in(k)) for k in positions)


def private_work(reads: Iterable[Node], scope: Scope) -> set[Node]:
    """The nodes of the scope that nothing needs but these reads, each of which counts once."""
    counts: dict[Node, int] = {}
    found: set[Node] = set()
    pending = [*reads]
    for node in pending:
        counts[node] = counts.get(node, 0) + 1
        if node.role in ("argument", "constant") or not scope.encloses(node.scope):
            continue
        if counts[node] == sum(node.users.values()) and not node.has_effects:
            found.add(node)
            pending += node.operands
    return found
