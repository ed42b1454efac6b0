"""The elements that any dialect's formats are made of. Each reads and writes the same text."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from . import _literals
from ._brackets import Fault
from ._forms import Argument, Body, Draft, Element, View, type_list, types_of
from ._properties import I64_ARRAY, Kind, Lossy
from ._scanner import Use
from .ir import Block, Op, Region, Value
from .types import function_text

if TYPE_CHECKING:
    from ._parser import Parser

DYNAMIC = -(2**63)
"""In a list of static sizes, this stands for the next operand."""


class Literal(Element):
    """Keywords and punctuation. Its spaces are printed, and mean nothing when read."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [(token, token[0].isalpha()) for token in re.findall(r"\w+|->|\S", text)]

    def starts(self, parser: Parser) -> bool:
        token, is_word = self.tokens[0]
        return parser.at(token) and (not is_word or parser.peek_word() == token)

    def read(self, parser: Parser, draft: Draft) -> None:
        for token, is_word in self.tokens:
            if not (parser.accept_word(token) if is_word else parser.accept(token)):
                parser.fail(f"'{token}'")

    def write(self, view: View) -> None:
        view.pieces.append(self.text)


class Optional(Element):
    """`{...}`: read if its first element comes next, written if its first variable is there."""

    def __init__(self, elements: list[Element]) -> None:
        self.elements = elements
        self.first = next(e for e in elements if not isinstance(e, Literal) or e.tokens)
        self.anchor = next(e for e in elements if not isinstance(e, Literal))

    def read(self, parser: Parser, draft: Draft) -> None:
        if self.first.starts(parser):
            for element in self.elements:
                element.read(parser, draft)

    def write(self, view: View) -> None:
        if self.anchor.has_content(view):
            for element in self.elements:
                element.write(view)


class Operands(Element):
    """`$name`, for a group of operands."""

    def __init__(self, name: str, arity: str) -> None:
        self.name = name
        self.is_list = arity == "*"
        self.is_optional = arity == "?"

    def starts(self, parser: Parser) -> bool:
        return parser.at("%")

    def has_content(self, view: View) -> bool:
        return bool(view.groups[self.name])

    def read(self, parser: Parser, draft: Draft) -> None:
        if self.is_list:
            draft.uses[self.name] = parser.uses()
        elif not self.is_optional or parser.at("%"):
            draft.uses[self.name] = [parser.use()]

    def write(self, view: View) -> None:
        values = view.groups[self.name]
        view.pieces.append(view.values(values) if self.is_list else view.names.of(values[0]))


class Types(Element):
    """`!name`: the types of a group."""

    def __init__(self, name: str, arity: str) -> None:
        self.name = name
        self.is_list = arity == "*"

    def has_content(self, view: View) -> bool:
        return bool(view.groups[self.name])

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.types[self.name] = parser.types() if self.is_list else [parser.type()]

    def write(self, view: View) -> None:
        values = view.groups[self.name]
        if not values:
            raise Lossy
        view.pieces.append(type_list(values) if self.is_list else values[0].type)


class Property(Element):
    """`$name`, for a property."""

    def __init__(self, name: str, kind: Kind) -> None:
        self.name = name
        self.kind = kind

    def starts(self, parser: Parser) -> bool:
        return self.kind.starts(parser)

    def has_content(self, view: View) -> bool:
        return self.name in view.properties

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.op.properties[self.name] = self.kind.read(parser)

    def write(self, view: View) -> None:
        text = view.properties.pop(self.name, self.kind.default)
        if text is None:
            raise Lossy
        view.pieces.append(self.kind.write(text))


class Attributes(Element):
    """`$attrs`: a dictionary of all that the format does not show. `$attributes` has a keyword."""

    def __init__(self, keyword: bool) -> None:
        self.keyword = keyword

    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept_word("attributes") if self.keyword else parser.at_brace():
            draft.op.attributes.update(parser.dictionary())

    def write(self, view: View) -> None:
        view.dictionary = len(view.pieces), " attributes " if self.keyword else " "
        view.pieces.append("")


class Signature(Element):
    """The types of all operands and results, as a function type."""

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position
        inputs, results = parser.signature()
        if len(inputs) != sum(map(len, draft.uses.values())):
            raise Fault(f"the number of operands is not the {len(inputs)} of this type", start)
        for group in draft.syntax.operands:
            count = len(draft.uses.get(group.name, ()))
            draft.types[group.name], inputs = inputs[:count], inputs[count:]
        draft.types[draft.syntax.results[0].name] = results

    def write(self, view: View) -> None:
        view.write(function_text(types_of(view.op.operands), types_of(view.op.results)))


class Results(Element):
    """` -> (types)`, unless there are no results. With `bare`, one type has no parentheses."""

    def __init__(self, bare: str = "") -> None:
        self.bare = bool(bare)

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.types["results"] = parser.result_types() if parser.accept("->") else []

    def write(self, view: View) -> None:
        if listed := type_list(view.op.results):
            is_bare = self.bare and len(view.op.results) == 1 and not listed.startswith("(")
            view.write(f" -> {listed}" if is_bare else f" -> ({listed})")


class Successor(Element):
    """`^block(operands : types)`."""

    def __init__(self, group: str) -> None:
        self.group = group

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.op.successors.append(parser.successor())
        uses, types = read_typed_uses(parser) if parser.at("(") else ([], [])
        draft.uses.setdefault(self.group, []).extend(uses)
        draft.types.setdefault(self.group, []).extend(types)

    def write(self, view: View) -> None:
        write_successor(view, view.groups[self.group])


