"""What the user is told about a program."""

from __future__ import annotations

from dataclasses import dataclass, field

from egsink.jax._text import shown

ORIGINAL = "the original"
NO_GAIN = "nothing was gained"


class FallbackWarning(UserWarning):
    """A function was not optimized, or not measured, and the message says why."""


@dataclass(kw_only=True, repr=False)
class Report:
    """What became of a function for one set of shapes, under one transformation."""

    name: str
    cost_before: float = 0.0
    cost_after: float = 0.0
    seconds_before: float | None = None
    """The time of a call, if it was measured."""
    seconds_after: float | None = None
    timings: list[tuple[str, float]] = field(default_factory=list)
    """Each version that was timed, with the seconds of a call."""
    unused_because: str | None = None
    """Why `before` is what runs."""
    notes: list[str] = field(default_factory=list)
    seconds_spent: float = 0.0
    """What optimizing and measuring added to the first call."""
    cached: bool = False
    """Whether the answer came from the cache on disk."""
    _before: str
    _after: str

    @property
    def before(self) -> str:
        """StableHLO as JAX lowered it, without the data of large constants."""
        return shown(self._before)

    @property
    def after(self) -> str:
        """What egsink made of it."""
        return shown(self._after)

    @property
    def optimized(self) -> bool:
        return self.unused_because is None

    @property
    def predicted_speedup(self) -> float:
        return self.cost_before / self.cost_after if self.cost_after else 1.0

    @property
    def measured_speedup(self) -> float | None:
        before, after = self.seconds_before, self.seconds_after
        return before / after if before and after else None

    def show(self, text: str, cost: float) -> None:
        self._after, self.cost_after = text, cost

    @property
    def headline(self) -> str:
        verdict = "optimized" if self.optimized else f"the original runs: {self.unused_because}"
        figures = []
        if self._after != self._before:
            figures.append(f"predicted {self.predicted_speedup:.2f}")
        if self.measured_speedup is not None:
            figures.append(f"measured {self.measured_speedup:.2f}")
        return f"{self.name}: {verdict}" + f" (speed-up {', '.join(figures)})" * bool(figures)

    def __repr__(self) -> str:
        timings = [f"{seconds * 1e3:.3f} ms: {label}" for label, seconds in self.timings]
        return "\n  ".join([self.headline, *timings, *self.notes])


def summary(reports: list[Report]) -> str:
    """A program that was left alone, with nothing to say about it, is only counted."""
    optimized = sum(each.optimized for each in reports)
    cached = sum(each.cached for each in reports)
    seconds = sum(each.seconds_spent for each in reports)
    total = f"egsink: optimized {optimized} of {len(reports)} programs in {seconds:.1f} s"
    told = [repr(each) for each in reports if each.unused_because != NO_GAIN]
    return "\n".join([total + f", {cached} from the cache" * bool(cached), *told])
