"""What a check of rules finds, and how that is shown."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, field

from egsink._rulebook.files import Rule

NEVER_FIRED = "it never fired; give it a program with --on FILE.mlir"
_NOT_COMPARED = (
    "it fired, but no result could be compared, as happens under flags that let values differ,"
    " or to an op that the interpreter does not know"
)


@dataclass(frozen=True)
class Counterexample:
    original: str
    optimized: str | None
    """None if no program came out."""
    difference: str
    """The cause on its first line, then the inputs and both outcomes."""

    def __str__(self) -> str:
        parts = [self.difference, "  the program:", _indented(self.original)]
        if self.optimized is not None:
            parts += ["  can become:", _indented(self.optimized)]
        return "\n".join(parts)


@dataclass(frozen=True)
class Proof:
    holds: bool = False
    counterexample: Counterexample | None = None
    doubt: str | None = None
    """Why there is neither."""
    types: str = ""
    """Those at which it holds."""


@dataclass
class Evidence:
    """How far one rule was put to the test."""

    rule: Rule
    instances: int = 0
    inputs: int = 0
    programs: int = 0
    """Those on which it fired, and whose results could be compared."""
    counterexample: Counterexample | None = None
    obstacle: str | None = None
    """Why it cannot be tested at all."""
    has_fired: bool = False
    proof: Proof | None = None
    """None if none was tried."""
    lacking: str | None = None
    """The part of its pattern for which no program can be made."""
    unvaried: dict[str, str | None] = field(default_factory=dict)
    """Its variables that were tested with one value, or with none that is known."""
    mistake: str | None = None
    """Why all that it built had to be left out."""
    growth: str | None = None
    """The terms that it piles up, if it keeps building."""

    @property
    def is_proved(self) -> bool:
        return self.status == "passed" and self.proof is not None and self.proof.holds

    @property
    def status(self) -> str:
        if self.counterexample is not None:
            return "unsound"
        is_tested = (self.instances or self.programs) and not (self.unvaried or self.mistake)
        return "passed" if is_tested else "untested"

    @property
    def warning(self) -> str | None:
        if self.growth is None:
            return None
        cause = f"'{self.rule.name}' keeps building, and stops only at a limit"
        return f"{self._place()}: warning: {cause}\n  it piles up {self.growth}"

    def _place(self) -> str:
        place = self.rule.source.error("", self.rule.written)
        return f"{place.file}:{place.line}:{place.column}"

    def _why_untested(self) -> str:
        lacking = self.lacking and f"no program can be made for {self.lacking}"
        if self.obstacle:
            return self.obstacle
        if self.mistake:
            return f"it changed no program: {self.mistake}"
        if not (self.instances or self.programs):
            never = f"{lacking}, and {NEVER_FIRED}" if lacking else NEVER_FIRED
            return _NOT_COMPARED if self.has_fired else never
        parts = [
            f"{name} was never varied" if value is None else f"{name} was only ever {value}"
            for name, value in self.unvaried.items()
        ]
        return f"no result differed, but {', '.join(parts)}{f', as {lacking}' if lacking else ''}"

    def __str__(self) -> str:
        rule = self.rule
        if self.counterexample is not None:
            return f"{self._place()}: error: '{rule.name}' is unsound: {self.counterexample}"
        if self.status == "untested":
            return f"untested  {rule.name}: {self._why_untested()}"
        if self.proof and self.is_proved:
            return f"proved    {rule.name}: at {self.proof.types}"
        instances = f"{count(self.instances, 'instance')} on {count(self.inputs, 'input')}"
        parts = [instances] * bool(self.instances) + [count(self.programs, "program")]
        doubt = f"; not proved: {self.proof.doubt}" if self.proof and self.proof.doubt else ""
        return f"passed    {rule.name}: {', '.join(parts)}{doubt}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _indented(program: str) -> str:
    return textwrap.indent(program.rstrip("\n"), "    ")
