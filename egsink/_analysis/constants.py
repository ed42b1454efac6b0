"""Which arguments and results of a table's functions are the same constant in every call."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from egsink._analysis.call_graph import CallGraph
from egsink._analysis.definitions import Definitions
from egsink._analysis.references import mentions, mentions_in
from egsink._analysis.symbols import SymbolTable
from egsink._dialects import marks
from egsink._dialects.description import Description
from egsink._forms import Jump, body
from egsink_mlir.ir import Module, Op, Value
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

_VARIES = ""

Literals = tuple[str | None, ...]


class Constants(NamedTuple):
    given: Literals = ()
    """For each argument, the attribute that all calls in sight pass, if there is one."""
    returned: Literals = ()
    all_calls_known: bool = False


def calls_by_callee(calls: CallGraph) -> dict[str, list[Op]]:
    found: dict[str, list[Op]] = defaultdict(list)
    for op, facts in (pair for ops in calls.ops.values() for pair in ops.items()):
        if facts.callee in calls.ops:
            found[facts.callee or ""].append(op)
    return found


def closed_functions(module: Module, table: SymbolTable, calls: CallGraph) -> set[str]:
    """The private functions that nothing in the module mentions but calls that fit them."""
    private = {
        name: sites
        for name, sites in calls_by_callee(calls).items()
        if _is_defined(table.symbols[name], calls.ops[name])
        and marks.is_private(table.symbols[name])
        and all(_fits(call, table.symbols[name], calls.ops[name]) for call in sites)
    }
    named = mentions(module) + mentions_in(module.aliases.values()) if private else Counter()
    return {name for name, sites in private.items() if named[name] == len(sites)}


def _is_defined(function: Op, ops: dict[Op, Description]) -> bool:
    is_plain = ops[function].function and not marks.forbids_optimizing(function)
    return is_plain and bool(function.regions[0].blocks)


def returns_of(function: Op) -> list[Op]:
    ends = (block.ops[-1] for block in function.regions[0].blocks if block.ops)
    return [end for end in ends if not end.successors]


def _fits(call: Op, function: Op, ops: dict[Op, Description]) -> bool:
    """Whether it passes its operands as they are, and gets what each way out is given."""
    ends = returns_of(function)
    return (
        _types(call.operands) == _types(body(function).arguments)
        and all(_types(end.operands) == _types(call.results) for end in ends)
        and all(ops[end].returns and not ops[end].effects for end in ends)
    )


def _types(values: Sequence[Value]) -> list[str]:
    return [value.type for value in values]


def find_constants(
    module: Module, table: SymbolTable, calls: CallGraph, named: frozenset[str] = frozenset()
) -> dict[str, Constants]:
    """Values are taken to be constant until they are shown to vary, so loops keep theirs.

    The `named` functions may yet get other calls.
    """
    closed, sites = closed_functions(module, table, calls) - named, calls_by_callee(calls)
    flow = _Flow()
    ends: dict[str, tuple[list[Value], list[Value]]] = {}
    for name, each in sites.items():
        function, ops = table.symbols[name], calls.ops[name]
        if not _is_defined(function, ops) or not all(_fits(call, function, ops) for call in each):
            continue
        passed, returned = (
            [Value(v.type) for v in vs] for vs in (each[0].operands, each[0].results)
        )
        ends[name] = passed, returned
        for end in returns_of(function):
            flow.link(end.operands, returned)
        for call in each:
            flow.link(call.operands, passed)
            if not marks.is_replaceable(function):
                flow.link(returned, call.results)
        if name in closed:
            flow.link(passed, body(function).arguments)
    for ops in calls.ops.values() if ends else ():
        flow.add(Definitions(ops, DEFAULT_INDEX_WIDTH))
    known = flow.solve()

    def literals(values: list[Value]) -> Literals:
        return tuple(known.get(value) or None for value in values)

    return {
        name: Constants(literals(passed), literals(returned), name in closed)
        for name, (passed, returned) in ends.items()
    }


class _Flow:
    def __init__(self) -> None:
        self._targets: dict[Value, list[Value]] = defaultdict(list)
        self._starts: dict[Value, str | None] = {}
        """Poison is None, since it may stand for any constant."""

    def link(self, sources: Sequence[Value], targets: Sequence[Value]) -> None:
        for source, target in zip(sources, targets, strict=True):
            self._targets[source].append(target)

    def add(self, defined_by: Definitions) -> None:
        for op, facts in defined_by.descriptions.items():
            if facts.computes == "poison":
                self._starts[op.results[0]] = None
            elif facts.computes == "constant" and not op.attributes:
                self._starts[op.results[0]] = defined_by.literal(op.results[0]) or _VARIES
            for sources, targets in _passed_on(op, facts):
                if sources is None:
                    self._starts.update(dict.fromkeys(targets, _VARIES))
                else:
                    self.link(sources, targets)

    def solve(self) -> dict[Value, str]:
        reached = {target for targets in self._targets.values() for target in targets}
        starts = {value: _VARIES for value in self._targets if value not in reached} | self._starts
        known = {value: text for value, text in starts.items() if text is not None}
        pending = list(known)
        while pending:
            text = known[source := pending.pop()]
            for target in self._targets.get(source, ()):
                if known.get(target) not in (text, _VARIES):
                    known[target] = _VARIES if target in known else text
                    pending.append(target)
        return known


def _passed_on(op: Op, facts: Description) -> Iterator[tuple[list[Value] | None, list[Value]]]:
    """Lists of values with those that receive them. None stands for values that are not known."""
    if isinstance(facts.form, Jump) or op.successors:
        passed = facts.form.passed(op) if isinstance(facts.form, Jump) else None
        for position, block in enumerate(op.successors):
            yield passed[position] if passed else None, block.arguments
    elif facts.form is not None:
        for channel in facts.form.channels(op):
            for sources, first in channel.sources:
                yield from ((sources[first:], targets[k:]) for targets, k in channel.targets)
