"""Everything outside the function during one run: its caller's memory, and the trace of effects."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from egsink._checking.arbitrary import Arbitrary
from egsink._checking.arrays import typical, varied
from egsink._checking.lanes import kept_elements, lane_type, spread_lane, token_of
from egsink._checking.outcome import (
    Background,
    Contents,
    Event,
    Outcome,
    Seen,
    Snapshot,
    changed_cells,
)
from egsink._dialects.conditions import element_of
from egsink._interpreter.faults import Halted, TooLong, Unsupported
from egsink._interpreter.layouts import extent, is_memref, layout_of
from egsink._interpreter.memory import Buffer, Cells, View
from egsink._interpreter.tensors.context import reserve
from egsink._interpreter.tensors.tensor import Shape, Tensor, is_array, sizes_of
from egsink._interpreter.values import Datum, is_scalar, parse_scalar, show

WORK_PER_VALUE = 8
"""Making an arbitrary value is much slower than running an op."""
SHOWN_CELLS = 8
TENSOR_WORK_PER_RUN = 100_000
"""A run may do this much on tensors however few steps it has, as one op may need all of it."""


@dataclass(frozen=True, slots=True)
class Opaque:
    """A value of a type that is not modelled, such as a vector or a pointer."""

    token: int
    buffer: Buffer
    """The memory that it points into, if it is used as a pointer."""
    elements: tuple[Datum, ...] = field(default=(), compare=False)
    """Those of a vector, unless all are alike. The token is then their hash, and not its lane."""

    def __bool__(self) -> bool:
        """For a branch whose condition has a type of its dialect's own."""
        return bool(self.token & 1)


