"""Describes ops, from the built-in dialect files and those of the user."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from importlib import resources

from egsink._base.files import read_text
from egsink._dialects.description import Description
from egsink._dialects.entry import UNKNOWN_REGION, Entry, pin
from egsink._dialects.marks import is_convergent, returns_twice
from egsink._dialects.reader import read_entries
from egsink._dialects.scaling import MAX_COUNT, repetitions
from egsink._dialects.selection import MismatchError
from egsink_mlir.ir import Op, Region

_BUILT_IN = resources.files("egsink._dialects") / "builtin"


class Dialects:
    """The built-in descriptions and those in `files`. For each op, the last entry wins whole.

    `costs` replaces base costs, by op name or `dialect.*`, before they are scaled by shape.
    """

    def __init__(
        self,
        files: Sequence[str | os.PathLike[str]] = (),
        *,
        costs: Mapping[str, float] | None = None,
    ) -> None:
        self._costs = dict(costs or {})
        self._entries: dict[str, Entry | None] = {}
        self._descriptions: dict[tuple[object, ...], Description] = {}
        self.given = {os.fspath(f): read_entries(read_text(f), os.fspath(f)) for f in files}
        """The entries of each of the user's files."""
        for entries in self.given.values():
            self._entries.update(entries)

    def describe(self, op: Op) -> Description:
        """The facts about `op`. One that does not fit its entry is described as unknown."""
        description = self._describe_alone(op)
        if "unknown" in description.effects and (is_convergent(op) or returns_twice(op)):
            description = pin(description)
        if not op.regions or not description.described:
            return description
        if description.returns and any(map(_may_loop, op.regions)):
            description = replace(description, returns=False, speculatable=False)
        if self._runs_of_body(op) and any(region.isolated for region in description.regions):
            description = replace(description, cost=self._cost_with_body(op, description))
        return description

    def base_cost(self, name: str) -> float:
        """What an op of that name costs on scalars."""
        for key in (name, f"{name.partition('.')[0]}.*"):
            if key in self._costs:
                return self._costs[key]
        entry = self._entry(name)
        return entry.cost if entry else 1.0

    def names(self, dialect: str) -> list[str]:
        """The described ops of a dialect, or of all if there is no such dialect."""
        own = [name for name, entry in self._entries.items() if entry]
        dialects = [dialect] if dialect in built_in_dialects() else sorted(built_in_dialects())
        return own + [name for each in dialects for name in built_in_entries(each)]

    def _entry(self, name: str) -> Entry | None:
        try:
            return self._entries[name]
        except KeyError:
            entry = self._entries[name] = built_in_entries(name.partition(".")[0]).get(name)
            return entry

    def _describe_alone(self, op: Op) -> Description:
        """What does not depend on the contents of the op's regions."""
        entry = self._entry(op.name)
        key: list[object] = [op.name, len(op.regions), len(op.operands)]
        if entry:
            key += [value.type for value in op.operands + op.results]
            key += map(op.get, entry.properties_read)
            key += op.properties
        description = self._descriptions.get(frozen := tuple(key))
        if description is None:
            description = self._descriptions[frozen] = self._derive(op, entry)
        return description

    def _derive(self, op: Op, entry: Entry | None) -> Description:
        cost = self.base_cost(op.name)
        unknown = Description()
        if entry:
            try:
                return entry.describe(op, cost)
            except MismatchError as error:
                misfit = str(error) or "its operands, results or regions"
                unknown = replace(entry.restrictions(op), misfit=misfit)
        return replace(unknown, regions=(UNKNOWN_REGION,) * len(op.regions), cost=cost)

    def _runs_of_body(self, op: Op) -> int:
        """How often the regions of a described op are paid for; 0 if its entry does not say."""
        entry = self._entry(op.name)
        return repetitions(op, entry.cost_per, entry.reduction) if entry and entry.cost_per else 0

    def _cost_with_body(self, op: Op, description: Description) -> float:
        total = description.cost
        pending = [
            (region, self._runs_of_body(op))
            for region, facts in zip(op.regions, description.regions, strict=True)
            if facts.isolated
        ]
        while pending:
            region, runs = pending.pop()
            for inner in (inner for block in region.blocks for inner in block.ops):
                facts = self._describe_alone(inner)
                total += runs * facts.cost
                if inner.regions and facts.described:
                    inner_runs = min(runs * (self._runs_of_body(inner) or 1), MAX_COUNT)
                    pending.extend((nested, inner_runs) for nested in inner.regions)
        return total


def _may_loop(region: Region) -> bool:
    """Every cycle of blocks has a branch that does not go forward."""
    passed = set()
    for block in region.blocks:
        passed.add(block)
        if block.ops and not passed.isdisjoint(block.ops[-1].successors):
            return True
    return False


@cache
def built_in_dialects() -> frozenset[str]:
    return frozenset(file.name.removesuffix(".toml") for file in _BUILT_IN.iterdir())


@cache
def built_in_entries(dialect: str) -> Mapping[str, Entry]:
    if dialect not in built_in_dialects():
        return {}
    file = _BUILT_IN / f"{dialect}.toml"
    return read_entries(file.read_text(encoding="utf-8"), str(file))
