"""Runs a function on arbitrary inputs, in a world that records what it does."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from random import Random

from egsink._analysis.constants import Literals
from egsink._base.flags import FAST_MATH
from egsink._checking import fastmath
from egsink._checking.arbitrary import Arbitrary
from egsink._checking.bodies import sampling_driver
from egsink._checking.callers import Callers
from egsink._checking.exposure import allocation_sites, is_shared_between_threads
from egsink._checking.fastmath import RELAXING_FLAGS, exactness_test, is_relaxed, with_flags
from egsink._checking.outcome import Outcome
from egsink._checking.rounding import disturbed
from egsink._checking.uninterpreted import Model, stand_in
from egsink._checking.world import World
from egsink._dialects import marks
from egsink._dialects.conditions import element_of
from egsink._dialects.registry import Dialects
from egsink._interpreter.code import Driver
from egsink._interpreter.declared import meant
from egsink._interpreter.faults import Fault, Unsupported
from egsink._interpreter.fingerprint import outer_uses
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.machine import Machine
from egsink._interpreter.memory import View, usable
from egsink._interpreter.scalars import SEE_NAN_BITS, Meaning, depends_on_target, meaning_of
from egsink._interpreter.symbols import has_body, result_types
from egsink._interpreter.tensors.kernels import Kernel
from egsink._interpreter.tensors.stablehlo_ops import sums_in_any_order
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import Datum, is_scalar, parse_scalar
from egsink_mlir.ir import Module, Op, Value

MAX_ELEMENTS = 1 << 16
"""A tensor with more is opaque."""


class Sandbox(Machine):
    world: World

    def __init__(self, module: Module, dialects: Dialects, fast_math: Sequence[str] = ()) -> None:
        super().__init__(module, dialects=dialects)
        self.fast_math = frozenset(FAST_MATH if "fast" in fast_math else fast_math)
        """Flags that every float op is taken to have."""
        self.has_poison = True
        self.given: Literals = ()
        """The arguments that are fixed, as attributes."""
        self.max_elements = MAX_ELEMENTS
        self.opaque_codes: dict[Op, str] = {}
        """Of the compiled ops that have no effects, and whose results may be hashes."""
        self._source = module
        self._noise: Random | None = None
        self.twin = self
        """The other program of a comparison."""
        self.global_definitions = [op for op in self.symbols.paths if op.name == "memref.global"]

    def reset(self, max_elements: int) -> None:
        """Forget what was compiled, which depends on the tensors that are held."""
        self.max_elements, self.compiled, self.opaque_codes = max_elements, {}, {}

    def may_regroup(self, function: Op) -> bool:
        """Whether flags may let the function, or one that it calls, give other floats."""
        if self.fast_math & RELAXING_FLAGS:
            return True
        functions = [function]
        for caller in functions:
            for op in caller.walk():
                if is_relaxed(meant(op, self.dialects)) or sums_in_any_order(op):
                    return True
                if (callee := self.callee(op)) and callee not in functions:
                    functions.append(callee)
        return False

    def observe(
        self,
        function: Op,
        arbitrary: Arbitrary,
        max_steps: int,
        halt_at: int | None,
        noise: Random | None = None,
    ) -> Outcome:
        """With `noise`, each float op makes a small error."""
        self._noise = noise
        width = self.index_width(function)
        world = self.world = World(arbitrary, max_steps, halt_at, width, self.max_elements)
        world.has_poison = self.has_poison
        outcome, open_ended_before = world.outcome, self._open_ended_steps()
        outcome.is_exact = arbitrary.has_round_floats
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
                    arguments[position] = parse_scalar(text, inputs[position], width)
            outcome.inputs = world.see(arguments, inputs)
            results = self.call(function, arguments, max_steps)
            outcome.results = world.see(results, result_types(function, len(results)))
            outcome.memory = world.snapshot()
        except Fault as fault:
            outcome.fault = fault
        world.is_running = False
        outcome.steps = self.steps + world.work + world.tensor_work
        outcome.tensor_steps, outcome.peak_allocas = world.tensor_work, self.peak_allocas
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
        if (known := super().driver(op)) or self.tensor_meaning(op):
            return known
        facts, width = self.dialects.describe(op), self.index_width(op)
        driver, model = sampling_driver(op, facts, lambda: self.world, width) or (None, None)
        self._note_opaque(op, model)
        return driver

    def _note_opaque(self, op: Op, model: Model | None) -> None:
        if model and model.is_pure:
            self.opaque_codes[op] = model.code

    def charge(self, work: int) -> None:
        self.world.charge_tensors(work)

    def kernel(self, op: Op, index_width: int) -> Kernel | None:
        op = with_flags(meant(op, self.dialects), self.fast_math)
        kernel = super().kernel(op, index_width)
        if kernel is None or (note := self._noter(op)) is None:
            return kernel

        def noting(*operands: Tensor) -> list[Tensor]:
            first, *others = kernel(*operands)
            return [note(operands, first), *others]

        return noting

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
        if not known and (on_tensors := self.tensor_meaning(op)):
            return on_tensors, outer_uses(op)
        width, twin = self.index_width(op), meant(op, self.dialects)
        flagged = with_flags(twin, self.fast_math)
        if known and flagged is not twin:
            known = meaning_of(flagged, width)
        if known and twin.name == "memref.copy":
            return Meaning(partial(self._charged_copy, known), sees_poison=True), op.operands
        if known:
            meaning, operands = known, op.operands
        else:
            meaning, model = stand_in(flagged, self.dialects, lambda: self.world, width)
            operands = outer_uses(op)
            self._note_opaque(op, model)
        if (note := self._noter(flagged)) is None:
            return meaning, operands

        def noting(*values: Datum) -> Datum:
            return note(values, meaning.function(*values))

        return Meaning(noting, meaning.sees_poison), operands

    def _noter(self, op: Op) -> Callable[[Sequence[Datum], Datum], Datum] | None:
        """Records how free the op was to give another result, and returns the one to go on with."""
        relaxes, regroups, is_exact = is_relaxed(op), fastmath.is_regrouped(op), exactness_test(op)
        sees_bits = op.name in SEE_NAN_BITS
        if not (relaxes or sees_bits or is_exact):
            return None
        format = FORMATS.get(element_of(op.results[0].type)) if op.results else None

        def note(operands: Sequence[Datum], result: Datum) -> Datum:
            outcome = self.world.outcome
            outcome.used_fastmath |= relaxes
            if outcome.used_fastmath and not outcome.may_round_otherwise:
                outcome.may_round_otherwise = regroups or fastmath.reads_sign_of_zero(op, operands)
            if self._noise and fastmath.reads_sign_of_zero(op, operands):
                outcome.is_moderate = False
            if outcome.is_exact and is_exact:
                outcome.is_exact = is_exact([*operands, result])
            if outcome.is_moderate and format and self._noise:
                pairs = zip((*op.operands, *op.results), (*operands, result), strict=False)
                floats = [value for use, value in pairs if element_of(use.type) in FORMATS]
                outcome.is_moderate = fastmath.is_moderate(floats, format)
            if isinstance(last := operands[-1], Tensor):
                outcome.used_target_choice |= sees_bits and bool((last.data != last.data).any())
            elif relaxes or sees_bits:
                outcome.used_target_choice |= depends_on_target(op, operands)
            return disturbed(result, format, self._noise) if self._noise and format else result

        return note

    def _charged_copy(self, copy: Meaning, source: Datum, target: Datum) -> None:
        self.world.charge(2 * math.prod(usable(source).sizes))
        copy.function(source, target)


def sandboxes(
    before: Module, after: Module, dialects: Dialects, fast_math: Sequence[str] = ()
) -> tuple[Sandbox, Sandbox]:
    old, new = Sandbox(before, dialects, fast_math), Sandbox(after, dialects)
    old.twin, new.twin = new, old
    return old, new
