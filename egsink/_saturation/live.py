"""Loads terms and facts into egglog, and runs the rules until they are done or out of budget."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from egsink._rulebook.files import Declaration, Rule
from egsink._rulebook.rulebook import CORE
from egsink._rulebook.sexp import Form, form
from egsink._saturation.atoms import text
from egsink._saturation.canonical import RELATIONS, CanonicalTables, Numbering
from egsink._saturation.holding import MatchLimits
from egsink._saturation.host import Host
from egsink._saturation.joins import HELPER, set_table
from egsink._saturation.network import Network
from egsink._saturation.record import Saturation, Step, Stop

MIN_ROWS = 100_000
ROWS_PER_INPUT_ROW = 8
MAX_ITERATIONS = 2000
"""Stops rules that add a row or two forever. An honest run needs the depth of what it copies."""
STEPS_BEFORE_HURRY = 12
MAX_COPY_STEPS = 32
MIN_CLEARED_ROWS = 20_000

COPY = "copy"
"""The phase of the core rules that copy code. They run in all others too."""
_COPY_RULES = "rules/core/moves.egg"
_CLEARING = "clearing"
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

    def __init__(self, start: Saturation, host: Host | None = None) -> None:
        """A `host` must be empty, and have the `tables` of the start."""
        if host is None:
            host = Host(start.rulebook)
            host.declare_tables(tables(start))
        self.host, self.engine = host, host.engine
        self._start = start
        self._stop = start.stop
        self._filled: set[str] = set()
        self._networks: dict[str, Network] = {}
        self.steps: list[Step] = []
        self._limits = MatchLimits()
        self._load()
        self.step("load")
        self._limits.watch(start.rulebook, self.steps[0].rows)
        for step in start.steps[1:]:
            self.step(step.phase)

    def _load(self) -> None:
        commands = []
        with tempfile.TemporaryDirectory(prefix="egsink-") as directory:
            for relation in inputs_of(self._start, self._start.rules):
                rows, path = self._start.facts[relation.name], Path(directory, relation.name)
                line = "%s\t" * len(rows[0]) + "()\n"
                path.write_text("".join([line % row for row in rows]), encoding="utf-8")
                file = json.dumps(str(path), ensure_ascii=False)
                commands.append(f"(input {raw_table(relation)} {file})")
                self._filled.add(raw_table(relation))
                if raw_table(relation) != relation.name:
                    self._network("load").add([self.host.planner.loader(*_loader(relation))])
            self.engine.run("\n".join(commands))

    def step(self, phase: str) -> bool:
        """Runs one iteration, and says whether it changed anything."""
        changed, matches = self._network(phase).step()
        # Counting takes as long as a step of copying, and a full step always follows.
        rows = self.steps[-1].rows if phase == COPY else self._count_rows()
        if held_back := self._limits.count(matches):
            self._networks.clear()
        self.steps.append(Step(phase, rows, matches, held_back))
        return changed

    def _network(self, phase: str) -> Network:
        if phase not in self._networks:
            parts = (phase,) if phase in ("load", COPY) else (CORE, COPY, phase)
            held = self._limits.held_back
            running = [r for r in self._start.rules if _ruleset(r) in parts and r.name not in held]
            name = f"{phase}{HELPER}{len(held)}"
            self._networks[phase] = Network(self.host, name, running, self._filled)
        return self._networks[phase]

    def _count_rows(self) -> int:
        sizes = {name: rows for name, rows in self.engine.sizes() if rows and HELPER not in name}
        self._filled.update(sizes)
        return sum(sizes.values())

    def run(self, budget: Budget, schedule: Sequence[str] | None = None) -> Stop:
        """Runs each phase to its end. By default, those that have a rule that can match."""
        if schedule is None:
            phases, used = self._start.phases, set(map(_ruleset, self._start.rules))
            schedule = [phase for phase in phases if phase in used] or phases[-1:]
        self._stop = self._run(budget.max_rows(self.steps[0].rows), schedule)
        return self._stop

    def _run(self, max_rows: int, schedule: Sequence[str]) -> Stop:
        for phase in schedule:
            start = len(self.steps)
            while self.step(phase):
                if self.steps[-1].rows > max_rows:
                    return Stop.ROWS
                if len(self.steps) > MAX_ITERATIONS:
                    return Stop.ITERATIONS
                if len(self.steps) - start >= STEPS_BEFORE_HURRY:
                    self._hurry_copies()
        return Stop.SATURATED

    def _hurry_copies(self) -> None:
        """A deep copy takes many steps, which are cheaper without the other rules."""
        if "move-contents" in self.steps[-1].matches:
            for _ in range(MAX_COPY_STEPS):
                if not self.step(COPY):
                    break

    def record(self) -> Saturation:
        return replace(self._start, steps=tuple(self.steps), stop=self._stop)

    def tables(self) -> CanonicalTables:
        return Numbering(self.engine).tables

    def final_tables(self) -> CanonicalTables:
        """Like `tables`, but no step may follow: large tables that nobody reads are emptied."""
        widths = self.host.planner.widths | {
            found.name: len(found.columns)
            for found in _declarations(self._start, self._start.rules)
            if found.keyword != "constructor" and found.name not in RELATIONS
        }
        commands = [f"(ruleset {_CLEARING})"]
        for name, rows in self.engine.sizes():
            if name in widths and rows > MIN_CLEARED_ROWS:
                row = text(form(name, *(f"x{column}" for column in range(widths[name]))))
                commands.append(f"(rule ({row}) ((delete {row})) :ruleset {_CLEARING})")
        self.engine.run("\n".join([*commands, f"(run {_CLEARING} 1)"]))
        return self.tables()

    def classes(self) -> dict[object, int]:
        """For each of this engine's terms, its class in the tables of any run of these steps."""
        return Numbering(self.engine).classes("Term")


