"""S-expressions that remember where they were written."""

from __future__ import annotations

import difflib
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from egsink_mlir.errors import SourceError

MAX_DEPTH = 64

_TOKEN = re.compile(r';[^\n]*|"(?:[^"\\\n]|\\.)*"|[^\s();"]+|\S')
_TOKEN_OF_FORMAT_2 = re.compile(r';[^\n]*|"(?:[^"\\\n]|\\.)*"|[^\s();"\[\]{}]+|\S')
_FORMAT = re.compile(r"(?:\s|;.*\n)*+\(\s*format\s+([0-9]{1,9})\s*\)")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


class Form(list["Expression"]):
    """A list in parentheses. One in brackets or braces starts with the item `[` or `{`."""

    offset = 0
    end = sys.maxsize


Expression: TypeAlias = "str | Form"


def form(*items: Expression) -> Form:
    return Form(items)


@dataclass(frozen=True)
class Source:
    file: str
    text: str

    @cached_property
    def format(self) -> int:
        stated = _FORMAT.match(self.text)
        return int(stated[1]) if stated else 1

    @property
    def _tokens(self) -> re.Pattern[str]:
        return _TOKEN if self.format == 1 else _TOKEN_OF_FORMAT_2

    @property
    def _brackets(self) -> dict[str, str]:
        return {"(": ")"} if self.format == 1 else _BRACKETS

    def error(self, cause: str, where: Form, item: Expression | None = None) -> SourceError:
        """Points at a list, or at one of its items."""
        return SourceError.at(cause, self.file, self.text, self._offset(where, item))

    def _offset(self, where: Form, item: Expression | None) -> int:
        """Atoms are plain strings, which keeps reading fast, so they are searched for."""
        if isinstance(item, Form):
            return item.offset
        depth, nested = 0, None
        for match in self._tokens.finditer(self.text, where.offset) if item else ():
            depth += (match[0] in self._brackets) - (match[0] in self._brackets.values())
            if match[0] == item and depth == 1:
                return match.start()
            if match[0] == item and nested is None:
                nested = match.start()
            if depth == 0:
                break
        return nested or where.offset

    def line(self, where: Form) -> int:
        return self.text.count("\n", 0, where.offset) + 1

    def comment_above(self, where: Form) -> str:
        """The `;;` lines right above a command."""
        lines = []
        end = self.text.rfind("\n", 0, where.offset)
        while end >= 0:
            start = self.text.rfind("\n", 0, end) + 1
            line = self.text[start:end].strip()
            if not line.startswith(";;") or line.startswith(";;;"):
                break
            lines.append(line[2:].removeprefix(" "))
            end = start - 1
        return "\n".join(reversed(lines))

    def read(self) -> list[Form]:
        commands = current = Form()
        around: list[Form] = []
        brackets = self._brackets
        special = {'"', *brackets, *brackets.values()}
        for match in self._tokens.finditer(self.text):
            token = match[0]
            if token not in special and around:
                if token[0] != ";":
                    current.append(token)
            elif token in brackets and (around or token == "(") and len(around) < MAX_DEPTH:
                around.append(current)
                current.append(current := Form([token] * (token != "(")))
                current.offset = match.start()
            elif around and token == brackets[self.text[current.offset]]:
                current.end, current = match.end(), around.pop()
            elif token[0] != ";":
                cause = self._unexpected(token, current if around else None)
                raise SourceError.at(cause, self.file, self.text, match.start())
        if around:
            raise self.error("this '(' is never closed", [*around, current][1])
        return [command for command in commands if isinstance(command, Form)]

    def _unexpected(self, token: str, inside: Form | None) -> str:
        if token == '"':
            return "this string is never closed"
        if inside is None:
            return "this ')' closes nothing" if token == ")" else f"expected '(', not '{token}'"
        if token in self._brackets:
            return f"nested more than {MAX_DEPTH} deep"
        return f"expected '{_BRACKETS[self.text[inside.offset]]}', not '{token}'"


def show(expression: Expression) -> str:
    if isinstance(expression, str):
        return expression
    if (bracket := head(expression)) in ("[", "{"):
        return bracket + " ".join(map(show, expression[1:])) + _BRACKETS[bracket]
    return "(" + " ".join(map(show, expression)) + ")"


def is_variable(atom: str) -> bool:
    return atom[0] not in '"-0123456789'


def head(expression: Expression) -> str:
    """The name that a list starts with, or nothing."""
    if type(expression) is Form and expression and type(first := expression[0]) is str:
        return first
    return ""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    close = difflib.get_close_matches(name, list(known), 1)
    return f"; did you mean '{close[0]}'?" if close else ""


def split_options(
    items: list[Expression], where: Form, source: Source, allowed: tuple[str, ...]
) -> tuple[list[Expression], dict[str, Expression]]:
    """Tells `:key value` pairs from the other items."""
    positional: list[Expression] = []
    options: dict[str, Expression] = {}
    rest = iter(items)
    for item in rest:
        if not isinstance(item, str) or not item.startswith(":"):
            positional.append(item)
        elif item not in allowed:
            cause = f"unknown option '{item}'; expected {', '.join(allowed)}"
            raise source.error(cause, where, item)
        elif (value := next(rest, None)) is None:
            raise source.error(f"'{item}' needs a value", where, item)
        elif item in options:
            raise source.error(f"'{item}' is given twice", where, item)
        else:
            options[item] = value
    return positional, options
