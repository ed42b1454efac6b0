"""Keeps the nodes whose operands exist by the time that their class is needed.

The input's terms are visited in program order, and a node is kept only if its operands can be
ordered before its class. What remains has no cycle, whichever nodes are chosen, but for the one
through a new loop variable's next value.
"""

from __future__ import annotations

from dataclasses import dataclass

from egsink._emission.spelling import is_printable
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Choice, Graph, Node
from egsink._terms.terms import STATE, Role, Tag, Term, items

_NEVER = 1 << 62


@dataclass(slots=True)
class Alternatives:
    """One function's part of the graph."""

    root: int
    nodes: dict[int, list[Node]]
    """Each class comes after the operands of all its nodes, next values aside."""
    original: Choice
    """The input program."""
    states: set[int]
    function: LoweredFunction


def find_alternatives(graph: Graph, function: LoweredFunction, *, cycles: bool) -> Alternatives:
    """Without `cycles`, there are no new loop variables that read themselves."""
    hopeless: set[Node] = set()
    while True:
        timeline = _Timeline(graph, function, hopeless if cycles else None)
        for term in function.input_terms:
            if term.tag is not Tag.CONS:
                timeline.add_input(term)
        if not (unfinished := timeline.without_next_value()):
            break
        hopeless |= unfinished
    root = graph.class_of[function.exit.id]
    return Alternatives(root, timeline.kept, timeline.original, timeline.states, function)


class _Timeline:
    def __init__(self, graph: Graph, function: LoweredFunction, hopeless: set[Node] | None) -> None:
        self._hopeless = hopeless
        self._variables: list[Node] = []
        """They are kept in the hope that their next values will exist."""
        self._graph = graph
        self._function = function
        self.kept: dict[int, list[Node]] = {}
        self.original: Choice = {}
        self.states: set[int] = set()
        self._ready = {0: 0}
        """When all kept nodes of a class can be computed. `_NEVER` while it is being visited."""
        self._too_early: dict[int, int] = {}
        self._impossible: set[int] = set()
        """These exist at no time. Trying a chain of them again and again would be quadratic."""

    def add_input(self, term: Term) -> None:
        eclass = self._graph.class_of[term.id]
        if eclass not in self._ready:
            self._visit(eclass, term.time, term)

    def without_next_value(self) -> set[Node]:
        return {
            node
            for node in self._variables
            if not all(self._exists_by(last, _NEVER - 1) for last in node.operands[1:])
        }

    def _exists_by(self, eclass: int, time: int) -> bool:
        if eclass not in self._ready:
            if eclass in self._impossible or time <= self._too_early.get(eclass, -1):
                return False
            if not self._visit(eclass, time, None):
                self._too_early[eclass] = time
                return False
        return self._ready[eclass] <= time

    def _visit(self, eclass: int, time: int, due: Term | None) -> bool:
        """`due` is the input term that the program computes now, if the class is not early."""
        nodes, ready = self._graph.nodes[eclass], self._ready
        first = due or self._first_input(eclass)
        earliest = first.time if first is not None and _is_event(first) else 0
        if earliest > time:
            return False
        ready[eclass] = _NEVER
        kept = []
        original = None if first is None else self._node_of(first, nodes)
        if original is not None:
            if due is None and not self._fits(original, time):
                del ready[eclass]
                return False
            self.original[eclass] = original
            kept.append(original)
        for node in nodes:
            node.size = node.count_ops()
            is_new = node is not original
            if (
                is_new
                and is_printable(node, self._graph, self._function)
                and self._fits(node, time)
            ):
                kept.append(node)
        if not kept:
            if all(map(self._is_impossible, nodes)):
                self._impossible.add(eclass)
            del ready[eclass]
            return False
        for node in kept:
            if node.tag is Tag.CARRIED:
                self._variables.append(node)
            for child in node.operands[:1] if node.tag is Tag.CARRIED else node.children:
                if ready[child] > earliest:
                    earliest = ready[child]
        ready[eclass] = earliest
        self.kept[eclass] = kept
        sample = kept[0]
        if sample.operands[0] in self.states if sample.tag in _VIEWS else sample.type == STATE:
            self.states.add(eclass)
        return True

    def _is_impossible(self, node: Node) -> bool:
        reads_itself = node.owner in node.children and node.tag is not Tag.CARRIED
        return reads_itself or not self._impossible.isdisjoint(node.children)

    def _fits(self, node: Node, time: int) -> bool:
        if node.tag is Tag.IN:
            if node.place.is_input:
                time = min(time, node.place.scope.start)
        elif node.tag is Tag.BRANCH:
            if node.arms[0].is_input:
                time = min(time, node.arms[0].scope.start)
        elif node.tag is Tag.GAMMA and not self._exists_by(node.operands[0], time):
            return False
        elif node.tag is Tag.CARRIED:
            is_open = self._hopeless is not None and node not in self._hopeless
            return is_open and self._exists_by(node.operands[0], node.place.scope.start)
        elif node.tag is Tag.FINAL:
            loop, first, _ = node.operands
            start = node.ends[0].scope.start
            if not (self._exists_by(loop, time) and self._exists_by(first, start)):
                return False
        for child in node.children:  # noqa: SIM110  A generator would recurse on the C stack.
            if not self._exists_by(child, time):
                return False
        return True

    def _first_input(self, eclass: int) -> Term | None:
        terms = self._graph.terms[eclass]
        return terms[0] if terms and not terms[0].is_question else None

    def _node_of(self, term: Term, nodes: list[Node]) -> Node:
        if len(nodes) == 1:
            return nodes[0]
        class_of = self._graph.class_of
        read = [class_of[item.id] for slot in term.children for item in items(slot)]
        children = tuple(filter(None, read))
        return next(
            node
            for node in nodes
            if node.tag is term.tag
            and node.children == children
            and (node.tag is Tag.NEST or node.number == term.number)
            and _kind_key(node) == _kind_key(term)
        )


_VIEWS = (Tag.IN, Tag.USE)


def _kind_key(holder: Node | Term) -> object:
    kind = holder.kind
    return kind and (kind.name, kind.type, kind.variant, kind.attributes)


def _is_event(term: Term) -> bool:
    """Whether it keeps its place in time. Other terms can be computed once their operands are."""
    if term.tag is Tag.OP:
        return term.kind is not None and term.kind.role is Role.STATEMENT
    return term.tag in (Tag.BRANCH, Tag.NEST, Tag.EXIT)
