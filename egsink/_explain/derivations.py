"""Finds the rules behind a choice of nodes, by matching the rules that fired once more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from egsink._explain.census import Key, key_of
from egsink._explain.matches import Matches, Row, Rows, is_known
from egsink._explain.reading import is_transformation
from egsink._extraction.choices import origin_of_node
from egsink._lowering.lowered import LoweredFunction
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE
from egsink._rulebook.sexp import Expression, head
from egsink._saturation.live import LiveGraph
from egsink._saturation.made import NESTED
from egsink._saturation.queries import Declarations, ask_for_rows, recorded, variables
from egsink._terms.graph import Choice, Graph, Node
from egsink._terms.terms import Kind, Tag, outermost
from egsink_mlir.ir import Op

MAX_TRACED = 400

_EMITTED = {tag.name.capitalize(): tag for tag in Tag}
_SHARED = frozenset(("Scope", "Root", "Kind", "Input", "InputScope", "InputKind", "View")).union(
    _EMITTED, NESTED, ("Made", "Type", "Fresh")
)
"""Many rules mention the same rows of these tables, so they do not show who asked for what."""

_Match = tuple[Matches, int]


class _Equality(NamedTuple):
    match: _Match
    sides: list[Rows]
    """The sides that the rule spells out. A side that is a variable has no row."""
    stand_in: int | None
    """For a refinement, the class that may be used."""


class Derivations:
    def __init__(self, live: LiveGraph, graph: Graph) -> None:
        self._graph = graph
        self._numbers = live.classes()
        rulebook, matched = (ran := live.record()).rulebook, ran.matches
        fired = [r for r in rulebook.rules if r.phase != "load" and matched[r.name]]
        asked = [(rule, _needed(rule, rulebook.declarations)) for rule in fired]
        found, self._snapshot = ask_for_rows(live.engine, rulebook.declarations, asked)
        self._lists = {out: row for row, out in self._snapshot.table("Cons").items()}
        kinds = (self._snapshot.table(name).items() for name in ("Kind", "Made"))
        self._kinds = {out: row for rows in kinds for row, out in rows}
        self._producers: dict[Row, list[_Match]] = defaultdict(list)
        self._equalities: dict[int, list[_Equality]] = defaultdict(list)
        self._builders: dict[int, list[tuple[_Match, Row]]] = defaultdict(list)
        self._credits: dict[_Match, str | None] = {}
        for (rule, sorts), rows in zip(asked, found, strict=True):
            self._index(Matches(rule, sorts, rows, self._snapshot))

    def rules_by_op(self, function: LoweredFunction, choice: Choice) -> dict[Key, list[str]]:
        """For each op of the input, the rules that made the nodes which stand for it."""
        graph = self._graph
        classes = sorted({graph.class_of[term.id] for term in function.input_terms})
        constants = {c: n[0] for c in classes if (n := graph.nodes[c]) and n[0].tag is Tag.CONST}
        origins = self._origins(choice)
        rules: dict[Key, list[str]] = defaultdict(list)
        known_inside: dict[Key, list[str]] = defaultdict(list)
        for eclass, node in (constants | choice).items():
            terms, equalities = graph.terms[eclass], self._equalities.get(eclass, ())
            made = self._names([e.match for e in equalities if self._makes(e, node)])
            if node.kind and not made and not any(term.tag is node.tag for term in terms):
                built = self._builders.get(eclass, ())
                made = self._names([match for match, row in built if self._is_node(row, node)])
            merges = list(filter(_is_merge, equalities))
            merged = self._names([e.match for e in [e for e in merges if not e.sides] or merges])
            own = origins.get(eclass)
            if own is not None:
                rules[key_of(own)] += made
            if node.tag is Tag.GAMMA and (branch := origins.get(node.operands[0])):
                rules[key_of(branch)] += made
            for term in terms:
                op = outermost(term).op
                is_chosen = term.tag is node.tag and _name(term.kind) == _name(node.kind)
                if op is not None and not (op is own and is_chosen):
                    is_view = node.tag is Tag.CONST and term.tag is Tag.IN
                    is_enough = made and (op is own or node.tag is Tag.CONST)
                    found = made if is_enough else [*merged, *made]
                    (known_inside if is_view else rules)[key_of(op)] += found
        return {
            k: list(dict.fromkeys(rules[k] or known_inside[k])) for k in [*rules, *known_inside]
        }

    def _origins(self, choice: Choice) -> dict[int, Op]:
        """An op that rules added, and that stands for no op of the input, belongs to its user."""
        origins = {
            eclass: op
            for eclass, node in choice.items()
            if node.tag is not Tag.CONST and (op := origin_of_node(self._graph, node))
        }
        users = list(origins)
        for user in users:
            for child in choice[user].children:
                if child not in origins and choice[child].kind is not None:
                    origins[child] = origins[user]
                    users.append(child)
        return origins

    def _index(self, matches: Matches) -> None:
        concluded: list[Rows] = []
        for action in matches.rule.actions:
            if head(action) == "let":
                matches.let(action[1], action[2], concluded)
            elif head(action) in ("union", "may-use"):
                self._index_equalities(matches, action, concluded)
            else:
                matches.evaluate(action, concluded)
        for table, rows in concluded:
            if table not in _SHARED:
                # What a primitive computes is unknown in every match.
                for number, row in enumerate(rows if rows and is_known(rows[0]) else ()):
                    self._producers[table, row].append((matches, number))
            elif table in ("Op", "Nest"):
                classes = map(self._numbers.get, map(self._snapshot.table(table).get, rows))
                for number, (eclass, row) in enumerate(zip(classes, rows, strict=True)):
                    self._builders[eclass or 0].append(((matches, number), (table, row)))

    def _index_equalities(
        self, matches: Matches, action: Expression, concluded: list[Rows]
    ) -> None:
        classes, sides = [], []
        for side in action[1:]:
            classes.append(map(self._numbers.get, matches.evaluate(side, concluded)))
            if head(side) in self._snapshot.declarations:
                sides.append(concluded[-1])
        is_refinement = head(action) == "may-use"
        for number, (owner, other) in enumerate(zip(*classes, strict=True)):
            stand_in = (other or 0) if is_refinement else None
            equality = _Equality((matches, number), sides, stand_in)
            self._equalities[owner or other or 0].append(equality)

    def _makes(self, equality: _Equality, node: Node) -> bool:
        if equality.stand_in is not None:
            return node.tag is Tag.USE and node.operands[0] == equality.stand_in
        number = equality.match[1]
        return any(self._is_node((table, rows[number]), node) for table, rows in equality.sides)

    def _is_node(self, row: Row, node: Node) -> bool:
        table, arguments = row
        if _EMITTED.get(table) is not node.tag:
            return False
        children: list[int | None] = []
        for sort, value in zip(self._snapshot.declarations[table].columns, arguments, strict=True):
            if value is None:
                continue
            if sort == "OpKind" and node.kind and self._kinds[value][0] != node.kind.name:
                return False
            if sort == "Term":
                children += map(self._numbers.get, self._items(value))
        known = tuple(filter(None, children))
        # The rule may compute a constant, which leaves open which operand that is.
        return known == node.children if is_known(arguments) else {*known} <= {*node.children}

    def _items(self, value: Hashable) -> Iterator[Hashable]:
        while value in self._lists:
            item, value = self._lists[value]
            yield item
        yield value

    def _names(self, matches: list[_Match]) -> list[str]:
        for match in matches:
            if match not in self._credits:
                self._credits[match] = self._credit(match)
        return sorted({name for match in matches if (name := self._credits[match])})

    def _credit(self, start: _Match) -> str | None:
        """Core rules and helper rules work for the rule that asked them to."""
        helper: Rule | None = None
        queue, seen = [start], {start}
        for matches, number in queue:
            rule = matches.rule
            if rule.family != CORE:
                helper = helper or rule
                is_related = start[0].rule.family in (CORE, rule.family)
                if is_related and _takes_credit(rule):
                    return rule.name
            for row in matches.premises(number) if len(seen) < MAX_TRACED else ():
                for earlier in self._producers.get(row, ()):
                    if earlier not in seen and len(seen) < MAX_TRACED:
                        seen.add(earlier)
                        queue.append(earlier)
        return helper.name if helper else None


def _takes_credit(rule: Rule) -> bool:
    return rule.family != CORE and (bool(rule.guards) or is_transformation(rule))


def _needed(rule: Rule, declarations: Declarations) -> dict[str, str]:
    """The variables to ask for. Where a trace ends, matches that conclude the same are one."""
    sorts = recorded(rule, declarations)
    acted_on = {name for action in rule.actions for name in variables(action)}
    return {n: s for n, s in sorts.items() if n in acted_on} if _takes_credit(rule) else sorts


def _name(kind: Kind | None) -> str | None:
    return None if kind is None else kind.name


def _is_merge(equality: _Equality) -> bool:
    """Whether it joins two classes and spells out no node."""
    return equality.stand_in is None and not any(table in _EMITTED for table, _ in equality.sides)
