"""Loops whose body gets a counter, and then the carried values."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from egsink._forms.parts import SEGMENTS, Channel, body, end_of, ends_in, signed
from egsink_mlir import attributes
from egsink_mlir.ir import Op, Value

_CONSTANT_MAP = re.compile(r"affine_map<\(\) -> \((-?\d{1,19})\)>")

Bound = int | str | None
"""The position of an operand, or a property that holds a number or an affine map."""
Constants = Callable[[Value], int | None]


@dataclass(frozen=True)
class CountedLoop:
    end: str
    lower: Bound
    upper: Bound
    step: Bound = None
    """None counts by 1."""
    inclusive: bool = False
    counts_down: bool = False
    """Whether the step may be negative."""
    unsigned_by: str | None = None
    counter: str | None = None
    """The only type that the counter may have."""

    @property
    def positions(self) -> list[int]:
        return [bound for bound in (self.lower, self.upper, self.step) if isinstance(bound, int)]

    @property
    def has_operand_bounds(self) -> bool:
        """Otherwise only its number of trips is known."""
        return not any(isinstance(bound, str) for bound in (self.lower, self.upper))

    @property
    def is_buildable(self) -> bool:
        return len(self.positions) == 3

    def fits(self, op: Op) -> bool:
        if len(op.regions) != 1 or not ends_in(op.regions[0], self.end):
            return False
        if not self._carried(op).is_well_typed():
            return False
        first = len(op.operands) - len(op.results)
        if first < len(self.positions) or (self.has_operand_bounds and first > len(self.positions)):
            return False
        return all(op.operands[k].type == body(op).arguments[0].type for k in self.positions)

    def channels(self, op: Op) -> list[Channel]:
        is_trimmable = self.has_operand_bounds and op.get(SEGMENTS) is None
        return [self._carried(op)] if is_trimmable else []

    def _carried(self, op: Op) -> Channel:
        inits = op.operands, len(op.operands) - len(op.results)
        return Channel(
            [inits, (end_of(op).operands, 0)], [(body(op).arguments, 1), (op.results, 0)]
        )

    def add_variable(self, op: Op, first: Value, next: Value) -> Value:
        """The body has its argument already. Returns its result."""
        op.operands.append(first)
        end_of(op).operands.append(next)
        op.results.append(Value(first.type))
        for holder in (op.properties, op.attributes):
            if sizes := attributes.dense_array(holder.get(SEGMENTS, "")):
                sizes[-1] += 1
                holder[SEGMENTS] = f"array<i32: {', '.join(map(str, sizes))}>"
        return op.results[-1]

    def limits(self, op: Op) -> tuple[Value, Value]:
        assert isinstance(self.lower, int) and isinstance(self.upper, int)
        return op.operands[self.lower], op.operands[self.upper]

    def arrange(self, operands: list[Value]) -> list[Value]:
        """The op's operands, from the lower bound, upper bound, step and initial values."""
        bounds = dict(zip(self.positions, operands, strict=False))
        return [bounds[position] for position in range(3)] + operands[3:]

    def predicate(self, op: Op, constant: Constants) -> str | None:
        """How the counter compares with the upper bound while the loop goes on, if known."""
        step = self._number(op, self.step, constant) if self.counts_down else 1
        if not step:
            return None
        sign = "u" if self._is_unsigned(op) else "s"
        return sign + ("l" if step > 0 else "g") + ("e" if self.inclusive else "t")

    def trips(self, op: Op, constant: Constants, width: int) -> int | None:
        if self.has_operand_bounds and len(set(self.limits(op))) == 1:
            return int(self.inclusive)
        lower, upper, step = (
            self._number(op, b, constant) for b in (self.lower, self.upper, self.step)
        )
        if lower is None or upper is None or not step or (step < 0 and not self.counts_down):
            return None
        if self._is_unsigned(op) and min(lower, upper) < 0:
            return None
        beyond = upper + (1 if step > 0 else -1) * self.inclusive
        count = max(0, -((lower - beyond) // step))
        fit = all(n == signed(n, width) for n in (lower, upper, lower + count * step))
        return count if fit else None

    def _is_unsigned(self, op: Op) -> bool:
        return self.unsigned_by is not None and op.get(self.unsigned_by) not in (None, "false")

    def _number(self, op: Op, bound: Bound, constant: Constants) -> int | None:
        if not isinstance(bound, str):
            return 1 if bound is None else constant(op.operands[bound])
        text = op.get(bound) or ""
        match = _CONSTANT_MAP.fullmatch(text)
        return int(match[1]) if match else attributes.integer(text)
