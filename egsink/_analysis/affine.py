"""Which values must stay valid affine symbols or dimensions, and which ops keep them so."""

from __future__ import annotations

from egsink._analysis.effects import FunctionEffects
from egsink_mlir.ir import Op, Value


def affine_needs(function: Op, effects: FunctionEffects) -> tuple[set[Value], set[Op]]:
    """The values that stay in their scope, and the ops that also keep their exact form.

    Any value at the top level of a function is a valid symbol. Below it, only certain ops on
    valid operands give one.
    """
    pending = [
        op.operands[position]
        for op, description in effects.descriptions.items()
        for position in description.affine_operands
    ]
    held: set[Value] = set()
    fixed: set[Op] = set()
    if not pending:
        return held, fixed
    top_level = {op for block in function.regions[0].blocks for op in block.ops}
    while pending:
        value = pending.pop()
        op = effects.defined_by.get(value)
        if value in held or (op is not None and effects.descriptions[op].constant):
            continue
        held.add(value)
        if op is not None and op not in top_level:
            fixed.add(op)
            pending += op.operands
    return held, fixed
