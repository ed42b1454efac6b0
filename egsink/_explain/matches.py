"""Evaluates parts of a rule for all its matches at once, since they far outnumber the ops."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import repeat

from egsink._rulebook.files import Rule
from egsink._rulebook.sexp import Expression, head, show
from egsink._saturation.queries import Snapshot, is_variable

Row = tuple[str, tuple[Hashable, ...]]
Rows = tuple[str, list[tuple[Hashable, ...]]]
"""A table, and its arguments in each match."""


class Matches:
    def __init__(
        self,
        rule: Rule,
        variables: Iterable[str],
        found: Sequence[Iterable[Hashable]],
        snapshot: Snapshot,
    ) -> None:
        """Each match has the values of the variables, in their order."""
        self.rule = rule
        self._snapshot = snapshot
        self._count = len(found)
        self._values = dict(zip(variables, zip(*found, strict=True), strict=False))
        self._premises: list[Rows] | None = None

    def evaluate(self, expression: Expression, seen: list[Rows]) -> Sequence[Hashable]:
        """Its value in each match, or None if a primitive computes it.

        `seen` receives the rows on the way, the outermost last.
        """
        if isinstance(expression, str):
            return self._values.get(expression) or [_literal(expression)] * self._count
        name, snapshot = head(expression), self._snapshot
        columns = [self.evaluate(item, seen) for item in expression[1:]]
        if name not in snapshot.declarations:
            return [None] * self._count
        arguments = list(zip(*columns, strict=True) if columns else repeat((), self._count))
        seen.append((name, arguments))
        return list(map(snapshot.table(name).get, arguments))

    def let(self, name: Expression, expression: Expression, seen: list[Rows]) -> None:
        self._values[show(name)] = tuple(self.evaluate(expression, seen))

    def premises(self, number: int) -> list[Row]:
        """The rows that one match read."""
        if self._premises is None:
            self._premises = []
            for fact in self.rule.query:
                self.evaluate(fact, self._premises)
        return [(table, rows[number]) for table, rows in self._premises]


def is_known(arguments: tuple[Hashable, ...]) -> bool:
    return all(value is not None for value in arguments)


def _literal(text: str) -> Hashable:
    if is_variable(text):
        return None
    return int(text) if text.lstrip("-").isdecimal() else text.strip('"')
