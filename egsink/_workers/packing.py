"""An op as flat lists, which pickle quickly and without recursion however deep it is."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from egsink_mlir.ir import Block, Op, Region, Value

T = TypeVar("T")


class Packed(NamedTuple):
    """Values and blocks are named by their position. The first op is the outermost."""

    values: list[tuple[str, str | None, str | None]]
    blocks: list[tuple[list[int], int, str | None]]
    """Arguments, the number of ops, and the name. Their ops follow each other in `ops`."""
    ops: list[tuple[Any, ...]]
    counts: dict[int, Any] | None


class _Positions(dict[T, int]):
    def __init__(self) -> None:
        self.order: list[T] = []

    def __missing__(self, key: T) -> int:
        position = self[key] = len(self)
        self.order.append(key)
        return position


def pack(root: Op, counts: Mapping[Block, float] | None = None) -> Packed:
    """`counts` is a profile or the weights of the op's blocks, which travels with them."""
    values, blocks = _Positions[Value](), _Positions[Block]()
    value, block = values.__getitem__, blocks.__getitem__

    def row(op: Op) -> tuple[Any, ...]:
        return (
            op.name,
            tuple(map(value, op.operands)),
            tuple(map(value, op.results)),
            op.properties or None,
            op.attributes or None,
            [tuple(map(block, region.blocks)) for region in op.regions] if op.regions else (),
            tuple(map(block, op.successors)) if op.successors else (),
            op.location,
            op.line,
            op.column,
        )

    ops = [row(root)]
    # The list of blocks grows while it is read.
    for each in blocks.order:
        ops += map(row, each.ops)
    headers = [(list(map(value, b.arguments)), len(b.ops), b.name) for b in blocks.order]
    return Packed(
        [(v.type, v.name, v.location) for v in values.order],
        headers,
        ops,
        None if counts is None else {blocks[b]: count for b, count in counts.items()},
    )


def unpack(packed: Packed) -> tuple[Op, dict[Block, Any] | None]:
    value = [Value(*row) for row in packed.values].__getitem__
    blocks = [Block(list(map(value, arguments)), [], name) for arguments, _, name in packed.blocks]
    block = blocks.__getitem__
    ops = [
        Op(
            name,
            list(map(value, operands)),
            list(map(value, results)),
            dict(properties) if properties else {},
            dict(attributes) if attributes else {},
            [Region(list(map(block, region))) for region in regions] if regions else [],
            list(map(block, successors)) if successors else [],
            location,
            line,
            column,
        )
        for (
            name, operands, results, properties, attributes, regions, successors,
            location, line, column,
        ) in packed.ops
    ]  # fmt: skip
    start = 1
    for each, (_, length, _) in zip(blocks, packed.blocks, strict=True):
        each.ops = ops[start : start + length]
        start += length
    if packed.counts is None:
        return ops[0], None
    return ops[0], {blocks[position]: count for position, count in packed.counts.items()}
