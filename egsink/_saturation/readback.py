"""Reads egglog's tables into a Graph, leaving out the nodes that can never be emitted."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from egsink._analysis.frequency import MAX_FREQUENCY
from egsink._lowering.catalog import YIELD
from egsink._lowering.lowered import LoweredFunction
from egsink._saturation.canonical import CanonicalTables
from egsink._saturation.made import Made
from egsink._terms.graph import Graph, IllegalChoiceError, Node, Place
from egsink._terms.terms import FRESH, TUPLE, WHOLE_SHARE, Kind, Role, Scope, Tag


def read_graph(
    tables: CanonicalTables, functions: Sequence[LoweredFunction], trips: float
) -> Graph:
    """`trips` is how often a new loop runs if nothing says."""
    made = Made(tables, functions)
    reader = _Reader(tables, functions[0], made.kinds, trips)
    graph = reader.graph()
    if made.kinds or made.has_new_types or reader.has_fresh_scopes:
        made.finish(graph)
    return graph


class _Reader:
    def __init__(
        self,
        tables: CanonicalTables,
        function: LoweredFunction,
        made: dict[int, Kind],
        trips: float,
    ) -> None:
        self._take = tables.take
        self._classes = tables.sizes["Term"]
        self._terms = function.terms
        self._catalog = function.catalog
        self._trips = trips
        self._nodes: list[Node] = []
        self._places = self._read_places()
        self._kinds = self._read_kinds(made)
        self._home: dict[int, Place] = {}
        self._lists = {eclass: (item, rest) for item, rest, eclass in self._take("Cons")}

    def graph(self) -> Graph:
        class_of = [eclass for _, eclass in self._take("Input")]
        copies = [(copy, original) for _, original, copy in self._take("Via")]
        stand_ins = [(other, eclass) for eclass, other in self._take("may-use")]
        self._read_leaves()
        self._read_ops()
        self._read_regions()
        inner_views = self._read_views()
        self._read_results(stand_ins)
        copied_from = {copy: original for copy, original in copies if copy != original}
        graph = Graph(self._by_class(), class_of, [], copied_from, self._catalog.type_names)
        results = [(node.operands[0], node.owner) for node in self._nodes if node.tag is Tag.GET]
        for eclass, source in chain(copies, inner_views.items(), stand_ins, results):
            if eclass and source:
                graph.stands_for.setdefault(eclass, []).append(source)
        graph.settled = [
            place
            for place in self._places.values()
            if place.is_input and (place.weight != place.scope.weight or _is_later_case(place))
        ]
        graph.joins = {
            node.place.scope.id
            for node in self._nodes
            if node.tag is Tag.CARRIED and not node.operands[0]
        }
        graph.terms = [[] for _ in graph.nodes]
        for term in self._terms.all:
            graph.terms[class_of[term.id]].append(term)
        return graph

    def _read_places(self) -> dict[int, Place]:
        scopes = self._terms.scopes
        places = {
            region: Place(scopes[number], None, 1.0, 1.0, 0, is_input=True)
            for number, region in self._take("Root")
        }
        children: dict[int, list[tuple[int, int]]] = {}
        for outer, number, region in self._take("Scope"):
            children.setdefault(outer, []).append((region, number))
        fresh: dict[int, list[tuple[int, int, str]]] = {}
        for outer, like, role, _, _, region in self._take("Fresh"):
            fresh.setdefault(outer, []).append((region, like, role))
        self.has_fresh_scopes = bool(fresh)
        numbers = {region: number for listed in children.values() for region, number in listed}
        settled = {region: float(runs) for region, runs in self._take("settled")}
        shares = {region: share / WHOLE_SHARE for region, share in self._take("share")}
        pending = list(places)
        while pending:
            parent = places[outer := pending.pop()]
            for region, number in children.pop(outer, ()):
                if not 0 < number < len(scopes) or region in places:
                    raise IllegalChoiceError("a rule made a scope that stands for no region")
                scope = scopes[number]
                weight = settled.get(region, scope.weight)
                frequency = min(parent.frequency * weight, MAX_FREQUENCY)
                is_input = parent.is_input and scope.parent is parent.scope
                places[region] = Place(scope, parent, weight, frequency, parent.depth + 1, is_input)
                pending.append(region)
            for region, like, role in fresh.pop(outer, ()):
                is_known = like != outer and 0 < numbers.get(like, 0) < len(scopes)
                model = scopes[numbers[like]] if is_known else None
                weight = settled.get(region, self._weight(role, model, shares.get(region)))
                places[region] = _fresh_place(parent, weight, model if role == "body" else None)
                pending.append(region)
        return places

    def _weight(self, role: str, like: Scope | None, share: float | None) -> float:
        """How often a fresh scope runs, for each run of its parent."""
        if role == "once" or like is None:
            usual = {"once": 1.0, "loop": self._trips}.get(role, 0.5)
            return usual if share is None else share
        # The body of a while loop is weighed against the loop's test.
        tests = like.parent.weight if like.is_loop_arm and like.parent else 1.0
        return tests * like.weight * (1.0 if share is None else share)

    def _read_kinds(self, made: dict[int, Kind]) -> dict[int, Kind]:
        """A new kind that is also spelled out is read as that, which gets checked."""
        known = {_key(kind): kind for kind in self._catalog.kinds if kind.template is None}
        known |= {_key(kind): kind for kind in self._catalog.kinds if kind.template is not None}
        kinds = dict(made)
        for name, type, operand_type, variant, attributes, k in self._take("Kind"):
            kind = known.get((name, type, operand_type, variant, attributes))
            if kind is None and attributes > 0:
                raise IllegalChoiceError(f"a rule gave '{name}' the attributes of another op")
            role = Role.TERMINATOR if name == YIELD else Role.VALUE
            new = Kind(-1, name, type, operand_type, variant, attributes, role, None)
            kinds[k] = kind or made.get(k, new)
        return kinds

    def _add(self, node: Node) -> None:
        if node.owner:
            self._nodes.append(node)
            if self._home.setdefault(node.owner, node.place) is not node.place:
                raise IllegalChoiceError("a rule made values of two scopes equal")

    def _spread(self, *slots: int) -> tuple[int, ...]:
        lists = self._lists
        found = []
        for item in slots:
            while item in lists:
                first, item = lists[item]
                found.append(first)
                if len(found) > len(lists) + 3:
                    raise IllegalChoiceError("a rule made a list that holds itself")
            if item:
                found.append(item)
        return tuple(found)

    def _read_leaves(self) -> None:
        places = self._places
        for s, type, number, eclass in self._take("Const"):
            self._add(Node(Tag.CONST, eclass, places[s], type, 0, (), number))
        for s, type, eclass in self._take("Poison"):
            self._add(Node(Tag.POISON, eclass, places[s], type))
        for s, number, type, eclass in self._take("Arg"):
            self._add(Node(Tag.ARG, eclass, places[s], type, 0, (), number))

    def _read_ops(self) -> None:
        places, kinds, spread = self._places, self._kinds, self._spread
        for s, k, anchor, a, b, c, eclass in self._take("Op"):
            kind = kinds[k]
            self._add(Node(Tag.OP, eclass, places[s], kind.type, anchor, spread(a, b, c), 0, kind))

    def _read_regions(self) -> None:
        places = self._places
        for t, e, anchor, selector, type, case, eclass in self._take("Branch"):
            arms = places[t], places[e]
            if arms[0].parent is None or arms[0].parent is not arms[1].parent:
                raise IllegalChoiceError("a rule made a branch whose arms are no siblings")
            node = Node(Tag.BRANCH, eclass, arms[0].parent, type, anchor)
            node.operands, node.number, node.arms = (selector,), case, arms
            self._add(node)
        for s, token, eclass in self._take("Once"):
            if (parent := places[s].parent) is not None:
                self._add(Node(Tag.BRANCH, eclass, parent, TUPLE, token, arms=(places[s],)))
        for s, kind, anchor, operands, exits, eclass in self._take("Nest"):
            node = Node(Tag.NEST, eclass, places[s], TUPLE, anchor)
            node.operands, node.kind = self._spread(operands), self._kinds[kind]
            node.number = len(node.operands)
            node.operands += self._spread(exits)
            self._add(node)
        for s, state, end, below, eclass in self._take("Exit"):
            self._add(Node(Tag.EXIT, eclass, places[s], TUPLE, state, self._spread(end, below)))

    def _read_views(self) -> dict[int, int]:
        """In nodes. Their type, and that of Use nodes, is their operand's, and is left at 0."""
        places = self._places
        hidden = {0, *self._lists}
        hidden.update(
            node.owner
            for node in self._nodes
            if node.tag in (Tag.EXIT, Tag.BRANCH)
            or (node.kind is not None and node.kind.role is Role.STATEMENT)
        )
        inner_views = {}
        for s, outer, eclass in self._take("In"):
            if outer not in hidden and eclass not in hidden:
                inner_views[outer] = eclass
                self._add(Node(Tag.IN, eclass, places[s], 0, 0, (outer,)))
        return inner_views

    def _read_results(self, stand_ins: list[tuple[int, int]]) -> None:
        home = self._home
        for whole, number, type, eclass in self._take("Get"):
            if place := home.get(whole):
                self._add(Node(Tag.GET, eclass, place, type, 0, (whole,), number))
        for branch, type, a, b, eclass in self._take("Gamma"):
            if place := home.get(branch):
                self._add(Node(Tag.GAMMA, eclass, place, type, 0, (branch, a, b)))
        for run, type, inner, eclass in self._take("Out"):
            if place := home.get(run):
                self._add(Node(Tag.GAMMA, eclass, place, type, 0, (run, inner)))
        self._read_variables()
        for other, eclass in stand_ins:
            if place := home.get(other):
                self._add(Node(Tag.USE, eclass, place, 0, 0, (other,)))

    def _read_variables(self) -> None:
        """One may be the last value of another, so their classes get their scopes first."""
        new = [
            Node(Tag.CARRIED, eclass, self._places[s], type, 0, (first, *self._spread(last)))
            for s, type, first, last, eclass in self._take("Carried")
        ]
        new += (
            Node(Tag.FINAL, eclass, self._home[loop], type, 0, (loop, first, last))
            for loop, type, first, last, eclass in self._take("Final")
            if loop in self._home
        )
        homes = self._home | {node.owner: node.place for node in new} if new else {}
        for node in new:
            lasts = node.operands[1 if node.tag is Tag.CARRIED else 2 :]
            if lasts and all(last in homes for last in lasts):
                node.ends = tuple(homes[last] for last in lasts)
                self._add(node)

    def _by_class(self) -> list[list[Node]]:
        """A class that holds a constant is that constant: its other nodes may be poison."""
        nodes: list[list[Node]] = [[] for _ in range(self._classes)]
        for node in self._nodes:
            siblings = nodes[node.owner]
            if siblings and siblings[0].tag in (Tag.CONST, Tag.POISON):
                continue
            children = (node.anchor, *node.operands) if node.anchor else node.operands
            node.children = tuple(filter(None, children)) if 0 in children else children
            siblings.append(node)
        return nodes


def _fresh_place(parent: Place, weight: float, old_body: Scope | None) -> Place:
    frequency, depth = min(parent.frequency * weight, MAX_FREQUENCY), parent.depth + 1
    loop = old_body.op if old_body else None
    scope = Scope(FRESH, parent.scope, weight, loop, is_flat=parent.scope.is_flat, depth=depth)
    return Place(scope, parent, weight, frequency, depth, is_input=False)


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
