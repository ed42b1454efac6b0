"""A JAX program, or what the tensor optimizer makes of it, that can be both priced and timed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import jax

import egsink
from benchmarks.workloads import Workload
from benchmarks.xla_fitting import Table
from egsink._analysis.symbols import symbol
from egsink._base.clock import Clock
from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import Kinds
from egsink._dataflow.locations import Locations
from egsink._dataflow.reading import read_graph
from egsink._dataflow.writing import Writer
from egsink._driver.dispatch import tensor_functions
from egsink._driver.setup import Setup
from egsink._driver.tensor_setup import DEFAULT, Variant, settings_of
from egsink._jaxlib.running import Executable
from egsink._jaxlib.syntax import parse
from egsink._kernels.price import Price
from egsink._kernels.tables import Machine
from egsink._passes.callees import Callees
from egsink._passes.registry import FENCE
from egsink._tensor.optimizer import optimize_graph, simplified
from egsink._tensor.settings import Log
from egsink_mlir import print_module

MIN_GAIN = 0.01
"""Of the price. An output that saves less is not worth timing."""


@dataclass(frozen=True)
class Version:
    text: str
    graph: Graph
    machine: Machine
    marks_loops: bool

    def price(self, table: Table) -> float:
        """In nanoseconds."""
        price = Price(self.graph, replace(self.machine, times=table))
        if self.marks_loops:
            price.mark_loops()
        return price.total()


class Program:
    def __init__(self, workload: Workload) -> None:
        function, arguments = workload
        module = jax.jit(function, keep_unused=True).lower(*arguments).compiler_ir()
        self._text = module.operation.get_asm(print_generic_op_form=True)
        self._arguments = jax.tree.leaves(arguments)

    def as_it_is(self) -> Version:
        graph, settings = _Reading(self._text).graph, settings_of(_setup(), DEFAULT, 0)
        simplified(graph, settings, Log(), Clock())
        return Version(self._text, graph, settings.machine, marks_loops=False)

    def optimized(self, variant: Variant, table: Table) -> Version | None:
        """As chosen by that table. None if it finds no gain."""
        reading, settings = _Reading(self._text), settings_of(_setup(), variant, 0)
        settings = replace(settings, machine=replace(settings.machine, times=table))
        outcome = optimize_graph(reading.graph, settings, Log(), Clock())
        if outcome.after > (1 - MIN_GAIN) * outcome.before:
            return None
        text = reading.written(outcome.one_kernel)
        return Version(text, outcome.graph, settings.machine, FENCE in settings.passes)

    def compiled(self, version: Version) -> Callable[[], object]:
        executable = Executable(parse(version.text))
        call = partial(executable, executable.place(self._arguments))
        call()
        return call


class _Reading:
    """The graph of `@main`. Fences read back as calls, so a version keeps its graph."""

    def __init__(self, text: str) -> None:
        self._module, dialects = egsink.parse(text), _setup().dialects
        tables = tensor_functions(self._module, _setup())
        table, functions = next(each for each in tables if each[1])
        self._region = next(f for f in functions if symbol(f) == "@main").regions[0]
        self._callees = Callees(table, dialects)
        kinds = Kinds(dialects, frozenset())
        self.graph = read_graph(self._region.blocks[0], kinds, self._callees.inlined)

    def written(self, one_kernel: set) -> str:
        writer = Writer(self.graph, Locations(self._module.aliases), self._callees, one_kernel)
        self._region.blocks = [writer.block(self._region.blocks[0])]
        self._callees.table.ops.extend(self._callees.added)
        return print_module(self._module, generic=True)


@cache
def _setup() -> Setup:
    return Setup(egsink.Options())