def write_successor(view: View, values: list[Value]) -> None:
    view.write(view.names.label(view.next_successor()))
    if values:
        view.write(f"({view.values(values)} : {type_list(values)})")


def read_typed_uses(parser: Parser) -> tuple[list[Use], list[str]]:
    """`(%a, %b : i32, f32)`, or `()`."""
    start = parser.position
    parser.expect("(")
    uses = parser.uses()
    types = parser.types() if parser.accept(":") else []
    parser.expect(")")
    if len(uses) != len(types):
        raise Fault(f"{len(uses)} values have {len(types)} types", start)
    return uses, types


class Mixed(Element):
    """`[%a, 4]`: operands and constants, kept in a group and an array."""

    brackets = "[]"

    def __init__(self, group: str, property: str) -> None:
        self.group = group
        self.property = property

    def read(self, parser: Parser, draft: Draft) -> None:
        uses = draft.uses[self.group] = []

        def item() -> int:
            if parser.at("%"):
                uses.append(parser.use())
                return DYNAMIC
            return parser.integer()

        items = parser.enclosed(self.brackets, item)
        draft.op.properties[self.property] = _literals.dense_array("i64", items)

    def write(self, view: View) -> None:
        items = I64_ARRAY.items(view.take(self.property))
        if items.count(DYNAMIC) != len(view.groups[self.group]):
            raise Lossy
        names = map(view.names.of, view.groups[self.group])
        listed = ", ".join(next(names) if item == DYNAMIC else str(item) for item in items)
        view.write(self.brackets[0] + listed + self.brackets[1])


class MixedTuple(Mixed):
    """`(%a, 4)`."""

    brackets = "()"


class NextRegion(Element):
    """The op's next region. With `explicit`, its terminator is always written."""

    def __init__(self, explicit: str = "") -> None:
        self.explicit = bool(explicit)

    def starts(self, parser: Parser) -> bool:
        return parser.at_brace()

    def read(self, parser: Parser, draft: Draft) -> None:
        region = parser.region(draft.arguments, isolated=draft.syntax.isolated)
        draft.arguments = []
        draft.op.regions.append(region)
        ends_with = draft.syntax.ends_with
        if not region.blocks and (ends_with or draft.syntax.unterminated):
            region.blocks.append(Block())
        if ends_with:
            _terminate(region.blocks[-1], Op(ends_with, line=draft.op.line, column=draft.op.column))

    def write(self, view: View) -> None:
        if not view.regions:
            raise Lossy
        region = view.regions.pop()
        ends_with = view.syntax.ends_with
        if (ends_with or view.syntax.unterminated) and len(region.blocks) != 1:
            raise Lossy
        is_implied = False
        if ends_with:
            ops = region.blocks[0].ops
            if not ops or ops[-1].name != ends_with:
                raise Lossy
            last = ops[-1]
            has_more = last.operands or last.attributes or last.regions or last.location
            is_implied = not (self.explicit or has_more or last.properties or last.results)
        view.pieces.append(Body(region, label=not view.named, terminator=not is_implied))
        view.named = False


def _terminate(block: Block, terminator: Op) -> None:
    from ._dialects import syntax_of  # The dialects are made of this module's elements.

    last = syntax_of(block.ops[-1].name) if block.ops else None
    if last and last.terminator:
        return
    if (own := syntax_of(terminator.name)) and own.unterminated:
        terminator.regions.append(Region([Block()]))
    block.ops.append(terminator)


class Else(NextRegion):
    """` else {...}`, or nothing for a region without blocks."""

    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept_word("else"):
            super().read(parser, draft)
        else:
            draft.op.regions.append(Region())

    def write(self, view: View) -> None:
        if view.regions and not view.regions[-1].blocks:
            view.regions.pop()
        else:
            view.write(" else ")
            super().write(view)


def read_assignments(parser: Parser) -> tuple[list[Use], list[Use]]:
    """The names on the left and the values on the right of `(%a = %x, %b = %y)`."""

    def assignment() -> tuple[Use, Use]:
        name = parser.use()
        parser.expect("=")
        return name, parser.use()

    pairs = parser.enclosed("()", assignment)
    return [name for name, _ in pairs], [value for _, value in pairs]


def assignments(view: View, arguments: list[Value], values: list[Value]) -> str:
    pairs = zip(map(view.names.of, arguments), map(view.names.of, values), strict=True)
    return "(" + ", ".join(f"{name} = {value}" for name, value in pairs) + ")"


def typed_arguments(names: list[Use], types: list[str], offset: int) -> list[Argument]:
    if len(names) != len(types):
        raise Fault(f"{len(names)} values have {len(types)} types", offset)
    return list(map(Argument, names, types))


def read_carried(parser: Parser, draft: Draft, keyword: str, group: str) -> None:
    """`keyword(%a = %x) -> (types)`, if it is next: the values that a loop carries and returns."""
    start = parser.position
    if parser.accept_word(keyword):
        names, draft.uses[group] = read_assignments(parser)
        types = parser.result_types() if parser.accept("->") else []
        draft.types[group] = draft.types["results"] = types
        draft.arguments += typed_arguments(names, types, start)


def write_carried(view: View, keyword: str, group: str, arguments: list[Value]) -> None:
    values = view.groups[group]
    if types_of(values) != types_of(view.op.results):
        raise Lossy
    if values:
        view.write(f" {keyword}{assignments(view, arguments, values)} -> ({type_list(values)})")


COMMON_DIRECTIVES = (Signature, Results, Successor, Mixed, MixedTuple, NextRegion, Else)
