"""Reads the structure of the control-flow ops that egsink knows by name."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable

from egsink._dialects.description import Description
from egsink_mlir import attributes, types
from egsink_mlir.ir import Block, Op, Value

_CONSTANT_MAP = re.compile(r"affine_map<\(\) -> \((-?\d{1,19})\)>")
_INTEGER_CONSTANTS = ("arith.constant", "index.constant", "index.bool.constant")


class Definitions(dict[Value, Op]):
    """The op that gives each result."""

    def __init__(self, ops: Iterable[Op], index_width: int) -> None:
        super().__init__((result, op) for op in ops for result in op.results)
        self.index_width = index_width

    def width(self, type: str) -> int | None:
        return self.index_width if type == "index" else types.integer_width(type)

    def integer(self, value: Value) -> int | None:
        """The value of an integer or index constant of up to 64 bits, as a signed number."""
        op = self.get(value)
        if op is None or op.name not in _INTEGER_CONSTANTS:
            return None
        width = self.width(value.type)
        number = attributes.integer(op.get("value") or "") if width and width <= 64 else None
        return None if number is None or not width else signed(number, width)


def is_transparent(op: Op, description: Description) -> bool:
    """Whether code is optimized inside the op's regions. Otherwise they are carried as they are."""
    if not description.described or description.function or op.successors:
        return False
    if any(region.isolated for region in description.regions):
        return False
    return all(has_plain_terminator(block) for region in op.regions for block in region.blocks)


def has_plain_terminator(block: Block) -> bool:
    return bool(block.ops) and not block.ops[-1].results and not block.ops[-1].regions


def is_plain(op: Op) -> bool:
    """Whether rewriting the op into another would lose no attribute of the user's."""
    return all(key.startswith("egsink.") for key in op.attributes)


def body(op: Op, region: int = 0) -> Block:
    return op.regions[region].blocks[0]


def signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def trip_count(op: Op, defined_by: Definitions) -> int | None:
    """How often a for loop runs, if its bounds are constants."""
    bounds: list[int | None]
    if op.name == "scf.for":
        bounds = [defined_by.integer(operand) for operand in op.operands[:3]]
        if op.operands[0] is op.operands[1]:
            return 0
    elif op.name == "affine.for":
        maps = (op.get("lowerBoundMap") or "", op.get("upperBoundMap") or "")
        bounds = [int(match[1]) if (match := _CONSTANT_MAP.fullmatch(m)) else None for m in maps]
        bounds.append(attributes.integer(op.get("step") or ""))
    else:
        return None
    lower, upper, step = bounds
    if lower is None or upper is None or step is None or step <= 0:
        return None
    if op.get("unsignedCmp") and min(lower, upper) < 0:
        return None
    width = defined_by.width(body(op).arguments[0].type) or 64
    count = max(0, -((lower - upper) // step))
    last_sum = lower + count * step
    return count if all(n == signed(n, width) for n in (lower, upper, last_sum)) else None


def branch_operands(op: Op) -> list[list[Value]] | None:
    """What a `cf.br` or `cf.cond_br` passes to each successor."""
    if op.name == "cf.br":
        return [op.operands]
    if op.name == "cf.cond_br":
        split = 1 + len(op.successors[0].arguments)
        return [op.operands[1:split], op.operands[split:]]
    return None


def set_branch_operands(op: Op, passed: list[list[Value]]) -> None:
    if op.name == "cf.br":
        op.operands = passed[0]
    else:
        op.operands = [op.operands[0], *passed[0], *passed[1]]
        op.properties["operandSegmentSizes"] = f"array<i32: 1, {len(passed[0])}, {len(passed[1])}>"


def captured_values(op: Op) -> list[Value]:
    """The outer values that the op's regions read, in order of first use."""
    inner = [nested for nested in op.walk() if nested is not op]
    local = {result for nested in inner for result in nested.results}
    for nested in (op, *inner):
        for region in nested.regions:
            for block in region.blocks:
                local.update(block.arguments)
    return list({v: None for nested in inner for v in nested.operands if v not in local})


def frozen(entries: dict[str, str]) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(entries.items()))


def structure(op: Op, operands: list[Value]) -> Hashable:
    """Equal for ops whose regions differ only in names and locations."""
    numbers: dict[object, int] = {value: n for n, value in enumerate(operands[len(op.operands) :])}
    parts: list[Hashable] = []
    for inner in op.walk():
        blocks = [block for region in inner.regions for block in region.blocks]
        arguments = [argument for block in blocks for argument in block.arguments]
        mentioned = [*blocks, *arguments, *inner.successors]
        if inner is not op:
            mentioned += inner.results + inner.operands
        parts += (
            inner.name,
            frozen(inner.properties),
            frozen(inner.attributes),
            tuple(value.type for value in arguments + inner.results),
            tuple(len(region.blocks) for region in inner.regions),
            tuple((len(block.arguments), len(block.ops)) for block in blocks),
            tuple(numbers.setdefault(item, len(numbers)) for item in mentioned),
        )
    return tuple(parts)
