"""Recognizes while loops that surely end, because they count toward a fixed bound."""

from __future__ import annotations

from typing import NamedTuple

from egsink._analysis.definitions import Definitions
from egsink._forms import WhileLoop, body, end_of, signed
from egsink_mlir.ir import Op, Value

# By predicate, with the counter on the left: the step's sign, and the flag that rules out wrapping.
_ORDERS = {"sl": (1, "nsw"), "sg": (-1, "nsw"), "ul": (1, "nuw"), "ug": (-1, None)}
MAX_CONJUNCTS = 16


class _Counter(NamedTuple):
    """Of `while (i = start) { condition i < bound } do { i + step }`."""

    start: Value
    predicate: str
    bound: Value
    """For a bound that is carried unchanged, its initial value."""
    step: int
    add: Op


def surely_ends(loop: Op, form: WhileLoop, defined_by: Definitions) -> bool:
    """If nothing inside it stops. A loop that goes on while `a & b` ends if either test does."""
    tests = [form.condition(loop)]
    for test in tests:
        if (both := defined_by.computing(test, "and")) and len(tests) < MAX_CONJUNCTS:
            tests += both.operands
        elif (counter := _counter(loop, form, test, defined_by)) and _ends(counter, defined_by):
            return True
    return False


def _counter(loop: Op, form: WhileLoop, tested: Value, defined_by: Definitions) -> _Counter | None:
    before, after = body(loop), body(loop, 1)
    test = defined_by.computing(tested, "compare")
    if test is None or test.operands[0] not in before.arguments:
        return None
    counter, bound = test.operands
    starts = dict(zip(before.arguments, loop.operands, strict=True))
    nexts = dict(zip(before.arguments, end_of(loop, 1).operands, strict=True))
    received = dict(zip(after.arguments, form.forwarded(loop), strict=True))
    if bound in nexts and received.get(nexts[bound]) is bound:
        bound = starts[bound]
    elif bound in nexts or (
        defined_by.get(bound) in before.ops and defined_by.integer(bound) is None
    ):
        return None
    add = defined_by.computing(nexts[counter], "add", "subtract")
    step = add and defined_by.integer(add.operands[1])
    if add is None or not step or received.get(add.operands[0]) is not counter:
        return None
    sign = -1 if defined_by.descriptions[add].computes == "subtract" else 1
    return _Counter(starts[counter], defined_by.predicate(test) or "", bound, sign * step, add)


def _ends(counter: _Counter, defined_by: Definitions) -> bool:
    _, predicate, bound, step, add = counter
    if predicate[:2] not in _ORDERS:
        # An odd step meets every value of the type.
        return predicate == "ne" and step % 2 == 1
    sign, flag = _ORDERS[predicate[:2]]
    facts = defined_by.descriptions[add]
    cannot_wrap = facts.meaning is not None and flag in facts.meaning.flags
    if facts.computes == "subtract":
        # Without unsigned wrapping, a subtraction only goes down.
        cannot_wrap &= flag == "nsw"
    if flag == "nsw" and (limit := defined_by.integer(bound)) is not None:
        cannot_wrap |= limit + step == signed(limit + step, defined_by.width(bound.type) or 1)
    return step * sign > 0 and (cannot_wrap or (predicate[2] == "t" and abs(step) == 1))
