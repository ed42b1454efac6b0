"""A rule while it is translated: its new facts and actions, and what is known of its variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from egsink._dialects.registry import Dialects
from egsink._rulebook.queries import NONE
from egsink._rulebook.sexp import Expression, Form, Source, form, show
from egsink_mlir.errors import SourceError

Type: TypeAlias = "Expression | None"
"""None where it is not known."""


@dataclass(eq=False)
class Level:
    """A scope of the rule, at some point of its code."""

    scope: Expression | None
    parent: Level | None = None
    """None for the scope of what the rule matches, to which its plain variables belong."""
    state: Expression | None = None
    token: Expression | None = None
    names: dict[str, str] = field(default_factory=dict)
    """The variable behind each name that is local to it."""

    def find(self, name: str) -> tuple[Expression, str]:
        """The name as this scope sees it, and the variable behind that."""
        if name in self.names or self.parent is None:
            return (self.names.get(name, name),) * 2
        outer, variable = self.parent.find(name)
        return self.seen(outer), variable

    def seen(self, outer: Expression) -> Expression:
        assert self.scope is not None
        return form("In", self.scope, outer)


class Code(NamedTuple):
    """Part of a matched region, which `(run NAME ...)` copies."""

    term: str
    """Its value, or the state after it."""
    is_statement: bool
    scope: Expression
    outer_scope: Expression
    arguments: list[str]
    first_state: Expression | None
    """A loop's own, or the outer state in which an arm starts."""


class Draft:
    def __init__(self, command: Form, source: Source, dialects: Dialects) -> None:
        self.source = source
        self.dialects = dialects
        self.is_needed = False
        """Whether the rule says anything that format 1 cannot."""
        self.actions: list[Expression] = []
        self.lets: set[str] = set()
        """The variables that actions define, about which the query can say nothing."""
        self.types: dict[str, Expression] = {}
        self.points: dict[str, Level] = {}
        """Where each matched op or statement stands."""
        self.last_tokens: dict[str, Expression] = {}
        """For each variable that names statements, the token after them."""
        self.code: dict[str, Code] = {}
        self.arms: dict[str, tuple[Expression, Expression]] = {}
        """The scopes of each matched branch, by its condition as it is written."""
        self.bodies: list[Expression] = []
        self._command = command
        self._facts: list[Expression] = []
        self._count = 0

    def fresh(self, hint: str) -> str:
        self._count += 1
        return f"{hint}~.{self._count}"

    def term(self, where: Expression, *items: Expression) -> Form:
        """A fault in it is shown at what the author wrote."""
        made = Form(items)
        made.offset = (where if isinstance(where, Form) else self._command).offset
        return made

    def need(self, where: Expression, *items: Expression) -> None:
        if (fact := self.term(where, *items)) not in self._facts:
            self._facts.append(fact)

    def equate(self, where: Expression, a: Expression, b: Expression) -> None:
        if show(a) != show(b) and "_" not in (a, b):
            self.need(where, "=", a, b)

    def bound(self, where: Expression, hint: str, value: Expression) -> str:
        """A variable of the query that has this value."""
        if isinstance(value, str):
            return self.fresh(hint) if value == "_" else value
        self.need(where, "=", variable := self.fresh(hint), value)
        return variable

    def take_facts(self) -> list[Expression]:
        facts, self._facts = self._facts, []
        return facts

    def act(self, where: Expression, *items: Expression) -> None:
        self.actions.append(self.term(where, *items))
        if items[0] == "let":
            self.lets.add(show(items[1]))

    def let(self, where: Expression, hint: str, *items: Expression) -> str:
        self.act(where, "let", variable := self.fresh(hint), self.term(where, *items))
        return variable

    def type_of(self, where: Expression, variable: str) -> Expression:
        if variable not in self.types:
            self.types[variable] = self.bound(where, "type", self.term(where, "type-of", variable))
        return self.types[variable]

    def listed(self, where: Expression, terms: Sequence[Expression]) -> Expression:
        rest: Expression = NONE
        for term in reversed(terms):
            rest = self.term(where, "Cons", term, rest)
        return rest

    def slots(self, where: Expression, operands: Sequence[Expression]) -> list[Expression]:
        if len(operands) > 3:
            return [*operands[:2], self.listed(where, operands[2:])]
        return [*operands, *[NONE] * (3 - len(operands))]

    def error(self, cause: str, where: Expression, item: Expression | None = None) -> SourceError:
        if isinstance(where, Form):
            return self.source.error(cause, where, item)
        return self.source.error(cause, self._command, where)
