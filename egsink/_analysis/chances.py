"""Estimates how often a condition has a value, so that related branches agree with each other."""

from __future__ import annotations

from collections.abc import Iterator

from egsink._analysis import control
from egsink_mlir import attributes
from egsink_mlir.ir import Op, Value

MAX_DEPTH = 8
_CASTS = ("arith.trunci", "arith.extui", "arith.index_cast", "arith.index_castui")
_EQ, _NE, _SLT = 0, 1, 2
_INVERSE = {0: 1, 1: 0, 2: 5, 5: 2, 3: 4, 4: 3, 6: 9, 9: 6, 7: 8, 8: 7}


def number_attribute(op: Op, key: str) -> float | None:
    text = op.attributes.get(key, "")
    whole = attributes.integer(text)
    number = attributes.floating(text) if whole is None else whole
    return float(number) if number is not None and 0 <= number < 1e12 else None


class Chances:
    def __init__(self, defined_by: control.Definitions, default: float) -> None:
        self._defined_by = defined_by
        self._default = default
        self._expected: dict[object, float] = {}
        self._known: dict[tuple[Value, int], float | None] = {}

    def of_branch(self, op: Op) -> float:
        """How often an `scf.if` or a conditional jump takes its first way."""
        given = number_attribute(op, "egsink.probability")
        return self.of_true(op.operands[0]) if given is None else min(given, 1.0)

    def of_true(self, condition: Value, depth: int = 0) -> float:
        key, negated = self._key(condition)
        if (expected := self._expected.get(key)) is not None:
            return 1 - expected if negated else expected
        chance = self.of_value(condition, 0, depth)
        return self._default if chance is None else 1 - chance

    def of_value(self, value: Value, wanted: int, depth: int = 0) -> float | None:
        """How often a flag made of constants has a value. None for anything else."""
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
                bool(constant) == bool(wanted) if value.type == "i1" else constant == wanted
            )
        if op.name in _CASTS:
            return self.of_value(op.operands[0], wanted, depth)
        if op.name == "arith.cmpi" and _predicate(op) in (_EQ, _NE):
            other = self._constant(op.operands[1])
            equal = None if other is None else self.of_value(op.operands[0], other, depth)
            if equal is None:
                return None
            return equal if (_predicate(op) == _EQ) == bool(wanted) else 1 - equal
        if op.name == "arith.xori" and value.type == "i1" and self._constant(op.operands[1]):
            true = self.of_true(op.operands[0], depth)
            return 1 - true if wanted else true
        if (choices := _choices(op, value)) is None:
            return None
        first = self.of_true(op.operands[0], depth)
        chances = [self.of_value(choice, wanted, depth) for choice in choices]
        if chances == [None, None]:
            return None
        yes, no = (self._default if chance is None else chance for chance in chances)
        return first * yes + (1 - first) * no

    def loop_tests(self, condition: Value, stays: bool = True) -> Iterator[tuple[Value, bool]]:
        """The conditions that can end a while loop, each with the value that lets it go on."""
        pending = [(condition, stays)]
        for _ in range(4 * MAX_DEPTH):
            if not pending:
                return
            value, stays = pending.pop()
            op = self._defined_by.get(value)
            if op is not None and op.name in _CASTS[:2]:
                pending.append((op.operands[0], stays))
            elif op is not None and op.name == "arith.xori" and self._constant(op.operands[1]):
                pending.append((op.operands[0], not stays))
            elif op is not None and (choices := _choices(op, value)) is not None:
                constants = [self._constant(choice) for choice in choices]
                for side, (choice, constant) in enumerate(zip(choices, constants, strict=True)):
                    if constant is None:
                        pending.append((choice, stays))
                    elif bool(constant) != stays:
                        pending.append((op.operands[0], bool(side)))
            elif value.type == "i1":
                yield value, stays

    def expect(self, condition: Value, chance: float) -> None:
        key, negated = self._key(condition)
        self._expected[key] = 1 - chance if negated else chance

    def counted_trips(self, loop: Op, condition: Value) -> int | None:
        """The trips of a while loop that counts a variable between constants, if it does."""
        test = self._defined_by.get(condition)
        variables = control.body(loop).arguments
        if test is None or test.name != "arith.cmpi" or _predicate(test) != _SLT:
            return None
        if test.operands[0] not in variables:
            return None
        position = variables.index(test.operands[0])
        lower, upper = self._constant(loop.operands[position]), self._constant(test.operands[1])
        step = self._step(loop, control.body(loop, 1).ops[-1].operands[position])
        if lower is None or upper is None or step is None or step <= 0:
            return None
        return max(0, -((lower - upper) // step))

    def _step(self, loop: Op, next_value: Value) -> int | None:
        forwarded = control.body(loop, 1).arguments
        if next_value in forwarded:
            next_value = control.body(loop).ops[-1].operands[1 + forwarded.index(next_value)]
        pending = [next_value]
        while pending:
            value = pending.pop()
            op = self._defined_by.get(value)
            if op is not None and op.name == "arith.addi":
                return self._constant(op.operands[1])
            if op is not None and op.name == "scf.if" and len(pending) < MAX_DEPTH:
                pending += _choices(op, value) or ()
        return None

    def _constant(self, value: Value) -> int | None:
        return self._defined_by.integer(value)

    def _key(self, condition: Value) -> tuple[object, bool]:
        """The same for a comparison and its opposite, and whether this is the opposite."""
        op = self._defined_by.get(condition)
        if op is None or op.name != "arith.cmpi":
            return condition, False
        predicate = _predicate(op)
        inverse = _INVERSE.get(predicate, predicate)
        return (min(predicate, inverse), *op.operands), inverse < predicate


def _predicate(op: Op) -> int:
    return attributes.integer(op.get("predicate") or "") or 0


def _choices(op: Op, result: Value) -> list[Value] | None:
    """What a result of an if or a select is, for a true condition and for a false one."""
    if op.name == "arith.select":
        return op.operands[1:]
    if op.name == "scf.if":
        position = op.results.index(result)
        return [region.blocks[0].ops[-1].operands[position] for region in op.regions]
    return None
