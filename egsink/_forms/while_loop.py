"""Loops whose first region ends in a test, and whose second is the body."""

from __future__ import annotations

from dataclasses import dataclass

from egsink._forms.parts import Channel, body, end_of, ends_in
from egsink_mlir.ir import Op, Value


@dataclass(frozen=True)
class WhileLoop:
    test: str
    end: str
    condition_type: str = "i1"
    forwards: bool = True
    """Whether the test passes values to the body and the results, or they get the variables."""

    def fits(self, op: Op) -> bool:
        if len(op.regions) != 2 or not all(map(ends_in, op.regions, (self.test, self.end))):
            return False
        tested = end_of(op).operands[: 1 if self.forwards else None]
        has_condition = [value.type for value in tested] == [self.condition_type]
        return has_condition and all(channel.is_well_typed() for channel in self.channels(op))

    def channels(self, op: Op) -> list[Channel]:
        sources = [(op.operands, 0), (end_of(op, 1).operands, 0)]
        variables, received = (body(op).arguments, 0), [(body(op, 1).arguments, 0), (op.results, 0)]
        if not self.forwards:
            return [Channel(sources, [variables, *received])]
        return [Channel(sources, [variables]), Channel([(end_of(op).operands, 1)], received)]

    def condition(self, op: Op) -> Value:
        return end_of(op).operands[0]

    def forwarded(self, op: Op) -> list[Value]:
        """The values of the first region that become the body's arguments, or the results."""
        return end_of(op).operands[1:] if self.forwards else body(op).arguments
