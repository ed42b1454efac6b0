"""The location of an inlined op, with the names that profiles show."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from egsink._dataflow.nodes import Origin

_NAMED = re.compile(r'"((?:[^"\\]|\\.)*)"(?:\((.*)\))?', re.DOTALL)


class _Parts(NamedTuple):
    """JAX writes `"type:"("name"(stack))`, and any of the three may be missing."""

    type: str
    name: str
    stack: str


class Locations:
    """XLA names an op by the calls around it only if it inlines them itself."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = aliases
        self._known: dict[Origin, _Parts] = {}

    def of(self, origin: Origin | None) -> str | None:
        if origin is None or origin.caller is None:
            return origin.op.location if origin else None
        type, name, stack = self._inlined(origin)
        for label in filter(None, (name, type)):
            stack = f'"{label}"({stack})' if stack else f'"{label}"'
        return f"loc({stack})" if stack else None

    def _inlined(self, origin: Origin) -> _Parts:
        if origin not in self._known:
            own = self._parts(origin.op.location or "")
            if origin.caller is not None:
                _, prefix, outer = self._inlined(origin.caller)
                both = f"callsite({own.stack} at {outer})" if own.stack and outer else ""
                name = "/".join(filter(None, (prefix, own.name)))
                own = _Parts(own.type, name, both or own.stack or outer)
            self._known[origin] = own
        return self._known[origin]

    def _parts(self, location: str) -> _Parts:
        type, inner = "", location[4:-1]
        while True:
            text = inner
            while text in self._aliases:
                text = self._aliases[text][4:-1]
            named = _NAMED.fullmatch(text)
            if named is None:
                return _Parts(type, "", "" if text == "unknown" else inner)
            if not named[1].endswith(":"):
                return _Parts(type, named[1], named[2] or "")
            type, inner = named[1], named[2] or ""
