"""The pass `trim-signature`: drops a private function's unused arguments and results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator
from functools import cache
from typing import TypeVar

from egsink._analysis.call_graph import CallGraph
from egsink._analysis.constants import calls_by_callee, closed_functions, returns_of
from egsink._analysis.effects import Environment
from egsink._analysis.environments import defined_functions
from egsink._analysis.symbols import SymbolTable, symbol, symbol_tables
from egsink._dialects.registry import Dialects
from egsink._forms import body
from egsink._passes.normalize import normalize
from egsink_mlir import types
from egsink_mlir.ir import Module, Op, Value

MAX_SWEEPS = 4
"""What one sweep drops may leave the next function in a chain of calls with an unused value."""
_BY_POSITION = ("arg_attrs", "res_attrs", "operandSegmentSizes", "resultSegmentSizes")
_NOT_BY_POSITION = ("function_type", "sym_name", "sym_visibility", "callee", "passthrough")

T = TypeVar("T")


def trim_signatures(module: Module, bare: Environment, may_change: Callable[[Op], bool]) -> int:
    """Changes the module in place. Returns how many functions lost something."""
    trimmed: set[Op] = set()
    for _ in range(MAX_SWEEPS):
        changed: set[Op] = set()
        for table in symbol_tables(module, bare.dialects):
            for function, involved in _trim_table(module, table, bare.dialects, may_change):
                trimmed.add(function)
                changed |= involved
        if not changed:
            break
        for functions in defined_functions(module, bare, summarize=True):
            for function in changed & functions.environments.keys():
                normalize(function, functions.environments[function])
    return len(trimmed)


def _trim_table(
    module: Module, table: SymbolTable, dialects: Dialects, may_change: Callable[[Op], bool]
) -> Iterator[tuple[Op, set[Op]]]:
    """Yields each trimmed function, with those in which something may now be unused."""
    if not any(function.get("sym_visibility") == '"private"' for function in table.functions):
        return
    calls = CallGraph(table, dialects)
    sites = calls_by_callee(calls)
    uses = Counter(value for ops in calls.ops.values() for op in ops for value in op.operands)

    @cache
    def is_free(function: Op) -> bool:
        """A back end that inlines by itself would gain nothing."""
        entries = (dialects.entry(op.name) for op in calls.ops[symbol(function)])
        has_back_end = any(entry and entry.back_end for entry in entries)
        return function in table.functions and not has_back_end and may_change(function)

    for name in sorted(closed_functions(module, table, calls)):
        function = table.symbols[name]
        unused = _unused(function, sites[name], uses, calls.ops[name])
        if not any(unused) or not _is_plain(function, sites[name]):
            continue
        involved = {function, *(table.symbols[caller] for caller in calls.callers[name])}
        if all(map(is_free, involved)):
            _trim(function, sites[name], *unused)
            yield function, involved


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
    has_type = types.function(function.get("function_type") or "") is not None
    stated = (pair for op in (function, *sites) for pair in (op.properties | op.attributes).items())
    return has_type and not any(_may_go_by_position(*pair) for pair in stated)


def _may_go_by_position(key: str, text: str) -> bool:
    """An attribute that egsink does not know may list arguments, or name one by its number."""
    if key in _BY_POSITION:
        return bool(text.strip("[]{}, "))
    return text != "unit" and key not in _NOT_BY_POSITION and not key.startswith("llvm.")


def _trim(function: Op, sites: list[Op], arguments: set[int], results: set[int]) -> None:
    body(function).arguments = _without(body(function).arguments, arguments)
    for end in returns_of(function):
        end.operands = _without(end.operands, results)
    for call in sites:
        call.operands = _without(call.operands, arguments)
        call.results = _without(call.results, results)
    for holder in (each for op in (function, *sites) for each in (op.properties, op.attributes)):
        for key in _BY_POSITION:
            holder.pop(key, None)  # Its entries are all empty.
    taken, given = ([value.type for value in vs] for vs in (sites[0].operands, sites[0].results))
    holder = function.properties if "function_type" in function.properties else function.attributes
    holder["function_type"] = types.function_text(taken, given)


def _without(items: list[T], positions: set[int]) -> list[T]:
    return [item for position, item in enumerate(items) if position not in positions]
