"""Has the StableHLO functions of a module optimized, each with all that it calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from egsink._analysis.identity import captured_values
from egsink._analysis.symbols import SymbolTable, symbol
from egsink._base.clock import Clock
from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import Kinds
from egsink._dataflow.locations import Locations
from egsink._dataflow.loops import tidy_loops
from egsink._dataflow.nodes import Node, Origin
from egsink._dataflow.reading import TooManyOpsError, read_graph
from egsink._dialects import marks
from egsink._driver.faults import describe_fault, is_callers, report_fault
from egsink._driver.orphans import Orphans
from egsink._driver.setup import Setup
from egsink._driver.tensor_setup import Variant, settings_of
from egsink._kernels.tables import CYCLES_PER_NANOSECOND
from egsink._passes.callees import Callees
from egsink._passes.registry import INLINE
from egsink._result import Change, FunctionReport, Result
from egsink._saturation.holding import held_back_note
from egsink._tensor import devices
from egsink._tensor.optimizer import optimize_graph, simplified
from egsink._tensor.settings import Decision, Log
from egsink_mlir.ir import Block, Module, Op, Region

if TYPE_CHECKING:
    from egsink._interpreter.profile import Profile

MAX_REFUSALS = 10
_TOO_LITTLE = "all changes together would save less than {:.0%}"
_LIMITS = ("row limit", "iteration limit", "timeout", "search limit")


class _Rewritten(NamedTuple):
    """By a user's rules of formats 1 and 2."""

    block: Block
    graph: Graph
    rules: list[str]


