"""Gives each value and block a name that is unique where it is visible: its hint, if it can."""

from __future__ import annotations

import re

from ._scanner import SUFFIX
from .ir import Block, Op, Region, Value

_is_valid = re.compile(SUFFIX, re.ASCII).fullmatch


class Names:
    """A value gets its name when it is first printed, and frees it when its region ends."""

    def __init__(self, unnumbered: set[Value]) -> None:
        self._unnumbered = unnumbered
        """The values that must not be called `%r#1`."""
        self._names: dict[Value, str] = {}
        self._labels: dict[Block, str] = {}
        self._taken: set[str] = set()
        self._function: Op | None = None
        self._hints: set[str] | None = None
        self._counters: dict[str, int] = {}

    def start_function(self, op: Op) -> None:
        """Numbers from 0 again, so that one function's names do not depend on another's."""
        self._function, self._hints, self._counters = op, None, {}

    def of(self, value: Value) -> str:
        name = self._names.get(value)
        if name is None:
            name = self._names[value] = self._claim(value.name)
        return name

    def declaration(self, argument: Value, attributes: str = "") -> str:
        """`%name: type`, then any attributes and location."""
        parts = (f"{self.of(argument)}: {argument.type}", attributes, argument.location)
        return " ".join(filter(None, parts))

    def results(self, values: list[Value]) -> str:
        """What stands left of the `=`."""
        if len(values) == 1:
            return self.of(values[0])
        stem = (values[0].name or "").partition("#")[0]
        is_run = all(value.name in (None, f"{stem}#{i}") for i, value in enumerate(values))
        if not is_run or any(value in self._names or value in self._unnumbered for value in values):
            return ", ".join(map(self.of, values))
        name = self._claim(stem)
        self._names.update({value: f"{name}#{i}" for i, value in enumerate(values)})
        return f"{name}:{len(values)}"

    def forget(self, values: list[Value]) -> None:
        for value in values:
            self._taken.discard(self._names.pop(value, "").partition("#")[0])

    def _claim(self, hint: str | None) -> str:
        name = f"%{hint}"
        if not hint or name in self._taken or not _is_valid(hint):
            name = self._fresh(hint or "")
        self._taken.add(name)
        return name

    def _fresh(self, hint: str) -> str:
        stem = re.sub(r"[^\w$.-]", "_", hint.partition("#")[0], flags=re.ASCII)
        prefix = f"{stem}_" if stem and not stem[0].isdigit() else ""
        if self._hints is None:
            self._hints = _hints_in(self._function) if self._function else set()
        number = self._counters.get(prefix, 1 if prefix else 0)
        while (name := f"{prefix}{number}") in self._hints or f"%{name}" in self._taken:
            number += 1
        self._counters[prefix] = number + 1
        return f"%{name}"

    def label(self, block: Block) -> str:
        return self._labels.get(block) or f"^{block.name or 'bb'}"

    def enter(self, region: Region) -> None:
        """Labels the region's blocks."""
        owners: dict[str, Block] = {}
        for block in region.blocks:
            if block.name and _is_valid(block.name):
                owners.setdefault(block.name, block)
        number = 0
        for block in region.blocks:
            name = block.name or ""
            if owners.get(name) is not block:
                while (name := f"bb{number}") in owners:
                    number += 1
                number += 1
            self._labels[block] = f"^{name}"

    def leave(self, region: Region) -> None:
        for block in region.blocks:
            self.forget(block.arguments)
            self.forget([value for op in block.ops for value in op.results])


def _hints_in(root: Op) -> set[str]:
    values = []
    for op in root.walk():
        values += op.results
        values += [value for region in op.regions for b in region.blocks for value in b.arguments]
    return {value.name.partition("#")[0] for value in values if value.name}
