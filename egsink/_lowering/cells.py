"""What is known of memory cells: how accesses address them, and which can always be read."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from egsink._analysis.effects import FunctionEffects
from egsink._analysis.footprints import PRIVATE
from egsink._dialects.conditions import CONDITIONS, affine_maps
from egsink._dialects.description import Description
from egsink._dialects.vocabulary import dialect_of
from egsink._terms.terms import Terms
from egsink_mlir import types
from egsink_mlir.ir import Op, Value

MAX_RELATED_MAPS = 64
"""Each pair of maps that differ by a constant takes a row."""
_DISPLACED = re.compile(r"(?:(.*) ([+-]) )?(\d{1,9})")


class CellFormats:
    """Two accesses of one format, base and indices touch the same cell."""

    def __init__(
        self, terms: Terms, number: Callable[[Hashable], int], index_width: int | None
    ) -> None:
        self._terms = terms
        self._number = number
        self._index_values = 1 << (index_width or 1)
        """Offsets that differ by this are one. An unknown width is taken for the least."""
        self._known: set[int] = set()
        self._related: dict[Hashable, dict[int, tuple[int, ...]]] = defaultdict(dict)

    def number(
        self, op: Op, facts: Description, content: str, memory: str, marks: Hashable
    ) -> tuple[int, bool]:
        """The format of an access, and whether it is the first of that format."""
        key = ("cell", dialect_of(op.name), content, memory)
        number = self._number((*key, op.get("map"), marks))
        is_new = number not in self._known
        self._known.add(number)
        shaped = types.shaped(memory)
        if facts.distinct and shaped is not None and shaped.layout is None:
            if op.get("map") is None or CONDITIONS["identity-map"](op):
                self._terms.state("indexed", number)
            for dimensions, results in affine_maps(op.get("map")) if is_new else ():
                parts = list(map(_without_constant, results))
                sums = (key, *dimensions, "->", *(rest for rest, _ in parts))
                offsets = tuple(k % self._index_values for _, k in parts)
                self._relate(self._related[sums], number, offsets)
        return number, is_new

    def _relate(self, others: dict[int, tuple[int, ...]], number: int, at: tuple[int, ...]) -> None:
        for other in (other for other, offsets in others.items() if offsets != at):
            self._terms.state("apart-formats", number, other)
            self._terms.state("apart-formats", other, number)
        if len(others) < MAX_RELATED_MAPS:
            others[number] = at


def _without_constant(expression: str) -> tuple[str, int]:
    match = _DISPLACED.fullmatch(expression)
    return (match[1] or "", int(f"{match[2] or ''}{match[3]}")) if match else (expression, 0)


def lasting_memory(effects: FunctionEffects) -> Iterator[tuple[Value, tuple[int, ...]]]:
    """The memrefs of fixed shape that are valid wherever they are in sight, with their shapes."""
    freed = 0
    for op, facts in effects.descriptions.items():
        if "free" in facts.effects:
            freed |= effects.own[op].writes
    for op, facts in effects.descriptions.items():
        is_new = facts.effects == {"allocate"} and facts.blank
        if len(op.results) != 1 or not (is_new or facts.global_symbol):
            continue
        shaped, footprint = types.shaped(op.results[0].type), effects.footprints.of(op.results[0])
        is_kept = not is_new or facts.stack or not footprint & (freed | ~PRIVATE)
        if is_kept and shaped is not None and shaped.shape is not None and all(shaped.shape):
            yield op.results[0], tuple(size or 0 for size in shaped.shape)
