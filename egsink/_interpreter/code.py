"""A function as the machine runs it: a flat graph of segments over numbered registers."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

from egsink._interpreter.scalars import Meaning
from egsink._interpreter.values import Datum
from egsink_mlir.ir import Block, Op, Region, Value

Registers = list[Datum]
Step = Callable[[Registers], object]
Exit = Callable[[Registers], "Segment | None"]
Runs = Generator[tuple[Region, Sequence[Datum]], Sequence[Datum], Sequence[Datum]]
"""Yields a region with its arguments, is sent what that region gives, and returns the results."""


class Driver(NamedTuple):
    """Says, from an op's operands, which regions run and on what. Each is an allocation scope."""

    regions: Sequence[Region]
    run: Callable[[Sequence[Datum]], Runs]
    counters: Sequence[Value] = ()
    """Results of ops in the body that are set as if they were further arguments."""


@dataclass(slots=True, eq=False)
class Segment:
    """Steps that run one after another, and then an exit that gives the next segment.

    An exit that gives None passes `passed` out of the function: to `call`, or else to the caller.
    """

    steps: list[Step] = field(default_factory=list)
    ops: list[Op] = field(default_factory=list)
    """The op that each step came from."""
    exit: Exit = lambda _: None
    exit_op: Op | None = None
    passed: Sequence[int] = ()
    call: Call | None = None
    weight: int = 0
    """How many ops of the input it stands for."""
    entries: int = 0


@dataclass(slots=True, eq=False)
class Call:
    callee: Op
    results: Sequence[int]
    continuation: Segment


@dataclass(slots=True, eq=False)
class Code:
    entry: Segment
    registers: Registers
    """A new frame: arguments come first, and constants are already in place."""
    blocks: dict[Block, Segment]
    """The segment with which each block starts."""
    open_ended: list[Segment]
    """Segments that may be part of a cycle with no trip count."""


def reader(sources: Sequence[int]) -> Callable[[Registers], Sequence[Datum]]:
    if len(sources) > 1:
        return itemgetter(*sources)
    return itemgetter(slice(sources[0], sources[0] + 1) if sources else slice(0))


def mover(sources: Sequence[int], targets: range) -> Step:
    """Copy all at once, so that a loop may swap its arguments."""
    read, span = reader(sources), slice(targets.start, targets.stop)

    def move(registers: Registers) -> None:
        registers[span] = read(registers)

    return move


def step_for(meaning: Meaning, operands: Sequence[int], results: range) -> Step:
    """Most time is spent in these closures, hence one for each common shape."""
    function, read, target = meaning.function, reader(operands), results.start
    first, second = [*operands, 0, 0][:2]
    apply = function if meaning.sees_poison else meaning.apply

    def unary(registers: Registers) -> None:
        a = registers[first]
        registers[target] = None if a is None else function(a)

    def binary(registers: Registers) -> None:
        a, b = registers[first], registers[second]
        registers[target] = None if a is None or b is None else function(a, b)

    def one_result(registers: Registers) -> None:
        registers[target] = apply(*read(registers))

    def several_results(registers: Registers) -> None:
        registers[target : results.stop] = apply(*read(registers)) or [None] * len(results)

    if not results:
        return lambda registers: apply(*read(registers))
    if len(results) > 1:
        return several_results
    if meaning.sees_poison:
        return one_result
    return {1: unary, 2: binary}.get(len(operands), one_result)
