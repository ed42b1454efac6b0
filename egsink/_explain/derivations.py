"""Finds the rules behind a choice of nodes, by matching the rules that fired once more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from egsink._explain.census import Key, key_of
from egsink._explain.reading import is_transformation
from egsink._extraction.choices import origin_of_node
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE
from egsink._rulebook.sexp import Expression, head, show
from egsink._saturation.live import LiveGraph
from egsink._saturation.queries import Bindings, Snapshot, ask, is_variable
from egsink._terms.graph import Choice, Graph, Node
from egsink._terms.terms import Kind, Tag, outermost
from egsink_mlir.ir import Op

Row = tuple[str, tuple[Hashable, ...]]

MAX_TRACED = 400

_EMITTED = {tag.name.capitalize(): tag for tag in Tag}
_SHARED = (*_EMITTED, "Scope", "Root", "Kind", "Input", "InputScope", "InputKind", "View")
_SHARED += ("Made", "Nil", "Item", "Entry", "Integer", "Array", "Struct", "Text", "Type")
"""Many rules mention the same rows of these tables, so they do not show who asked for what."""


@dataclass(eq=False)
class _Match:
    rule: Rule
    premises: list[Row] = field(default_factory=list)


@dataclass
class _Equality:
    match: _Match
    sides: list[Row]
    """The sides that the rule spells out. A side that is a variable has no row."""
    stand_in: int | None
    """For a refinement, the class that may be used."""


def evaluate(
    expression: Expression, bindings: Bindings, snapshot: Snapshot, rows: list[Row]
) -> Hashable:
    """The value, or None where a primitive computes it. `rows` receives the rows on the way."""
    if isinstance(expression, str):
        if is_variable(expression):
            return bindings.get(expression)
        return int(expression) if expression.lstrip("-").isdecimal() else expression.strip('"')
    name = head(expression)
    arguments = tuple(
        [
            bindings[item]
            if type(item) is str and item in bindings
            else evaluate(item, bindings, snapshot, rows)
            for item in expression[1:]
        ]
    )
    if name not in snapshot.declarations or None in arguments:
        return None
    rows.append((name, arguments))
    return snapshot.table(name).get(arguments)


class Derivations:
    def __init__(self, live: LiveGraph, graph: Graph) -> None:
        self._graph = graph
        self._numbers = live.classes()
        rulebook, matched = (ran := live.record()).rulebook, ran.matches
        fired = [r for r in rulebook.rules if r.phase != "load" and matched[r.name]]
        found, self.snapshot = ask(live.engine, rulebook.declarations, fired)
        self._lists = {out: row for row, out in self.snapshot.table("Cons").items()}
        kinds = (self.snapshot.table(name).items() for name in ("Kind", "Made"))
        self._kinds = {out: row for rows in kinds for row, out in rows}
        self._producers: dict[Row, list[_Match]] = defaultdict(list)
        self._equalities: dict[int, list[_Equality]] = defaultdict(list)
        self._builders: dict[int, list[tuple[_Match, Row]]] = defaultdict(list)
        self._credits: dict[_Match, str | None] = {}
        for rule, matches in zip(fired, found, strict=True):
            for bindings in matches:
                self._replay(rule, bindings)

    def rules_by_op(self, choice: Choice) -> dict[Key, list[str]]:
        """For each op of the input, the rules that made the nodes which stand for it."""
        graph = self._graph
        constants = {n[0].owner: n[0] for n in graph.nodes if n and n[0].tag is Tag.CONST}
        origins = self._origins(choice)
        rules: dict[Key, list[str]] = defaultdict(list)
        known_inside: dict[Key, list[str]] = defaultdict(list)
        for eclass, node in (constants | choice).items():
            terms, equalities = graph.terms[eclass], self._equalities.get(eclass, ())
            made = self._names([e.match for e in equalities if self._makes(e, node)])
            if node.kind and not made and not any(term.tag is node.tag for term in terms):
                built = self._builders.get(eclass, ())
                made = self._names([match for match, row in built if self._is_node(row, node)])
            merges = [e for e in equalities if e.stand_in is None and not _emitted(e.sides)]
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

    def _replay(self, rule: Rule, bindings: Bindings) -> None:
        match, numbers = _Match(rule), self._numbers
        concluded: list[Row] = []
        for fact in rule.query:
            evaluate(fact, bindings, self.snapshot, match.premises)
        for action in rule.actions:
            keyword = head(action)
            if keyword == "let":
                bindings[show(action[1])] = evaluate(action[2], bindings, self.snapshot, concluded)
            elif keyword in ("union", "may-use"):
                values, sides = [], []
                for side in action[1:]:
                    rows: list[Row] = []
                    values.append(evaluate(side, bindings, self.snapshot, rows))
                    sides += rows[-1:]
                    concluded += rows
                owner, other = (numbers.get(value) for value in values)
                stand_in = (other or 0) if keyword == "may-use" else None
                self._equalities[owner or other or 0].append(_Equality(match, sides, stand_in))
            else:
                evaluate(action, bindings, self.snapshot, concluded)
        for row in concluded:
            if row[0] not in _SHARED:
                self._producers[row].append(match)
            elif row[0] in ("Op", "Nest"):
                eclass = numbers.get(self.snapshot.table(row[0]).get(row[1]), 0)
                self._builders[eclass].append((match, row))

    def _makes(self, equality: _Equality, node: Node) -> bool:
        if equality.stand_in is not None:
            return node.tag is Tag.USE and node.operands[0] == equality.stand_in
        return any(self._is_node(row, node) for row in _emitted(equality.sides))

    def _is_node(self, row: Row, node: Node) -> bool:
        table, arguments = row
        if _EMITTED[table] is not node.tag:
            return False
        children: list[int | None] = []
        for sort, value in zip(self.snapshot.declarations[table].columns, arguments, strict=True):
            if sort == "OpKind" and node.kind and self._kinds[value][0] != node.kind.name:
                return False
            if sort == "Term":
                children += map(self._numbers.get, self._items(value))
        return tuple(filter(None, children)) == node.children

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
        matches, seen = [start], {start}
        for match in matches:
            rule = match.rule
            if rule.family != CORE:
                helper = helper or rule
                is_related = start.rule.family in (CORE, rule.family)
                if is_related and (rule.guards or is_transformation(rule)):
                    return rule.name
            for earlier in (m for row in match.premises for m in self._producers.get(row, ())):
                if earlier not in seen and len(seen) < MAX_TRACED:
                    seen.add(earlier)
                    matches.append(earlier)
        return helper.name if helper else None


def _name(kind: Kind | None) -> str | None:
    return None if kind is None else kind.name


def _emitted(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row[0] in _EMITTED]
