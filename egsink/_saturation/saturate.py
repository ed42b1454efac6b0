"""Loads terms and facts into egglog, and runs the rules until they are done or out of budget."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from egsink._engine import Engine
from egsink._rulebook.files import Declaration, Rule
from egsink._rulebook.rulebook import CORE, Rulebook
from egsink._terms.terms import Row

MAX_ITERATIONS = 2000
"""Stops rules that add a row or two forever. An honest run needs the depth of what it copies."""

_LOOKUPS = {"Term": "Input", "Region": "InputScope", "OpKind": "InputKind"}


class Stop(Enum):
    SATURATED = "saturated"
    ROWS = "row limit"
    ITERATIONS = "iteration limit"
    MEMORY = "memory limit"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Budget:
    rows: int


class Saturation:
    """An e-graph with the input loaded. Each phase is a ruleset that includes the core rules."""

    def __init__(
        self, facts: Mapping[str, Sequence[Row]], rulebook: Rulebook, phases: Sequence[str]
    ) -> None:
        present = [name for name, rows in facts.items() if rows]
        names = {f'"{row[1]}"' for row in facts["input-kind"]}
        rules = rulebook.applicable(phases, [*present, *names])
        self.phases = [phase for phase in phases if any(_ruleset(r) == phase for r in rules)]
        self.phases = self.phases or [phases[-1]]
        self.matches: Counter[str] = Counter()
        self.growth: list[int] = []
        """The rows after each iteration."""
        self.history: list[str] = []
        """The phase of each iteration."""
        used = {name for rule in rules for name in rule.reads | rule.writes}
        loaded = [rulebook.declarations[name] for name in present if name in used]
        with tempfile.TemporaryDirectory(prefix="egsink-") as directory:
            for declaration in loaded:
                rows = facts[declaration.name]
                line = "\t".join(["%s"] * len(rows[0])) + "\n"
                Path(directory, declaration.name).write_text("".join([line % row for row in rows]))
            self.engine = Engine(directory)
            inputs = [f'(input {raw_table(found)} "{found.name}")' for found in loaded]
            self.engine.run("\n".join([*program(rulebook, rules, loaded, phases), *inputs]))
        self.loaded_rows = self.engine.step("load")[2]

    def step(self, phase: str) -> bool:
        """Runs one iteration, and says whether it changed anything."""
        changed, matches, rows = self.engine.step(f"with-{phase}")
        self.matches.update(matches)
        self.growth.append(rows)
        self.history.append(phase)
        return changed

    def run(self, budget: Budget) -> Stop:
        for phase in self.phases:
            while self.step(phase):
                if self.growth[-1] > budget.rows:
                    return Stop.ROWS
                if len(self.growth) >= MAX_ITERATIONS:
                    return Stop.ITERATIONS
        return Stop.SATURATED


def program(
    rulebook: Rulebook, rules: Sequence[Rule], loaded: Sequence[Declaration], phases: Sequence[str]
) -> list[str]:
    """The egglog commands that declare the tables and the rules, one on a line."""
    used = {name for rule in rules for name in rule.reads | rule.writes}
    lines = [
        found.text
        for found in rulebook.declarations.values()
        if found.keyword == "sort" or found.name in used or found.name in _LOOKUPS.values()
    ]
    lines += [f"(ruleset {name})" for name in ("load", CORE, *phases)]
    for declaration in loaded:
        lines += _loader(declaration)
    lines += [rule.text(_ruleset(rule)) for rule in rules]
    lines += [f"(unstable-combined-ruleset with-{phase} {CORE} {phase})" for phase in phases]
    return lines


def raw_table(relation: Declaration) -> str:
    """The table that takes a relation's rows as Python states them: terms by their numbers."""
    return f"numbered-{relation.name}" if _LOOKUPS.keys() & relation.columns else relation.name


def _ruleset(rule: Rule) -> str:
    return CORE if rule.family == CORE and rule.phase != "load" else rule.phase


def _loader(relation: Declaration) -> list[str]:
    raw = raw_table(relation)
    if raw == relation.name:
        return []
    names = [f"x{position}" for position in range(len(relation.columns))]
    columns = [
        f"({_LOOKUPS[sort]} {name})" if sort in _LOOKUPS else name
        for sort, name in zip(relation.columns, names, strict=True)
    ]
    return [
        f"(relation {raw} ({' '.join(['i64'] * len(names))}))",
        f"(rule (({raw} {' '.join(names)})) (({relation.name} {' '.join(columns)}))"
        f' :ruleset load :name "load-{relation.name}")',
    ]
