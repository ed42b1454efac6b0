"""Which values a function needs whichever way its conditions go. It only informs prices."""

from __future__ import annotations

from collections.abc import Mapping

from egsink._analysis.bodies import Body
from egsink._analysis.definitions import Definitions
from egsink_mlir import types
from egsink_mlir.ir import Op, Value


def eager_values(function: Op, defined_by: Definitions, bodies: Mapping[str, Body]) -> set[Value]:
    """The others are read only in some arms, or on one side of a select on a scalar."""
    eager: set[Value] = set()
    _add_eager(function, defined_by, bodies, eager)
    return eager


def _add_eager(
    holder: Op, defined_by: Definitions, bodies: Mapping[str, Body], eager: set[Value]
) -> None:
    for block in (block for region in holder.regions for block in reversed(region.blocks)):
        for op in reversed(block.ops):
            facts = defined_by.descriptions[op]
            callee = bodies.get(facts.callee or "")
            is_optional = not facts.effects or (callee is not None and callee.is_pure)
            if op.results and is_optional and eager.isdisjoint(op.results):
                continue
            if facts.computes == "select" and _is_uniform(op.operands[0], defined_by):
                eager.add(op.operands[0])
                continue
            lazy = callee.lazy_arguments if callee else ()
            eager.update(value for k, value in enumerate(op.operands) if k not in lazy)
            if op.regions and not facts.exclusive:
                _add_eager(op, defined_by, bodies, eager)


def _is_uniform(mask: Value, defined_by: Definitions) -> bool:
    while spread := defined_by.computing(mask, "spread", "convert", "not"):
        mask = spread.operands[0]
    shaped = types.shaped(mask.type)
    return shaped is None or shaped.shape == ()
