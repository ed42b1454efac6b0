"""An op's declaration: its values, properties and traits, and the format of its custom form."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple, TypedDict, TypeVar, Unpack

from . import attributes
from ._brackets import Fault
from ._elements import COMMON_DIRECTIVES, Attributes, Literal, Operands, Optional, Property, Types
from ._forms import Element
from ._properties import ATTRIBUTE, Kind
from ._type_rules import RULES, Rule
from .ir import Op, Value

SEGMENTS = "operandSegmentSizes"

# The two small languages of a declaration. docs/syntax.md explains them.
_GROUP = re.compile(r"(\w+)([*?]?)(?::(\w+)(?:\((\w+)\))?)?")
_FORMAT_PIECE = re.compile(r"([$!]\w+|@\w+\([^)]*\)|[{}])")

E = TypeVar("E", bound=type[Element])


class Group(NamedTuple):
    """A named run of operands or results."""

    name: str
    arity: str
    """Empty for one value, `?` for at most one, `*` for any number."""
    source: str | None
    """The fixed type, or the group whose type decides this one's."""
    rule: Rule | None

    def inferred(self, source_type: str) -> str | tuple[str, ...] | None:
        return self.rule(source_type) if self.rule else source_type


class Traits(TypedDict, total=False):
    segments: bool
    """A property says how many operands each group has."""
    terminator: bool
    isolated: bool
    """Its regions read no value from outside."""
    unterminated: bool
    """Its one block needs no terminator, and may read a value before its definition."""
    ends_with: str
    """The terminator that its custom form may leave out."""
    were_attributes: str
    """The properties that MLIR 19 has only as plain attributes. MLIR 22 reads those too."""
    stays_custom: Callable[[Op], bool]
    """Whether only the op's custom form means the same to both versions."""
    unnumbered: Callable[[Op], list[Value]]
    """The operands that mlir-opt cannot read as `%r#1` in the custom form."""
    completes: Callable[[Op], None]
    """Adds the body, and the `implied` properties, to an op that lacks them."""
    implied: tuple[str, ...]


