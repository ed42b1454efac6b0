"""Writes a random function line by line, and knows which values are in scope."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

INTEGERS = ("i32", "i32", "i32", "i32", "i32", "index", "i8", "i64")
SCALARS = (*INTEGERS, "i32", "i1", "i1", "f32")
_WIDTHS = {"i1": 1, "i8": 8, "i32": 32, "i64": 64}
_FLOATS = ("0.0", "1.0", "-0.0", "-1.0", "2.0", "0.1", "16777216.0", "0x7F800000", "0x7FC00000")


@dataclass(frozen=True, slots=True)
class Name:
    text: str
    type: str
    risky: bool = False
    """It is often poison, so branching on it or dividing by it would waste most runs."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Memory:
    name: Name
    size: int


def names(values: Sequence[Name]) -> str:
    return ", ".join(value.text for value in values)


def typed(values: Sequence[Name]) -> str:
    """As a terminator lists them: `%a, %b : i32, i1`."""
    return f"{names(values)} : {', '.join(value.type for value in values)}" if values else ""


def declared(values: Sequence[Name]) -> str:
    """As a block lists its arguments: `(%a: i32, %b: i1)`."""
    return f"({', '.join(f'{value}: {value.type}' for value in values)})" if values else ""


class Builder:
    """Every draw is a `randrange` whose lowest answer is the simplest, which suits shrinking."""

    def __init__(self, choices: Random, budget: int, runnable: bool, index_width: int = 64) -> None:
        self.choices = choices
        self.budget = budget
        """How many more ops to write."""
        self.runnable = runnable
        self.widths = _WIDTHS | {"index": index_width}
        self.entry: list[str] = []
        """Constants for the top of the function."""
        self.lines: list[str] = []
        self.values: list[Name] = []
        self.used: set[Name] = set()
        self.memories: list[Memory] = []
        self.conditions: list[Name] = []
        """Those that were branched on."""
        self.expressions: list[tuple[str, Name]] = []
        """The text of pure ops and loads whose operands are in scope, to be repeated."""
        self.callees: dict[str, None] = {}
        self.bodies: Sequence[Callable[[Builder], None]] = ()
        """Further kinds of op with regions to write."""
        self.idioms: Sequence[Callable[[Builder], None]] = ()
        """Loops and calls of the shapes that particular rules look for."""
        self.depth = 1
        self.allows_blocks = True
        self._constants: dict[tuple[str, str], Name] = {}
        self._count = 0

    def chance(self, percent: int) -> bool:
        return self.choices.randrange(100) >= 100 - percent

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.choices.randrange(len(options))]

    def weighted(self, options: Sequence[tuple[int, T]]) -> T:
        return self.one_of([option for weight, option in options for _ in range(weight)])

    def fresh(self, type: str, risky: bool = False) -> Name:
        self._count += 1
        return Name(f"%v{self._count}", type, risky)

    def label(self) -> str:
        self._count += 1
        return f"^bb{self._count}"

    def line(self, text: str, outdent: bool = False) -> None:
        self.lines.append("  " * (self.depth - outdent) + text.rstrip())

    def emit(self, text: str) -> None:
        self.budget -= 1
        self.line(text)

    def define(self, text: str, type: str, risky: bool = False, repeatable: bool = True) -> Name:
        result = self.fresh(type, risky)
        self.emit(f"{result} = {text}")
        self.values.append(result)
        if repeatable:
            self.expressions.append((text, result))
        return result

    def literal(self, value: int | str, type: str) -> Name:
        """A constant at the top of the function, or now and then on the spot."""
        text = f"{value} : {type}" if type != "i1" else "true" if value else "false"
        op = f"ub.poison : {type}" if value == "poison" else f"arith.constant {text}"
        if self.chance(10):
            local = self.fresh(type, value == "poison")
            self.line(f"{local} = {op}")
            return local
        if (op, type) not in self._constants:
            self._constants[op, type] = self.fresh(type, value == "poison")
            self.entry.append(f"  {self._constants[op, type]} = {op}")
        return self._constants[op, type]

    def constant(self, type: str) -> Name:
        if type == "f32":
            return self.literal(self.one_of(_FLOATS), type)
        if type == "i1":
            return self.literal(self.one_of((0, 1)), type)
        top = 1 << (self.widths[type] - 1)
        rare = (3, 4, 7, -2, 100, self.widths[type] - 1, top - 1, -top)
        return self.literal(self.one_of(rare if self.chance(20) else (0, 1, -1, 2)), type)

    def pick(self, type: str, safe: bool = False, constants: int = 15) -> Name:
        """A value in scope. Unused ones come first, so that little of the function is dead."""
        safe = safe and not self.chance(3)
        found = [v for v in reversed(self.values) if v.type == type and not (safe and v.risky)]
        if not found or self.chance(constants):
            return self.constant(type)
        unused = [value for value in found if value not in self.used]
        value = self.one_of(unused if unused and self.chance(65) else found)
        self.used.add(value)
        return value

    @contextmanager
    def scope(self, arguments: Sequence[Name] = ()) -> Iterator[None]:
        """What is defined inside is not visible afterwards."""
        lists: list[list[Any]] = [self.values, self.memories, self.conditions, self.expressions]
        lengths = [len(items) for items in lists]
        self.values += arguments
        yield
        for items, length in zip(lists, lengths, strict=True):
            del items[length:]

    @contextmanager
    def region(self, arguments: Sequence[Name] = (), blocks: bool = False) -> Iterator[None]:
        allowed, self.allows_blocks = self.allows_blocks, blocks
        self.depth += 1
        with self.scope(arguments):
            yield
        self.depth -= 1
        self.allows_blocks = allowed
