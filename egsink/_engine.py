"""The only module that talks to egglog. It hides the differences between 13.1 and 14."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any

from egsink_mlir.errors import Error


class EngineError(Error):
    """egglog refused a command."""


def _defer_package() -> None:
    """Loads only egglog's compiled part. The rest takes half a second, and loads when used."""
    package = importlib.util.find_spec("egglog")
    assert package and package.loader
    folders = package.submodule_search_locations
    compiled = importlib.machinery.PathFinder.find_spec("egglog.bindings", folders)
    assert compiled and compiled.loader
    bindings = sys.modules[compiled.name] = importlib.util.module_from_spec(compiled)
    compiled.loader.exec_module(bindings)
    package.loader = importlib.util.LazyLoader(package.loader)
    parent = sys.modules[package.name] = importlib.util.module_from_spec(package)
    vars(parent)["bindings"] = bindings
    package.loader.exec_module(parent)


if "egglog" not in sys.modules:
    _defer_package()
from egglog.bindings import EGraph  # noqa: E402

_IS_13 = not hasattr(EGraph, "parse_and_run_program")
NEEDS_SMALL_JOINS = _IS_13
"""On release 14, a short query runs faster whole, with fewer tables to declare and rebuild."""


class Engine:
    """One e-graph."""

    def __init__(self) -> None:
        self._egraph: Any = EGraph()
        if hasattr(self._egraph, "set_no_decomp"):
            # Decomposed queries have found false matches.
            self._egraph.set_no_decomp(True)
        self.integer = self._egraph.value_to_i64
        self.string = self._egraph.value_to_string

    def run(self, program: str) -> list[Any]:
        egraph = self._egraph
        try:
            if not _IS_13:
                return list(egraph.parse_and_run_program(program))
            # Each parsed command holds a copy of its whole source, so lines are parsed one by one.
            commands = [c for line in program.splitlines() for c in egraph.parse_program(line)]
            return list(egraph.run_program(*commands))
        except (KeyboardInterrupt, MemoryError):
            raise
        except BaseException as error:  # A panic in Rust is no Exception.
            raise EngineError(str(error)) from None

    def step(self, ruleset: str) -> tuple[bool, dict[str, int]]:
        """Runs one iteration: whether it changed anything, and the rules that matched how often."""
        report = self.run(f"(run {ruleset} 1)")[0].report
        return report.updated, {name: n for name, n in report.num_matches_per_rule.items() if n}

    def sizes(self) -> list[tuple[str, int]]:
        """The rows of each table."""
        return list(self.run("(print-size)")[0].sizes)

    def rule_seconds(self) -> dict[str, float]:
        """The time that each rule has taken to search and apply."""
        times = self.run("(print-stats)")[0].report.search_and_apply_time_per_rule
        # egglog 13.1 gives whole milliseconds, and calls them microseconds.
        scale = 1000 if _IS_13 else 1
        return {name: time.total_seconds() * scale for name, time in times.items() if time}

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

    def cells(self, name: str) -> tuple[Iterator[Any], Iterator[Any]]:
        """The inputs, row after row, and the outputs."""
        rows = self._functions[name].rows
        inputs = chain.from_iterable(map(attrgetter("inputs"), rows))
        return inputs, map(attrgetter("output"), rows)
