"""Ops that run exactly one of their regions, chosen by their one operand."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from egsink._forms.parts import Channel, results_channel, yields_results
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Op, Region

TRUE = -1

T = TypeVar("T")


class Arms(NamedTuple, Generic[T]):
    cases: list[tuple[int, T]]
    """What runs for each value of the selector."""
    default: T


@dataclass(frozen=True)
class Branch:
    """The first region runs if the operand is true, and otherwise the second."""

    end: str
    condition_type: str = "i1"
    optional_else: bool = False
    results: bool = True

    def fits(self, op: Op) -> bool:
        has_condition = [operand.type for operand in op.operands] == [self.condition_type]
        if not has_condition or len(op.regions) != 2:
            return False
        has_else = bool(op.regions[1].blocks or op.results)
        return yields_results(op, op.regions[: 1 + has_else], self.end)

    def channels(self, op: Op) -> list[Channel]:
        return [results_channel(op)]

    def arms(self, op: Op) -> Arms[int]:
        return Arms([(TRUE, 0)], 1)

    def fill(self, op: Op, arms: Arms[Block]) -> bool:
        ((case, first),), second = arms
        then, otherwise = (first, second) if case else (second, first)
        is_empty = len(otherwise.ops) == 1 and not otherwise.ops[0].operands
        op.regions = [
            Region([then]),
            Region([] if is_empty and self.optional_else else [otherwise]),
        ]
        return True


@dataclass(frozen=True)
class Switch:
    """A region for each case, and a default that comes first or last."""

    end: str
    cases: str | None = None
    """The property that lists the cases. Without it they are 0, 1 and so on."""
    default_first: bool = False
    results: bool = True

    def fits(self, op: Op) -> bool:
        cases = self._cases(op)
        if len(op.operands) != 1 or len(op.regions) != len(cases) + 1:
            return False
        return len(set(cases)) == len(cases) and yields_results(op, op.regions, self.end)

    def channels(self, op: Op) -> list[Channel]:
        return [results_channel(op)]

    def arms(self, op: Op) -> Arms[int]:
        cases = [(case, k + self.default_first) for k, case in enumerate(self._cases(op))]
        return Arms(cases, 0 if self.default_first else len(cases))

    def fill(self, op: Op, arms: Arms[Block]) -> bool:
        """False if the op cannot have these cases."""
        blocks = [block for _, block in arms.cases]
        blocks.insert(0 if self.default_first else len(blocks), arms.default)
        op.regions = [Region([block]) for block in blocks]
        cases = [case for case, _ in arms.cases]
        if self.cases is not None:
            holder = op.attributes if self.cases in op.attributes else op.properties
            head = holder[self.cases].partition(":")[0]
            holder[self.cases] = f"{head}: {', '.join(map(str, cases))}>"
        return cases == self._cases(op)

    def _cases(self, op: Op) -> list[int]:
        if self.cases is None:
            return list(range(len(op.regions) - 1))
        return attributes.dense_array(op.get(self.cases) or "") or []
