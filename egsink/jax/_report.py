"""What the user is told about a program."""

from __future__ import annotations

import linecache
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape

from egsink.jax._text import shown

ORIGINAL = "the original"
DEFAULT = "the default answer"
NO_GAIN = "nothing was gained"
_MOST_CHANGES_TOLD, _MOST_REFUSALS_TOLD = 10, 3
_LEAST_SHARE_TOLD = 0.01
# Without colours of their own, so that they suit a dark notebook too.
_REPORT_STYLE = "margin: 1em 0; padding-left: .8em; border-left: 4px solid #8888"
_SOURCE_STYLE = "margin: 0 0 .3em 1em; font-size: 90%; opacity: .7"


class FallbackWarning(UserWarning):
    """A function was not optimized, or not measured, and the message says why."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """Something that the optimizer did, or saw and did not do."""

    rule: str
    text: str
    """In plain words, with the Python file and line."""
    file: str | None
    line: int | None
    share: float
    """The predicted saving, as a part of the program's cost."""
    refused: str | None
    """Why it was not done."""

    @property
    def source(self) -> str:
        return linecache.getline(self.file, self.line).strip() if self.file and self.line else ""

    def __str__(self) -> str:
        if self.refused is None:
            return f"{self.text} (saves {self.share:.0%})"
        return f"{self.text} (could save {self.share:.0%}, but {self.refused})"


@dataclass(kw_only=True, repr=False)
class Report:
    """What became of a function for one set of shapes, under one transformation."""

    name: str
    unused_because: str | None = None
    """Why `before` is what runs."""
    version: str = ORIGINAL
    """Which version `after` is."""
    changes: list[Change] = field(default_factory=list)
    """Those that the default answer has, largest first."""
    refusals: list[Change] = field(default_factory=list)
    cost_before: float = 0.0
    cost_after: float = 0.0
    seconds_before: float | None = None
    """The time of a call, if it was measured."""
    seconds_after: float | None = None
    timings: list[tuple[str, float]] = field(default_factory=list)
    """Each version that was timed, with the seconds of a call, fastest first."""
    notes: list[str] = field(default_factory=list)
    seconds_spent: float = 0.0
    """What optimizing and measuring added to the first call."""
    cached: bool = False
    """Whether the answer came from the cache on disk."""
    text_before: str
    """As the optimizer got it."""
    text_after: str

    @property
    def before(self) -> str:
        """StableHLO as JAX lowered it, without locations and the data of large constants."""
        return shown(self.text_before)

    @property
    def after(self) -> str:
        """What egsink made of it."""
        return shown(self.text_after)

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

    def __repr__(self) -> str:
        lines = [self._headline()]
        for title, items in self._sections():
            lines.append(f"  {title}:")
            for text, source in items:
                lines += [f"    {text}", *[f"      | {source}"] * bool(source)]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        parts = [f"<b>{escape(self._headline())}</b>"]
        for title, items in self._sections():
            parts.append(
                f'<div style="margin-top: .4em">{escape(title)}:</div><ul style="margin: 0">'
            )
            for text, source in items:
                code = f'<div style="{_SOURCE_STYLE}"><code>{escape(source)}</code></div>' * bool(
                    source
                )
                parts.append(f"<li>{escape(text)}{code}</li>")
            parts.append("</ul>")
        return f'<div style="{_REPORT_STYLE}">{"".join(parts)}</div>'

    def _headline(self) -> str:
        verdict = "optimized" if self.optimized else f"the original runs: {self.unused_because}"
        figures = []
        if self.version != ORIGINAL:
            figures.append(f"{self.predicted_speedup:.2f} predicted")
        if self.measured_speedup is not None:
            figures.append(f"{self.measured_speedup:.2f} measured")
        return f"{self.name}: {verdict}" + f"; speed-up {', '.join(figures)}" * bool(figures)

    def _sections(self) -> Iterator[tuple[str, list[tuple[str, str]]]]:
        """Each has a title, and sentences with the line of source that they speak of."""
        is_default = self.optimized and self.version == DEFAULT
        times = [(f"{seconds * 1e3:.3f} ms: {label}", "") for label, seconds in self.timings]
        sections = {
            "Time of a call": times,
            "Changed" if is_default else f"Changed in {DEFAULT}, which does not run": _told(
                self.changes, _MOST_CHANGES_TOLD
            ),
            "Not done by default": _told(self.refusals, _MOST_REFUSALS_TOLD),
            "Notes": [(note, "") for note in self.notes],
        }
        return ((title, items) for title, items in sections.items() if items)


def _told(changes: list[Change], most: int) -> list[tuple[str, str]]:
    """The largest. A line of Python may give many ops, whose equal changes are told once."""
    groups = defaultdict(list)
    for change in changes:
        groups[change.text, change.refused].append(change)
    joined = sorted(map(_joined, groups.values()), key=lambda change: -change.share)
    told = [each for each in joined[:most] if each.share >= _LEAST_SHARE_TOLD] or joined[:1]
    left = len(joined) - len(told)
    rest = [(f"and {left} smaller {'one' if left == 1 else 'ones'}", "")] * bool(left)
    return [(str(change), change.source) for change in told] + rest


def _joined(equals: list[Change]) -> Change:
    first = equals[0]
    if len(equals) == 1 or first.refused is not None:  # One chance may be refused several times.
        return first
    total = sum(each.share for each in equals)
    return replace(first, text=f"{first.text}, in {len(equals)} places", share=total)


class Reports(list[Report]):
    """A list that shows itself as a summary."""

    def __repr__(self) -> str:
        return "\n".join([self._total(), *map(repr, self._worth_telling())])

    def _repr_html_(self) -> str:
        told = (each._repr_html_() for each in self._worth_telling())
        return f"<p>{escape(self._total())}</p>{''.join(told)}"

    def _total(self) -> str:
        optimized, cached = sum(each.optimized for each in self), sum(each.cached for each in self)
        seconds = sum(each.seconds_spent for each in self)
        total = f"egsink: optimized {optimized} of {len(self)} programs in {seconds:.1f} s"
        return total + f", with {cached} from the cache" * bool(cached)

    def _worth_telling(self) -> list[Report]:
        return [
            each for each in self if each.unused_because != NO_GAIN or each.refusals or each.notes
        ]
