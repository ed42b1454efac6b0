"""Finds the functions of a module, and what is known around each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from egsink._analysis.callees import with_callees
from egsink._analysis.effects import Environment
from egsink._analysis.symbols import symbol_tables
from egsink._dialects.vocabulary import dialect_of
from egsink_mlir.ir import Module, Op
from egsink_mlir.layout import index_widths


def defined_functions(
    module: Module, bare: Environment, *, summarize: bool
) -> Iterator[tuple[Op, Environment]]:
    """Without `summarize`, a call is only held back by its callee, and never set free."""
    bare = replace(bare, module_dialects=frozenset(_dialects_in(module)))
    widths = index_widths(module)
    for table in symbol_tables(module, bare.dialects):
        shared = replace(bare, index_width=widths[table.functions[0]])
        for function, known in with_callees(shared, table, summarize=summarize).items():
            if function.regions[0].blocks:
                own = _dialects_in(function)
                yield function, replace(known, index_width=widths[function], own_dialects=own)


def _dialects_in(holder: Module | Op) -> tuple[str, ...]:
    counts: Counter[str] = Counter()
    for name, count in Counter([op.name for op in holder.walk()]).items():
        counts[dialect_of(name)] += count
    return tuple(dialect for dialect, _ in counts.most_common())
