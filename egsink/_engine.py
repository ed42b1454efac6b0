"""The only module that talks to egglog. It hides the differences between 13.1 and 14.

egglog is slow to import, so this module is imported only when an e-graph is needed. Importing it
inside `Engine` would never free the first e-graph: egglog keeps the frames that import it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from egglog.bindings import EGraph

from egsink_mlir.errors import Error


class EngineError(Error):
    """egglog refused a command."""


class Engine:
    """One e-graph. `(input ...)` commands read from `fact_directory`."""

    def __init__(self, fact_directory: str | None = None) -> None:
        self._egraph: Any = EGraph(fact_directory=fact_directory)
        if hasattr(self._egraph, "set_no_decomp"):
            # Decomposed queries have found false matches.
            self._egraph.set_no_decomp(True)
        self.integer = self._egraph.value_to_i64
        self.string = self._egraph.value_to_string

    def run(self, program: str) -> list[Any]:
        egraph = self._egraph
        try:
            if hasattr(egraph, "parse_and_run_program"):
                return list(egraph.parse_and_run_program(program))
            # Each parsed command holds a copy of its whole source, so lines are parsed one by one.
            commands = [c for line in program.splitlines() for c in egraph.parse_program(line)]
            return list(egraph.run_program(*commands))
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            raise EngineError(str(error)) from None

    def step(self, ruleset: str) -> tuple[bool, dict[str, int], int]:
        """Runs one iteration: whether it changed anything, matches by rule, and the rows now."""
        ran, counted = self.run(f"(run {ruleset} 1) (print-size)")
        report = ran.report
        return report.updated, report.num_matches_per_rule, sum(n for _, n in counted.sizes)

    def tables(self) -> Tables:
        return Tables(self._egraph.freeze().functions)


class Tables:
    """A snapshot of the e-graph. Values are opaque, hashable and equal within one class."""

    def __init__(self, functions: dict[str, Any]) -> None:
        self._functions = functions

    def rows(self, name: str) -> Iterator[tuple[list[Any], Any]]:
        """The columns and the output of each row."""
        function = self._functions.get(name)
        return ((row.inputs, row.output) for row in (function.rows if function else ()))

    def sorts(self) -> dict[str, list[str]]:
        """For each table, the sorts of its columns and then that of its output."""
        return {name: [*f.input_sorts, f.output_sort] for name, f in self._functions.items()}

    def cells(self, name: str) -> Iterator[Any]:
        """Row after row, each with its output last."""
        for row in self._functions[name].rows:
            yield from row.inputs
            yield row.output
