"""Runs a function on arbitrary inputs, in a world that records what it does."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property, partial

from egsink._analysis.constants import Literals
from egsink._checking.arbitrary import Arbitrary
from egsink._checking.bodies import sampling_driver
from egsink._checking.callers import Callers
from egsink._checking.exposure import allocation_sites, is_shared_between_threads
from egsink._checking.lanes import lane_type
from egsink._checking.outcome import Outcome
from egsink._checking.uninterpreted import stand_in
from egsink._checking.world import World
from egsink._dialects import marks
from egsink._dialects.registry import Dialects
from egsink._interpreter.code import Driver
from egsink._interpreter.declared import meant
from egsink._interpreter.faults import Fault, Unsupported
from egsink._interpreter.machine import Machine
from egsink._interpreter.memory import View, usable
from egsink._interpreter.scalars import Meaning, depends_on_target, meaning_of
from egsink._interpreter.symbols import has_body, result_types
from egsink._interpreter.values import Datum, flags_of, is_scalar, parse_scalar
from egsink_mlir import types
from egsink_mlir.ir import Module, Op, Value

_RELAXING_FLAGS = frozenset({"fast", "reassoc", "nsz", "arcp", "contract", "afn"})


class Sandbox(Machine):
    world: World

    def __init__(self, module: Module, dialects: Dialects, fast_math: Sequence[str] = ()) -> None:
        super().__init__(module, dialects=dialects)
        self.fast_math = frozenset(fast_math)
        """Flags that every float op is taken to have."""
        self.has_poison = True
        self.given: Literals = ()
        """The arguments that are fixed, as attributes."""
        self._source = module
        self.twin = self
        """The other program of a comparison."""
        self.global_definitions = [op for op in self.symbols.paths if op.name == "memref.global"]

    def observe(
        self, function: Op, arbitrary: Arbitrary, max_steps: int, halt_at: int | None
    ) -> Outcome:
        world = self.world = World(arbitrary, max_steps, halt_at, self.index_width(function))
        world.has_poison = self.has_poison
        outcome, open_ended_before = world.outcome, self._open_ended_steps()
        self.globals, self.steps = {}, 0
        for definition in self.global_definitions:
            # Only a run that uses such a global needs to fail.
            with contextlib.suppress(Unsupported):
                world.share_global(
                    self.symbols.name(definition), self.global_view(definition).buffer
                )
        try:
            inputs = [value.type for value in function.regions[0].blocks[0].arguments]
            arguments = [world.incoming(type, "argument", n) for n, type in enumerate(inputs)]
            for position, text in enumerate(self.given):
                if text and is_scalar(inputs[position]):
                    width = self.index_width(function)
                    arguments[position] = parse_scalar(text, inputs[position], width)
            outcome.inputs = world.see(arguments, inputs)
            results = self.call(function, arguments, max_steps)
            outcome.results = world.see(results, result_types(function, len(results)))
            outcome.memory = world.snapshot()
        except Fault as fault:
            outcome.fault = fault
        world.is_running = False
        outcome.steps, outcome.peak_allocas = self.steps + world.work, self.peak_allocas
        outcome.open_ended_steps = self._open_ended_steps() - open_ended_before
        return outcome

    def _open_ended_steps(self) -> int:
        return sum(s.entries for code in self.compiled.values() for s in code.open_ended)

    @cached_property
    def callers(self) -> Callers:
        return Callers(self._source, self.dialects)

    @cached_property
    def sites(self) -> dict[Op, dict[Value, Hashable]]:
        """The allocations of each function."""
        return {f: allocation_sites(f, self.dialects) for f in self.symbols.paths if has_body(f)}

    def callee(self, op: Op) -> Op | None:
        function = super().callee(op)
        if function is None or marks.is_replaceable(function) or self._returns_twice(op):
            return None
        return function

    def driver(self, op: Op) -> Driver | None:
        facts, width = self.dialects.describe(op), self.index_width(op)
        return super().driver(op) or sampling_driver(op, facts, lambda: self.world, width)

    def undefined_value(self, type: str) -> Datum:
        return self.world.defined(type, "undef", type)

    def _returns_twice(self, call: Op) -> bool:
        symbol = call.get("callee")
        callee = self.symbols.find(symbol, call) if symbol else None
        return marks.has_mark(call, "returns_twice") or bool(callee and marks.returns_twice(callee))

    def meaning(self, op: Op) -> tuple[Meaning, Sequence[Value]]:
        meaning, operands = self._own_meaning(op)
        if self._returns_twice(op):
            return self._with_second_return(op, meaning, operands)
        is_exposed = len(op.results) == 1 and is_shared_between_threads(op.results[0].type)
        if is_exposed and "allocate" in self.dialects.describe(op).effects:
            return Meaning(partial(self._exposed, meaning), sees_poison=True), operands
        return meaning, operands

    def _exposed(self, allocation: Meaning, *operands: Datum) -> Datum:
        view = allocation.apply(*operands)
        if isinstance(view, View):
            self.world.exposed.append(view.buffer)
        return view

    def _with_second_return(
        self, call: Op, meaning: Meaning, operands: Sequence[Value]
    ) -> tuple[Meaning, Sequence[Value]]:
        """The call also takes the allocations of its function, and may overwrite them."""
        sites = next((own for f, own in self.sites.items() if call in f.walk()), {})
        ours, theirs = (
            {site for own in sandbox.sites.values() for site in own.values()}
            for sandbox in (self, self.twin)
        )
        # Programs that were parsed from two texts have no sites in common to tell buffers by.
        labels = [site if ours <= theirs or theirs <= ours else "local" for site in sites.values()]

        def run(*values: Datum) -> Datum:
            results = meaning.apply(*values[: len(operands)])
            self.world.return_again(zip(values[len(operands) :], labels, strict=True))
            return results

        return Meaning(run, sees_poison=True), [*operands, *sites]

    def _own_meaning(self, op: Op) -> tuple[Meaning, Sequence[Value]]:
        known = None if op.name == "vector.print" else self.known_meaning(op)
        width, op = self.index_width(op), meant(op, self.dialects)
        if self.fast_math and _computes_on_floats(op):
            op = _with_flags(op, self.fast_math)
            known = known and meaning_of(op, width)
        operands: Sequence[Value]
        if known:
            meaning, operands = known, op.operands
        else:
            meaning, operands = stand_in(op, self.dialects, lambda: self.world, width)
        if known and op.name == "memref.copy":
            return Meaning(partial(self._charged_copy, known), sees_poison=True), operands
        is_relaxed = bool(flags_of(op) & _RELAXING_FLAGS)
        if not is_relaxed and op.name not in ("arith.bitcast", "math.copysign"):
            return meaning, operands

        def noting_freedom(*values: Datum) -> Datum:
            self.world.outcome.used_fastmath |= is_relaxed
            self.world.outcome.used_target_choice |= depends_on_target(op, values)
            return meaning.function(*values)

        return Meaning(noting_freedom, meaning.sees_poison), operands

    def _charged_copy(self, copy: Meaning, source: Datum, target: Datum) -> None:
        self.world.charge(2 * math.prod(usable(source).sizes))
        copy.function(source, target)


def _computes_on_floats(op: Op) -> bool:
    if not op.name.startswith(("arith.", "math.")) or not op.operands:
        return False
    return types.is_float(lane_type(op.operands[0].type) or op.operands[0].type)


def _with_flags(op: Op, flags: frozenset[str]) -> Op:
    """As an attribute, because an op that takes no such property would count as unknown."""
    properties = {key: text for key, text in op.properties.items() if key != "fastmath"}
    fastmath = f"#arith.fastmath<{','.join(sorted(flags | flags_of(op)))}>"
    return replace(op, properties=properties, attributes=op.attributes | {"fastmath": fastmath})


def sandboxes(
    before: Module, after: Module, dialects: Dialects, fast_math: Sequence[str] = ()
) -> tuple[Sandbox, Sandbox]:
    old, new = Sandbox(before, dialects, fast_math), Sandbox(after, dialects)
    old.twin, new.twin = new, old
    return old, new
