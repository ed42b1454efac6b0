"""What the user is told about a jitted function."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

_OP_NAME = re.compile(
    r'^\s*(?:%[^=\n]+= )?"?(?:stablehlo\.|chlo\.|func\.(?=call)|(?=call ))(\w+)', re.M
)


class FallbackWarning(UserWarning):
    """A function was not optimized, or not measured, and the message says why."""


@dataclass(kw_only=True)
class Report:
    """What became of a function for one set of shapes, under one transformation."""

    name: str
    before: str = field(repr=False)
    """StableHLO as JAX lowered it, without the data of large constants."""
    after: str = field(repr=False)
    """What egsink made of it."""
    cost_before: float = 0.0
    cost_after: float = 0.0
    seconds_before: float | None = None
    """The time of a call, if it was measured."""
    seconds_after: float | None = None
    unused_because: str | None = None
    """Why `before` is what runs."""
    notes: list[str] = field(default_factory=list)
    """The optimizer's `Result.warnings`."""

    @property
    def optimized(self) -> bool:
        return self.unused_because is None

    def __str__(self) -> str:
        verdict = "optimized" if self.optimized else f"the original runs: {self.unused_because}"
        lines = [f"{self.name}: {verdict}"]
        if self.after != self.before:
            change = Counter(_OP_NAME.findall(self.after))
            change.subtract(_OP_NAME.findall(self.before))
            del change["return"]
            counts = [f"{name} {count:+}" for name, count in change.most_common() if count]
            lines.append(f"cost: {self.cost_before:,.0f} -> {self.cost_after:,.0f}")
            lines.append(f"ops: {', '.join(counts) or 'the same, in other places'}")
        if self.seconds_before is not None and self.seconds_after is not None:
            lines.append(f"ms: {self.seconds_before * 1e3:.3f} -> {self.seconds_after * 1e3:.3f}")
        return "\n  ".join(lines + self.notes)
