"""Finds the Python line that an op of a module's text came from."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from egsink.jax._text import POSITION

_ALIAS = re.compile(r"^(#[\w.$-]+) = (loc\(.*\))$", re.M)
_PART = re.compile(rf'{POSITION.pattern}|"(?:[^"\\]|\\.)*"|(#[\w.$-]+)')
_FUNCTION = re.compile(r'\s*"func\.func".*sym_name = "((?:[^"\\]|\\.)*)"')
_CALL = re.compile(r'"func\.call".*?callee = @"?([^",}]+).* (loc\(.*\))$')


class Locations:
    """Of the text of a `ModuleText`. A position is the number that stands for a file and line."""

    def __init__(self, text: str) -> None:
        self._aliases = dict(_ALIAS.findall(text))
        self._lines = text.split("\n")

    def position(self, location: str | None, line: int) -> int | None:
        """The innermost frame of the op's traceback.

        An op in one of JAX's own functions, such as `jnp.where`, has none. It then gets that of
        the calls of its function, if they agree.
        """
        found, pending, seen = set(), [(location, line)], set()
        while pending:
            location, line = pending.pop()
            if (position := self._innermost(location or "")) is not None:
                found.add(position)
            elif (function := self._function_at(line)) not in seen:
                seen.add(function)
                pending += self._calls[function]
        return found.pop() if len(found) == 1 else None

    def _innermost(self, location: str) -> int | None:
        """A `callsite` names the callee first."""
        pending = _PART.findall(location)[::-1]
        while pending:
            position, alias = pending.pop()
            if position:
                return int(position)
            pending += _PART.findall(self._aliases.get(alias, ""))[::-1]
        return None

    def _function_at(self, line: int) -> str:
        headers = map(_FUNCTION.match, reversed(self._lines[:line]))
        return next((header[1] for header in headers if header), "")

    @cached_property
    def _calls(self) -> dict[str, list[tuple[str | None, int]]]:
        calls: dict[str, list[tuple[str | None, int]]] = defaultdict(list)
        for line, text in enumerate(self._lines, start=1):
            if call := _CALL.search(text):
                calls[call[1]].append((call[2], line))
        return calls
