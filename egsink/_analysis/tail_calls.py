"""The calls by which a function does nothing but start over."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from egsink._analysis.symbols import symbol
from egsink._dialects.description import Description
from egsink._forms import Branch, Jump, Switch
from egsink_mlir.ir import Block, Op

MAX_EMPTY_BLOCKS = 16


def tail_calls(function: Op, descriptions: Mapping[Op, Description]) -> list[Op]:
    """In a function of several blocks, only those that stand directly in one."""
    blocks, name = function.regions[0].blocks, symbol(function)
    last = (b.ops[-2] for b in blocks if len(b.ops) > 1 and _returns_last(b, descriptions))
    if len(blocks) == 1:
        last = (inner for op in last for inner in _last_ops(op, descriptions))
    return [op for op in last if descriptions[op].callee == name]


def _returns_last(block: Block, descriptions: Mapping[Op, Description]) -> bool:
    """Whether the function then returns the results of the block's last op."""
    values, end = block.ops[-2].results, block.ops[-1]
    for _ in range(MAX_EMPTY_BLOCKS):
        facts = descriptions[end]
        if end.operands != values or facts.effects or not facts.returns:
            return False
        if not end.successors:
            return True
        target = end.successors[0]
        if facts.form != Jump() or len(target.ops) > 1:
            return False
        values, end = target.arguments, target.ops[0]
    return False


def _last_ops(op: Op, descriptions: Mapping[Op, Description]) -> Iterator[Op]:
    """The op, or for a branch those whose results it yields at once."""
    form = descriptions[op].form
    if not isinstance(form, Branch | Switch) or not form.results:
        yield op
        return
    for block in (block for region in op.regions for block in region.blocks):
        if len(block.ops) > 1 and block.ops[-1].operands == block.ops[-2].results:
            yield from _last_ops(block.ops[-2], descriptions)
