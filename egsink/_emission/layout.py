"""What a choice of nodes holds in each scope, and where each node came from."""

from __future__ import annotations

from collections import Counter, defaultdict

from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, Node, Place
from egsink._terms.terms import STATE, Kind, Role, Tag, Term


class Layout:
    """Checks that the choice is complete and that every operand lies in its user's scope."""

    def __init__(self, graph: Graph, function: LoweredFunction, choice: Choice) -> None:
        self._graph = graph
        self._choice = choice
        self.ops: dict[Place, list[int]] = defaultdict(list)
        """The classes that become ops."""
        self.outer_reads: dict[Place, list[int]] = defaultdict(list)
        self.results: dict[int, list[int]] = defaultdict(list)
        """The Gammas of each branch."""
        self.state_readers: dict[int, list[int]] = defaultdict(list)
        """For a state, the loads and region ops that must run before the next statement."""
        self.variables: dict[Place, dict[tuple[int, ...], Node]] = defaultdict(dict)
        """The new ones of each loop or block, by their first and next values."""
        self.own_state: set[Place] = set()
        self._sites: dict[Place, int] = {}
        self._copies: Counter[Kind] = Counter()
        self._placed: dict[Term, Node] = {}
        root = graph.class_of[function.exit.id]
        self._seen = {root}
        pending = [root]
        while pending:
            node = self._node(pending.pop())
            self._record(node)
            for child in node.children:
                if child not in self._seen:
                    self._seen.add(child)
                    pending.append(child)
        for place, site in self._sites.items():
            for outer in self.outer_reads[place]:
                self.state_readers[self.source(outer)].append(site)
        for kind, count in self._copies.items():
            if count > function.uncopyable[kind]:
                raise IllegalChoiceError(f"'{kind.name}' must not be copied")

    def _node(self, eclass: int) -> Node:
        node = self._choice.get(eclass)
        if node is None or node.owner != eclass:
            raise IllegalChoiceError(f"no node of class {eclass} is chosen")
        return node

    def source(self, eclass: int) -> int:
        for _ in self._choice:
            if self._choice[eclass].tag is not Tag.USE:
                return eclass
            eclass = self._choice[eclass].operands[0]
        raise IllegalChoiceError("a value depends on itself")

    def _record(self, node: Node) -> None:
        tag, place, kind = node.tag, node.place, node.kind
        homes: list[Place | None] = [place] * len(node.children)
        if tag is Tag.IN:
            self.outer_reads[place].append(node.operands[0])
            homes = [place.parent]
        elif tag is Tag.GAMMA:
            self.results[node.operands[0]].append(node.owner)
            arms = self._node(node.operands[0]).arms
            homes = [p for p, child in zip((place, *arms), node.operands, strict=False) if child]
        elif tag is Tag.CARRIED or tag is Tag.FINAL:
            homes = self._record_variable(node)
        elif tag is Tag.ARG and node.type == STATE:
            self.own_state.add(place)
        elif tag is Tag.BRANCH:
            self._record_branch(node)
        elif kind is not None and kind.role is not Role.TERMINATOR:
            self.ops[place].append(node.owner)
            if not kind.copyable:
                self._count_copy(node, kind)
            if kind.role is Role.LOAD:
                self._node(node.anchor)
                self.state_readers[self.source(node.anchor)].append(node.owner)
        for child, home in zip(node.children, homes, strict=False):
            operand = self._node(child)
            if (operand.place.parent if operand.tag is Tag.EXIT else operand.place) is not home:
                raise IllegalChoiceError("an operand lies in another scope than its user")
            if operand.tag is Tag.EXIT and tag is Tag.NEST:
                self._claim(operand.place, node)

    def _record_variable(self, node: Node) -> list[Place | None]:
        """Returns the scopes of its operands. A while loop hands a last value on as it is."""
        if node.tag is Tag.CARRIED:
            self.variables[node.place][node.operands] = node
            return [node.place.parent] * bool(node.operands[0]) + [*node.ends]
        if node.operands[1]:
            self.variables[node.ends[0]][node.operands[1:]] = node
        return [*[node.place] * (1 + bool(node.operands[1])), *node.ends]

    def _count_copy(self, node: Node, kind: Kind) -> None:
        self._copies[kind] += 1
        origin = self._graph.origin(node) if kind.role is not Role.STATEMENT else None
        if origin is not None and self._placed.setdefault(origin, node) is not node:
            raise IllegalChoiceError(f"'{kind.name}' must not be copied")

    def _record_branch(self, node: Node) -> None:
        if not node.is_loop_test:
            self.ops[node.place].append(node.owner)
            for arm in node.arms:
                self._claim(arm, node)

    def _claim(self, region: Place, site: Node) -> None:
        if self._sites.setdefault(region, site.owner) != site.owner:
            raise IllegalChoiceError("two ops share one region")

    def position(self, eclass: int) -> int | None:
        """Where the input has this op, or the one that it copies. None if it has moved here."""
        graph = self._graph
        for source in (eclass, graph.copied_from.get(eclass)):
            for term in graph.terms[source] if source else ():
                if term.tag is not Tag.IN:
                    return term.id
        # A copy of a branch is known only by its results.
        known = (self.position(gamma) for gamma in self.results.get(eclass, ()))
        return min((position for position in known if position is not None), default=None)

    def origin(self, eclass: int) -> Term | None:
        """The input term whose name and location the class inherits."""
        return self._graph.origin(self._choice[eclass])
