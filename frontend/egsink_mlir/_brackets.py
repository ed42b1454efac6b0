"""Finds the ends of bracketed text without understanding what is inside."""

from __future__ import annotations

import re

MAX_NESTING = 400
"""How deep regions may nest, and how deep the brackets of one type or attribute."""

STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_MARK = re.compile(rf'{STRING}|->|<=|//|[!#][\w.$]++<|[()\[\]{{}}<>"]')
_COMMA_OR_SKIPPED = re.compile(rf"{STRING}|[,(\[{{<]")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Fault(Exception):
    """Bad text at an offset. The parser turns it into a SourceError."""

    def __init__(self, cause: str, offset: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.offset = offset


def closing(text: str, start: int) -> int:
    """The offset just after the bracket that closes the first one from `start` on."""
    # Each open bracket has its closer, and whether it is in a dialect's body, where `//` is text.
    stack: list[tuple[str, bool]] = []
    position = start
    while match := _MARK.search(text, position):
        position = match.end()
        mark = text[position - 1]
        if mark in _CLOSERS:
            in_dialect = len(match[0]) > 1 or (bool(stack) and stack[-1][1])
            stack.append((_CLOSERS[mark], in_dialect))
            if len(stack) > MAX_NESTING:
                cause = f"a type or attribute nests deeper than the limit of {MAX_NESTING}"
                raise Fault(cause, position - 1)
        elif mark == "/":
            if not (stack and stack[-1][1]):
                position = text.find("\n", position) + 1 or len(text)
        elif position - match.start() > 1:
            continue
        elif mark == '"':
            raise Fault("this string does not end on its line", position - 1)
        elif stack and mark == stack[-1][0]:
            stack.pop()
            if not stack:
                return position
        elif mark != ">":  # An integer set compares with `>=`.
            raise Fault(f"unbalanced '{mark}'", position - 1)
    raise Fault("this bracket is never closed", start)


def split_list(text: str) -> list[str]:
    """The items of a comma-separated list, whose own commas are inside brackets or strings."""
    items = []
    start = position = 0
    while match := _COMMA_OR_SKIPPED.search(text, position):
        position = match.end()
        if match[0] == ",":
            items.append(text[start : match.start()].strip())
            start = position
        elif match[0] in _CLOSERS:
            position = _after_group(text, match.start())
    last = text[start:].strip()
    return [*items, last] if items or last else []


def _after_group(text: str, start: int) -> int:
    name = start
    while name and (text[name - 1].isalnum() or text[name - 1] in "_.$!#"):
        name -= 1
    return closing(text, name)
