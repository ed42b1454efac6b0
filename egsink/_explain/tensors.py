"""Has the tensor optimizer work as under `egsink opt`, and sorts what it reports by line."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from egsink._analysis.symbols import SymbolTable, symbol
from egsink._base.clock import Clock
from egsink._base.positions import place
from egsink._dialects import marks
from egsink._driver.dispatch import optimize_tensors
from egsink._driver.setup import Setup
from egsink._explain.model import ChangeNote, Explanation, FunctionNotes, notes_of
from egsink._explain.sources import Sources
from egsink._result import Change, FunctionReport, Result
from egsink_mlir.ir import Module, Op


class TensorExplainer:
    def __init__(self, tables: list[tuple[SymbolTable, list[Op]]], sources: Sources) -> None:
        """Each table comes with its StableHLO functions, which are still as they came."""
        self._tables, self._sources = tables, sources
        self.functions = [function for _, functions in tables for function in functions]
        self._others = {op for table, _ in tables for op in table.ops}.difference(self.functions)
        self._homes = {op.line: (f, op) for f in self.functions for op in [*f.walk()][::-1]}
        self._spans = {f.line: (f.line, max(op.line for op in f.walk())) for f in self.functions}

    def reaches(self, line: int, setup: Setup) -> bool:
        """Whether the line is in a function that is to be optimized, or may be part of one."""
        home, _ = self._homes.get(line, (None, None))
        return home is not None and (setup.is_wanted(symbol(home)) or marks.is_private(home))

    def optimize(
        self, module: Module, setup: Setup, explanation: Explanation, line: int | None
    ) -> None:
        """With `line`, only what concerns it is noted. Any caller may change it, so all run."""
        result, profile = Result(text=""), setup.profile_for(module, is_part=True)
        optimize_tensors(module, setup, result, Clock(), None, self._tables, profile)
        reports = {(report.name, report.line): report for report in result.functions}
        notes = {f: _notes(f, reports.get((symbol(f), f.line))) for f in self.functions}
        for change in result.changes:
            note = self._note(change, result)
            if line is None or self._concerns(note, line):
                notes[self._homes[note.line][0]].changes.append(note)
        for function, own in notes.items():
            own.changes.sort(key=lambda change: change.line)
            if line is None:
                is_told = not own.inlined or setup.options.function is None
            else:
                is_told = function is self._homes[line][0]
            explanation.functions += [own] * (is_told or bool(own.changes))
        explanation.input.spans |= self._spans
        explanation.messages += result.warnings

    def _note(self, change: Change, result: Result) -> ChangeNote:
        line = change.line if change.line in self._homes else result.functions[0].line
        source = self._sources.of((change.location, line))
        where = place(source.file, source.line) if source else f"line {line}"
        return ChangeNote(
            line=line,
            rule=change.rule,
            text=change.text.replace("{where}", where),
            saved=change.saving,
            share=change.saving / result.cost_before if result.cost_before else 0.0,
            refused=change.refused and change.refused.replace("{where}", where),
            source=source,
        )

    def _concerns(self, note: ChangeNote, line: int) -> bool:
        """A call, such as that of `jnp.where`, stands for the ops from its own Python line."""
        is_call = "callee" in self._homes[line][1].properties
        source = self._sources.by_line.get(line)
        return note.line == line or (is_call and source is not None and note.source == source)

    def trace_output(self, explanation: Explanation, line_of: Mapping[Op, int]) -> None:
        """Each op of the output has the line of the op that it was made for."""
        origins, made = explanation.output.origins, defaultdict(list)
        for table, _ in self._tables:
            for function in (op for op in table.ops if op not in self._others):
                for op in function.walk():
                    origins[line_of[op]] = origins.get(line_of[op]) or op.line
        for line, origin in sorted(origins.items()):
            made[origin].append(line)
        for notes in explanation.functions:
            for change in notes.changes:
                change.output_lines = made[change.line]


def _notes(function: Op, report: FunctionReport | None) -> FunctionNotes:
    notes = notes_of(report or FunctionReport(name=symbol(function), line=function.line))
    notes.optimizer, notes.inlined = "tensor", report is None
    return notes
