"""One round of the optimizer, a stage at a time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Literal

from egsink._api import export
from egsink._base.depth import deep_recursion
from egsink._base.errors import InternalError
from egsink._base.plugins import plugin_errors
from egsink._driver.module import find_tasks
from egsink._driver.round import MAIN_PHASES, Round
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject, Version
from egsink._emission.regions import emit
from egsink._engine import EngineError
from egsink._extraction.view import Graph
from egsink._options import Options
from egsink._result import Result
from egsink._rulebook.files import Rule, read_rule_file
from egsink._rulebook.sexp import Source, show
from egsink._rulebook.sorts import check_rule
from egsink._saturation.queries import WholeRulebook, ask, recorded
from egsink._terms import graph as inner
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
        self._chosen: list[inner.Choice] = []
        self._graph: Graph | None = None
        with _working():
            self._setup = setup = Setup(options)
            skipped = Result(text="")
            self._tasks = find_tasks(module, setup, skipped)[0]
            if not self._tasks:
                raise nothing_to_do(module.file, options, skipped)
            self._subjects = [
                Subject(task.function, task.environment, setup, task.counts) for task in self._tasks
            ]
            self._rulebook = setup.passes[0].rulebook.select([] if options.no_rules else None)
            whole = WholeRulebook(self._rulebook.files)
            pass_ = replace(setup.passes[0], rulebook=whole, watch=partial(_note, self._chosen))
            self._round = Round(self._subjects, setup, pass_, MAIN_PHASES)
            self._saturation = self._round.saturation

    @property
    def rows(self) -> int:
        """The size of the e-graph, as `max_rows` counts it."""
        return [self._saturation.loaded_rows, *self._saturation.growth][-1]

    @property
    def matches(self) -> Mapping[str, int]:
        """By the name of each rule that has matched."""
        return dict(+self._saturation.matches)

    def step(self, phase: Phase = "main") -> bool:
        """Runs the rules of one phase once, and says whether they changed anything."""
        self._start(phase)
        return self._saturation.step(phase)

    def run(self, *schedule: Phase) -> str:
        """Runs each phase until it changes nothing. Returns `saturated`, or the limit reached."""
        for phase in schedule or MAIN_PHASES:
            self._start(phase)
            self._saturation.phases = [phase]
            stop = self._round.saturate()
            if stop.value != "saturated":
                return stop.value
        return "saturated"

    def query(self, facts: str) -> list[dict[str, str | int]]:
        """The matches of facts written as in a rule. A term is given as the id of its class."""
        rule = self._question(facts)
        declarations = self._rulebook.declarations
        numbers = self.graph()._graph.numbers
        try:
            (matches,), _ = ask(self._saturation.engine, declarations, [rule])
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
        if self._graph is None:
            with _working():
                graph = self._round.graph()
                functions = [self._round.alternatives(s, graph) for s in self._subjects]
                self._graph = Graph(graph, functions)
        return self._graph

    def extract(self) -> dict[str, str]:
        """What the extractor of the options chooses, or else the built-in one."""
        graph = self.graph()
        self._chosen.clear()
        with _working():
            for subject in self._subjects:
                self._round.improve(subject, graph._graph)
        return graph._named(self._chosen)

    def print(self, choice: Mapping[str, str]) -> str:
        """The module with the chosen functions. Raises `ChoiceError` if they are no program."""
        graph, setup = self.graph(), self._setup
        parts = graph._legal(choice)
        kept = [task.function.regions for task in self._tasks]
        try:
            for task, subject, part in zip(self._tasks, self._subjects, parts, strict=True):
                with _working():
                    op, weights = emit(graph._graph, self._round.lowered[subject], part)
                    verify(Version(op, weights, task.environment, setup.prices).op)
                task.function.regions = op.regions
            return print_module(self._module, generic=setup.options.generic)
        finally:
            for task, regions in zip(self._tasks, kept, strict=True):
                task.function.regions = regions

    def export(self, format: str) -> str:
        """As `json` in egraph-serialize's format, `dot` for Graphviz, or `egg` for egglog."""
        if format == "egg":
            matched = self._saturation.matches
            rules = [r for r in self._rulebook.rules if r.phase == "load" or matched[r.name]]
            return export.egg(
                self._rulebook, rules, self._round.terms.rows, self._saturation.history
            )
        if format == "dot":
            return export.dot(self.graph(), self.extract())
        if format == "json":
            return export.serialized(self.graph())
        raise Error(f"error: cannot export as '{format}'; expected json, dot or egg")

    def _start(self, phase: str) -> None:
        if phase not in MAIN_PHASES:
            raise Error(f"error: no phase is named '{phase}'; expected {' or '.join(MAIN_PHASES)}")
        self._graph = None

    def _question(self, facts: str) -> Rule:
        written = " ".join(map(show, Source("<query>", facts).read()))
        source = Source("<query>", f"(rule ({written}) ())")
        try:
            (rule,) = read_rule_file("query", source, self._setup.dialects).rules
            check_rule(rule, self._rulebook.declarations, self._setup.dialects)
        except SourceError as error:
            raise Error(f"<query>: error: {error.cause}") from None
        return rule


def _note(
    chosen: list[inner.Choice],
    trip: Round,
    subject: Subject,
    graph: inner.Graph,
    choice: inner.Choice,
    version: Version,
) -> None:
    """No method: in a cycle, the engine could be collected on a thread that must not free it."""
    chosen.append(choice)


def nothing_to_do(file: str, options: Options, skipped: Result) -> Error:
    if skipped.functions:
        report = skipped.functions[0]
        return Error(f"{file}:{report.line}: error: {report.name} is skipped: {report.skipped}")
    named = "" if options.function is None else f" named '{options.function}'"
    return Error(f"{file}: error: no function{named} has a body")


@contextmanager
def _working() -> Iterator[None]:
    with plugin_errors(), deep_recursion():
        try:
            yield
        except inner.IllegalChoiceError as error:
            raise InternalError(f"error: the e-graph holds no program: {error}") from None
