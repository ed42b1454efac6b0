"""How ops and regions are called in a sentence."""

from __future__ import annotations

from collections.abc import Iterable

from egsink._terms.terms import Scope
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Op

MAX_LISTED = 4

_REGION_NAMES = {
    "scf.if": ("then", "else"),
    "affine.if": ("then", "else"),
    "scf.while": ("before", "after"),
}


def name_op(op: Op) -> str:
    return f"the {op.name} on line {op.line}" if op.line else f"a new {op.name}"


def name_ops(ops: Iterable[Op]) -> str:
    names = list(dict.fromkeys(map(name_op, ops)))
    if len(names) > MAX_LISTED:
        names[MAX_LISTED - 1 :] = [f"{len(names) - MAX_LISTED + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def region_label(op: Op, index: int) -> str:
    if op.name in _REGION_NAMES and len(op.regions) == 2:
        return _REGION_NAMES[op.name][index]
    if op.name == "scf.index_switch":
        cases = attributes.dense_array(op.get("cases") or "") or []
        return f"case {cases[index - 1]}" if 0 < index <= len(cases) else "default"
    return "body" if len(op.regions) == 1 else f"#{index}"


def block_label(block: Block) -> str:
    return f"^{block.name or 'entry'}"


def name_region(owner: Op, block: Block, *, is_function: bool) -> str:
    index = next(k for k, region in enumerate(owner.regions) if block in region.blocks)
    if block is not owner.regions[index].blocks[0]:
        return f"the block {block_label(block)}"
    if is_function:
        return "the function's first block"
    label = region_label(owner, index)
    return f"the {label if label == 'body' else label + ' region'} of {name_op(owner)}"


def name_scope(scope: Scope) -> str:
    if scope.op is None:
        return "a new region"
    if scope.block is None:
        return f"{'the test' if scope.op.name == 'scf.while' else 'an arm'} of {name_op(scope.op)}"
    return name_region(scope.op, scope.block, is_function=scope.parent is None)


def line_of_scope(scope: Scope) -> int:
    """The line of its op, or of a basic block's terminator."""
    if scope.op is None:
        return 0
    is_entry = scope.block is None or any(scope.block in r.blocks[:1] for r in scope.op.regions)
    return scope.op.line if is_entry or scope.block is None else scope.block.ops[-1].line


def number(cost: float) -> str:
    return f"{cost:,.2f}".rstrip("0").rstrip(".")
