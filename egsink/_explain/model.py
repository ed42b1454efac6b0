"""An explanation as plain data. `--json` prints these fields, so docs/explain.md lists them."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Literal

from egsink._result import FunctionReport

Fate = Literal["stayed", "moved", "rewritten", "removed"]


@dataclass(frozen=True, kw_only=True)
class Reason:
    """Why an op stayed, or went no further."""

    kind: Literal["no-rule", "guard", "budget", "cost", "undescribed", "near-miss"]
    text: str
    rules: tuple[str, ...] = ()
    guard: str | None = None
    """As the rule file has it."""
    blame: tuple[int, ...] = ()
    """Lines of the input."""
    cost: float | None = None
    """Of the function as it is printed."""
    cost_otherwise: float | None = None
    """Of the function with the alternative."""
    minor: bool = False
    """It says little: most ops of this shape have such a reason."""


@dataclass(frozen=True, kw_only=True)
class RegionNote:
    name: str
    lower: int
    upper: int | None
    successors: tuple[str, ...]
    """Names of regions or blocks, and `parent` for the code behind the op."""


@dataclass(frozen=True, kw_only=True)
class Writer:
    op: str
    line: int
    """Of the function, if what the caller left in memory is read. `op` is then `entry`."""


@dataclass(kw_only=True)
class OpNote:
    line: int
    op: str
    fate: Fate = "stayed"
    change: str | None = None
    rules: list[str] = field(default_factory=list)
    cost_before: float = 0.0
    cost_after: float = 0.0
    saved: float = 0.0
    """For a region op that changed, with the ops that only went along."""
    output_lines: list[int] = field(default_factory=list)
    reasons: list[Reason] = field(default_factory=list)
    entry_successors: list[str] = field(default_factory=list)
    regions: list[RegionNote] = field(default_factory=list)
    last_writers: list[Writer] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Source:
    """The line, mostly of Python, that an op's location names."""

    file: str
    line: int
    text: str | None
    """None if it cannot be read."""


@dataclass(kw_only=True)
class ChangeNote:
    """What the tensor optimizer did at an op, or refused to do."""

    line: int
    rule: str
    text: str
    saved: float
    """If it was refused, what it might have saved."""
    share: float
    """The same, as a part of the cost of the module's StableHLO."""
    refused: str | None
    source: Source | None
    output_lines: list[int] = field(default_factory=list)


@dataclass(kw_only=True)
class FunctionNotes:
    name: str
    line: int
    optimizer: Literal["core", "tensor"] = "core"
    inlined: bool = False
    """The tensor optimizer sees it only through its calls, so its callers have its costs."""
    cost_before: float
    cost_after: float
    size_before: int
    size_after: int
    stopped: str
    skipped: str | None
    growth: list[list[int]] = field(default_factory=list)
    """For each round, the rows of its batch's e-graph at the start and after each iteration."""
    blocks: list[RegionNote] = field(default_factory=list)
    """The basic blocks of its body but the first. Bounds count per run of the dominator."""
    ops: list[OpNote] = field(default_factory=list)
    changes: list[ChangeNote] = field(default_factory=list)
    """The tensor optimizer has these, and the core has the three fields above."""


def notes_of(report: FunctionReport) -> FunctionNotes:
    shared = vars(report).keys() & {each.name for each in fields(FunctionNotes)}
    return FunctionNotes(**{name: getattr(report, name) for name in shared})


@dataclass(kw_only=True)
class Listing:
    """The input or the output."""

    text: str
    costs: dict[int, float] = field(default_factory=dict)
    """By line."""
    spans: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The lines of each function's first and last op, by the function's line in the input."""
    origins: dict[int, int] = field(default_factory=dict)
    """For each line of StableHLO in the output, that of its op in the input, or 0."""


@dataclass(kw_only=True)
class Explanation:
    file: str
    input: Listing
    output: Listing
    sources: dict[int, Source]
    """By line of the input."""
    files: dict[str, list[str]]
    """The lines of the files that sources name."""
    functions: list[FunctionNotes] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    """For standard error."""
