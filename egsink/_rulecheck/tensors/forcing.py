"""Makes each change that a rule offers in a function, whatever its price, and takes it back."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from egsink._analysis.symbols import SymbolTable, symbol, symbol_tables
from egsink._base.flags import FAST_MATH
from egsink._dataflow.graph import Graph, IllegalMoveError, current
from egsink._dataflow.kinds import Kinds
from egsink._dataflow.locations import Locations
from egsink._dataflow.loops import tidy_loops
from egsink._dataflow.nodes import Node
from egsink._dataflow.reading import read_graph
from egsink._dataflow.writing import Writer
from egsink._format3.patterns import spelling
from egsink._format3.rules import TensorRule
from egsink._format3.site import RuleError, Site, Variables
from egsink._forms import body
from egsink._kernels.tables import Machine
from egsink._passes.callees import Callees
from egsink._rulecheck.programs import Program
from egsink._tensor.egraph import EGraph
from egsink._tensor.saturation import Saturation
from egsink._tensor.settings import Log, Settings
from egsink._tensor.sinking import outer_needs, sink
from egsink_mlir import parse
from egsink_mlir.ir import Block, Module, Op

Nodes = tuple[Node, ...]


@dataclass(frozen=True)
class Rewrite:
    subject: Subject
    after: Block
    fast_math: frozenset[str]
    """The fewest flags under which the rule fires."""


class Subject:
    """A function with its calls inlined, after the `simplifications`."""

    def __init__(
        self,
        module: Module,
        table: SymbolTable,
        function: Op,
        kinds: Kinds,
        simplifications: tuple[TensorRule, ...],
    ) -> None:
        self.module, self.table, self.function = module, table, function
        self._callees = Callees(table, kinds.dialects)
        self._matches: dict[str, list[Nodes]] = {}
        """By query."""
        self.graph: Graph = read_graph(body(function), kinds, self._callees.inlined)
        tidy_loops(self.graph)
        if simplifications:
            settings = Settings((), simplifications, frozenset(), Machine())
            Saturation(self.graph, settings, Log()).run(simplifications)
            self.graph.commit()
        self.live = self.graph.live()

    @cached_property
    def before(self) -> Block:
        return self._written()

    def _written(self) -> Block:
        writer = Writer(self.graph, Locations(self.module.aliases), self._callees, ())
        return writer.block(body(self.function))

    def search(self, rules: Sequence[TensorRule]) -> None:
        """egglog takes many rules at once much faster than one by one."""
        names = {name for name, _ in filter(None, map(spelling, self.live))}
        new = {rule.query: rule for rule in rules if rule.query not in self._matches}
        self._matches |= {query: [] for query in new}
        if wanted := [r for r in new.values() if r.needs <= names and not r.sinks]:
            egraph = EGraph(self.graph)
            egraph.add([self.graph.end], is_hot=True)
            egraph.use(wanted)
            for rule, nodes in egraph.step():
                self._matches[rule.query].append(nodes)

    def matches(self, rule: TensorRule) -> list[Nodes]:
        """For a rule that sinks, each branch."""
        if rule.sinks:
            return [(node,) for node in self.live if node.role == "branch"]
        self.search([rule])
        return self._matches[rule.query]

    def site(self, nodes: Nodes, fast_math: frozenset[str]) -> Site:
        """Without fences, which change no value, and as if each op stalled its loop."""
        return Site(self.graph, fast_math, False, lambda _: True, nodes[0].scope, nodes[0].origin)

    def fires(self, rule: TensorRule) -> bool:
        """Under any flags. A guard that makes a mistake counts, since that must be reported."""
        try:
            return any(rule.match(at, self.site(at, FAST_MATH)) for at in self.matches(rule))
        except RuleError:
            return True

    def rewrite(self, rule: TensorRule, nodes: Nodes, granted: frozenset[str]) -> Rewrite | None:
        """Raises `RuleError` if the rule builds what is not valid."""

        def match(flags: frozenset[str], at: Nodes = nodes) -> Variables | None:
            return rule.match(at, self.site(at, flags))

        flags = granted if rule.sinks else _fewest_flags(match, granted)
        variables = None if flags is None or rule.sinks else match(flags)
        if flags is None:
            return None
        try:
            if variables is None:
                is_changed = self._sink(nodes[0], partial(match, flags))
            else:
                is_changed = self._replace(rule, variables)
            return Rewrite(self, self._written(), flags) if is_changed else None
        except IllegalMoveError:
            return None
        finally:
            self.graph.roll_back()

    def _replace(self, rule: TensorRule, variables: Variables) -> bool:
        claims = [(a, b) for a, b in rule.build(variables) if a.users and a is not current(b)]
        for old, new in claims:
            self.graph.replace(old, new)
        return bool(claims)

    def _sink(self, branch: Node, match: Callable[[Nodes], Variables | None]) -> bool:
        moved = [
            sink(self.graph, arm, outer_needs(branch), lambda node: match((node,)) is not None)
            for arm in branch.regions
        ]
        return any(moved)


def subjects_of(
    programs: Sequence[Program], kinds: Kinds, simplifications: tuple[TensorRule, ...] = ()
) -> Iterator[Subject]:
    """Those that have StableHLO."""
    parsed = cache(parse)
    for text, name, _ in (program for program in programs if "stablehlo." in program.text):
        for table in symbol_tables(module := parsed(text), kinds.dialects):
            for function in table.functions:
                if symbol(function) == name and len(function.regions[0].blocks) == 1:
                    yield Subject(module, table, function, kinds, simplifications)


def _fewest_flags(
    match: Callable[[frozenset[str]], Variables | None], granted: frozenset[str]
) -> frozenset[str] | None:
    if match(granted):
        return granted
    flags = frozenset(FAST_MATH)
    if not match(flags):
        return None
    for flag in sorted(flags - granted):
        flags = fewer if match(fewer := flags - {flag}) else flags
    return flags
