"""The only module that talks to egglog. It hides the differences between 13.2 and 14."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from egsink_mlir.errors import Error


class EngineError(Error):
    """egglog refused a command."""


@cache
def _bindings() -> Any:
    """The extension module alone. The package around it takes 0.2 s to import, and is not used."""
    name = "egglog.bindings"
    if name not in sys.modules:
        # Threads would make the order of rows, and so the output, differ between runs.
        os.environ.setdefault("RAYON_NUM_THREADS", "1")
        package = importlib.util.find_spec("egglog")
        assert package is not None, "egglog is not installed"
        spec = importlib.machinery.PathFinder.find_spec(name, package.submodule_search_locations)
        assert spec is not None and spec.loader is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return sys.modules[name]


class Engine:
    """One e-graph. `(input ...)` commands read from `fact_directory`."""

    def __init__(self, fact_directory: str | None = None) -> None:
        self._egraph = _bindings().EGraph(fact_directory=fact_directory)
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
