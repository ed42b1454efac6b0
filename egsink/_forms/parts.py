"""What all forms with regions share: single blocks, and lists of values that travel together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from egsink_mlir.ir import Block, Op, Region, Value

SEGMENTS = "operandSegmentSizes"

Tail = tuple[list[Value], int]
"""A list of the IR from a position on."""


class Channel(NamedTuple):
    """Position k of every target receives position k of one of the sources."""

    sources: list[Tail]
    targets: list[Tail]

    def is_well_typed(self) -> bool:
        tails = (*self.sources, *self.targets)
        lists = {tuple(value.type for value in values[first:]) for values, first in tails}
        return len(lists) == 1 and all(0 <= first <= len(values) for values, first in tails)


def body(op: Op, region: int = 0) -> Block:
    return op.regions[region].blocks[0]


def end_of(op: Op, region: int = 0) -> Op:
    return op.regions[region].blocks[0].ops[-1]


def ends_in(region: Region, name: str) -> bool:
    """Whether it is one block with that terminator."""
    ops = region.blocks[0].ops if len(region.blocks) == 1 else []
    return bool(ops) and ops[-1].name == name and not (ops[-1].successors or ops[-1].regions)


def yields_results(op: Op, regions: Sequence[Region], end: str) -> bool:
    is_plain = all(ends_in(region, end) and not region.blocks[0].arguments for region in regions)
    return is_plain and results_channel(op).is_well_typed()


def results_channel(op: Op) -> Channel:
    yielded = [(region.blocks[0].ops[-1].operands, 0) for region in op.regions if region.blocks]
    return Channel(yielded, [(op.results, 0)])


def signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half
