"""How ops and regions are called in a sentence."""

from __future__ import annotations

from collections.abc import Iterable

from egsink._dialects.description import Description
from egsink._forms import Switch, WhileLoop
from egsink._terms.terms import Scope
from egsink_mlir.ir import Block, Op

MAX_LISTED = 4


def name_op(op: Op) -> str:
    return f"the {op.name} on line {op.line}" if op.line else f"a new {op.name}"


def name_ops(ops: Iterable[Op]) -> str:
    names = list(dict.fromkeys(map(name_op, ops)))
    if len(names) > MAX_LISTED:
        names[MAX_LISTED - 1 :] = [f"{len(names) - MAX_LISTED + 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def region_label(op: Op, index: int, facts: Description | None) -> str:
    form = facts and facts.form
    if isinstance(form, WhileLoop):
        return ("before", "after")[index]
    if isinstance(form, Switch):
        cases = {region: f"case {case}" for case, region in form.arms(op).cases}
        return cases.get(index, "default")
    if facts is not None and facts.exclusive and len(op.regions) == 2:
        return ("then", "else")[index]
    return "body" if len(op.regions) == 1 else f"#{index}"


def block_label(block: Block) -> str:
    return f"^{block.name or 'entry'}"


def name_region(owner: Op, block: Block, facts: Description | None) -> str:
    """`facts` are the owner's, or None for the function."""
    index = next(k for k, region in enumerate(owner.regions) if block in region.blocks)
    if block is not owner.regions[index].blocks[0]:
        return f"the block {block_label(block)}"
    if facts is None:
        return "the function's first block"
    label = region_label(owner, index, facts)
    return f"the {label if label == 'body' else label + ' region'} of {name_op(owner)}"


def name_scope(scope: Scope) -> str:
    if scope.op is None:
        return "a new region"
    if scope.block is None:
        return f"{'the test' if scope.is_loop_arm else 'an arm'} of {name_op(scope.op)}"
    return name_region(scope.op, scope.block, scope.facts)


def line_of_scope(scope: Scope) -> int:
    """The line of its op, or of a basic block's terminator."""
    if scope.op is None:
        return 0
    is_entry = scope.block is None or any(scope.block in r.blocks[:1] for r in scope.op.regions)
    return scope.op.line if is_entry or scope.block is None else scope.block.ops[-1].line


def number(cost: float) -> str:
    """Decimals say nothing of a large one."""
    return f"{cost:,.0f}" if abs(cost) >= 10_000 else f"{cost:,.2f}".rstrip("0").rstrip(".")
