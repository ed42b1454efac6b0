"""Finds the rules behind a choice of nodes, by matching the rules that fired once more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

from egsink._explain.census import Key, key_of
from egsink._extraction.graph import Choice, Graph, Node
from egsink._lowering.terms import Tag, outermost
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE, Rulebook
from egsink._rulebook.sexp import Expression, head, show
from egsink._saturation.saturate import Saturation
from egsink._workbench.choices import origin_of_node
from egsink._workbench.queries import Bindings, Snapshot, ask, is_variable

Row = tuple[str, tuple[Hashable, ...]]

MAX_TRACED = 400

_EMITTED = {tag.name.capitalize(): tag for tag in Tag}
_SHARED = (*_EMITTED, "Scope", "Root", "Kind", "Input", "InputScope", "InputKind", "View")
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
    arguments = tuple([evaluate(item, bindings, snapshot, rows) for item in expression[1:]])
    if name not in snapshot.declarations or None in arguments:
        return None
    rows.append((name, arguments))
    return snapshot.table(name).get(arguments)


def is_transformation(rule: Rule) -> bool:
    return "=>" in rule.equation or head(rule.written) != "rule"


class Derivations:
    def __init__(self, saturation: Saturation, rulebook: Rulebook, graph: Graph) -> None:
        self._graph = graph
        fired = [r for r in rulebook.rules if r.phase != "load" and saturation.matches[r.name]]
        found, self.snapshot = ask(saturation.engine, rulebook.declarations, fired)
        self._lists = {out: row for row, out in self.snapshot.table("Cons").items()}
        self._kinds = {out: row for row, out in self.snapshot.table("Kind").items()}
        self._producers: dict[Row, list[_Match]] = defaultdict(list)
        self._equalities: dict[int, list[_Equality]] = defaultdict(list)
        self._credits: dict[_Match, str | None] = {}
        for rule, matches in zip(fired, found, strict=True):
            for bindings in matches:
                self._replay(rule, bindings)

    def rules_by_op(self, choice: Choice) -> dict[Key, list[str]]:
        """For each op of the input, the rules that made the nodes which stand for it."""
        graph = self._graph
        constants = {n[0].owner: n[0] for n in graph.nodes if n and n[0].tag is Tag.CONST}
        rules: dict[Key, list[str]] = defaultdict(list)
        for eclass, node in (constants | choice).items():
            equalities = self._equalities.get(eclass, ())
            made = self._names([e for e in equalities if self._makes(e, node)])
            merges = [e for e in equalities if e.stand_in is None and not _emitted(e.sides)]
            merged = self._names([e for e in merges if not e.sides]) or self._names(merges)
            own = origin_of_node(graph, node) if node.kind or node.tag is Tag.BRANCH else None
            ops = {outermost(term).op for term in graph.terms[eclass]}
            if node.tag is Tag.GAMMA:
                ops.add(origin_of_node(graph, choice[node.operands[0]]))
            for op in ops | {origin_of_node(graph, node)}:
                if op is not None:
                    rules[key_of(op)] += made if op is own else merged or made
                    rules[key_of(op)] += made if node.tag is not Tag.CONST else ()
        return {key: list(dict.fromkeys(names)) for key, names in rules.items()}

    def _replay(self, rule: Rule, bindings: Bindings) -> None:
        match, numbers = _Match(rule), self._graph.numbers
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
                children += map(self._graph.numbers.get, self._items(value))
        return tuple(filter(None, children)) == node.children

    def _items(self, value: Hashable) -> Iterator[Hashable]:
        while value in self._lists:
            item, value = self._lists[value]
            yield item
        yield value

    def _names(self, equalities: list[_Equality]) -> list[str]:
        for equality in equalities:
            if equality.match not in self._credits:
                self._credits[equality.match] = self._credit(equality.match)
        return sorted({name for e in equalities if (name := self._credits[e.match])})

    def _credit(self, start: _Match) -> str | None:
        """Core rules and helper rules work for the rule that asked them to."""
        helper: Rule | None = None
        matches, seen = [start], {start}
        for match in matches:
            rule = match.rule
            if rule.family != CORE:
                helper = helper or rule
                if rule.family == helper.family and (rule.guards or is_transformation(rule)):
                    return rule.name
            for earlier in (m for row in match.premises for m in self._producers.get(row, ())):
                if earlier not in seen and len(seen) < MAX_TRACED:
                    seen.add(earlier)
                    matches.append(earlier)
        return helper.name if helper else None


def _emitted(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row[0] in _EMITTED]
