"""Reads egglog's tables into a Graph, leaving out the nodes that can never be emitted."""

from __future__ import annotations

from typing import Any

from egsink._analysis.frequency import MAX_FREQUENCY
from egsink._extraction.graph import Graph, IllegalChoiceError, Node, Place
from egsink._lowering.catalog import Catalog
from egsink._lowering.terms import TUPLE, Kind, Role, Tag, Terms
from egsink._saturation.engine import Engine


def read_graph(engine: Engine, terms: Terms, catalog: Catalog) -> Graph:
    return _Reader(engine, terms, catalog).graph()


class _Numbers(dict[Any, int]):
    """Numbers classes as they appear."""

    def __missing__(self, value: Any) -> int:
        number = self[value] = len(self)
        return number


class _Reader:
    def __init__(self, engine: Engine, terms: Terms, catalog: Catalog) -> None:
        self._rows = engine.tables().rows
        self._integer = engine.integer
        self._string = engine.string
        self._terms = terms
        self._catalog = catalog
        self._classes = _Numbers({value: 0 for _, value in self._rows("None")})
        self._nodes: list[Node] = []
        self._places = self._read_places()
        self._kinds = self._read_kinds()
        self._home: dict[int, Place] = {}
        self._lists: dict[int, tuple[int, int]] = {}

    def graph(self) -> Graph:
        classes, integer = self._classes, self._integer
        inputs = {integer(number): value for (number,), value in self._rows("Input")}
        # Numbering in the input's order makes the result independent of egglog's own ids.
        class_of = [classes[inputs[number]] for number in range(len(self._terms.all))]
        for (item, rest), value in self._rows("Cons"):
            self._lists[classes[value]] = classes[item], classes[rest]
        self._read_leaves()
        self._read_ops()
        self._read_regions()
        inner_views = self._read_views()
        self._read_results()
        copied_from = {
            classes[value]: classes[original]
            for (_, original), value in self._rows("Via")
            if value != original
        }
        graph = Graph(self._by_class(), class_of, [], copied_from, self._catalog.type_names)
        graph.numbers = classes
        graph.stands_for = self._read_stand_ins(inner_views)
        graph.settled = [
            place
            for place in self._places.values()
            if place.is_input and (place.weight != place.scope.weight or _is_later_case(place))
        ]
        graph.terms = [[] for _ in graph.nodes]
        for term in self._terms.all:
            graph.terms[class_of[term.id]].append(term)
        return graph

    def _read_places(self) -> dict[Any, Place]:
        scopes, integer = self._terms.scopes, self._integer
        places = {
            value: Place(scopes[integer(number)], None, 1.0, 1.0, 0, is_input=True)
            for (number,), value in self._rows("Root")
        }
        children: dict[Any, list[tuple[Any, int]]] = {}
        for (parent, number), value in self._rows("Scope"):
            children.setdefault(parent, []).append((value, integer(number)))
        settled = {scope: float(integer(runs)) for (scope, runs), _ in self._rows("settled")}
        pending = list(places)
        while pending:
            parent = places[outer := pending.pop()]
            for value, number in children.pop(outer, ()):
                if not 0 < number < len(scopes) or value in places:
                    raise IllegalChoiceError("a rule made a scope that stands for no region")
                scope = scopes[number]
                weight = settled.get(value, scope.weight)
                frequency = min(parent.frequency * weight, MAX_FREQUENCY)
                is_input = parent.is_input and scope.parent is parent.scope and not scope.is_spare
                places[value] = Place(scope, parent, weight, frequency, parent.depth + 1, is_input)
                pending.append(value)
        return places

    def _read_kinds(self) -> dict[Any, Kind]:
        known = {_key(kind): kind for kind in self._catalog.kinds if kind.template is None}
        known |= {_key(kind): kind for kind in self._catalog.kinds if kind.template is not None}
        kinds = {}
        for (text, *columns), value in self._rows("Kind"):
            name = self._string(text)
            type, operand_type, variant, attributes = map(self._integer, columns)
            kind = known.get((name, type, operand_type, variant, attributes))
            if kind is None and attributes:
                raise IllegalChoiceError(f"a rule gave '{name}' the attributes of another op")
            kinds[value] = kind or Kind(-1, name, type, operand_type, variant, 0, Role.VALUE, None)
        return kinds

    def _add(self, node: Node) -> None:
        if node.owner:
            self._nodes.append(node)
            if self._home.setdefault(node.owner, node.place) is not node.place:
                raise IllegalChoiceError("a rule made values of two scopes equal")

    def _spread(self, *slots: Any) -> tuple[int, ...]:
        classes, lists = self._classes, self._lists
        found = []
        for slot in slots:
            item = classes[slot]
            while item in lists:
                first, item = lists[item]
                found.append(first)
                if len(found) > len(lists) + 3:
                    raise IllegalChoiceError("a rule made a list that holds itself")
            if item:
                found.append(item)
        return tuple(found)

    def _read_leaves(self) -> None:
        classes, places, integer = self._classes, self._places, self._integer
        for (s, type, number), value in self._rows("Const"):
            self._add(
                Node(Tag.CONST, classes[value], places[s], integer(type), 0, (), integer(number))
            )
        for (s, type), value in self._rows("Poison"):
            self._add(Node(Tag.POISON, classes[value], places[s], integer(type)))
        for (s, number, type), value in self._rows("Arg"):
            self._add(
                Node(Tag.ARG, classes[value], places[s], integer(type), 0, (), integer(number))
            )

    def _read_ops(self) -> None:
        classes, places, kinds, spread = self._classes, self._places, self._kinds, self._spread
        for (s, k, anchor, a, b, c), value in self._rows("Op"):
            kind, operands = kinds[k], spread(a, b, c)
            self._add(
                Node(
                    Tag.OP, classes[value], places[s], kind.type, classes[anchor], operands, 0, kind
                )
            )

    def _read_regions(self) -> None:
        classes, places, integer = self._classes, self._places, self._integer
        for (t, e, anchor, selector, type, case), value in self._rows("Branch"):
            arms = places[t], places[e]
            if arms[0].parent is None or arms[0].parent is not arms[1].parent:
                raise IllegalChoiceError("a rule made a branch whose arms are no siblings")
            node = Node(Tag.BRANCH, classes[value], arms[0].parent, integer(type), classes[anchor])
            node.operands, node.number, node.arms = (classes[selector],), integer(case), arms
            self._add(node)
        for (s, kind, anchor, operands, exits), value in self._rows("Nest"):
            node = Node(Tag.NEST, classes[value], places[s], TUPLE, classes[anchor])
            node.operands, node.kind = self._spread(operands), self._kinds[kind]
            node.number = len(node.operands)
            node.operands += self._spread(exits)
            self._add(node)
        for (s, state, end, below), value in self._rows("Exit"):
            operands = self._spread(end, below)
            self._add(Node(Tag.EXIT, classes[value], places[s], TUPLE, classes[state], operands))

    def _read_views(self) -> dict[int, int]:
        """In nodes. Their type, and that of Use nodes, is their operand's, and is left at 0."""
        classes, places = self._classes, self._places
        hidden = {0, *self._lists}
        hidden.update(
            node.owner
            for node in self._nodes
            if node.tag in (Tag.EXIT, Tag.BRANCH)
            or (node.kind is not None and node.kind.role is Role.STATEMENT)
        )
        inner_views = {}
        for (s, outer), value in self._rows("In"):
            operand, owner = classes[outer], classes[value]
            if operand not in hidden and owner not in hidden:
                inner_views[operand] = owner
                self._add(Node(Tag.IN, owner, places[s], 0, 0, (operand,)))
        return inner_views

    def _read_results(self) -> None:
        classes, home, integer = self._classes, self._home, self._integer
        for (whole, number, type), value in self._rows("Get"):
            if place := home.get(operand := classes[whole]):
                self._add(
                    Node(
                        Tag.GET,
                        classes[value],
                        place,
                        integer(type),
                        0,
                        (operand,),
                        integer(number),
                    )
                )
        for (branch, type, a, b), value in self._rows("Gamma"):
            operands = classes[branch], classes[a], classes[b]
            if place := home.get(operands[0]):
                self._add(Node(Tag.GAMMA, classes[value], place, integer(type), 0, operands))
        for (value, other), _ in self._rows("may-use"):
            if place := home.get(operand := classes[other]):
                self._add(Node(Tag.USE, classes[value], place, 0, 0, (operand,)))

    def _read_stand_ins(self, inner_views: dict[int, int]) -> dict[int, list[int]]:
        number = self._classes.get
        pairs = [(number(copy), number(original)) for (_, original), copy in self._rows("Via")]
        pairs += inner_views.items()
        pairs += [(number(other), number(value)) for (value, other), _ in self._rows("may-use")]
        pairs += [(n.operands[0], n.owner) for n in self._nodes if n.tag is Tag.GET]
        stands_for: dict[int, list[int]] = {}
        for eclass, source in pairs:
            if eclass and source:
                stands_for.setdefault(eclass, []).append(source)
        return stands_for

    def _by_class(self) -> list[list[Node]]:
        """A class that holds a constant is that constant: its other nodes may be poison."""
        nodes: list[list[Node]] = [[] for _ in self._classes]
        for node in self._nodes:
            siblings = nodes[node.owner]
            if siblings and siblings[0].tag in (Tag.CONST, Tag.POISON):
                continue
            children = (node.anchor, *node.operands) if node.anchor else node.operands
            node.children = tuple(filter(None, children)) if 0 in children else children
            siblings.append(node)
        return nodes


def _is_later_case(place: Place) -> bool:
    """Whether an earlier case of its switch is settled, which changes how often it runs."""
    outer = place.parent
    while outer is not None and outer.scope.is_switch_rest:
        if outer.weight != outer.scope.weight:
            return True
        outer = outer.parent
    return False


def _key(kind: Kind) -> tuple[str, int, int, int, int]:
    return kind.name, kind.type, kind.operand_type, kind.variant, kind.attributes
