"""A rule's query as a flat list of rows to find, and of tests on what they bind."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from egsink._rulebook.files import Declaration, Rule
from egsink._rulebook.sexp import Expression, Form, head, is_variable


class Atom(NamedTuple):
    """A row of a table. Each cell is a variable or a literal."""

    table: str
    inputs: tuple[str, ...]
    output: str | None = None

    @property
    def cells(self) -> tuple[str, ...]:
        return self.inputs if self.output is None else (*self.inputs, self.output)

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(filter(is_variable, self.cells)))

    def renamed(self, names: Mapping[str, str]) -> Atom:
        output = self.output and names.get(self.output, self.output)
        return Atom(self.table, tuple([names.get(cell, cell) for cell in self.inputs]), output)

    def expression(self) -> Form:
        row = Form((self.table, *self.inputs))
        return row if self.output is None else Form(("=", self.output, row))


class FlatQuery:
    def __init__(self, rule: Rule, declarations: Mapping[str, Declaration]) -> None:
        self._declarations = declarations
        self._serial = itertools.count()
        self._outputs: dict[tuple[str, tuple[str, ...]], str] = {}
        self._equal: dict[str, str] = {}
        self.atoms: list[Atom] = []
        """In the order written, and each before those that are nested in it."""
        self.tests: list[Expression] = []
        """The facts that only compute."""
        for fact in rule.query:
            self._add(fact)
        names = {name: self._leader(name) for name in self._equal}
        self.atoms = list(dict.fromkeys(atom.renamed(names) for atom in self.atoms))
        self.tests = [renamed(test, names) for test in self.tests]
        self.actions = tuple(renamed(action, names) for action in rule.actions)
        self.sorts: dict[str, str] = {}
        """Of each cell."""
        for atom in self.atoms:
            found = declarations[atom.table]
            self.sorts.update(zip(atom.cells, (*found.columns, found.output or ""), strict=False))

    def _add(self, fact: Expression) -> None:
        if head(fact) != "=":
            if not isinstance(flat := self._flat(fact), str):
                self.tests.append(flat)
            return
        sides = [self._flat(side) for side in fact[1:]]
        names = [self._leader(side) for side in sides if isinstance(side, str)]
        if len(names) == len(sides) == 2 and any(map(is_variable, names)):
            leader, follower = names if is_variable(names[1]) else reversed(names)
            if leader != follower:
                self._equal[follower] = leader
        else:
            self.tests.append(Form(("=", *sides)))

    def _flat(self, expression: Expression) -> Expression:
        """Without tables: a variable takes the place of each."""
        if isinstance(expression, str):
            return expression
        name, place = head(expression), len(self.atoms)
        if name not in self._declarations:
            return Form((name, *map(self._flat, expression[1:])))
        inputs = tuple(map(self._cell, expression[1:]))
        output = self._outputs.setdefault((name, inputs), self._fresh())
        has_output = self._declarations[name].output is not None
        self.atoms.insert(place, Atom(name, inputs, output if has_output else None))
        return output

    def _cell(self, expression: Expression) -> str:
        if isinstance(flat := self._flat(expression), str):
            return flat
        self.tests.append(Form(("=", cell := self._fresh(), flat)))
        return cell

    def _fresh(self) -> str:
        return f"~{next(self._serial)}"

    def _leader(self, name: str) -> str:
        while name in self._equal:
            name = self._equal[name]
        return name


def renamed(expression: Expression, names: Mapping[str, str]) -> Expression:
    if isinstance(expression, str):
        return names.get(expression, expression)
    return Form((expression[0], *[renamed(item, names) for item in expression[1:]]))


def text(expression: Expression) -> str:
    """For egglog. Variables are marked, so that one may share its name with a table."""
    if isinstance(expression, str):
        return "?" + expression if is_variable(expression) else expression
    return f"({' '.join([head(expression), *map(text, expression[1:])])})"
