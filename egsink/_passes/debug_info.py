"""Keeps locations valid when code moves into another function.

A location has a debug scope if it is fused with one of LLVM's, as in `fused<#subprogram>[..]`.
Export to LLVM IR requires that the outermost call site of each lies in its own function's scope.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from egsink_mlir.attributes import closing
from egsink_mlir.ir import Op, Value

_STRING = r'"(?:[^"\\]|\\.)*"'
_ALIAS = r"#[\w$.-]++(?!<)"
_ALIAS_OR_LOCATION = re.compile(rf"{_STRING}|{_ALIAS}|\bloc\(")
_ALIAS_OR_FUSED = re.compile(rf"{_STRING}|{_ALIAS}|\bfused(?=\s*<)")
_FUSED = re.compile(r"fused\s*<")
_SCOPE = "#llvm.di_"


class DebugInfo:
    def __init__(self, aliases: Mapping[str, str]) -> None:
        """An alias inside a location, or inside a dialect's attribute, is not written out."""
        self._aliases = aliases
        self._holders: dict[str, bool] = {}

    def scope(self, op: Op) -> str | None:
        return self._scope(_inside(op.location)) if op.location else None

    def relocate(self, code: Op, call: Op, caller: Op) -> None:
        """Says in all that a copy of a callee holds that it was inlined at the call."""
        own_scope, scope, site = self.scope(code), self.scope(caller), call.location
        if scope and not (site and self._holds_scope(site)):
            site = caller.location
        if site is None:
            return
        start = code.location
        for each in _located(code):
            own = each.location or (start if own_scope else None)
            if own and own_scope and not self._holds_scope(own):
                own = f"loc(fused<{own_scope}>[{_inside(own)}])"
            each.location = f"loc({_call_site(_inside(own), site)})" if own else site
        for holder in (each for op in code.walk() for each in (op.properties, op.attributes)):
            if scope:
                holder.update({k: self._relocated(v, site, scope) for k, v in holder.items()})

    def _relocated(self, text: str, site: str, scope: str) -> str:
        """An attribute, such as a loop's annotation. Its locations must stay fused ones."""
        pieces, done = list[str](), 0
        for start, end in _parts(text):
            part = text[start:end]
            if not self._holds_scope(part):
                continue
            if self._aliases.get(part, part).startswith("loc("):
                inner = part if part in self._aliases else _inside(part)
                part = f"loc(fused<{scope}>[{_call_site(inner, site)}])"
            else:
                part = self._relocated(self._aliases[part], site, scope)
            pieces += (text[done:start], part)
            done = end
        return "".join((*pieces, text[done:]))

    def _scope(self, location: str) -> str | None:
        while location in self._aliases:
            location = _inside(self._aliases[location])
        if not (fused := _FUSED.match(location)):
            return None
        scope = location[fused.end() : closing(location, 0) - 1].strip()
        return scope if self._aliases.get(scope, scope).startswith(_SCOPE) else None

    def _holds_scope(self, text: str) -> bool:
        """Whether an attribute or a location has a location with a debug scope, at any depth."""
        if text not in self._holders:
            self._holders[text] = False  # An alias may lead back to itself.
            whole = self._aliases.get(text, text)
            self._holders[text] = any(
                self._scope(whole[found.start() :])
                if found[0] == "fused"
                else found[0] in self._aliases and self._holds_scope(found[0])
                for found in _ALIAS_OR_FUSED.finditer(whole)
            )
        return self._holders[text]


def _located(code: Op) -> Iterator[Op | Value]:
    for op in code.walk():
        yield op
        yield from (a for region in op.regions for block in region.blocks for a in block.arguments)


def _parts(text: str) -> Iterator[tuple[int, int]]:
    """Where the aliases and the outermost locations in an attribute start and end."""
    end = 0
    while match := _ALIAS_OR_LOCATION.search(text, end):
        end = closing(text, match.start()) if match[0] == "loc(" else match.end()
        if match[0][0] != '"':
            yield match.start(), end


def _inside(location: str) -> str:
    return location.removeprefix("loc(").removesuffix(")").strip()


def _call_site(callee: str, site: str) -> str:
    return f"callsite({callee} at {_inside(site)})"
