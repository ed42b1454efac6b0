"""Loads terms and facts into egglog, and runs the rules until they are done or out of budget."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from egsink._engine import Engine
from egsink._rulebook.files import Declaration, Rule
from egsink._rulebook.rulebook import CORE
from egsink._saturation.canonical import CanonicalTables, Numbering
from egsink._saturation.record import Saturation, Step, Stop

MIN_ROWS = 100_000
ROWS_PER_INPUT_ROW = 8
MAX_ITERATIONS = 2000
"""Stops rules that add a row or two forever. An honest run needs the depth of what it copies."""

_LOOKUPS = {"Term": "Input", "Region": "InputScope", "OpKind": "InputKind"}


@dataclass(frozen=True)
class Budget:
    rows: int | None = None
    """By default it grows with the input."""
    seconds: float | None = None
    is_guarded: bool = False
    """Whether time and memory are limited too, which takes a worker process."""

    def max_rows(self, loaded_rows: int) -> int:
        return self.rows or MIN_ROWS + ROWS_PER_INPUT_ROW * loaded_rows


class LiveGraph:
    """An e-graph in this process. It starts by repeating the steps of a record."""

    def __init__(self, start: Saturation) -> None:
        self._start = start
        self._stop = start.stop
        self.steps: list[Step] = []
        loaded = inputs_of(start, start.rules)
        with tempfile.TemporaryDirectory(prefix="egsink-") as directory:
            for declaration in loaded:
                rows = start.facts[declaration.name]
                line = "\t".join(["%s"] * len(rows[0])) + "\n"
                Path(directory, declaration.name).write_text("".join([line % row for row in rows]))
            self.engine = Engine(directory)
            inputs = [f'(input {raw_table(found)} "{found.name}")' for found in loaded]
            self.engine.run("\n".join([*program(start, start.rules), *inputs]))
        for phase in ("load", *(step.phase for step in start.steps[1:])):
            self.step(phase)

    def step(self, phase: str) -> bool:
        """Runs one iteration, and says whether it changed anything."""
        changed, matches, rows = self.engine.step(phase if phase == "load" else f"with-{phase}")
        self.steps.append(Step(phase, rows, {name: n for name, n in matches.items() if n}))
        return changed

    def run(self, budget: Budget, schedule: Sequence[str] | None = None) -> Stop:
        """Runs each phase to its end. By default, those that have a rule that can match."""
        if schedule is None:
            phases, used = self._start.phases, set(map(_ruleset, self._start.rules))
            schedule = [phase for phase in phases if phase in used] or phases[-1:]
        self._stop = self._run(budget.max_rows(self.steps[0].rows), schedule)
        return self._stop

    def _run(self, max_rows: int, schedule: Sequence[str]) -> Stop:
        for phase in schedule:
            while self.step(phase):
                if self.steps[-1].rows > max_rows:
                    return Stop.ROWS
                if len(self.steps) > MAX_ITERATIONS:
                    return Stop.ITERATIONS
        return Stop.SATURATED

    def record(self) -> Saturation:
        return replace(self._start, steps=tuple(self.steps), stop=self._stop)

    def tables(self) -> CanonicalTables:
        return Numbering(self.engine).tables

    def classes(self) -> dict[object, int]:
        """For each of this engine's terms, its class in the tables of any run of these steps."""
        return Numbering(self.engine).classes("Term")


def inputs_of(saturation: Saturation, rules: Sequence[Rule]) -> list[Declaration]:
    """The relations that have facts, and that these rules mention."""
    used, declarations = _mentioned(rules), saturation.rulebook.declarations
    return [declarations[name] for name, rows in saturation.facts.items() if rows and name in used]


def program(saturation: Saturation, rules: Sequence[Rule]) -> list[str]:
    """The egglog commands that declare the tables and the rules, one on a line."""
    used, phases = _mentioned(rules), saturation.phases
    lines = [
        found.text
        for found in saturation.rulebook.declarations.values()
        if found.keyword == "sort" or found.name in used or found.name in _LOOKUPS.values()
    ]
    lines += [f"(ruleset {name})" for name in ("load", CORE, *phases)]
    for declaration in inputs_of(saturation, rules):
        lines += _loader(declaration)
    lines += [rule.text(_ruleset(rule)) for rule in rules]
    lines += [f"(unstable-combined-ruleset with-{phase} {CORE} {phase})" for phase in phases]
    return lines


def raw_table(relation: Declaration) -> str:
    """The table that takes a relation's rows as Python states them: terms by their numbers."""
    return f"numbered-{relation.name}" if _LOOKUPS.keys() & relation.columns else relation.name


def _mentioned(rules: Sequence[Rule]) -> set[str]:
    return {name for rule in rules for name in rule.reads | rule.writes}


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
    sorts = ["i64" if sort in _LOOKUPS else sort for sort in relation.columns]
    return [
        f"(relation {raw} ({' '.join(sorts)}))",
        f"(rule (({raw} {' '.join(names)})) (({relation.name} {' '.join(columns)}))"
        f' :ruleset load :name "load-{relation.name}")',
    ]
