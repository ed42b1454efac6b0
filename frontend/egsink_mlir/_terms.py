"""Turns the text of one type or attribute, a term, into its canonical text."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from lark import Lark, Token, Transformer_NonRecursive, UnexpectedInput, v_args
from lark.exceptions import VisitError

from . import _literals, types
from ._brackets import STRING, Fault, closing

_TO_MASK = re.compile(
    rf"{STRING}|//.*|(?P<dialect>[!#][\w$.-]++<)"
    r"|\b(?:(?P<elements>(?:dense|sparse|dense_resource)\s*<)|(?P<location>loc\s*\()"
    r"|(?P<distinct>distinct\s*\[\s*\d+\s*\]\s*<))"
)
_DEFAULT_TYPE = re.compile(r"^(-?\d+|-?\d+\.\S*) : [if]64$")
_IDENTITY_MAP = re.compile(r"affine_map<(\([^()]*\)) -> \1>")
_VARIABLE = re.compile(r"\{(.*?)\}")


@cache
def _grammar() -> Lark:
    return Lark.open(
        "_terms.lark",
        rel_to=__file__,
        parser="lalr",
        start=["type", "attribute"],
        g_regex_flags=re.ASCII,
    )


def canonical(text: str, kind: str, expand: Callable[[str], str]) -> str:
    """`kind` is `type` or `attribute`, and `expand` gives an alias's text. Raises Fault."""
    try:
        tree = _grammar().parse(_masked(text), start=kind)
        return _Spelling(text, expand).transform(tree)
    except UnexpectedInput as error:
        raise Fault(f"malformed {kind}", max(error.pos_in_stream or 0, 0)) from None
    except VisitError as error:
        raise error.orig_exc from None


def _masked(text: str) -> str:
    """The text with each body that the grammar does not cover as one token of the same length."""
    pieces = []
    done = position = 0
    while match := _TO_MASK.search(text, position):
        position = match.end()
        if match.lastgroup:
            start = match.start()
            position = closing(text, position - 1 if match["distinct"] else start)
            first = text[start] if match["dialect"] else "&" if match["elements"] else "^"
            pieces += [text[done:start], first, "~" * (position - start - 1)]
            done = position
    return "".join([*pieces, text[done:]])


def _without_default_type(attribute: str) -> str:
    return _DEFAULT_TYPE.sub(r"\1", attribute)


@v_args(inline=True)
class _Spelling(Transformer_NonRecursive[Token, str]):
    """One method for each rule of the grammar."""

    def __init__(self, text: str, expand: Callable[[str], str]) -> None:
        super().__init__(visit_tokens=False)
        self._text = text
        self._expand = expand

    def _original(self, token: Token) -> str:
        return self._text[token.start_pos : token.end_pos]

    def scalar(self, word: Token) -> str:
        if re.match(r"[bt]?f\d", word) and not types.is_float(word):
            raise Fault(f"unknown type '{word}'", word.start_pos or 0)
        return str(word)

    def name(self, name: Token, type: str | None = None) -> str:
        text = str(name) if "." in name else self._expand(str(name))
        return f"{text} : {type}" if type else text

    def masked(self, token: Token, type: str | None = None) -> str:
        return f"{self._original(token)} : {type}" if type else self._original(token)

    def types(self, *items: str) -> list[str]:
        return list(items)

    results = names = strides = types

    def function(self, inputs: list[str], results: list[str]) -> str:
        return types.function_text(inputs, results)

    def container(self, kind: str, items: list[str]) -> str:
        return f"{kind}<{', '.join(items)}>"

    def shaped(self, kind: str, sizes: str | None, element: str, *extras: str) -> str:
        if kind == "memref":
            spelled = map(_without_default_type, extras)
            extras = tuple(e for e in spelled if e != "0" and not _IDENTITY_MAP.fullmatch(e))
        return f"{kind}<{''.join((sizes or '').split())}{', '.join([element, *extras])}>"

    def number(self, literal: str, type: str | None) -> str:
        return _literals.number("".join(literal.split()), type)

    def string(self, literal: Token, type: str | None) -> str:
        return _literals.string(str(literal)) + (f" : {type}" if type else "")

    def symbol(self, *path: Token) -> str:
        return "::".join(map(_literals.symbol, path))

    def elements(self, token: Token, type: str) -> str:
        return _literals.elements(self._original(token), type)

    def array(self, *items: str) -> str:
        return f"[{', '.join(map(_without_default_type, items))}]"

    def entry(self, key: Token, value: str | None) -> tuple[str, str]:
        return _literals.unquoted(key) if key[0] == '"' else str(key), value or "unit"

    def dictionary(self, *entries: tuple[str, str]) -> str:
        if len(dict(entries)) < len(entries):
            raise Fault("this dictionary has the same key twice")
        return _literals.entries(dict(entries))

    def dense_array(self, type: str, *items: str) -> str:
        numbers = [_literals.bare_number("".join(item.split()), type) for item in items]
        return _literals.dense_array(type, numbers)

    def strided(self, strides: list[str], offset: str | None) -> str:
        suffix = f", offset: {offset}" if offset and offset != "0" else ""
        return f"strided<[{', '.join(strides)}]{suffix}>"

    # An affine expression keeps its tree. Its variables wait in braces until the map renames them.

    def variable(self, name: str) -> str:
        return f"{{{name}}}"

    def natural(self, literal: str) -> str:
        return str(int(literal, 16 if "x" in literal else 10))

    def negation(self, operand: str) -> str:
        return f"-{operand}"

    def parentheses(self, inner: str) -> str:
        return f"({inner})"

    def sum(self, *parts: str) -> str:
        return " ".join(parts)

    constraint = sum

    def inputs(
        self, dimensions: list[str], symbols: list[str] | None
    ) -> tuple[list[str], list[str]]:
        return dimensions, symbols or []

    def affine_map(self, inputs: tuple[list[str], list[str]], *results: str) -> str:
        return f"affine_map<{_renamed(*inputs, '->', results)}>"

    def affine_set(self, inputs: tuple[list[str], list[str]], *constraints: str) -> str:
        return f"affine_set<{_renamed(*inputs, ':', constraints)}>"


def _renamed(dimensions: list[str], symbols: list[str], arrow: str, body: tuple[str, ...]) -> str:
    new_dimensions = [f"d{i}" for i in range(len(dimensions))]
    new_symbols = [f"s{i}" for i in range(len(symbols))]
    names = dict(zip(map(str, dimensions + symbols), new_dimensions + new_symbols, strict=True))
    if len(names) < len(dimensions + symbols):
        raise Fault("an affine map or set names the same variable twice")
    try:
        renamed = _VARIABLE.sub(lambda match: names[match[1]], ", ".join(body))
    except KeyError as error:
        raise Fault(f"{error} is not a dimension or symbol here") from None
    suffix = f"[{', '.join(new_symbols)}]" if symbols else ""
    return f"({', '.join(new_dimensions)}){suffix} {arrow} ({renamed})"
