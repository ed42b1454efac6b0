"""The IR in memory: plain mutable objects that compare by identity.

Types and attributes are canonical text, so equal ones are equal strings. There are no use lists
and no parent links; a pass that needs them builds them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass(slots=True, eq=False)
class Value:
    """An op's result or a block's argument."""

    type: str
    name: str | None = None
    """A hint for the printer, without the `%`. Need not be unique."""
    location: str | None = None
    """A block argument's `loc(...)`."""


@dataclass(slots=True, eq=False)
class Block:
    arguments: list[Value] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    name: str | None = None


@dataclass(slots=True, eq=False)
class Region:
    blocks: list[Block] = field(default_factory=list)


@dataclass(slots=True, eq=False, repr=False)
class Op:
    """One operation, as the generic form shows it.

    For an op whose syntax is declared, inherent attributes are always in `properties`, and those
    at their default value are left out. A unit attribute has the text `unit`.
    """

    name: str
    operands: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    properties: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, str] = field(default_factory=dict)
    regions: list[Region] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    location: str | None = None
    """The whole `loc(...)`, if the input had one."""
    line: int = 0
    """Where the op starts in the input, from 1. It is 0 for an op that was never read."""
    column: int = 0

    def get(self, key: str) -> str | None:
        """A property, or else an attribute, of that name."""
        return self.properties.get(key) or self.attributes.get(key)

    def walk(self) -> Iterator[Op]:
        """This op and all inside it, in the order of the text."""
        pending = [self]
        while pending:
            op = pending.pop()
            yield op
            for region in reversed(op.regions):
                for block in reversed(region.blocks):
                    pending.extend(reversed(block.ops))

    def __repr__(self) -> str:
        return f"<{self.name} on line {self.line}>"


@dataclass(slots=True, eq=False)
class Module:
    """One parsed text."""

    ops: list[Op]
    """The top-level ops, with no implicit `builtin.module` around them."""
    file: str = "<string>"
    aliases: dict[str, str] = field(default_factory=dict)
    """Alias definitions in order, keyed with their `#` or `!`."""
    resources: list[str] = field(default_factory=list)
    """Each `{-# ... #-}` section, as text."""

    def walk(self) -> Iterator[Op]:
        for op in self.ops:
            yield from op.walk()