def inputs_of(saturation: Saturation, rules: Sequence[Rule]) -> list[Declaration]:
    """The relations that have facts, and that these rules mention."""
    used, declarations = _mentioned(rules), saturation.rulebook.declarations
    return [declarations[name] for name, rows in saturation.facts.items() if rows and name in used]


def tables(saturation: Saturation) -> list[str]:
    """The commands that declare what its rules need."""
    return [
        set_table(found.name, found.columns) if found.keyword == "relation" else found.text
        for found in _declarations(saturation, saturation.rules)
    ]


def program(saturation: Saturation, rules: Sequence[Rule]) -> list[str]:
    """The tables and the rules as they are written, one command on a line."""
    phases = saturation.phases
    lines = [found.text for found in _declarations(saturation, rules)]
    lines += [f"(ruleset {name})" for name in ("load", CORE, COPY, *phases)]
    lines += [
        f'(rule ({text(raw)}) ({text(row)}) :ruleset load :name "{name}")'
        for name, raw, row in map(_loader, _numbered(saturation, rules))
    ]
    lines += [rule.text(_ruleset(rule)) for rule in rules]
    lines.append(f"(unstable-combined-ruleset with-{COPY} {COPY})")
    lines += [f"(unstable-combined-ruleset with-{p} {CORE} {COPY} {p})" for p in phases]
    return lines


def raw_table(relation: Declaration) -> str:
    """The table that takes a relation's rows as Python states them: terms by their numbers."""
    return f"numbered-{relation.name}" if _LOOKUPS.keys() & relation.columns else relation.name


def _mentioned(rules: Sequence[Rule]) -> set[str]:
    return {name for rule in rules for name in rule.reads | rule.writes}


def _declarations(saturation: Saturation, rules: Sequence[Rule]) -> list[Declaration]:
    used = _mentioned(rules).union(_LOOKUPS.values())
    declarations = saturation.rulebook.declarations.values()
    stated = [found for found in declarations if found.keyword == "sort" or found.name in used]
    return [*stated, *map(_raw_declaration, _numbered(saturation, rules))]


def _numbered(saturation: Saturation, rules: Sequence[Rule]) -> list[Declaration]:
    return [found for found in inputs_of(saturation, rules) if raw_table(found) != found.name]


def _raw_declaration(relation: Declaration) -> Declaration:
    name = raw_table(relation)
    sorts = tuple("i64" if sort in _LOOKUPS else sort for sort in relation.columns)
    return replace(
        relation, name=name, columns=sorts, text=f"(relation {name} ({' '.join(sorts)}))"
    )


def _loader(relation: Declaration) -> tuple[str, Form, Form]:
    """The name, the fact and the action of the rule that fills a relation from its raw table."""
    names = [f"x{position}" for position in range(len(relation.columns))]
    columns = [
        form(_LOOKUPS[sort], name) if sort in _LOOKUPS else name
        for sort, name in zip(relation.columns, names, strict=True)
    ]
    return f"load-{relation.name}", form(raw_table(relation), *names), form(relation.name, *columns)


def _ruleset(rule: Rule) -> str:
    if rule.family != CORE or rule.phase == "load":
        return rule.phase
    return COPY if rule.source.file == _COPY_RULES else CORE
