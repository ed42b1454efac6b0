"""What an op reads from around it, and when two ops are alike."""

from __future__ import annotations

from collections.abc import Hashable

from egsink_mlir.ir import Op, Value


def is_plain(op: Op) -> bool:
    """Whether rewriting the op into another would lose no attribute of the user's."""
    return all(key.startswith("egsink.") for key in op.attributes)


def all_operands(op: Op) -> list[Value]:
    """Its operands, and then the values that its regions capture."""
    return op.operands + captured_values(op) if op.regions else op.operands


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
