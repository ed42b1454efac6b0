"""Identifies code apart from its names, locations and spelling."""

from __future__ import annotations

import hashlib

from egsink_mlir.ir import Block, Op, Value


def blocks_of(op: Op) -> list[Block]:
    """Every block inside the op, in an order that depends on the code alone."""
    return [block for inner in op.walk() for region in inner.regions for block in region.blocks]


def _defined_inside(op: Op) -> dict[Value, int]:
    values = [
        value
        for block in blocks_of(op)
        for group in (block.arguments, *(inner.results for inner in block.ops))
        for value in group
    ]
    return {value: number for number, value in enumerate(values)}


def outer_uses(op: Op) -> list[Value]:
    """The op's operands, then each use in its regions of a value from outside."""
    inside = _defined_inside(op)
    return [value for inner in op.walk() for value in inner.operands if value not in inside]


def fingerprint(op: Op) -> str:
    """Values from outside the op count by their type alone."""
    values = _defined_inside(op)
    blocks = {block: number for number, block in enumerate(blocks_of(op))}
    digest = hashlib.sha256()
    for inner in op.walk():
        facts = (
            inner.name,
            [values.get(value, value.type) for value in inner.operands],
            [value.type for value in inner.results],
            sorted((inner.properties | inner.attributes).items()),
            [blocks.get(block) for block in inner.successors],
            [
                [([value.type for value in b.arguments], len(b.ops)) for b in region.blocks]
                for region in inner.regions
            ],
        )
        digest.update(ascii(facts).encode())
    return digest.hexdigest()[:32]
