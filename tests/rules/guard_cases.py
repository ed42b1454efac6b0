"""The programs that stand for guards, and what must hold on each.

They are the corpus of `egsink check-rules`, and those in `hinted/`. A program must keep its
behaviour under random costs. Comments above it may ask for more:

    // guards: RULE...   it is a test of these rules' guards, and runs with their families
    // needs: FAMILY...  and with these
    // stays: OP         no extraction moves or copies this op
    // never: RULE...    these rules do not fire
    // fast-math: FLAG   every float op is granted this flag
    // hint: (rule ...)  a rule that offers more places to try than the lowering does
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from egsink import Options
from egsink._driver.setup import Setup
from egsink._rulebook.files import read_rule_file
from egsink._rulebook.rulebook import CORE, Rulebook
from egsink._rulebook.sexp import Source
from egsink._rulecheck.programs import DIALECT, Program, corpus
from egsink._rulecheck.trial import THOROUGH, Trial, run_trial
from egsink_mlir import parse
from egsink_mlir.ir import Op

MISCOMPILE, ILLEGAL_MOVE, UNWANTED_MATCH = "a miscompile", "an illegal move", "an unwanted match"


@cache
def setup() -> Setup:
    return Setup(Options(dialects=[DIALECT], strict=True))


@dataclass(frozen=True)
class Case:
    program: Program

    @property
    def name(self) -> str:
        return self.program.function.removeprefix("@")

    def noted(self, key: str) -> str:
        return " ".join(re.findall(rf"^// {key}: (.*)", self.program.text, re.MULTILINE))

    def run(self, rulebook: Rulebook) -> Trial:
        named = self.noted("guards").split()
        families = {rule.family for rule in rulebook.rules if rule.name in named} - {CORE}
        rulebook = rulebook.select([*families, *self.noted("needs").split()])
        hints = read_rule_file(CORE, Source("hint", self.noted("hint")), setup().dialects)
        return run_trial(self.program, Rulebook((*rulebook.files, hints)), setup(), THOROUGH)

    def fault(self, trial: Trial) -> tuple[str, str] | None:
        """The kind of what went wrong, and its description."""
        if trial.counterexample is not None:
            return MISCOMPILE, str(trial.counterexample)
        if name := self.noted("stays"):
            home = _places(parse(self.program.text).ops[0], name)
            assert home, f"{self.name} has no {name}"
            for version in trial.versions:
                if (places := _places(version, name)) != home:
                    return ILLEGAL_MOVE, f"{name} went from {home} to {places}"
        if fired := trial.matches.keys() & self.noted("never").split():
            return UNWANTED_MATCH, f"{', '.join(sorted(fired))} fired"
        return None


def cases() -> list[Case]:
    programs = corpus() + corpus(Path(__file__).with_name("hinted"))
    return [case for case in map(Case, programs) if case.noted("guards")]


def _places(op: Op, name: str, around: str = "") -> list[str]:
    """The ops around each op of that name. The arms of an if may swap, and so count as one."""
    found = [around] * (op.name == name)
    for index, region in enumerate(op.regions):
        inside = f"{around}/{op.name}{index if op.name == 'scf.while' else ''}"
        for inner in (inner for block in region.blocks for inner in block.ops):
            found += _places(inner, name, inside)
    return found
