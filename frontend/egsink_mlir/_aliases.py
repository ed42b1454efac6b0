"""Puts the input's aliases back into printed text."""

from __future__ import annotations

import re

from ._brackets import STRING, Fault, closing

_SHORTEST = 16
"""A shorter type or attribute reads better than its alias."""

_TERM = re.compile(
    rf"{STRING}|\bloc\(|[!#][\w$.-]++<|\b(?:distinct\[\d+\]|dense|dense_resource|sparse)<"
    r"|(?P<open>\b(?:memref|tensor|vector|tuple|affine_map|affine_set|strided)<)"
)
_ALIAS = re.compile(r"[!#][\w$.-]++")


class Folder:
    """Replaces whole types and attributes, but nothing inside a dialect's own: its text counts."""

    def __init__(self) -> None:
        self._aliases: dict[str, str] = {}

    def add(self, name: str, text: str) -> None:
        if len(text) >= _SHORTEST and not text.startswith("loc("):
            self._aliases.setdefault(text, name)

    def fold(self, text: str) -> str:
        if not self._aliases or "<" not in text:
            return text
        pieces = []
        done = position = 0
        while match := _TERM.search(text, position):
            start, position = match.span()
            if match[0][0] == '"':
                continue
            try:
                end = closing(text, position - 1 if match[0][0] == "d" else start)
            except Fault:  # It nests too deep to be one of the aliases.
                break
            # An alias cannot stand for an attribute without the type that follows it.
            has_type = not match["open"] and match[0][0] != "!" and text.startswith(" : ", end)
            if not has_type and (alias := self._aliases.get(text[start:end])):
                pieces += [text[done:start], alias]
                done = position = end
            elif not match["open"]:
                position = end
        return "".join([*pieces, text[done:]])


def definitions(aliases: dict[str, str], folder: Folder) -> dict[str, str]:
    """Each alias in terms of the earlier ones. Teaches them all to `folder`."""
    folded = {}
    for name, text in aliases.items():
        folded[name] = folder.fold(text)
        folder.add(name, text)
    return folded


def needed(definitions: dict[str, str], chunks: list[str]) -> list[str]:
    """The lines that define the aliases in `chunks`."""
    if not definitions:
        return []
    used = set(_ALIAS.findall("".join(chunks)))
    for name, text in reversed(definitions.items()):
        if name in used:
            used.update(_ALIAS.findall(text))
    return [f"{name} = {text}\n" for name, text in definitions.items() if name in used]
