"""Reads tokens, types and attributes from a position in the text.

What comes next in MLIR depends on the op being read, so there is no separate pass for tokens.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from . import _literals, _plain_terms
from ._brackets import STRING, Fault, closing
from .types import function

T = TypeVar("T")

Use = tuple[str, int]
"""A value's name without the `%`, and the offset where it is read."""

SUFFIX = r"(?:[0-9]++|[A-Za-z_$.-][\w$.-]*+)"
_BLANK = r"[\s\0]*+(?://.*+[\s\0]*+)*+"
_WORD = r"[A-Za-z_][\w$.]*+"
_NUMBER = r"(?:0x[0-9a-fA-F]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?)"
_SCALAR = r"(?:index|i[0-9]{1,8}|f16|f32|f64)"

_EXPANSION_ALLOWANCE = 8_000_000
"""Characters that aliases may expand to, on top of 16 times the input."""
_SMALL_GROWTH = 1000
"""A term that aliases grow by less than this is charged once, however often it is used."""


def token(pattern: str) -> re.Pattern[str]:
    """A pattern for `Scanner.match`."""
    return re.compile(f"({pattern}){_BLANK}", re.ASCII)


_skip = re.compile(_BLANK, re.ASCII).match
WORD = token(_WORD)
QUOTED = token(STRING)
_USE = token(rf"%{SUFFIX}(?:#[0-9]++)?")
_INTEGER = token(r"-?(?:0x[0-9a-fA-F]{1,64}+|[0-9]{1,64}+)(?![\w.])")
_SYMBOL = token(rf"@(?:{_WORD}|{STRING})")
_FLAT_TYPE = token(r"\w++(?:<[^<>]*+>)?")
_PLAIN_TYPE = re.compile(
    rf"{_SCALAR}|(?:memref|tensor|vector)<(?:(?:\d{{1,18}}|\?)x)*{_SCALAR}>", re.ASCII
)
_PLAIN_NUMBER = token(rf"(-?{_NUMBER}) : ({_SCALAR})\b")
_HEAD = re.compile(
    rf"(?P<opens>[!#][\w$.-]++<|(?:loc\s*\(|distinct\s*\[\s*\d+\s*\]\s*<)|[\[{{(]"
    r"|(?:memref|tensor|vector|tuple|complex|affine_map|affine_set|strided|array|dense|sparse"
    r"|dense_resource)\s*<)"
    rf"|[!#][\w$.-]++|(?:-\s*)?{_NUMBER}|{STRING}|\w++"
    rf"|@(?:{_WORD}|{STRING})(?:\s*::\s*@(?:{_WORD}|{STRING}))*+",
    re.ASCII,
)
_MAY_HAVE_A_TYPE = re.compile(r'[-0-9"]|#[\w$-]*+[.<]|dense|sparse')
_NEXT = re.compile(r"[%^@!#]?[\w$.]{1,40}|.")


