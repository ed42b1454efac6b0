"""egglog's tables in a form that depends only on what they say.

egglog's ids and the order of its rows change with its version and its number of threads, and the
search breaks ties by both. So the input's classes are numbered in the input's order, each other
class by the first row that builds it from numbered ones, and the rows are sorted.
"""

from __future__ import annotations

import itertools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from egsink._engine import Engine

_INPUT_TABLES = ("None", "Input", "InputScope", "InputKind")
"""In this order, `(None)` is class 0."""
RELATIONS = ("may-use", "settled", "share")
"""What is read besides the constructors."""

_Recipe = tuple[str, tuple[Any, ...], tuple[int, ...], int]
"""A row as a way to build a class: its table, its numbers and strings, its operands, the class."""


@dataclass
class CanonicalTables:
    """Plain data. Numbers and strings are decoded, and each sort numbers its classes from 0."""

    sizes: dict[str, int]
    """The classes of each sort."""
    _sorts: dict[str, list[str]]
    _columns: dict[str, list[list[Any]]]
    _numbers: list[int | None]

    def take(self, name: str) -> list[tuple[Any, ...]]:
        """A table's rows, sorted, which frees it. A constructor's rows end with their class."""
        if name not in self._sorts:
            return []
        numbered = [
            map(self._numbers.__getitem__, column) if sort in self.sizes else column
            for sort, column in zip(self._sorts[name], self._columns.pop(name), strict=False)
        ]
        return sorted(zip(*numbered, strict=True))


class Numbering:
    def __init__(self, engine: Engine) -> None:
        tables = engine.tables()
        self._sorts = tables.sorts()
        decoders: dict[str, Callable[[Any], Any]] = {"i64": engine.integer, "String": engine.string}
        serial = itertools.count()
        read = {sort for sorts in self._sorts.values() for sort in sorts[:-1]}
        self._serials: dict[str, dict[Any, int]] = {
            sort: defaultdict(serial.__next__) for sort in read - decoders.keys()
        }
        """By sort, each value's place in the order of reading. Integers hash faster than values."""
        decoders |= {sort: serials.__getitem__ for sort, serials in self._serials.items()}
        constructors = [name for name, sorts in self._sorts.items() if sorts[-1] in self._serials]
        self._columns = {
            name: _decode(*tables.cells(name), [decoders.get(sort) for sort in sorts])
            for name, sorts in self._sorts.items()
            if name in constructors or name in RELATIONS
        }
        del tables  # It is as large as the e-graph.
        self._numbers: list[int | None] = [None] * next(serial)
        """By serial."""
        self._next = {sort: itertools.count() for sort in self._serials}
        for name in _INPUT_TABLES:
            for *_, eclass in sorted(zip(*self._columns.get(name, ()), strict=True)):
                self._number(name, eclass)
        self._number_in_waves([recipe for name in constructors for recipe in self._recipes(name)])
        sizes = {sort: len(serials) for sort, serials in self._serials.items()}
        self.tables = CanonicalTables(sizes, self._sorts, self._columns, self._numbers)

    def classes(self, sort: str) -> dict[Any, Any]:
        """The number of each of egglog's values."""
        serials = self._serials[sort]
        return dict(zip(serials, map(self._numbers.__getitem__, serials.values()), strict=True))

    def _number(self, table: str, eclass: int) -> None:
        if self._numbers[eclass] is None:
            self._numbers[eclass] = next(self._next[self._sorts[table][-1]])

    def _recipes(self, name: str) -> Iterator[_Recipe]:
        """For the classes that have no number yet."""
        *columns, classes = self._columns[name]
        is_new = [self._numbers[eclass] is None for eclass in classes]
        literals: list[Iterator[Any]] = []
        operands: list[Iterator[int]] = []
        for sort, column in zip(self._sorts[name][:-1], columns, strict=True):
            (operands if sort in self._serials else literals).append(
                itertools.compress(column, is_new)
            )
        new = itertools.compress(classes, is_new)
        return zip(itertools.repeat(name), _tuples(literals), _tuples(operands), new, strict=False)

    def _number_in_waves(self, recipes: list[_Recipe]) -> None:
        """A wave takes the rows whose operands are numbered. No two of them tie in the sort."""
        numbers = self._numbers
        waiting: dict[int, list[_Recipe]] = defaultdict(list)
        while recipes:
            wave: list[tuple[Any, ...]] = []
            for recipe in recipes:
                table, literals, operands, eclass = recipe
                if numbers[eclass] is None:
                    known = [numbers[operand] for operand in operands]
                    if None in known:
                        waiting[operands[known.index(None)]].append(recipe)
                    else:
                        wave.append((table, *known, *literals, eclass))
            recipes = []
            for row in sorted(wave):
                self._number(row[0], row[-1])
                recipes += waiting.pop(row[-1], ())


def _decode(inputs: Iterator[Any], outputs: Iterator[Any], decoders: list[Any]) -> list[list[Any]]:
    """The columns. A relation's output has no decoder, and is left out.

    A loop in Python would be slow on millions of cells.
    """
    *each, last = decoders
    flat = list(map(operator.call, itertools.cycle(each), inputs))
    columns = [flat[i :: len(each)] for i in range(len(each))]
    return [*columns, list(map(last, outputs))] if last else columns


def _tuples(columns: list[Iterator[Any]]) -> Iterator[tuple[Any, ...]]:
    return zip(*columns, strict=True) if columns else itertools.repeat(())