class World:
    def __init__(
        self,
        arbitrary: Arbitrary,
        max_work: int,
        halt_at: int | None,
        index_width: int,
        max_elements: int,
    ) -> None:
        self.index_type = f"i{index_width}"
        self.max_elements = max_elements
        """A tensor type with more has opaque values."""
        self.has_poison = True
        """Whether a tensor from outside may be poison."""
        self.halt_at = halt_at
        """The position in the trace of the effect that does not return."""
        self.arbitrary = arbitrary
        self.outcome = Outcome()
        self.shared: dict[Buffer, str] = {}
        """The buffers that outsiders can reach, with names that both programs agree on."""
        self.exposed: list[Buffer] = []
        """Those that other threads can reach, and that have no name yet."""
        self.heap = self._outside_buffer("", "outside memory")
        self.work = self.tensor_work = 0
        self.max_work = max_work
        self.is_running = True

    def charge(self, work: int) -> None:
        """Count what the machine's step limit does not see: one op may touch millions of cells."""
        self.work += work
        if self.is_running and self.work > self.max_work:
            raise TooLong("it touches too much memory")

    def charge_tensors(self, work: int) -> None:
        self.tensor_work += work
        if self.is_running and self.tensor_work > max(self.max_work, TENSOR_WORK_PER_RUN):
            raise TooLong("it computes too much on tensors")

    def holds(self, type: str) -> bool:
        return is_array(type, self.max_elements)

    def _shape(self, type: str, *label: object) -> Shape:
        return reserve(self.charge_tensors, self.arbitrary.tensor_shape(sizes_of(type), *label))

    def of_lane(self, lane: Datum, type: str) -> Datum:
        """The vector or tensor that has this scalar for every element."""
        if lane is None:
            return None
        if self.holds(type):
            return Tensor.full(self.sized(element_of(type)), lane, self._shape(type))
        return Opaque(token_of(lane, element_of(type)), self.heap)

    def of_elements(self, elements: Sequence[Datum], type: str) -> Datum:
        """The vector or tensor of these scalars, in row-major order."""
        lane = element_of(type)
        tokens = [None if each is None else token_of(each, lane) for each in elements]
        if len(set(tokens)) == 1:
            return self.of_lane(elements[0], type)
        if self.holds(type):
            return Tensor.of(self.sized(lane), elements, [size or 1 for size in sizes_of(type)])
        text = ",".join("poison" if token is None else hex(token) for token in tokens)
        return Opaque(crc32(text.encode()), self.heap, tuple(elements))

    def sized(self, type: str) -> str:
        """The integer type that `index` stands for here, or any other type as it is."""
        return self.index_type if type == "index" else type

    def value(self, type: str, *label: object) -> Datum:
        """An arbitrary value that owes nothing to the state of the run."""
        self.charge(WORK_PER_VALUE)
        if is_scalar(type):
            return self.arbitrary.scalar(self.sized(type), *label)
        if is_memref(type):
            raise Unsupported(f"a {type} of unknown origin")
        source, lane = self.arbitrary.source(*label), lane_type(type)
        if lane is None:
            return Opaque(source.getrandbits(32), self.heap)
        if self.holds(type):
            return varied(self.arbitrary, source, self.sized(lane), self._shape(type, *label))
        return self.of_lane(spread_lane(self.arbitrary, source, self.sized(lane)), type)

    def defined(self, type: str, *label: object) -> Datum:
        """An arbitrary scalar that is not poison."""
        value = self.value(type, *label)
        return parse_scalar("0", type) if value is None else value

    def incoming(self, type: str, *label: object) -> Datum:
        """An argument, or the result of a traced op. A memref may alias what is already shared."""
        if (lane := lane_type(type)) and self.arbitrary.source("lanes").random() < 0.5:
            if self.holds(type):
                self.charge(WORK_PER_VALUE)
                source, shape = self.arbitrary.source(*label), self._shape(type, *label)
                return typical(self.arbitrary, source, self.sized(lane), shape, self.has_poison)
            value = (self.value if self.has_poison else self.defined)(lane, *label)
            return self.of_lane(value, type)
        if not is_memref(type):
            return self.value(type, *label)
        layout, source = layout_of(type), self.arbitrary.source(*label)
        # One size for all dynamic dimensions suits code that expects its arguments to match.
        usual = self.arbitrary.source("size").choice((4, 4, 8, 8, 8, 16, 3, 1, 0, 100))
        sizes = [usual if size is None else size for size in layout.shape]
        view = layout.place(self.heap, sizes, free_offset=source.randrange(3))
        candidates = [
            buffer
            for buffer in self.shared
            if buffer.element == layout.element
            and not buffer.ended
            and (buffer.size is None or buffer.size >= extent(view))
        ]
        if candidates and source.random() < 0.5:
            view.buffer = source.choice(candidates)
        else:
            view.buffer = self._outside_buffer(layout.element, f"buffer {len(self.shared)}")
        return view

    def _outside_buffer(self, element: str, name: str) -> Buffer:
        buffer = Buffer(element, None, "caller", Cells())
        self.shared[buffer] = name
        self.overwrite(buffer, name)
        return buffer

    def overwrite(self, buffer: Buffer, label: object, when: str = "") -> None:
        """Fill the buffer with arbitrary values, the same ones for the same label."""

        def read(position: Any) -> Datum:
            # Through an opaque pointer, a cell's position ends with its type.
            type = position[-1] if isinstance(position, tuple) else buffer.element
            value, consulted = self.value(type, label, position), self.outcome.consulted
            if self.is_running and len(consulted) < SHOWN_CELLS and is_scalar(type):
                cell = f"{self.shared.get(buffer, 'a local buffer')}[{position}]"
                consulted[label, position] = f"{cell} = {show(value, self.sized(type))}{when}"
            return value

        buffer.cells = Cells(Background(label, read))

    def share_global(self, name: str, buffer: Buffer) -> None:
        """A function may be called at any time, so a mutable global need not be as it began."""
        initial = buffer.cells.background or (lambda _: None)
        buffer.cells = Cells(
            Background(name, lambda at: initial(at) if isinstance(at, int) else None)
        )
        if buffer.origin == "global":
            self.shared[buffer] = name
            if self.arbitrary.source("globals").random() < 0.75:
                self.overwrite(buffer, f"changed {name}")

    def _describe(self, value: Datum) -> Datum:
        """Being seen from outside shares a buffer."""
        if not isinstance(value, View | Opaque):
            return value
        if None in kept_elements(value):
            return None
        if value.buffer.origin == "constant" and isinstance(
            value.buffer.cells.background, Background
        ):
            name = str(value.buffer.cells.background.label)
        else:
            name = self.shared.setdefault(value.buffer, f"buffer {len(self.shared)}")
        if isinstance(value, Opaque):
            return f"<{value.token:08x}{'' if value.buffer is self.heap else f' in {name}'}>"
        return f"<{name} at {value.offset}, sizes {[*value.sizes]}, strides {[*value.strides]}>"

    def see(self, values: Sequence[Datum], types: Iterable[str]) -> list[Seen]:
        pairs = zip(values, map(self.sized, types), strict=True)
        seen = [Seen(self._describe(value), type) for value, type in pairs]
        if any(value is None and is_memref(type) for value, type in seen):
            # Refining it would share one more buffer, and so rename the later ones.
            raise Unsupported("a poison memref that leaves the function")
        return seen

    def snapshot(self) -> Snapshot:
        snapshot: Snapshot = {}
        # A buffer that holds memrefs shares them too, so the list can grow.
        while len(snapshot) < len(self.shared):
            for buffer, name in list(self.shared.items())[len(snapshot) :]:
                cells = buffer.cells.copy()
                if not is_scalar(buffer.element):
                    self._describe_cells(cells)
                snapshot[name] = Contents(self.sized(buffer.element), cells, buffer.ended)
                self.charge(1 + len(cells) // 4)
        return snapshot

    def _describe_cells(self, cells: Cells) -> None:
        for position in sorted(cells, key=repr):
            cells[position] = self._describe(cells[position])
        if isinstance(hidden := cells.background, Background):
            cells.background = Background(hidden.label, lambda at: self._describe(hidden(at)))

    def record(self, name: str, code: str, operands: Sequence[Seen], touches_memory: bool) -> int:
        """Add an effect to the trace, and give its position."""
        events = self.outcome.events
        if touches_memory:
            self._name_exposed()
        events.append(Event(name, code, operands, self.snapshot() if touches_memory else {}))
        if touches_memory and self.arbitrary.source("writes", len(events)).random() < 0.5:
            unnamed = dict.fromkeys(self.exposed, "unwritten")
            for buffer, buffer_name in (unnamed | self.shared).items():
                self.overwrite(buffer, (buffer_name, len(events)), f" after effect {len(events)}")
        return len(events)

    def _name_exposed(self) -> None:
        """Only the written ones: an unused buffer may be dropped, which would rename the rest."""
        self.charge(len(self.exposed))
        for buffer in self.exposed:
            if not buffer.ended and changed_cells(buffer.cells):
                self.shared.setdefault(buffer, f"buffer {len(self.shared)}")
        self.exposed = [b for b in self.exposed if not b.ended and b not in self.shared]

    def return_again(self, allocations: Iterable[tuple[Datum, object]]) -> None:
        """The last effect may be a second return, after any stores to these labelled values."""
        position = len(self.outcome.events)
        if self.arbitrary.source("returns again", position).random() < 0.5:
            for value, label in allocations:
                if isinstance(value, View | Opaque):
                    # A shared buffer's contents are compared by their label.
                    name = self.shared.get(value.buffer, label)
                    self.overwrite(value.buffer, (name, position), f" after effect {position}")

    def maybe_halt(self, name: str, position: int) -> None:
        if position == self.halt_at:
            raise Halted(f"{name} does not return")
        self.outcome.last_chance_to_halt = position
