"""What the optimizer reports."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field


@dataclass(kw_only=True)
class FunctionReport:
    name: str
    line: int
    cost_before: float = 0.0
    cost_after: float = 0.0
    size_before: int = 0
    """Ops, without constants and terminators."""
    size_after: int = 0
    shared: int = 0
    """Ops that `normalize` replaced by an equal one."""
    dropped: int = 0
    """Ops that `normalize` dropped as unused."""
    rounds: int = 0
    """How often it was lowered, saturated and extracted."""
    stopped: str = "saturated"
    """Why saturation stopped: `saturated`, or the limit that it reached."""
    held_back: tuple[str, ...] = ()
    """The user's rules that passed their match limit in some round."""
    profiled: bool = False
    """Whether its frequencies came from a profile."""
    skipped: str | None = None
    """Why the function was left as it is."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """Something that was done to a StableHLO function, or a chance that was refused."""

    rule: str
    """The name of a rule or a pass."""
    text: str
    """In plain words, with `{where}` in the place of the op's location."""
    line: int
    location: str | None
    """The op's `loc(...)`, which may use the module's aliases."""
    saving: float
    """In expected cost. For a refused one, what it might have saved."""
    refused: str | None = None
    """Why it was not done."""


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A whole module that may be worth timing."""

    text: str
    cost: float
    label: str
    """What sets it apart."""


@dataclass(kw_only=True)
class Result:
    text: str
    functions: list[FunctionReport] = field(default_factory=list)
    matches: Counter[str] = field(default_factory=Counter)
    """By rule name."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage, added up over all processes."""
    rule_seconds: dict[str, float] = field(default_factory=dict)
    """By rule name, the part of the stages that egglog took to search and apply it."""
    warnings: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    """The largest first."""
    candidates: list[Candidate] = field(default_factory=list)
    """The cheapest first, if `Options.candidates` asks for any."""

    @property
    def cost_before(self) -> float:
        return sum(function.cost_before for function in self.functions)

    @property
    def cost_after(self) -> float:
        return sum(function.cost_after for function in self.functions)

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from html import escape

        rows = [("function", "cost", "ops", "stopped")] + [
            (
                each.name,
                f"{each.cost_before:,.2f} → {each.cost_after:,.2f}",
                f"{each.size_before} → {each.size_after}",
                each.skipped or each.stopped,
            )
            for each in self.functions
        ]
        table = "".join(
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * len(self.functions)], rows, strict=True)
        )
        texts = "".join(f"<pre>{escape(text)}</pre>" for text in (*self.warnings, self.text))
        return f"<table>{table}</table>{texts}"
