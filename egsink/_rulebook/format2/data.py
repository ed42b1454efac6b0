"""Translates lists, dictionaries, attributes, types and flags, for a query or for an action."""

from __future__ import annotations

import json
import re

from egsink._base.flags import BITS, FAST_MATH, bits_of
from egsink._rulebook.format2.draft import Draft
from egsink._rulebook.sexp import Expression, Form, did_you_mean, form, head, is_variable, show
from egsink._terms.data import FIRST_SHAPED, MODULUS, MULTIPLIER, SHAPED_KINDS
from egsink._terms.terms import FLOAT_TYPES, INDEX
from egsink_mlir import types

NIL = form("Nil")
HEADS = ("[", "{", "Integer", "Array", "Struct", *SHAPED_KINDS)
_READERS = ("length", "item")
_FLOAT_LIKE = re.compile(r"[bt]?f(\d\d|\dE)")
_KEY = re.compile(r"[A-Za-z_][\w.$]*", re.ASCII)


class DataTranslator:
    def __init__(self, draft: Draft, *, builds: bool) -> None:
        self._draft = draft
        self._builds = builds
        self._elements: dict[str, Expression] = {}
        self._built: dict[str, str] = {}

    def any(self, written: Form) -> Expression:
        """For a list that starts with one of `HEADS`."""
        if head(written) in SHAPED_KINDS:
            return self.type(written)
        if head(written) == "[":
            return self.numbers(written)
        return self.dictionary(written) if head(written) == "{" else self.attribute(written)

    def is_reader(self, written: Expression) -> bool:
        """Whether an action reads a list here, which only a query can."""
        return self._builds and head(written) in _READERS

    def number(self, written: Expression) -> Expression:
        if isinstance(written, str):
            return written
        draft = self._draft
        if head(written) in SHAPED_KINDS:
            return self.type(written)
        if head(written) not in _READERS:
            return draft.term(written, *written[:1], *map(self.number, written[1:]))
        draft.is_needed = True
        lists, numbers = map(self._existing, written[1:2]), map(self.number, written[2:])
        return draft.bound(written, "number", draft.term(written, written[0], *lists, *numbers))

    def _existing(self, written: Expression) -> Expression:
        if isinstance(written, Form):
            cause = "only a list that the rule has matched can be read here; state this one in a"
            raise self._draft.error(f"{cause} relation, and let a second rule go on", written)
        return written

    def split(self, written: Form) -> tuple[list[Expression], Expression | None]:
        """The items in brackets, and what follows an `&`."""
        self._draft.is_needed = True
        items = written[1:]
        if "&" not in items:
            return items, None
        if items.index("&") != len(items) - 2:
            raise self._draft.error("expected one item after '&', for the rest", written, "&")
        return items[:-2], items[-1]

    def numbers(self, written: Expression) -> Expression:
        if isinstance(written, str):
            return written
        if head(written) != "[":
            return self._draft.term(written, *written[:1], *map(self.numbers, written[1:]))
        items, rest = self.split(written)
        return self.of_numbers(written, [*map(self.number, items)], rest)

    def of_numbers(
        self, where: Expression, items: list[Expression], rest: Expression | None = None
    ) -> Expression:
        built = NIL if rest is None else self.numbers(rest)
        for item in reversed(items):
            built = self._draft.term(where, "Item", item, built)
        return built

    def dictionary(self, written: Expression) -> Expression:
        draft = self._draft
        if head(written) != "{":
            raise draft.error("expected {NAME VALUE ...}", written)
        assert isinstance(written, Form)
        items, rest = self.split(written)
        if len(items) % 2:
            raise draft.error("each name in { } needs a value", written, items[-1])
        values: dict[str, Expression] = {}
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key, str) or not _KEY.fullmatch(key) or key in values:
                raise draft.error("expected the name of an attribute, each once", written, key)
            values[key] = self.attribute(value)
        built = NIL if rest is None else rest
        for key in sorted(values, reverse=True):
            if rest is None or self._builds:
                built = draft.term(written, "Entry", f'"{key}"', values[key], built)
            else:
                whole = draft.fresh("attributes")
                draft.need(written, "entry", whole, f'"{key}"', values[key], built)
                built = whole
        return built

    def attribute(self, written: Expression) -> Expression:
        draft, name = self._draft, head(written)
        if isinstance(written, str):
            if written[0] == "@" or written in ("true", "false", "unit"):
                return form("Text", json.dumps(written))
            if written[0] == '"':
                return form("Text", written)
            return written if is_variable(written) else form("Integer", written, "64")
        draft.is_needed = True
        if name == "[":
            return draft.term(written, "Array", self.numbers(written), "64")
        if name in ("Integer", "Array") and len(written) in (2, 3):
            content = (self.number if name == "Integer" else self.numbers)(written[1])
            return draft.term(written, name, content, self.type([*written, "i64"][2]))
        if name == "Struct" and len(written) == 3:
            fields = written[2] if isinstance(written[2], str) else self.dictionary(written[2])
            return draft.term(written, name, written[1], fields)
        if name == "Text":
            return written
        forms = "(Integer K), (Array LIST), (Struct NAME {...}) or (Text STRING)"
        raise draft.error(f"expected a number, a list, a symbol, a string, {forms}", written)

    def type(self, written: Expression) -> str:
        """A variable or a number."""
        draft = self._draft
        if isinstance(written, str):
            return self._scalar(written)
        if head(written) not in SHAPED_KINDS or len(written) != 3:
            raise draft.error("expected a type, such as i32 or (tensor SHAPE ELEMENT)", written)
        draft.is_needed = True
        if self._builds and show(written) in self._built:
            return self._built[show(written)]
        kind, element, number = head(written), self.type(written[2]), draft.fresh("type")
        shape = self.numbers(written[1])
        if not self._builds:
            draft.need(written, "Type", number, f'"{kind}"', shape, element)
            return number
        parts = form("Item", str(SHAPED_KINDS.index(kind)), form("Item", element, shape))
        draft.need(written, "=", number, form("+", str(FIRST_SHAPED), self._hash(parts)))
        draft.act(written, "Type", number, f'"{kind}"', shape, element)
        self._elements[number], self._built[show(written)] = element, number
        return number

    def element_of(self, where: Expression, type: str) -> Expression:
        if type not in self._elements:
            element = self._elements[type] = self._draft.fresh("element")
            self._draft.need(where, "Type", type, "_", "_", element)
        return self._elements[type]

    def _scalar(self, name: str) -> str:
        draft = self._draft
        if name in FLOAT_TYPES:
            draft.is_needed = True
            draft.need(name, "type-named", f"{name}~type", f'"{name}"')
            return f"{name}~type"
        width = types.integer_width(name)
        if (width or 0) > 64 or width == 0 or _FLOAT_LIKE.match(name) or "<" in name:
            known = "i1 to i64, index, f16, bf16, f32, f64 and (tensor SHAPE ELEMENT)"
            raise draft.error(f"a rule cannot name the type '{name}', only {known}", name)
        return str(INDEX) if name == "index" else str(width or name)

    def _hash(self, items: Expression) -> Expression:
        """As `hash-of` in rules/core/data.egg."""
        if items == NIL:
            return "0"
        if head(items) != "Item":
            return self._draft.bound(items, "hash", form("hash-of", self._existing(items)))
        shifted = form("*", self._hash(items[2]), str(MULTIPLIER))
        item = form("+", form("%", items[1], str(MODULUS)), "2")
        return form("%", form("+", shifted, item), str(MODULUS))

    def flags(self, written: Expression) -> str:
        """What `:attributes` is for an op that has these flags."""
        draft, number = self._draft, self._draft.fresh("attributes")
        draft.is_needed = True
        names, own = (
            self.split(written)
            if isinstance(written, Form) and head(written) == "["
            else ([], written)
        )
        for name in (name for name in names if name not in (*BITS, "fast")):
            hint = did_you_mean(show(name), [*BITS, "fast"])
            raise draft.error(f"no flag is named '{show(name)}'{hint}", written, name)
        bits = str(bits_of(map(show, names)))
        if self._builds:
            draft.need(written, "=", number, form("-", "0", form("|", bits, own or "0")))
            return number
        draft.need(written, "<=", number, "0")
        held: Expression = draft.bound(written, "flags", own or "_")
        draft.need(written, "=", held, form("-", "0", number))
        if not FAST_MATH.isdisjoint(names) or "fast" in names:
            draft.need(written, "granted-flags", "granted~flags")
            held = form("|", held, "granted~flags")
        if names:
            draft.need(written, "=", bits, form("&", bits, held))
        return number
