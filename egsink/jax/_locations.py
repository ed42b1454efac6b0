"""Finds the Python line that an op of a module's text came from."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import cached_property

from egsink._base.positions import Positions, Site
from egsink.jax._text import POSITION_FILE

_ALIAS = re.compile(r"^(#[\w.$-]+) = (loc\(.*\))$", re.M)
_FUNCTION = re.compile(r'\s*"func\.func".*sym_name = "((?:[^"\\]|\\.)*)"')
_CALL = re.compile(r'"func\.call".*?callee = @"?([^",}]+).* (loc\(.*\))$')


class Locations:
    """Of the text of a `ModuleText`. A position is the number that stands for a file and line."""

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        self._positions = Positions(
            dict(_ALIAS.findall(text)), lambda line: self._calls[self._function_at(line)]
        )

    def position(self, location: str | None, line: int) -> int | None:
        found = self._positions.of((location, line))
        return found.line if found and found.file == POSITION_FILE else None

    def _function_at(self, line: int) -> str:
        headers = map(_FUNCTION.match, reversed(self._lines[:line]))
        return next((header[1] for header in headers if header), "")

    @cached_property
    def _calls(self) -> dict[str, list[Site]]:
        calls: dict[str, list[Site]] = defaultdict(list)
        for line, text in enumerate(self._lines, start=1):
            if call := _CALL.search(text):
                calls[call[1]].append((call[2], line))
        return calls
