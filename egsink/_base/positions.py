"""Finds the line of source, such as Python, that an op came from."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from egsink_mlir import attributes

_PART = re.compile(r'("(?:[^"\\]|\\.)*")(?::(\d+))?|(#[\w.$-]+)')

Site = tuple[str | None, int]
"""An op's `loc(...)`, and its line in the module."""


class Position(NamedTuple):
    file: str
    line: int


class Positions:
    def __init__(
        self, aliases: Mapping[str, str], callers: Callable[[int], Iterable[Site]]
    ) -> None:
        """For a line of the module, `callers` gives the calls of the function that holds it."""
        self._innermost = cache(partial(_innermost, aliases))
        self._callers = callers

    def of(self, site: Site) -> Position | None:
        """The innermost frame of the op's traceback.

        An op in one of JAX's own functions, such as `jnp.where`, has none. It then gets that of
        the calls of its function, if they agree.
        """
        found, pending, seen = set[Position](), [site], {site}
        while pending and len(found) < 2:
            location, line = pending.pop()
            if position := self._innermost(location or ""):
                found.add(position)
            else:
                pending += (new := set(self._callers(line)) - seen)
                seen |= new
        return found.pop() if len(found) == 1 else None


def _innermost(aliases: Mapping[str, str], location: str) -> Position | None:
    """A `callsite` names the callee first."""
    pending, seen = _PART.findall(location)[::-1], set()
    while pending:
        file, line, alias = pending.pop()
        if line:
            printable = (attributes.string(file) or "").encode(errors="replace").decode()
            return Position(printable, int(line))
        if alias not in seen:
            seen.add(alias)
            pending += _PART.findall(aliases.get(alias, ""))[::-1]
    return None


def place(file: str, line: int) -> str:
    """Short, yet with enough of the path to find the file."""
    path, here = Path(file), Path.cwd()
    short = path.relative_to(here) if path.is_relative_to(here) else Path(*path.parts[-2:])
    return f"{short}:{line}"
