"""Recognizes while loops that surely end, because they count toward a fixed bound."""

from __future__ import annotations

from egsink._analysis.definitions import Definitions
from egsink._forms import WhileLoop, body, end_of
from egsink_mlir.ir import Op

# By predicate, with the counter on the left: the step's sign, and the flag that rules out wrapping.
_ORDERS = {"sl": (1, "nsw"), "sg": (-1, "nsw"), "ul": (1, "nuw"), "ug": (-1, None)}


def surely_ends(loop: Op, form: WhileLoop, defined_by: Definitions) -> bool:
    """For `while (i) { condition i < bound } do { i + step }`, if nothing inside it stops."""
    before, after = body(loop), body(loop, 1)
    test = defined_by.computing(form.condition(loop), "compare")
    if test is None:
        return False
    counter, bound = test.operands
    varies = bound in before.arguments or defined_by.get(bound) in before.ops
    if counter not in before.arguments or (varies and defined_by.integer(bound) is None):
        return False
    following = end_of(loop, 1).operands[before.arguments.index(counter)]
    add = defined_by.computing(following, "add", "subtract")
    if add is None or add.operands[0] not in after.arguments:
        return False
    step = defined_by.integer(add.operands[1])
    if not step or form.forwarded(loop)[after.arguments.index(add.operands[0])] is not counter:
        return False
    predicate = defined_by.predicate(test) or ""
    if predicate[:2] not in _ORDERS:
        # An odd step meets every value of the type.
        return predicate == "ne" and step % 2 == 1
    sign, flag = _ORDERS[predicate[:2]]
    facts = defined_by.descriptions[add]
    cannot_wrap = facts.meaning is not None and flag in facts.meaning.flags
    if facts.computes == "subtract":
        # Without unsigned wrapping, a subtraction only goes down.
        step, cannot_wrap = -step, cannot_wrap and flag == "nsw"
    return step * sign > 0 and (cannot_wrap or (predicate[2] == "t" and abs(step) == 1))
