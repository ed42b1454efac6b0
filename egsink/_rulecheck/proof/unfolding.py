"""Flattens a rule into atoms, and replaces each helper relation by the rules that fill it.

A premise that cannot be unfolded is left out. That only asks more of the proof.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulebook.sexp import Expression, head, is_variable, show
from egsink._rulecheck.instances import is_local

_STATED_BY_PYTHON = ("core/facts.egg", "core/hints.egg", "core/terms.egg")
KNOWN = frozenset(("value-of", "type-of", "opposite"))
"""Rules fill these, but the proof takes their documented meaning instead."""


class NotProvableError(Exception):
    """Its message says what the rule does that a proof cannot follow."""


class Atom(NamedTuple):
    name: str
    arguments: tuple[str, ...]
    """Variables and literals. For a term or a function, the last one is its value."""
    is_built: bool = False
    """An action makes it, so it is not known to be well typed or safe."""


class Case(NamedTuple):
    """One way in which a rule can match. Variables that must be equal are the same one."""

    atoms: tuple[Atom, ...]

    def named(self, *names: str) -> Iterator[Atom]:
        return (atom for atom in self.atoms if atom.name in names)

    def equating(self, pairs: Iterable[tuple[str, str]]) -> Case | None:
        """None if two literals would be equal. Equal kinds have equal parts."""
        case, pending = self, list(pairs)
        while pending:
            same: dict[str, str] = {}
            for pair in pending:
                a, b = sorted((_found(same, each) for each in pair), key=_is_replaced_first)
                if a != b and not is_variable(a):
                    return None
                if a != b:
                    same[a] = b
            renamed = (
                atom._replace(arguments=tuple(_found(same, each) for each in atom.arguments))
                for atom in case.atoms
            )
            case = Case(tuple(dict.fromkeys(renamed)))
            first: dict[str, tuple[str, ...]] = {}
            pending = [
                (x, y)
                for _, parts, _ in case.named("Kind")
                for x, y in zip(parts, first.setdefault(parts[-1], parts), strict=True)
                if x != y
            ]
        return case


def _found(same: dict[str, str], name: str) -> str:
    while name in same:
        name = same[name]
    return name


def _is_replaced_first(name: str) -> tuple[bool, int]:
    """A literal outlasts a variable, and the rule's own names outlast made-up ones."""
    return not is_variable(name), -name.count("~")


def cases_of(rule: Rule, rulebook: Rulebook) -> Iterator[Case]:
    """Each has the rule's `union` and `may-use` as atoms."""
    if any(head(action) not in (*CLAIMS, "let") for action in rule.actions):
        raise NotProvableError("it also states facts")
    unfolder = _Unfolder(rulebook)
    flat = _Flat("", unfolder.serial)
    flat.add(rule.query, rule.actions)
    return unfolder.unfold(Case(()), flat, (), ())


class _Flat:
    def __init__(self, suffix: str, serial: Iterator[int]) -> None:
        self._suffix = suffix
        self._serial = serial
        self.atoms: list[Atom] = []
        self.equal: list[tuple[str, str]] = []

    def add(self, query: Iterable[Expression], actions: Iterable[Expression]) -> None:
        for facts, is_built in ((query, False), (actions, True)):
            for fact in facts:
                if head(fact) in ("=", "let"):
                    self.equal.append((self.of(fact[1], is_built), self.of(fact[2], is_built)))
                else:
                    self.of(fact, is_built)

    def of(self, expression: Expression, is_built: bool) -> str:
        """A row and a test get a value too, which nothing reads."""
        if isinstance(expression, str):
            if is_variable(expression):
                return show(expression) + self._suffix
            return show(expression) if expression[0] == '"' else str(int(expression))
        arguments = [self.of(each, is_built) for each in expression[1:]]
        value = f"value~~~{next(self._serial)}"
        self.atoms.append(Atom(head(expression), (*arguments, value), is_built))
        return value


class _Unfolder:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self.serial = itertools.count()
        self._writers: dict[str, list[Rule]] = {}

    def unfold(
        self, case: Case, flat: _Flat, inside: tuple[str, ...], waiting: tuple[int, ...]
    ) -> Iterator[Case]:
        """`inside` has the tables being unfolded, and `waiting` marks the atoms still to be."""
        atoms = list(case.atoms)
        for atom in flat.atoms:
            if not atom.is_built and self._fillers(atom.name, inside):
                # The mark keeps its place while equal variables are renamed.
                waiting += (mark := next(self.serial),)
                atom = atom._replace(name=" ".join((str(mark), *inside, atom.name)))
            atoms.append(atom)
        joined = Case(tuple(atoms)).equating(flat.equal)
        if joined is None:
            return
        if not waiting:
            yield joined
            return
        asked = next(atom for atom in joined.atoms if atom.name.startswith(f"{waiting[0]} "))
        _, *path = asked.name.split()
        rest = Case(tuple(atom for atom in joined.atoms if atom is not asked))
        for way in self._ways(asked, path[-1]):
            yield from self.unfold(rest, way, tuple(path), waiting[1:])

    def _ways(self, asked: Atom, table: str) -> Iterator[_Flat]:
        for rule in self._writers[table]:
            for action in rule.actions:
                row = action[1] if head(action) == "set" else action
                if head(row) == table:
                    flat = _Flat(f"~{next(self.serial)}", self.serial)
                    flat.add(rule.query, (each for each in rule.actions if head(each) == "let"))
                    given = [*row[1:], *action[2:]] if row is not action else row[1:]
                    values = (flat.of(each, is_built=True) for each in given)
                    flat.equal += zip(asked.arguments, values, strict=False)
                    yield flat

    def _fillers(self, table: str, inside: tuple[str, ...]) -> list[Rule]:
        """None, unless each row is what one of these rules wrote."""
        found = self._rulebook.declarations.get(table)
        if found is None or found.keyword == "constructor" or table in (*KNOWN, *inside):
            return []
        mixes_values = head(found.written[-1]) in ("&", "|", "max", "min")
        if mixes_values or found.source.file.endswith(_STATED_BY_PYTHON):
            return []
        if table not in self._writers:
            writers = [rule for rule in self._rulebook.rules if table in rule.writes]
            is_plain = all(is_local(rule) and _only_states(rule, table) for rule in writers)
            self._writers[table] = writers if is_plain else []
        return self._writers[table]


def _only_states(rule: Rule, table: str) -> bool:
    """Whether its actions mention the table only to write a row."""
    rows = (action[1] if head(action) == "set" else action for action in rule.actions)
    return sum(head(row) == table for row in rows) == sum(
        show(action).count(f"({table} ") for action in rule.actions
    )
