"""The parts of affine maps and sets in canonical text, and the traits that are lists of them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .. import _literals
from .._forms import Draft, Element, View
from .._scanner import Scanner

_MAP = re.compile(r"affine_(?:map|set)<\(([^)]*)\)(?:\[([^\]]*)\])? (?:->|:) \((.*)\)>")


class AffineMap(NamedTuple):
    dimensions: int
    symbols: int
    results: list[str]

    def text(self) -> str:
        dimensions = ", ".join(f"d{i}" for i in range(self.dimensions))
        symbols = f"[{', '.join(f's{i}' for i in range(self.symbols))}]" if self.symbols else ""
        return f"affine_map<({dimensions}){symbols} -> ({', '.join(self.results)})>"


def affine_map(text: str, keyword: str = "affine_map") -> AffineMap | None:
    match = _MAP.fullmatch(text) if text.startswith(keyword) else None
    if match is None:
        return None
    results = match[3].split(", ") if match[3] else []
    return AffineMap(match[1].count("d"), (match[2] or "").count("s"), results)


def projection(rank: int, dimensions: Iterable[int]) -> str:
    """The map that picks those of `rank` dimensions."""
    return AffineMap(rank, 0, [f"d{i}" for i in dimensions]).text()


class Trait(Element):
    """A dictionary of some properties, in which iterator types are strings."""

    def __init__(self, dialect: str, *names: str) -> None:
        self.enum = f"#{dialect}.iterator_type"
        self.names = names

    def read(self, parser: Scanner, draft: Draft) -> None:
        entries = parser.dictionary_or_alias()
        if "iterator_types" not in entries or "indexing_maps" not in entries:
            parser.fail("indexing_maps and iterator_types before this")
        entries["iterator_types"] = re.sub(
            r'"(\w+)"', rf"{self.enum}<\1>", entries["iterator_types"]
        )
        draft.op.attributes.update(entries)

    def write(self, view: View) -> None:
        entries = {
            name: view.properties.pop(name) for name in self.names if name in view.properties
        }
        entries["indexing_maps"] = view.take("indexing_maps")
        iterators = view.take("iterator_types")
        entries["iterator_types"] = re.sub(rf"{self.enum}<(\w+)>", r'"\1"', iterators)
        view.write(_literals.entries(entries))
