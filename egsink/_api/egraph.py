"""One round of the optimizer, a stage at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from egsink._api import export
from egsink._base.depth import deep_recursion
from egsink._base.errors import InternalError
from egsink._base.plugins import plugin_errors
from egsink._driver.module import Work, find_tasks
from egsink._driver.round import MAIN, extract_all, graph_of, lower_all, priced
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject, version_of
from egsink._engine import EngineError
from egsink._extraction.answers import Answers
from egsink._extraction.view import Graph
from egsink._options import Options
from egsink._rulebook.files import Rule, read_rule_file
from egsink._rulebook.sexp import Source, show
from egsink._rulebook.sorts import check_rule
from egsink._saturation.canonical import CanonicalTables
from egsink._saturation.live import LiveGraph
from egsink._saturation.queries import WholeRulebook, ask, recorded
from egsink._saturation.record import Saturation
from egsink._terms.graph import IllegalChoiceError
from egsink_mlir import print_module, verify
from egsink_mlir.errors import Error, SourceError
from egsink_mlir.ir import Module

Phase = Literal["early", "main"]


class EGraph:
    """The functions of a module in one e-graph. Ids of classes and nodes last until a rule runs."""

    def __init__(self, module: Module, options: Options) -> None:
        if len(options.force) > 1:
            raise Error("error: an e-graph holds one round, so it can force only one family")
        self._module = module
        with _working():
            self._setup = setup = Setup(options)
            work = find_tasks(module, setup)
            if not work.tasks:
                raise nothing_to_do(module.file, options, work)
            self._tasks = work.tasks
            subjects = [Subject(t.function, t.environment, setup, t.counts) for t in work.tasks]
            rulebook = setup.plans[0].rulebook.select([] if options.no_rules else None)
            plan = replace(setup.plans[0], rulebook=WholeRulebook(rulebook.files))
            self._lowered = lower_all(subjects, setup, plan, MAIN)
        self._become(self._lowered.start)

    def _become(self, state: LiveGraph | Saturation, tables: CanonicalTables | None = None) -> None:
        """A worker leaves a record and tables, and no engine until one is needed."""
        self._state, self._tables = state, tables
        self._shown: tuple[Answers, Graph] | None = None
        self._classes: dict[object, int] | None = None

    def _live(self) -> LiveGraph:
        if isinstance(self._state, Saturation):
            self._state = LiveGraph(self._state)
        return self._state

    def _record(self) -> Saturation:
        return self._state if isinstance(self._state, Saturation) else self._state.record()

    @property
    def rows(self) -> int:
        """The size of the e-graph, as `max_rows` counts it."""
        return (self._record().steps or self._live().steps)[-1].rows

    @property
    def matches(self) -> Mapping[str, int]:
        """By the name of each rule that has matched."""
        return dict(self._record().matches)

    def step(self, phase: Phase = "main") -> bool:
        """Runs the rules of one phase once, and says whether they changed anything."""
        _check_phases(phase)
        self._become(live := self._live())
        return live.step(phase)

    def run(self, *schedule: Phase) -> str:
        """Runs each phase until it changes nothing. Returns `saturated`, or the limit reached."""
        _check_phases(*schedule)
        budget, phases = self._setup.budget, schedule or MAIN.phases
        if budget.is_guarded:
            from egsink._saturation.scout import saturate_in_worker

            self._become(*saturate_in_worker(self._record(), budget, phases))
        else:
            self._become(live := self._live())
            live.run(budget, phases)
        return self._record().stop.value

    def query(self, facts: str) -> list[dict[str, str | int]]:
        """The matches of facts written as in a rule. A term is given as the id of its class."""
        rule = self._question(facts)
        declarations = self._lowered.plan.rulebook.declarations
        numbers = self._classes = self._classes or self._live().classes()
        try:
            (matches,), _ = ask(self._live().engine, declarations, [rule])
        except EngineError as error:
            raise Error(f"<query>: error: {str(error).strip().splitlines()[-1]}") from None
        sorts = recorded(rule, declarations)
        shown = [
            n for n, sort in sorts.items() if sort in ("Term", "i64", "String") and "~" not in n
        ]

        def public(value: object) -> str | int:
            return value if isinstance(value, str | int) else str(numbers[value])

        rows = {tuple(public(match[name]) for name in shown) for match in matches}
        return [dict(zip(shown, row, strict=True)) for row in sorted(rows)]

    def graph(self) -> Graph:
        """The nodes that can be printed, with their costs."""
        return self._view()[1]

    def _view(self) -> tuple[Answers, Graph]:
        if self._shown is None:
            lowered, tables, self._tables = self._lowered, self._tables, None
            with _working():
                graph = graph_of(lowered, tables or self._live().tables())
                parts = [priced(lowered, each, graph, cycles=False) for each in lowered.inputs]
                answers = Answers(graph, parts)
                self._shown = answers, Graph(answers)
        return self._shown

    def extract(self) -> dict[str, str]:
        """What the extractor of the options chooses, or else the built-in one."""
        answers = self._view()[0]
        with _working():
            changes = extract_all(
                self._lowered, self._record(), answers.graph, cycles=False
            ).changes
            if refused := [change for change in changes if change.after is None]:
                raise IllegalChoiceError(refused[0].extraction.refusal)
        return answers.named(change.extraction.choice for change in changes)

    def print(self, choice: Mapping[str, str]) -> str:
        """The module with the chosen functions. Raises `ChoiceError` if they are no program."""
        setup, accepted = self._setup, self._view()[0].accepted(choice)
        kept = [task.function.regions for task in self._tasks]
        try:
            for task, found in zip(self._tasks, accepted, strict=True):
                assert found.emitted is not None
                with _working():
                    op = version_of(*found.emitted, task.environment, setup.prices).op
                    verify(op)
                task.function.regions = op.regions
            return print_module(self._module, generic=setup.options.generic)
        finally:
            for task, regions in zip(self._tasks, kept, strict=True):
                task.function.regions = regions

    def export(self, format: str) -> str:
        """As `json` in egraph-serialize's format, `dot` for Graphviz, or `egg` for egglog."""
        if format == "egg":
            return export.egg(self._record())
        if format == "dot":
            return export.dot(self.graph(), self.extract())
        if format == "json":
            return export.serialized(self.graph())
        raise Error(f"error: cannot export as '{format}'; expected json, dot or egg")

    def _question(self, facts: str) -> Rule:
        written = " ".join(map(show, Source("<query>", facts).read()))
        source = Source("<query>", f"(rule ({written}) ())")
        try:
            (rule,) = read_rule_file("query", source, self._setup.dialects).rules
            check_rule(rule, self._lowered.plan.rulebook.declarations, self._setup.dialects)
        except SourceError as error:
            raise Error(f"<query>: error: {error.cause}") from None
        return rule


def _check_phases(*phases: str) -> None:
    for phase in phases:
        if phase not in MAIN.phases:
            raise Error(f"error: no phase is named '{phase}'; expected {' or '.join(MAIN.phases)}")


def nothing_to_do(file: str, options: Options, work: Work) -> Error:
    if work.skipped:
        report = work.skipped[0]
        return Error(f"{file}:{report.line}: error: {report.name} is skipped: {report.skipped}")
    named = "" if options.function is None else f" named '{options.function}'"
    return Error(f"{file}: error: no function{named} has a body")


@contextmanager
def _working() -> Iterator[None]:
    with plugin_errors(), deep_recursion():
        try:
            yield
        except IllegalChoiceError as error:
            raise InternalError(f"error: the e-graph holds no program: {error}") from None
