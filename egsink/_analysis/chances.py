"""Estimates how often a condition has a value, so that related branches agree with each other."""

from __future__ import annotations

from collections.abc import Iterator

from egsink._analysis.definitions import Definitions
from egsink._forms import Branch, CountedLoop, WhileLoop, body, end_of
from egsink_mlir import attributes
from egsink_mlir.ir import Op, Value

MAX_DEPTH = 8
_INVERSE = {"ne": "eq", "sge": "slt", "sgt": "sle", "uge": "ult", "ugt": "ule"}
_AT_FIRST = {"eq": True, "sle": True, "ule": True, "ne": False, "sgt": False, "ugt": False}
_AT_LAST = {"eq": True, "sge": True, "uge": True, "ne": False, "slt": False, "ult": False}
"""What comparing a counter with its first or last value gives on that one trip."""


def number_attribute(op: Op, key: str) -> float | None:
    text = op.attributes.get(key, "")
    whole = attributes.integer(text)
    number = attributes.floating(text) if whole is None else whole
    return float(number) if number is not None and 0 <= number < 1e12 else None


class Chances:
    def __init__(self, defined_by: Definitions, default: float) -> None:
        self._defined_by = defined_by
        self._default = default
        self._expected: dict[object, float] = {}
        self._known: dict[tuple[Value, int], float | None] = {}

    def of_branch(self, op: Op) -> float:
        """How often a branch or a conditional jump takes its first way."""
        given = number_attribute(op, "egsink.probability")
        return self.of_true(op.operands[0]) if given is None else min(given, 1.0)

    def of_true(self, condition: Value, depth: int = 0) -> float:
        chance = self.of_value(condition, 0, depth)
        return self._default if chance is None else 1 - chance

    def of_value(self, value: Value, wanted: int, depth: int = 0) -> float | None:
        """How often a loop's test, or a flag made of constants, has a value. Otherwise None."""
        key, negated = self._key(value)
        if (expected := self._expected.get(key)) is not None:
            return expected if negated != bool(wanted) else 1 - expected
        if depth > MAX_DEPTH:
            return None
        if (value, wanted) not in self._known:
            self._known[value, wanted] = self._derive(value, wanted, depth + 1)
        return self._known[value, wanted]

    def _derive(self, value: Value, wanted: int, depth: int) -> float | None:
        op = self._defined_by.get(value)
        if op is None:
            return None
        if (constant := self._constant(value)) is not None:
            return float(
                bool(constant) == bool(wanted) if self._is_bit(value) else constant == wanted
            )
        computes, predicate = self._computes(op), self._defined_by.predicate(op)
        if computes == "resize" or (computes == "convert" and self._is_bit(op.operands[0])):
            return self.of_value(op.operands[0], wanted, depth)
        if computes == "compare" and predicate in ("eq", "ne"):
            other = self._constant(op.operands[1])
            equal = None if other is None else self.of_value(op.operands[0], other, depth)
            if equal is None:
                return None
            return equal if (predicate == "eq") == bool(wanted) else 1 - equal
        if computes == "xor" and self._is_bit(value) and self._constant(op.operands[1]):
            true = self.of_true(op.operands[0], depth)
            return 1 - true if wanted else true
        if (choices := self._choices(op, value)) is None:
            return None
        first = self.of_true(op.operands[0], depth)
        chances = [self.of_value(choice, wanted, depth) for choice in choices]
        if chances == [None, None]:
            return None
        yes, no = (self._default if chance is None else chance for chance in chances)
        return first * yes + (1 - first) * no

    def loop_tests(self, condition: Value) -> Iterator[tuple[Value, bool]]:
        """The conditions that can end a while loop, each with the value that lets it go on."""
        pending = [(condition, True)]
        for _ in range(4 * MAX_DEPTH):
            if not pending:
                return
            value, stays = pending.pop()
            op = self._defined_by.get(value)
            if op is not None and self._computes(op) == "resize":
                pending.append((op.operands[0], stays))
            elif op is not None and self._computes(op) == "xor" and self._constant(op.operands[1]):
                pending.append((op.operands[0], not stays))
            elif op is not None and (choices := self._choices(op, value)) is not None:
                constants = [self._constant(choice) for choice in choices]
                for side, (choice, constant) in enumerate(zip(choices, constants, strict=True)):
                    if constant is None:
                        pending.append((choice, stays))
                    elif bool(constant) != stays:
                        pending.append((op.operands[0], bool(side)))
            elif self._is_bit(value):
                yield value, stays

    def expect(self, condition: Value, chance: float) -> None:
        key, negated = self._key(condition)
        self._expected[key] = 1 - chance if negated else chance

    def expect_ends(self, loop: Op, form: CountedLoop, trips: float) -> None:
        """A test for the first or the last trip holds once."""
        counter, (lower, upper) = body(loop).arguments[0], form.limits(loop)
        once = 1 / max(trips, 2)
        for test in (op for op in loop.walk() if op.operands[:1] == [counter]):
            predicate = self._defined_by.predicate(test) if self._computes(test) else None
            if predicate and self._distance(lower, test.operands[1]) == 0:
                if predicate in _AT_FIRST:
                    self.expect(test.results[0], once if _AT_FIRST[predicate] else 1 - once)
            elif predicate in _AT_LAST and self._distance(test.operands[1], upper) == 1:
                self.expect(test.results[0], once if _AT_LAST[predicate] else 1 - once)

    def _distance(self, low: Value, high: Value) -> int | None:
        first, second = self._constant(low), self._constant(high)
        if first is not None and second is not None:
            return second - first
        op = self._defined_by.computing(low, "add", "subtract")
        if op and op.operands[0] is high and (k := self._constant(op.operands[1])) is not None:
            return -k if self._computes(op) == "add" else k
        return 0 if low is high else None

    def counted_trips(self, loop: Op, form: WhileLoop, condition: Value) -> int | None:
        """The trips of a while loop that counts a variable between constants, if it does."""
        test = self._defined_by.computing(condition, "compare")
        variables = body(loop).arguments
        if test is None or self._defined_by.predicate(test) != "slt":
            return None
        if test.operands[0] not in variables:
            return None
        position = variables.index(test.operands[0])
        lower, upper = self._constant(loop.operands[position]), self._constant(test.operands[1])
        following, received = end_of(loop, 1).operands[position], body(loop, 1).arguments
        if following in received:
            following = form.forwarded(loop)[received.index(following)]
        step = self._step(following)
        if lower is None or upper is None or step is None or step <= 0:
            return None
        return max(0, -((lower - upper) // step))

    def _step(self, following: Value) -> int | None:
        pending = [following]
        while pending:
            op = self._defined_by.get(value := pending.pop())
            if op is not None and self._computes(op) == "add":
                return self._constant(op.operands[1])
            if op is not None and op.regions and len(pending) < MAX_DEPTH:
                pending += self._choices(op, value) or ()
        return None

    def _constant(self, value: Value) -> int | None:
        return self._defined_by.integer(value)

    def _is_bit(self, value: Value) -> bool:
        return self._defined_by.width(value.type) == 1

    def _computes(self, op: Op) -> str | None:
        return self._defined_by.descriptions[op].computes

    def _key(self, condition: Value) -> tuple[object, bool]:
        """The same for a comparison and its opposite, and whether this is the opposite."""
        op = self._defined_by.computing(condition, "compare")
        if op is None:
            return condition, False
        predicate = self._defined_by.predicate(op) or ""
        return (_INVERSE.get(predicate, predicate), *op.operands), predicate in _INVERSE

    def _choices(self, op: Op, result: Value) -> list[Value] | None:
        """What a result of a branch or a select is, for a true condition and for a false one."""
        if isinstance(self._defined_by.descriptions[op].form, Branch):
            return [end_of(op, side).operands[op.results.index(result)] for side in (0, 1)]
        return op.operands[1:] if self._computes(op) == "select" else None
