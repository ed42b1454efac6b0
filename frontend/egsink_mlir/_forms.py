"""What the elements of a format work on: a Draft while reading, and a View while writing."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from ._properties import Lossy
from ._scanner import Use
from .ir import Block, Op, Region, Value

if TYPE_CHECKING:
    from ._names import Names
    from ._parser import Parser
    from ._syntax import Syntax


class Argument(NamedTuple):
    """A block argument as it is written."""

    use: Use
    type: str
    location: str | None = None


class Draft:
    """An op in custom form, as far as it has been read."""

    __slots__ = ("arguments", "is_named", "op", "start", "syntax", "types", "uses")

    def __init__(self, op: Op, syntax: Syntax, start: int, is_named: bool) -> None:
        self.op = op
        """Has everything but its operands and results."""
        self.syntax = syntax
        self.start = start
        """The offset of the op's name."""
        self.is_named = is_named
        """Whether names for results stand before it."""
        self.uses: dict[str, list[Use]] = {}
        self.types: dict[str, list[str]] = {}
        """By group. The types that follow from the signature need not be here."""
        self.arguments: list[Argument] = []
        """The next region's arguments, if the op names them before the region."""


class Body(NamedTuple):
    """A region to print at this place."""

    region: Region
    label: bool = True
    """Whether the entry block shows its arguments. If not, the op has named them."""
    terminator: bool = True


class View:
    """An op being written in custom form. Whatever no element takes must go in its dictionary."""

    __slots__ = (
        "attributes", "dictionary", "groups", "indent", "named", "names", "op", "pieces",
        "properties", "regions", "successors", "syntax",
    )  # fmt: skip

    def __init__(self, op: Op, syntax: Syntax, names: Names, indent: str) -> None:
        self.op = op
        self.syntax = syntax
        self.names = names
        self.indent = indent
        self.groups = syntax.split(op)
        self.properties = op.properties.copy()
        self.attributes = op.attributes.copy()
        self.regions = op.regions[::-1]
        """Those not yet written, the next one last. So are the successors."""
        self.successors = op.successors[::-1]
        self.pieces: list[str | Body] = []
        self.dictionary: tuple[int, str] | None = None
        """Which piece is the attribute dictionary, and the text that goes before it."""
        self.named = False
        """The next region's arguments have been named."""

    def write(self, text: str) -> None:
        self.pieces.append(text)

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.names.of, values))

    def take(self, name: str) -> str:
        """A property that the custom form cannot do without."""
        if name not in self.properties:
            raise Lossy
        return self.properties.pop(name)

    def next_successor(self) -> Block:
        if not self.successors:
            raise Lossy
        return self.successors.pop()

    def name_arguments(self, types: list[str], *, located: int = 0) -> list[Value]:
        """The arguments of the next region, which must have those types.

        The caller writes their names, and the locations of the first `located`.
        """
        if not self.regions or not self.regions[-1].blocks:
            raise Lossy
        arguments = self.regions[-1].blocks[0].arguments
        if types_of(arguments) != types:
            raise Lossy
        if any(argument.location for argument in arguments[located:]):
            raise Lossy
        self.named = True
        return arguments


class Element:
    """One part of a format. Reading raises Fault, and writing raises Lossy."""

    def read(self, parser: Parser, draft: Draft) -> None:
        raise NotImplementedError

    def write(self, view: View) -> None:
        raise NotImplementedError

    def starts(self, parser: Parser) -> bool:
        """Whether it comes next. Needed of the first element of an optional part."""
        raise NotImplementedError

    def has_content(self, view: View) -> bool:
        """Whether there is anything to write. Needed of an optional part's first variable."""
        raise NotImplementedError


def types_of(values: Iterable[Value]) -> list[str]:
    return [value.type for value in values]


def type_list(values: Iterable[Value]) -> str:
    return ", ".join([value.type for value in values])
