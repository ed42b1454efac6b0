"""Drops the arguments and results of private functions that nothing uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from typing import TypeVar

from egsink._analysis.call_graph import CallGraph
from egsink._analysis.constants import calls_by_callee, closed_functions, returns_of
from egsink._analysis.environments import defined_functions
from egsink._analysis.symbols import SymbolTable, symbol, symbol_tables
from egsink._driver.setup import Setup
from egsink._driver.subject import reason_to_skip
from egsink._forms import body
from egsink._normalize.stage import normalize
from egsink_mlir import types
from egsink_mlir.ir import Module, Op, Value

MAX_PASSES = 4
"""What one pass drops may leave the next function in a chain of calls with an unused value."""
_BY_POSITION = ("arg_attrs", "res_attrs", "operandSegmentSizes", "resultSegmentSizes")

T = TypeVar("T")


def trim_signatures(module: Module, setup: Setup) -> None:
    """Changes the module in place."""
    for _ in range(MAX_PASSES):
        tables = symbol_tables(module, setup.dialects)
        changed = {function for table in tables for function in _trim_table(module, table, setup)}
        if not changed:
            return
        for functions in defined_functions(module, setup.environment(), summarize=True):
            for function in changed & functions.environments.keys():
                normalize(function, functions.environments[function])


def _trim_table(module: Module, table: SymbolTable, setup: Setup) -> set[Op]:
    """Returns the functions in which something may now be unused."""
    if not any(function.get("sym_visibility") == '"private"' for function in table.functions):
        return set()
    calls = CallGraph(table, setup.dialects)
    sites, changed = calls_by_callee(calls), set[Op]()
    uses = Counter(value for ops in calls.ops.values() for op in ops for value in op.operands)
    for name in sorted(closed_functions(module, table, calls)):
        function = table.symbols[name]
        unused = _unused(function, sites[name], uses, calls.ops[name])
        if not any(unused) or not _is_plain(function, sites[name]):
            continue
        involved = {function, *(table.symbols[caller] for caller in calls.callers[name])}
        if all(_may_change(each, table, calls, setup) for each in involved):
            _trim(function, sites[name], *unused)
            changed |= involved
    return changed


def _unused(
    function: Op, sites: list[Op], uses: Counter[Value], inside: Container[Op]
) -> tuple[set[int], set[int]]:
    """The positions of arguments and results. Passing an argument on to itself is no use of it."""
    own = [call for call in sites if call in inside]
    arguments = {
        k
        for k, value in enumerate(body(function).arguments)
        if uses[value] == sum(call.operands[k] is value for call in own)
    }
    positions = range(len(sites[0].results))
    return arguments, {k for k in positions if not any(uses[call.results[k]] for call in sites)}


def _is_plain(function: Op, sites: list[Op]) -> bool:
    """Whether its type is all that lists its arguments and results."""
    lists = (op.get(key) or "" for op in (function, *sites) for key in _BY_POSITION)
    has_type = types.function(function.get("function_type") or "") is not None
    return has_type and not any(text.strip("[]{}, ") for text in lists)


def _may_change(function: Op, table: SymbolTable, calls: CallGraph, setup: Setup) -> bool:
    """A back end that inlines by itself would gain nothing."""
    entries = (setup.dialects.entry(op.name) for op in calls.ops[symbol(function)])
    has_back_end = any(entry and entry.back_end for entry in entries)
    return function in table.functions and not (
        has_back_end or reason_to_skip(function, setup.dialects)
    )


def _trim(function: Op, sites: list[Op], arguments: set[int], results: set[int]) -> None:
    body(function).arguments = _without(body(function).arguments, arguments)
    for end in returns_of(function):
        end.operands = _without(end.operands, results)
    for call in sites:
        call.operands = _without(call.operands, arguments)
        call.results = _without(call.results, results)
    taken, given = ([value.type for value in vs] for vs in (sites[0].operands, sites[0].results))
    holder = function.properties if "function_type" in function.properties else function.attributes
    holder["function_type"] = types.function_text(taken, given)


def _without(items: list[T], positions: set[int]) -> list[T]:
    return [item for position, item in enumerate(items) if position not in positions]
