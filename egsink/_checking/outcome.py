"""What can be seen of one run, and whether one outcome refines another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from egsink._checking.arrays import mismatches
from egsink._interpreter.faults import Fault, Halted
from egsink._interpreter.memory import Cells
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import Datum, show

_SHOWN_EVENTS = 8


class Seen(NamedTuple):
    """A value apart from its run: a memref or an opaque value is replaced by its description."""

    value: Datum
    type: str

    def __str__(self) -> str:
        return show(self.value, self.type)


@dataclass(frozen=True, slots=True)
class Background:
    """The contents of a buffer's unwritten cells. Equal labels mean equal contents."""

    label: object
    read: Callable[[Any], Datum] = field(compare=False)

    def __call__(self, position: Any) -> Datum:
        return self.read(position)


POISONED = Background("poison", lambda _: None)
"""Left by an uninterpreted op that wrote what it computed from poison."""


class Contents(NamedTuple):
    element: str
    cells: Cells
    ended: str | None


Snapshot = dict[str, Contents]
"""The memory that outsiders can reach, by the name of each buffer."""


class Event(NamedTuple):
    name: str
    code: str
    """Tells apart ops of one name with different attributes or regions."""
    operands: Sequence[Seen]
    memory: Snapshot

    def __str__(self) -> str:
        return f"{self.name}({_listed(self.operands)})"


@dataclass(slots=True)
class Outcome:
    inputs: Sequence[Seen] = ()
    consulted: dict[object, str] = field(default_factory=dict)
    """The first few arbitrary cells that were read, as text."""
    events: list[Event] = field(default_factory=list)
    results: Sequence[Seen] = ()
    memory: Snapshot = field(default_factory=dict)
    fault: Fault | None = None
    last_chance_to_halt: int | None = None
    """The position of the last effect that need not have returned."""
    steps: int = 0
    tensor_steps: int = 0
    """Those of the steps that stand for work on tensors."""
    open_ended_steps: int = 0
    """Calls, and trips round cycles that have no trip count."""
    peak_allocas: int = 0
    used_fastmath: bool = False
    """An op ran whose flags allow other results."""
    may_round_otherwise: bool = False
    """They allow more than another sign of a zero, or that sign was read."""
    is_moderate: bool = True
    """In a disturbed run: no float was special, huge or tiny, and no sign of a zero was read."""
    is_exact: bool = False
    """It is known that no float was rounded."""
    computed: dict[str, Counter[str | None]] = field(default_factory=dict)
    """For the code of each opaque op without effects, the hashes of what it was applied to."""
    applied: set[tuple[str, str | None]] = field(default_factory=set)
    """The name of each opaque op that is no part of the trace, with each such hash."""
    used_target_choice: bool = False
    """An op ran whose result is up to the target, such as the bits of a NaN."""

    def ending(self) -> str:
        if self.fault is None:
            return f"returns ({_listed(self.results)})"
        line = self.fault.op.line if self.fault.op else 0
        return f"stops{f' on line {line}' if line else ''}: {self.fault}"

    def __str__(self) -> str:
        lines = [str(event) for event in self.events[:_SHOWN_EVENTS]]
        if len(self.events) > _SHOWN_EVENTS:
            lines.append(f"{len(self.events) - _SHOWN_EVENTS} more effects")
        return "; ".join([*lines, self.ending()])


def _listed(values: Sequence[Seen]) -> str:
    return ", ".join(map(str, values))


def refines(old: Datum, new: Datum, zeros_differ: bool = True) -> bool:
    """Poison may become anything, and NaNs are all alike."""
    if old is None:
        return True
    if isinstance(old, Tensor):
        if not isinstance(new, Tensor):
            return bool(old.poison_mask().all())
        return old.shape == new.shape and not mismatches(old, new, zeros_differ).any()
    if isinstance(old, float) and isinstance(new, float):
        return repr(old) == repr(new) or (not zeros_differ and old == new)
    return bool(old == new)


def changed_cells(cells: Cells) -> list[tuple[Any, Datum]]:
    """A cell that was given its old value does not count, since such a store may be dropped."""
    return [
        (position, value)
        for position, value in cells.items()
        if (old := cells.background and cells.background(position)) is None
        or not refines(old, value)
    ]


def _all_refine(old: Sequence[Seen], new: Sequence[Seen], zeros_differ: bool) -> bool:
    return len(old) == len(new) and all(
        refines(a.value, b.value, zeros_differ) for a, b in zip(old, new, strict=True)
    )


def _place_of_difference(old: Datum, new: Datum, zeros_differ: bool) -> str:
    """A report shows only the first elements of a tensor."""
    if not (isinstance(old, Tensor) and isinstance(new, Tensor)) or old.shape != new.shape:
        return ""
    place = np.argwhere(mismatches(old, new, zeros_differ))[0].tolist()
    was, now = (show(tensor.at(place), tensor.element) for tensor in (old, new))
    return f": element {place} is {now}, not {was}"


def _memory_difference(old: Snapshot, new: Snapshot, zeros_differ: bool) -> str | None:
    for name, before in old.items():
        after = new.get(name)
        if after is None:
            return f"{name} is not reachable"
        if before.ended != after.ended:
            return f"{name} {'is no longer' if after.ended else 'is still'} allocated"
        if before.ended:
            continue
        if before.cells.background not in (None, POISONED, after.cells.background):
            return f"{name} was written by other ops, or from other values"
        for position in {**before.cells, **after.cells}:
            was, now = before.cells[position], after.cells[position]
            if not refines(was, now, zeros_differ):
                type = position[-1] if isinstance(position, tuple) else before.element
                return f"cell {position} of {name} holds {show(now, type)}, not {show(was, type)}"
    return None


def trace_difference(old: Outcome, new: Outcome, zeros_differ: bool) -> str | None:
    """The first effect of `new` that `old` does not have. `new` need not have finished."""
    for number, (before, after) in enumerate(zip(old.events, new.events, strict=False), 1):
        if before.name != after.name or not _all_refine(
            before.operands, after.operands, zeros_differ
        ):
            return f"effect {number} is {after}, not {before}"
        if before.code != after.code:
            return f"effect {number}, {after}, has other attributes or regions"
        if difference := _memory_difference(before.memory, after.memory, zeros_differ):
            return f"at effect {number}, {after}, {difference}"
    if len(new.events) > len(old.events):
        return f"there is an extra effect, {new.events[len(old.events)]}"
    return None


def final_difference(
    old: Outcome, new: Outcome, zeros_differ: bool, ignored_results: Container[int] = ()
) -> str | None:
    """How the end of `new` fails to refine that of `old`, which is defined."""
    if new.fault and not isinstance(new.fault, Halted):
        return str(new.fault)
    if len(new.events) < len(old.events):
        return f"the effect {old.events[len(new.events)]} is missing"
    if str(old.fault) != str(new.fault):
        return "the runs end differently"
    if len(old.results) != len(new.results):
        return "the results differ"
    for position, (was, now) in enumerate(zip(old.results, new.results, strict=True)):
        if position not in ignored_results and not refines(was.value, now.value, zeros_differ):
            return f"the results differ{_place_of_difference(was.value, now.value, zeros_differ)}"
    return _memory_difference(old.memory, new.memory, zeros_differ)