class TensorOptimizer:
    def __init__(
        self, module: Module, setup: Setup, variant: Variant, result: Result, clock: Clock
    ) -> None:
        self._module, self._setup, self._result, self._clock = module, setup, result, clock
        entry = setup.dialects.entry("stablehlo.while")
        self._settings = settings_of(
            setup, variant, entry.back_end.margin if entry and entry.back_end else 0
        )
        self._kinds = Kinds(setup.dialects, frozenset(setup.options.pin_attributes))
        self._locations = Locations(module.aliases)
        self._is_partitioned = devices.is_partitioned(module)

    def optimize(self, tables: list[tuple[SymbolTable, list[Op]]], profile: Profile | None) -> bool:
        """Whether it changed the module, in place. A table comes with its StableHLO functions."""
        setup = self._setup
        for function in (each for _, functions in tables for each in functions):
            if profile and (counts := profile.block_counts(function)):
                self._settings.machine.entries.update(counts)
        orphans = Orphans(self._module, setup.dialects) if setup.options.function is None else None
        is_changed = False
        for table, functions in tables:
            callees = Callees(table, setup.dialects)
            roots = self._roots(functions, table, callees)
            # A region is optimized before the function that will carry it as it is.
            for function in sorted(functions, key=lambda function: function in roots):
                is_changed |= self._function(function, function in roots, callees)
            table.ops.extend(callees.added)
        if orphans is not None and is_changed:
            orphans.drop()
        self._result.changes.sort(key=lambda change: -change.saving)
        return is_changed

    def _roots(self, functions: list[Op], table: SymbolTable, callees: Callees) -> set[Op]:
        """The others are only reached through calls that are seen through."""
        if self._setup.options.function is not None:
            return {each for each in functions if self._setup.is_wanted(symbol(each))}
        called, kept, own = set[Op | None](), set[Op | None](), {*functions}
        for function in table.functions:
            for op in function.walk():
                if "callee" in op.properties:
                    is_seen = function in own and self._inliner(callees)(op)
                    (called if is_seen else kept).add(callees.callee(op))
        return {f for f in functions if f in kept or f not in called or not marks.is_private(f)}

    def _inliner(self, callees: Callees) -> Callable[[Op], Block | None]:
        return (
            (lambda op: None) if INLINE.family in self._setup.options.disable else callees.inlined
        )

    def _regions(self, function: Op, is_root: bool) -> Iterator[Region]:
        if self._setup.options.function is None or is_root:
            yield from devices.manual_regions(self._module, function)
        if is_root and not self._is_partitioned:
            yield function.regions[0]

    def _function(self, function: Op, is_root: bool, callees: Callees) -> bool:
        """Whether it changed."""
        regions, result = [*self._regions(function, is_root)], self._result
        if not regions and not is_root:
            return False
        report = FunctionReport(name=symbol(function), line=function.line)
        report.profiled = function.regions[0].blocks[0] in self._settings.machine.entries
        result.functions.append(report)
        where = f"{self._module.file}:{function.line}:{function.column}"
        if is_root and self._is_partitioned:
            cause = "XLA partitions it over devices, so only the bodies of shard_map can change"
            result.warnings.append(f"{where}: note: {report.name} is left as it is: {cause}")
        if marks.forbids_optimizing(function) or captured_values(function):
            report.skipped = "it is marked as not to be optimized, or reads values from outside"
            return False
        is_changed, log = False, Log()
        for region in regions:
            try:
                is_changed |= self._region(region, function, callees, report, log)
            except TooManyOpsError as error:
                report.skipped = str(error)
            except Exception as error:
                if is_callers(error):
                    raise
                report.skipped = describe_fault(error)
                report_fault(report.skipped, report.name, where, self._setup.options, result)
        result.matches += log.matches
        for name, seconds in log.seconds.items():
            result.rule_seconds[name] = result.rule_seconds.get(name, 0.0) + seconds
        result.warnings += (f"{where}: warning: in {report.name}, {each}" for each in log.mistakes)
        report.stopped, report.held_back = log.stopped, (*log.held_back,)
        if log.held_back:
            result.warnings.append(f"{where}: note: {held_back_note(report.name, log.held_back)}")
        if log.stopped in _LIMITS:
            result.warnings.append(f"{where}: note: {report.name} reached the {log.stopped}")
        return is_changed

    def _read(self, block: Block, callees: Callees) -> Graph:
        with self._clock.timing("lower"):
            return read_graph(block, self._kinds, self._inliner(callees))

    def _write(self, graph: Graph, source: Block, callees: Callees, one_kernel: set[Node]) -> Block:
        from egsink._dataflow.writing import Writer

        with self._clock.timing("emit"):
            return Writer(graph, self._locations, callees, one_kernel).block(source)

    def _region(
        self, region: Region, function: Op, callees: Callees, report: FunctionReport, log: Log
    ) -> bool:
        (block,), settings, log.decisions = region.blocks, self._settings, []
        graph = self._read(block, callees)
        size = _size(graph)
        rewritten = self._with_own_rules(graph, block, function, callees, log)
        if rewritten:
            before = simplified(graph, settings, Log(), self._clock)[1].total()
            outcome = optimize_graph(rewritten.graph, settings, log, self._clock)
            text = f"the function at {{where}} is rewritten by {', '.join(rewritten.rules)}"
            origin, saving = Origin(function, None), before - outcome.before
            log.decisions.append(Decision(rewritten.rules[0], text, origin, saving))
            outcome = replace(outcome, before=before)
        else:
            outcome = optimize_graph(graph, settings, log, self._clock)
        pays = outcome.needs_timing or outcome.after < outcome.before * (1 - settings.margin)
        refusal = None if pays else _TOO_LITTLE.format(settings.margin)
        if pays:
            source = rewritten.block if rewritten else block
            written = self._write(outcome.graph, source, callees, outcome.one_kernel)
            if region is function.regions[0] or devices.reads_same_arguments(block, written):
                region.blocks = [written]
            else:
                pays, refusal = False, "shard_map would not read an operand, and so not shard it"
        report.rounds += 1
        report.cost_before += outcome.before * CYCLES_PER_NANOSECOND
        report.cost_after += (outcome.after if pays else outcome.before) * CYCLES_PER_NANOSECOND
        report.size_before += size
        report.size_after += _size(outcome.graph) if pays else size
        self._result.changes += self._changes(log, refusal)
        return pays

    def _with_own_rules(
        self, original: Graph, block: Block, function: Op, callees: Callees, log: Log
    ) -> _Rewritten | None:
        if not self._setup.scalar_rule_files or not self._setup.own_rules:
            return None
        from egsink._driver.own_rules import with_own_rules

        tidy_loops(graph := self._read(block, callees))
        inlined = self._write(graph, block, callees, set())
        block, rules = with_own_rules(
            inlined, function, callees.table, self._module, self._setup, self._result
        )
        if not rules:
            return None
        # The core knows nothing of shapes.
        graph, known = self._read(block, callees), {node.kind for node in original.nodes}
        for kind in (node.kind for node in graph.live() if node.kind not in known):
            if cause := self._kinds.misfit(kind):
                built = f"a '{kind.name}' was built that is not valid: {cause}"
                log.mistakes[f"what {', '.join(rules)} changed was left out, as {built}"] = None
                return None
        return _Rewritten(block, graph, rules)

    def _changes(self, log: Log, refusal: str | None) -> Iterator[Change]:
        refusals = 0
        for name, text, origin, saving, refused in sorted(log.decisions, key=lambda d: -d.saving):
            refused = refused or refusal
            refusals += refused is not None
            if refused is None or (refusals <= MAX_REFUSALS and saving > 0):
                yield Change(
                    rule=name,
                    text=text,
                    line=origin.op.line if origin else 0,
                    location=self._locations.of(origin),
                    saving=saving * CYCLES_PER_NANOSECOND,
                    refused=refused,
                )


def _size(graph: Graph) -> int:
    ops = (n for n in graph.nodes if n.users and (n.kind.template.name or n.regions))
    return sum(node.role != "constant" for node in ops)
