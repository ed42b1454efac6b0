"""What a check of rules finds, and how that is shown."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass

from egsink._rulebook.files import Rule

_NEVER_FIRED = "it never fired; give it a program with --on FILE.mlir"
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

    @property
    def is_proved(self) -> bool:
        return self.status == "passed" and self.proof is not None and self.proof.holds

    @property
    def status(self) -> str:
        if self.counterexample is not None:
            return "unsound"
        return "passed" if self.instances or self.programs else "untested"

    def __str__(self) -> str:
        rule = self.rule
        if self.counterexample is not None:
            place = rule.source.error(f"'{rule.name}' is unsound", rule.written)
            where = f"{place.file}:{place.line}:{place.column}"
            return f"{where}: error: {place.cause}: {self.counterexample}"
        if self.status == "untested":
            reason = self.obstacle or (_NOT_COMPARED if self.has_fired else _NEVER_FIRED)
            return f"untested  {rule.name}: {reason}"
        instances = f"{count(self.instances, 'instance')} on {count(self.inputs, 'input')}"
        parts = [instances] * bool(self.instances) + [count(self.programs, "program")]
        doubt = f"; not proved: {self.proof.doubt}" if self.proof and self.proof.doubt else ""
        verdict = "proved" if self.is_proved else "passed"
        return f"{verdict}    {rule.name}: {', '.join(parts)}{doubt}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _indented(program: str) -> str:
    return textwrap.indent(program.rstrip("\n"), "    ")
