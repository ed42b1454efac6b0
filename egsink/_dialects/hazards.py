"""Reads hazards.toml, which says where a dialect's traits promise more than its ops keep."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from importlib import resources


@dataclass(frozen=True)
class DialectHazards:
    pinned: Sequence[str] = ()
    harmless: Sequence[str] = ("*",)
    device: bool = False

    def pins(self, op: str) -> bool:
        """`op` is a name without its dialect."""
        return _matches(op, self.pinned) or not _matches(op, self.harmless)


@dataclass(frozen=True)
class Hazards:
    dialects: Mapping[str, DialectHazards]
    """Those that were checked."""
    pinned_by: Sequence[str]
    refused: Sequence[str]


def read_hazards() -> Hazards:
    file = resources.files("egsink._dialects") / "hazards.toml"
    top = tomllib.loads(file.read_text(encoding="utf-8"))
    dialects = {name: DialectHazards(**keys) for name, keys in top["dialects"].items()}
    return Hazards(dialects, **top["properties"])


def _matches(op: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(op, pattern) for pattern in patterns)