class Scanner:
    """`position` is always at a token, past any blanks and comments. Methods raise Fault."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.aliases: dict[str, str] = {}
        self._canonical: dict[str, dict[str, str]] = {"type": {}, "attribute": {}}
        self._types = self._canonical["type"]
        self._allowance = _EXPANSION_ALLOWANCE + 16 * len(text)
        self.move_to(0)

    def move_to(self, offset: int) -> None:
        self.position = self._after_blanks(offset)

    def _after_blanks(self, offset: int) -> int:
        return _skip(self.text, offset).end()  # type: ignore[union-attr]

    def fail(self, wanted: str) -> NoReturn:
        found = _NEXT.match(self.text, self.position)
        if found is None:
            raise Fault(f"expected {wanted}, but the text ends", len(self.text.rstrip()))
        raise Fault(f"expected {wanted}, found {found[0]!r}", self.position)

    # Tokens

    def at(self, prefix: str) -> bool:
        return self.text.startswith(prefix, self.position)

    def at_brace(self) -> bool:
        return self.at("{") and not self.at("{-#")

    def match(self, pattern: re.Pattern[str]) -> str | None:
        """Reads a token if it is next."""
        found = pattern.match(self.text, self.position)
        if found is None:
            return None
        self.position = found.end()
        return found[1]

    def accept(self, mark: str) -> bool:
        """Reads this punctuation if it is next."""
        if not self.text.startswith(mark, self.position):
            return False
        self.position = _skip(self.text, self.position + len(mark)).end()  # type: ignore[union-attr]
        return True

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            self.fail(f"'{mark}'")

    def peek_word(self) -> str | None:
        found = WORD.match(self.text, self.position)
        return found[1] if found else None

    def accept_word(self, word: str) -> bool:
        return self.at(word) and self.peek_word() == word and self.accept(word)

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            self.fail(f"'{word}'")

    def separated(self, item: Callable[[], T]) -> list[T]:
        """One or more items with commas between."""
        items = [item()]
        while self.accept(","):
            items.append(item())
        return items

    def enclosed(self, brackets: str, item: Callable[[], T]) -> list[T]:
        """Any number of items in a pair of brackets, such as `()`."""
        self.expect(brackets[0])
        if self.accept(brackets[1]):
            return []
        items = self.separated(item)
        self.expect(brackets[1])
        return items

    def bracketed(self) -> str:
        """The text up to the end of the next group of brackets, as it is."""
        start = self.position
        end = closing(self.text, start)
        self.move_to(end)
        return self.text[start:end]

    def use(self) -> Use:
        start = self.position
        found = _USE.match(self.text, start) or self.fail("a value")
        self.position = found.end()
        return found[1][1:].removesuffix("#0"), start

    def uses(self) -> list[Use]:
        """Any number of values. A comma that no value follows is left unread."""
        uses = []
        before_comma = self.position
        while self.at("%"):
            uses.append(self.use())
            before_comma = self.position
            if not self.accept(","):
                break
        self.position = before_comma
        return uses

    def integer(self, bits: int = 64) -> int:
        """A signed integer of at most that many bits."""
        start = self.position
        literal = self.match(_INTEGER) or self.fail("an integer")
        value = int(literal, 16 if "x" in literal else 10)
        if not -(2 ** (bits - 1)) <= value < 2 ** (bits - 1):
            raise Fault(f"{literal} is too large here", start)
        return value

    def spelled(self, start: int, spell: Callable[..., str], *arguments: str) -> str:
        """Calls a function whose faults are relative to `start`."""
        try:
            return spell(*arguments)
        except Fault as fault:
            raise Fault(fault.cause, start + fault.offset) from None

    def string(self) -> str:
        start = self.position
        return self.spelled(start, _literals.string, self.match(QUOTED) or self.fail("a string"))

    def symbol(self) -> str:
        start = self.position
        return self.spelled(start, _literals.symbol, self.match(_SYMBOL) or self.fail("a symbol"))

    def location(self) -> str | None:
        if not (self.at("loc") and self.peek_word() == "loc"):
            return None
        self.accept("loc")
        return "loc" + (self.bracketed() if self.at("(") else self.fail("'('"))

    # Types and attributes

    def type(self) -> str:
        flat = _FLAT_TYPE.match(self.text, self.position)
        if flat and (known := self._types.get(flat[1])):
            self.position = flat.end()
            return known
        return self._term("type")

    def types(self) -> list[str]:
        return self.separated(self.type)

    def result_types(self) -> list[str]:
        """What follows an arrow: one type, or a list in parentheses."""
        return self.enclosed("()", self.type) if self.at("(") else [self.type()]

    def signature(self) -> tuple[list[str], list[str]]:
        """The inputs and results of a function type."""
        if self.at("!"):
            start = self.position
            if parts := function(self.type()):
                return list(parts[0]), list(parts[1])
            raise Fault("expected a function type", start)
        inputs = self.enclosed("()", self.type)
        self.expect("->")
        return inputs, self.result_types()

    def attribute(self) -> str:
        start = self.position
        if plain := _PLAIN_NUMBER.match(self.text, start):
            self.position = plain.end()
            return self.spelled(start, _literals.number, plain[2], plain[3])
        return self._term("attribute")

    def dictionary(self) -> dict[str, str]:
        entries: dict[str, str] = {}

        def entry() -> None:
            start = self.position
            key = self.match(WORD) or _literals.unquoted(
                self.string() if self.at('"') else self.fail("an attribute's name")
            )
            if not key or key in entries:
                raise Fault(f"the attribute name '{key}' is empty or given twice", start)
            entries[key] = self.attribute() if self.accept("=") else "unit"

        self.enclosed("{}", entry)
        return entries

    def dictionary_or_alias(self) -> dict[str, str]:
        if not self.at("#"):
            return self.dictionary()
        start = self.position
        inner = Scanner(self.attribute())
        inner.aliases = self.aliases
        try:
            return inner.dictionary()
        except Fault:
            raise Fault("expected a dictionary", start) from None

    def _term(self, kind: str) -> str:
        start = self.position
        end = self._end_of_head(start, kind)
        colon = self._after_blanks(end)
        if self.text.startswith(":", colon) and _MAY_HAVE_A_TYPE.match(self.text, start):
            end = self._end_of_head(self._after_blanks(colon + 1), "type")
        self.move_to(end)
        return self.canonical(self.text[start:end], kind, start)

    def _end_of_head(self, start: int, kind: str) -> int:
        """Where a term ends, apart from any `: type` after it."""
        self.position = start
        head = _HEAD.match(self.text, start) or self.fail(
            "a type" if kind == "type" else "an attribute"
        )
        if not head["opens"]:
            return head.end()
        end = closing(self.text, head.end() - 1 if head[0][0] == "d" else start)
        if head[0] != "(":
            return end
        self.move_to(end)
        self.expect("->")
        if self.at("("):
            return closing(self.text, self.position)
        return self._end_of_head(self.position, "type")

    def canonical(self, text: str, kind: str, start: int) -> str:
        """The canonical text of a whole term, with faults reported from `start`."""
        known = self._canonical[kind].get(text)
        if known is not None:
            return known
        if _PLAIN_TYPE.fullmatch(text) or (kind != "type" and text in ("true", "false")):
            result = text
        else:
            result = self.spelled(start, self._parsed, text, kind)
        if len(result) < len(text) + _SMALL_GROWTH:
            self._canonical[kind][text] = result
        return result

    def _parsed(self, text: str, kind: str) -> str:
        if (_plain_terms.TYPE if kind == "type" else _plain_terms.ATTRIBUTE).fullmatch(text):
            return text
        if kind != "type" and (dense := _plain_terms.ELEMENTS.fullmatch(text)):
            return _literals.elements(dense[1], dense[2])
        from ._terms import canonical

        allowance = self._allowance
        result = canonical(text, kind, self._expand)
        if self._allowance < allowance and result.endswith((">", "]", "}", ")")):
            try:
                closing(result, 0)
            except Fault as fault:  # Aliases can nest deeper than any one of them does.
                raise Fault(fault.cause) from None
        return result

    def _expand(self, alias: str) -> str:
        if alias not in self.aliases:
            raise Fault(f"the alias {alias} is not defined")
        text = self.aliases[alias]
        if text.startswith("loc("):
            return alias
        self._allowance -= len(text)
        if self._allowance < 0:
            raise Fault(f"aliases such as {alias} expand to too much text")
        return text
