"""A program whose types, sizes and constants are still unknown."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from egsink._rulecheck.staging.unknowns import Term, Unknown, Unknowns

Line = Callable[[], str]
"""Gives its text once the unknowns are solved."""


class NoRecipeError(Exception):
    """Its message names the part of a rule for which no code can be written."""


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    type: Term = field(default_factory=Unknown)


@dataclass(eq=False)
class Block:
    parent: Block | None = None
    names: dict[str, Value] = field(default_factory=dict)
    """The rule's variables that it defines."""
    lines: list[Line] = field(default_factory=list)

    def find(self, name: str) -> Value | None:
        return self.names.get(name) or (self.parent.find(name) if self.parent else None)

    def visible(self) -> Iterator[Value]:
        """The innermost first."""
        yield from self.names.values()
        yield from self.parent.visible() if self.parent else ()

    def text(self) -> str:
        return "\n".join(line() for line in self.lines)


@dataclass(frozen=True)
class Call:
    """One op of the pattern. A recipe relates its types and attributes, and returns its line."""

    name: str
    operands: Sequence[Value]
    attributes: Term
    result: Value
    unknowns: Unknowns

    def attribute(self, key: str) -> Term:
        return self.unknowns.field(self.attributes, key)

    def type(self, value: Value) -> str:
        return self.unknowns.type_text(value.type)

    def typed(self, values: Sequence[Value]) -> str:
        return f"{names_of(values)} : {', '.join(map(self.type, values))}"

    def generic(self, properties: Callable[[], dict[str, str]] = dict, region: Line = str) -> Line:
        def line() -> str:
            stated = ", ".join(f"{key} = {text}" for key, text in properties().items() if text)
            head = f'{self.result.name} = "{self.name}"({names_of(self.operands)})'
            head += f" <{{{stated}}}>" * bool(stated)
            inputs = ", ".join(map(self.type, self.operands))
            return f"{head} {region()} : ({inputs}) -> {self.type(self.result)}"

        return line


def names_of(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)
