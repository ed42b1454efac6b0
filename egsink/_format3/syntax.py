"""What patterns and expressions share in their written form."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from egsink._dataflow.kinds import REGIONS
from egsink._dialects.entry import Entry
from egsink._dialects.registry import Dialects
from egsink._rulebook.sexp import Expression, Form, Source, did_you_mean, head, split_options
from egsink_mlir import types
from egsink_mlir.errors import SourceError

_INTEGER = re.compile(r"-?\d{1,20}")
_FLOAT = re.compile(r"-?(?:\d+\.\d*(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+|inf)|nan")
_ELEMENT = re.compile(r"u?i(?:1|2|4|8|16|32|64)")
_NAME = re.compile(r"[^\W\d][\w?!*'-]*")
NOT_LITERAL: Any = object()


class BuiltInSource(Source):
    """Its rules are tested, so they run without being watched."""


class Definition(NamedTuple):
    parameters: tuple[str, ...]
    code: Callable[[dict[str, Any]], Any]
    depth: int
    """Of the calls of definitions that it makes, with itself."""


class Written(NamedTuple):
    """An op."""

    name: Expression
    """A variable in `(op NAME ...)`, or else the name in quotes."""
    attributes: Form | None
    operands: list[Expression]
    options: dict[str, Expression]


class Syntax:
    """One command of a file."""

    def __init__(
        self, source: Source, command: Form, dialects: Dialects, definitions: dict[str, Definition]
    ) -> None:
        self.source, self.command = source, command
        self.dialects, self.definitions = dialects, definitions
        self.depth = 0
        """That of the deepest definition that it calls."""

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.source, BuiltInSource)

    def error(self, cause: str, where: Expression, item: Expression | None = None) -> SourceError:
        if isinstance(where, Form):
            return self.source.error(cause, where, item)
        return self.source.error(cause, self.command, where)

    def expect(self, written: Form, shape: str) -> list[Any]:
        """The items behind the head, if there are as many as in `shape`."""
        if len(written) != len(shape.split()) + 1:
            raise self.error(f"expected ({head(written)} {shape})", written)
        return written[1:]

    def count(self, written: Form, least: int, most: float) -> None:
        """Checks the number of a call's arguments, of which a list behind `&` may hold any."""
        lists = written.count("&")
        given = len(written) - 1 - 2 * lists
        if given > most or (given < least and not lists):
            span = "" if most == least else " or more" if most == math.inf else f" to {most}"
            takes = f"{least}{span} argument{'s' * (most != 1)}"
            raise self.error(f"'{head(written)}' takes {takes}, not {given}", written)

    def name(self, written: Expression) -> str:
        if isinstance(written, Form) or literal(written) is not NOT_LITERAL:
            raise self.error("expected the name of a variable", written)
        if not _NAME.fullmatch(written):
            raise self.error(f"'{written}' is no number, and cannot name a variable", written)
        return written

    def split(self, items: list[Expression], where: Form) -> tuple[list[Expression], Any]:
        """The items, and what follows an `&`."""
        if "&" not in items:
            return items, None
        if items.index("&") != len(items) - 2:
            raise self.error("expected one item after '&', for the rest", where, "&")
        return items[:-2], items[-1]

    def entries(self, written: Form) -> tuple[dict[str, Expression], Any]:
        items, rest = self.split(written[1:], written)
        keys = [key for key in items[::2] if isinstance(key, str)]
        if len(items) % 2 or len(set(keys)) != len(items) // 2:
            raise self.error("expected {NAME VALUE ...}, with each name once", written)
        return dict(zip(keys, items[1::2], strict=True)), rest

    def brackets(self, written: Expression, shape: str) -> list[Expression]:
        if head(written) != "[":
            raise self.error(f"expected {shape}", written)
        return [*written[1:]]

    def op(self, written: Form, allowed: tuple[str, ...]) -> Written:
        (first, *items), options = split_options(written, written, self.source, allowed)
        if first != "op":
            name: Expression = f'"{first}"'
        elif items:
            name = items.pop(0)
        else:
            raise self.error("expected (op NAME OPERAND...)", written)
        attributes = items.pop(0) if items and head(items[0]) == "{" else None
        assert not isinstance(attributes, str)
        if first != "op":
            self._check_op(written, attributes)
        return Written(name, attributes, items, options)

    def _check_op(self, written: Form, attributes: Form | None) -> None:
        entry = self.entry(head(written), written)
        if entry.constant or entry.form:
            how = "a constant as (Splat K), a branch as (if ...) and a loop as (for ...)"
            raise self.error(f"write {how}", written)
        if entry.back_end is None and entry.role is None:
            cause = f"format 3 is for StableHLO; write a rule on '{head(written)}' in format 2"
            raise self.error(cause, written)
        for key in self.entries(attributes)[0] if attributes else ():
            if key not in entry.understood and key != REGIONS and "." not in key:
                hint = did_you_mean(key, entry.understood)
                raise self.error(f"this op has no '{key}'{hint}", attributes or written, key)

    def entry(self, name: str, where: Form) -> Entry:
        if (entry := self.dialects.entry(name)) is None:
            hint = did_you_mean(name, self.dialects.names(name.partition(".")[0]))
            raise self.error(f"no dialect describes '{name}'{hint}", where, name)
        return entry

    def loop(self, written: Form) -> tuple[list[str], list[Expression], list[Expression]]:
        """The counter and the variables; the bounds and the first values; the next values."""
        shape = "(for [COUNTER LOWER UPPER STEP] [VARIABLE FIRST ...] NEXT...)"
        header, pairs = (self.brackets(each, shape) for each in [*written, written, written][1:3])
        if len(header) != 4 or not pairs or len(pairs) != 2 * (len(written) - 3):
            raise self.error(f"expected {shape}", written)
        names = [self.name(each) for each in (header[0], *pairs[::2])]
        return names, header[1:] + pairs[1::2], written[3:]


def is_op(written: Expression) -> bool:
    return head(written) == "op" or "." in head(written)


def literal(atom: str) -> Any:
    if atom[0] == '"':
        return re.sub(r"\\(.)", r"\1", atom[1:-1])
    if _INTEGER.fullmatch(atom):
        return int(atom)
    if _FLOAT.fullmatch(atom):
        return float(atom)
    if atom in ("true", "false"):
        return atom == "true"
    return atom if _ELEMENT.fullmatch(atom) or types.is_float(atom) else NOT_LITERAL
