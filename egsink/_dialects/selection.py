"""How a dialect file picks operands of an op, or dimensions of a shape."""

from __future__ import annotations

import re
from dataclasses import dataclass

from egsink._base.toml import Node
from egsink._forms import SEGMENTS
from egsink_mlir.ir import Op

_RANGE = re.compile(r"(-?\d{1,9})?:(-?\d{1,9})?")
_SEGMENT = re.compile(r"segment (\d{1,9})")


class MismatchError(Exception):
    """An op lacks an operand, a region or a property that its entry refers to."""


@dataclass(frozen=True, slots=True)
class Selection:
    """A union of positions and ranges, which count as in Python, and of named groups."""

    positions: tuple[int, ...] = ()
    ranges: tuple[tuple[int | None, int | None], ...] = ()
    segments: tuple[int, ...] = ()
    indices: bool = False
    second_half: bool = False

    def among(self, count: int) -> set[int]:
        """What is picked from `count` things by position alone."""
        if not all(-count <= position < count for position in self.positions):
            raise MismatchError
        picked = {position % count for position in self.positions}
        for start, stop in self.ranges:
            picked.update(range(count)[start:stop])
        if self.second_half:
            picked.update(range(count // 2, count))
        return picked

    def operands(self, op: Op) -> tuple[int, ...]:
        picked = self.among(len(op.operands))
        if self.indices:
            picked.update(i for i, value in enumerate(op.operands) if value.type == "index")
        for segment in self.segments:
            listed = (op.get(SEGMENTS) or "").partition(":")[2]
            sizes = [int(size) for size in re.findall(r"\d{1,9}", listed)]
            if segment >= len(sizes) or sum(sizes) != len(op.operands):
                raise MismatchError
            picked.update(range(sum(sizes[:segment]), sum(sizes[: segment + 1])))
        return tuple(sorted(picked))


def read_selection(node: Node, *, of_operands: bool = True) -> Selection:
    positions: list[int] = []
    ranges: list[tuple[int | None, int | None]] = []
    segments: list[int] = []
    groups: set[str] = set()
    for item in node.items():
        word = item.value if isinstance(item.value, str) else ""
        if type(item.value) is int:
            positions.append(item.value)
        elif word == "all":
            ranges.append((None, None))
        elif match := _RANGE.fullmatch(word):
            start, stop = (int(bound) if bound else None for bound in match.groups())
            ranges.append((start, stop))
        elif not of_operands:
            raise item.expected('a position, a range such as "1:", or "all"')
        elif match := _SEGMENT.fullmatch(word):
            segments.append(int(match[1]))
        elif word in ("indices", "second half"):
            groups.add(word)
        else:
            raise item.expected(
                'a position, a range such as "1:", "all", "segment N", "indices" or "second half"'
            )
    return Selection(
        tuple(positions),
        tuple(ranges),
        tuple(segments),
        "indices" in groups,
        "second half" in groups,
    )
