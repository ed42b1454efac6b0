"""The func dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _literals, types
from .._brackets import Fault, split_list
from .._elements import NextRegion
from .._forms import Argument, Draft, Element, View
from .._properties import ATTRIBUTE, SYMBOL_NAME, SYMBOL_REFERENCE, UNIT, Keywords, Lossy
from .._syntax import Dialect
from ..ir import Region

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("func")


@dialect.directive
class FunctionSignature(Element):
    """`(%a: i32 {attributes}) -> (i32 {attributes})`. A declaration need not name its arguments."""

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position

        def result() -> tuple[str, str]:
            return parser.type(), _literals.entries(parser.dictionary() if parser.at("{") else {})

        def argument() -> tuple[str, str]:
            use = parser.use() if parser.at("%") else None
            if use:
                parser.expect(":")
            type, attributes = result()
            location = parser.location()
            if use:
                draft.arguments.append(Argument(use, type, location))
            return type, attributes

        inputs = parser.enclosed("()", argument)
        if len(draft.arguments) not in (0, len(inputs)):
            raise Fault("either every argument has a name, or none", start)
        results = []
        if parser.accept("->"):
            results = parser.enclosed("()", result) if parser.at("(") else [(parser.type(), "{}")]
        properties = draft.op.properties
        properties["function_type"] = types.function_text(
            [type for type, _ in inputs], [type for type, _ in results]
        )
        for name, items in (("arg_attrs", inputs), ("res_attrs", results)):
            if any(attributes != "{}" for _, attributes in items):
                properties[name] = f"[{', '.join(attributes for _, attributes in items)}]"

    def write(self, view: View) -> None:
        parts = types.function(view.take("function_type"))
        if parts is None or len(view.regions) != 1:
            raise Lossy
        inputs, results = parts
        attributes = _take_dictionaries(view, "arg_attrs", len(inputs))
        if view.regions[0].blocks:
            arguments = view.name_arguments(list(inputs), located=len(inputs))
            view.write(f"({', '.join(map(view.names.declaration, arguments, attributes))})")
        else:
            view.write(f"({_annotated(inputs, attributes)})")
        attributes = _take_dictionaries(view, "res_attrs", len(results))
        if len(results) == 1 and not attributes[0] and not results[0].startswith("("):
            view.write(f" -> {results[0]}")
        elif results:
            view.write(f" -> ({_annotated(results, attributes)})")


def _take_dictionaries(view: View, name: str, count: int) -> list[str]:
    if name not in view.properties:
        return [""] * count
    items = split_list(view.take(name)[1:-1])
    if len(items) != count or set(items) <= {"{}"} or not all(i.startswith("{") for i in items):
        raise Lossy
    return ["" if item == "{}" else item for item in items]


def _annotated(types: tuple[str, ...], attributes: list[str]) -> str:
    return ", ".join(
        f"{type} {more}".rstrip() for type, more in zip(types, attributes, strict=True)
    )


@dialect.directive
class FunctionBody(NextRegion):
    """The body, which a declaration does not have."""

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position
        if not parser.at_brace():
            draft.op.regions.append(Region())
            return
        super().read(parser, draft)
        if not draft.op.regions[0].blocks:
            raise Fault("a function's body cannot be empty", start)

    def write(self, view: View) -> None:
        if view.regions[0].blocks:
            view.write(" ")
            super().write(view)
        else:
            view.regions.pop()


VISIBILITY = Keywords({word: f'"{word}"' for word in ("public", "private", "nested")})
ANNOTATIONS = {"arg_attrs": ATTRIBUTE, "res_attrs": ATTRIBUTE}

dialect.op(
    "func",
    "->",
    "{ $sym_visibility} $sym_name@FunctionSignature()$attributes@FunctionBody()",
    {
        "sym_name": SYMBOL_NAME,
        "sym_visibility": VISIBILITY,
        "function_type": ATTRIBUTE,
        "no_inline": UNIT,
        **ANNOTATIONS,
    },
    isolated=True,
    were_attributes="no_inline",
)
dialect.op("return", "values* ->", "$attrs{ $values : !values}", terminator=True)
dialect.op(
    "call",
    "arguments* -> results*",
    " $callee($arguments)$attrs : @Signature()",
    {"callee": SYMBOL_REFERENCE, "no_inline": UNIT, **ANNOTATIONS},
    were_attributes="no_inline arg_attrs res_attrs",
)
dialect.op(
    "call_indirect",
    "callee, arguments*: inputs(callee) -> results*: results(callee)",
    " $callee($arguments)$attrs : !callee",
    ANNOTATIONS,
    were_attributes="arg_attrs res_attrs",
)
dialect.op("constant", "-> result", "$attrs $value : !result", {"value": SYMBOL_REFERENCE})
