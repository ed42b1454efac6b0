"""Terminators that pass their operands on to other blocks, in the order of the successors."""

from __future__ import annotations

from dataclasses import dataclass

from egsink._forms.branch import TRUE, Arms
from egsink._forms.parts import SEGMENTS, signed
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op, Value


@dataclass(frozen=True)
class Jump:
    """With a selector as the first operand, it goes one of two ways, or by a table of cases."""

    has_selector: bool = False
    cases: str | None = None
    """The property that lists the cases. The first successor is then the default."""
    case_sizes: str | None = None
    """The property that counts each case's operands."""

    def fits(self, op: Op) -> bool:
        ways = len(self.arms(op).cases) + 1
        if op.results or op.regions or len(op.successors) != ways:
            return False
        expected = [argument.type for block in op.successors for argument in block.arguments]
        found = [operand.type for operand in op.operands]
        if self.has_selector and self.cases is None:
            return found == ["i1", *expected]
        return len(found) >= self.has_selector and found[self.has_selector :] == expected

    def arms(self, op: Op) -> Arms[int]:
        """By the positions of the successors."""
        if self.cases is None:
            return Arms([(TRUE, 0)], 1) if self.has_selector else Arms([], 0)
        text = op.get(self.cases) or ""
        listed = attributes.dense_array(text) or attributes.dense_elements(text) or []
        width = types.integer_width(op.operands[0].type) if op.operands else None
        values = [signed(int(case), width) for case in listed] if width else []
        return Arms([(case, k + 1) for k, case in enumerate(values)], 0)

    def passed(self, op: Op) -> list[list[Value]]:
        lists, start = [], int(self.has_selector)
        for block in op.successors:
            lists.append(op.operands[start : (start := start + len(block.arguments))])
        return lists

    def set_passed(self, op: Op, passed: list[list[Value]]) -> None:
        op.operands = op.operands[: self.has_selector] + [v for values in passed for v in values]
        first, *others = map(len, passed)
        for holder in (op.properties, op.attributes):
            if SEGMENTS in holder:
                holder[SEGMENTS] = f"array<i32: 1, {first}, {sum(others)}>"
            if self.case_sizes in holder and others:
                holder[self.case_sizes] = f"array<i32: {', '.join(map(str, others))}>"

    def is_bare(self, op: Op) -> bool:
        """Whether it holds nothing that a plain jump in its place would lose."""
        layout = (SEGMENTS, self.cases, self.case_sizes, "branch_weights")
        return all(k in layout or k.startswith("egsink.") for k in (*op.properties, *op.attributes))
