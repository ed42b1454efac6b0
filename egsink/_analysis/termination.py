"""Recognizes while loops that surely end, because they count toward a fixed bound."""

from __future__ import annotations

from egsink._analysis import control
from egsink_mlir import attributes
from egsink_mlir.ir import Op

_NE = 1
_STEPS = {"arith.addi": 1, "arith.subi": -1}
# By predicate, with the counter on the left: the step's sign, whether the comparison is strict,
# and the flag that rules out wrapping.
_ORDERS = {
    2: (1, True, "nsw"),
    3: (1, False, "nsw"),
    4: (-1, True, "nsw"),
    5: (-1, False, "nsw"),
    6: (1, True, "nuw"),
    7: (1, False, "nuw"),
    8: (-1, True, None),
    9: (-1, False, None),
}


def surely_ends(loop: Op, defined_by: control.Definitions) -> bool:
    """For `while (i) { condition i < bound } do { i + step }`, if nothing inside it stops."""
    before, after = control.body(loop), control.body(loop, 1)
    condition, *forwarded = before.ops[-1].operands
    test = defined_by.get(condition)
    if test is None or test.name != "arith.cmpi":
        return False
    counter, bound = test.operands
    varies = bound in before.arguments or defined_by.get(bound) in before.ops
    if counter not in before.arguments or varies:
        return False
    add = defined_by.get(after.ops[-1].operands[before.arguments.index(counter)])
    if add is None or add.name not in _STEPS or add.operands[0] not in after.arguments:
        return False
    step = defined_by.integer(add.operands[1])
    if not step or forwarded[after.arguments.index(add.operands[0])] is not counter:
        return False
    predicate = attributes.integer(test.get("predicate") or "")
    if predicate == _NE:
        # An odd step meets every value of the type.
        return step % 2 == 1
    if predicate not in _ORDERS:
        return False
    sign, is_strict, flag = _ORDERS[predicate]
    cannot_wrap = flag is not None and flag in add.properties.get("overflowFlags", "")
    return step * _STEPS[add.name] * sign > 0 and (cannot_wrap or (is_strict and abs(step) == 1))
