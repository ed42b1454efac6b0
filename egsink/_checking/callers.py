"""What a module's calls say of its private functions, which need to work for those alone."""

from __future__ import annotations

from egsink._analysis.call_graph import CallGraph, closure
from egsink._analysis.constants import Literals, find_constants
from egsink._analysis.symbols import symbol_tables
from egsink._dialects.registry import Dialects
from egsink_mlir.ir import Module, Op


class Callers:
    def __init__(self, module: Module, dialects: Dialects) -> None:
        self.given: dict[Op, Literals] = {}
        """For the private functions that are always passed some constant."""
        self._callers: dict[Op, list[Op]] = {}
        for table in symbol_tables(module, dialects):
            calls = CallGraph(table, dialects)
            for name, known in find_constants(module, table, calls).items():
                function = table.symbols[name]
                if known.all_calls_known and any(known.given):
                    self.given[function] = known.given
                    self._callers[function] = [table.symbols[each] for each in calls.callers[name]]

    def of_specialized(self, functions: set[Op]) -> set[Op]:
        """Running these too shows whether the constants are what the calls really pass."""
        return closure(functions, self._callers)
