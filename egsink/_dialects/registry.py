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
from egsink._dialects.scaling import MAX_COUNT
from egsink._dialects.selection import MismatchError
from egsink._forms import Form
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
        self.given = {
            os.fspath(f): read_entries(read_text(f), os.fspath(f), built_in_entry) for f in files
        }
        """The entries of each of the user's files."""
        for entries in self.given.values():
            self._entries.update(entries)

    def describe(self, op: Op) -> Description:
        """The facts about `op`. One that does not fit its entry is described as unknown."""
        description = self._describe_alone(op)
        if "unknown" in description.effects and (is_convergent(op) or returns_twice(op)):
            description = pin(description)
        if description.form is not None and not self._fits(op, description.form):
            description = replace(description, form=None)
        if not op.regions or not description.described:
            return description
        if description.returns and any(map(_may_loop, op.regions)):
            description = replace(description, returns=False, speculatable=False)
        if description.is_open and (op.successors or not self.has_plain_ends(op)):
            description = replace(description, is_open=False, has_payload=False, is_closed=False)
        if description.repetitions and not description.is_open:
            description = replace(description, cost=self._cost_with_body(op, description))
        return description

    def has_plain_ends(self, op: Op) -> bool:
        """Whether each of its blocks ends in an op that can be taken for a terminator."""
        ends = (block.ops[-1:] for region in op.regions for block in region.blocks)
        return all(
            end and not end[0].results and (not end[0].regions or self._is_carried(end[0]))
            for end in ends
        )

    def _is_carried(self, op: Op) -> bool:
        facts = self._describe_alone(op)
        return facts.described and not facts.is_open

    def _fits(self, op: Op, form: Form) -> bool:
        if not form.fits(op):
            return False
        ends = (region.blocks[0].ops[-1] for region in op.regions if region.blocks)
        return not any(self._describe_alone(end).effects for end in ends)

    def base_cost(self, name: str) -> float:
        """What an op of that name costs on scalars."""
        given, entry = self.given_cost(name), self.entry(name)
        if given is not None:
            return given
        return 1.0 if entry is None else entry.cost

    def given_cost(self, name: str) -> float | None:
        return self._costs.get(name, self._costs.get(f"{name.partition('.')[0]}.*"))

    def names(self, dialect: str) -> list[str]:
        """The described ops of a dialect, or of all if there is no such dialect."""
        own = [name for entries in self.given.values() for name in entries]
        dialects = [dialect] if dialect in built_in_dialects() else sorted(built_in_dialects())
        return own + [name for each in dialects for name in built_in_entries(each)]

    def entries(self, dialect: str) -> dict[str, Entry]:
        found = dict(built_in_entries(dialect))
        for entries in self.given.values():
            found |= {name: e for name, e in entries.items() if name.startswith(f"{dialect}.")}
        return found

    def entry(self, name: str) -> Entry | None:
        try:
            return self._entries[name]
        except KeyError:
            entry = self._entries[name] = built_in_entry(name)
            return entry

    def _describe_alone(self, op: Op) -> Description:
        """What does not depend on the contents of the op's regions."""
        entry = self.entry(op.name)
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
        unknown = Description()
        if entry:
            try:
                found = entry.describe(op, self.given_cost(op.name))
                return _opened(found) if op.regions and not found.function else found
            except MismatchError as error:
                misfit = str(error) or "its operands, results or regions"
                unknown = replace(entry.restrictions(op), misfit=misfit)
        return replace(
            unknown, regions=(UNKNOWN_REGION,) * len(op.regions), cost=self.base_cost(op.name)
        )

    def _cost_with_body(self, op: Op, description: Description) -> float:
        total = description.cost
        pending = [(region, description.repetitions or 1) for region in op.regions]
        while pending:
            region, runs = pending.pop()
            for inner in (inner for block in region.blocks for inner in block.ops):
                facts = self._describe_alone(inner)
                total += runs * facts.cost
                if inner.regions and facts.described:
                    inner_runs = min(runs * (facts.repetitions or 1), MAX_COUNT)
                    pending.extend((nested, inner_runs) for nested in inner.regions)
        return total


def _opened(description: Description) -> Description:
    if any(region.isolated for region in description.regions):
        return description
    return replace(
        description,
        is_open=True,
        has_payload=any(region.payload for region in description.regions),
        is_closed=any(region.closed for region in description.regions),
    )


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

    def other(name: str) -> Entry | None:
        return None if name.startswith(f"{dialect}.") else built_in_entry(name)

    return read_entries(file.read_text(encoding="utf-8"), str(file), other)


def built_in_entry(name: str) -> Entry | None:
    return built_in_entries(name.partition(".")[0]).get(name)