class Syntax:
    """What the parser, the printer and the verifier know about an op."""

    def __init__(
        self,
        dialect: Dialect,
        signature: str,
        format: str,
        properties: Mapping[str, Kind],
        traits: Traits,
    ) -> None:
        self._dialect = dialect
        self._signature = signature
        self._format = format
        self.segments = traits.get("segments", False)
        self.terminator = traits.get("terminator", False)
        self.isolated = traits.get("isolated", False)
        self.unterminated = traits.get("unterminated", False)
        self.ends_with = traits.get("ends_with")
        self.were_attributes = traits.get("were_attributes", "").split()
        self.stays_custom = traits.get("stays_custom")
        self.unnumbered = traits.get("unnumbered")
        self.completes = traits.get("completes")
        self.implied = traits.get("implied", ())
        self.properties = {**properties, SEGMENTS: ATTRIBUTE} if self.segments else properties

    @cached_property
    def _groups(self) -> list[list[Group]]:
        sides = self._signature.replace(" ", "").split("->")
        return [[_group(text) for text in side.split(",") if text] for side in sides]

    @cached_property
    def operands(self) -> list[Group]:
        return self._groups[0]

    @cached_property
    def results(self) -> list[Group]:
        return self._groups[1]

    @cached_property
    def derived(self) -> list[Group]:
        """The groups whose types are not free."""
        return [group for group in self.operands + self.results if group.source]

    @cached_property
    def elements(self) -> list[Element]:
        return self._elements(filter(None, _FORMAT_PIECE.split(self._format)))

    @cached_property
    def required(self) -> list[Property]:
        """The properties that the format cannot do without."""
        return [e for e in self.elements if isinstance(e, Property) and e.kind.default is None]

    def _elements(self, pieces: Iterator[str]) -> list[Element]:
        """Up to the brace that closes them, or the end."""
        return [
            Optional(self._elements(pieces)) if piece == "{" else self._element(piece)
            for piece in takewhile("}".__ne__, pieces)
        ]

    def _element(self, piece: str) -> Element:
        sigil, name = piece[0], piece[1:]
        if sigil not in "$!@":
            return Literal(piece)
        if sigil == "@":
            name, _, arguments = name[:-1].partition("(")
            return self._dialect.directives[name](*arguments.replace(",", " ").split())
        if name in ("attrs", "attributes") and sigil == "$":
            return Attributes(keyword=name == "attributes")
        if name in self.properties and sigil == "$":
            return Property(name, self.properties[name])
        arity = {group.name: group.arity for group in self.operands + self.results}[name]
        return Types(name, arity) if sigil == "!" else Operands(name, arity)

    def normalize(self, op: Op) -> None:
        """Makes inherent attributes properties, and drops those at their default."""
        if op.attributes:
            if self.segments and "operand_segment_sizes" in op.attributes:
                op.attributes[SEGMENTS] = op.attributes.pop("operand_segment_sizes")
            for name in [name for name in op.attributes if name in self.properties]:
                op.properties[name] = op.attributes.pop(name)
        for name, text in list(op.properties.items()):
            if kind := self.properties.get(name):
                op.properties[name] = text = kind.normal(text)
                if text == kind.default:
                    del op.properties[name]

    def split(self, op: Op) -> dict[str, list[Value]]:
        """The op's operands and results by group. Raises Fault if their numbers do not fit."""
        sizes = None
        if self.segments:
            text = op.get(SEGMENTS)
            sizes = [0] * len(self.operands)
            if text is not None:
                sizes = (
                    (attributes.dense_array(text) or []) if text.startswith("array<i32:") else []
                )
        groups: dict[str, list[Value]] = {}
        if not _share_out(op.operands, self.operands, sizes, groups):
            raise Fault(f"'{op.name}' has the wrong number of operands, or wrong segment sizes")
        if not _share_out(op.results, self.results, None, groups):
            raise Fault(f"'{op.name}' has the wrong number of results")
        return groups

    def surprises(self, groups: dict[str, list[Value]]) -> list[tuple[str, str, str]]:
        """The group, declared type and actual type of each value whose type is not as declared."""
        found = []
        for group in self.derived:
            values = groups[group.name]
            sources = groups.get(group.source or "")
            source = sources[0].type if sources else group.source or ""
            declared = group.inferred(source) or ()
            if isinstance(declared, str):
                for value in values:
                    if value.type != declared:
                        found.append((group.name, declared, value.type))
            elif declared != (actual := tuple(value.type for value in values)):
                found.append((group.name, f"({', '.join(declared)})", f"({', '.join(actual)})"))
        return found


def _share_out(
    values: list[Value], groups: list[Group], sizes: list[int] | None, into: dict[str, list[Value]]
) -> bool:
    if sizes is not None and len(sizes) != len(groups):
        return False
    start = 0
    for i, (name, arity, _, _) in enumerate(groups):
        size = sizes[i] if sizes else len(values) - len(groups) + 1 if arity else 1
        if size != 1 and (size < 0 or not arity or (arity == "?" and size)):
            return False
        into[name] = values[start : start + size]
        start += size
    return start == len(values)


def _group(text: str) -> Group:
    match = _GROUP.fullmatch(text)
    assert match, f"malformed group '{text}'"
    name, arity, first, second = match.groups()
    return Group(name, arity, second or first, RULES[first] if second else None)


class Dialect:
    """The declarations of one dialect, and the directives that its formats may use."""

    def __init__(self, name: str, *directives: type[Element]) -> None:
        self.name = name
        self.ops: dict[str, Syntax] = {}
        self.directives: dict[str, Callable[..., Element]] = {
            each.__name__: each for each in (*COMMON_DIRECTIVES, *directives)
        }

    def directive(self, element: E) -> E:
        self.directives[element.__name__] = element
        return element

    def op(
        self,
        names: str,
        signature: str,
        format: str,
        properties: Mapping[str, Kind] | None = None,
        **traits: Unpack[Traits],
    ) -> None:
        """Declares ops that differ only in name."""
        syntax = Syntax(self, signature, format, properties or {}, traits)
        self.ops.update({f"{self.name}.{name}": syntax for name in names.split()})
