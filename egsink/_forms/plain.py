"""Ops that run their one region once, and give what it yields."""

from __future__ import annotations

from dataclasses import dataclass

from egsink._forms.parts import Channel, results_channel, yields_results
from egsink_mlir.ir import Op


@dataclass(frozen=True)
class PlainRegion:
    end: str
    kept_by: str | None = None
    """The property that forbids putting the region's code in the op's place."""

    def fits(self, op: Op) -> bool:
        is_kept = self.kept_by is not None and op.get(self.kept_by) is not None
        is_bare = len(op.regions) == 1 and not op.operands and not is_kept
        return is_bare and yields_results(op, op.regions, self.end)

    def channels(self, op: Op) -> list[Channel]:
        return [results_channel(op)]
