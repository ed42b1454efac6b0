"""Flattens a function's regions and blocks into segments, with a work list and no recursion."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from egsink._dialects.registry import Dialects
from egsink._forms import Branch, CountedLoop, Jump, PlainRegion, Switch, WhileLoop, signed
from egsink._interpreter.affine import AffineMap
from egsink._interpreter.code import (
    Call,
    Code,
    Driver,
    Exit,
    Registers,
    Segment,
    mover,
    reader,
    step_for,
)
from egsink._interpreter.declared import form_of, leaves_region, meant
from egsink._interpreter.faults import Fault, Undefined, Unsupported
from egsink._interpreter.fingerprint import outer_uses
from egsink._interpreter.memory import View
from egsink._interpreter.plain import is_plain, require_plain
from egsink._interpreter.scalars import CONSTANTS, Meaning
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import Datum, decimal, is_scalar, number, numbers, split, width_of
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Op, Region, Value

Bounds = Callable[[Registers], Sequence[Datum]]
"""Gives a loop's lower bound, upper bound and step."""
Leave = Callable[[Segment, Op], None]
"""Ends a segment at a terminator that leaves its region."""
Enter = Callable[[Region, Leave], Segment]

_SCOPES = ("scf.for", "affine.for", "memref.alloca_scope")
"""They end their allocas, whatever a dialect file says of them."""


class Environment(Protocol):
    """What the compiler needs to know about everything but control flow."""

    dialects: Dialects
    live_allocas: int
    peak_allocas: int

    def index_width(self, op: Op) -> int:
        """The bits of `index` at the op."""

    def meaning(self, op: Op) -> tuple[Meaning, Sequence[Value]]:
        """What the op does, and to which values. Raises Unsupported."""

    def callee(self, op: Op) -> Op | None:
        """The function with a body that the op calls, if it is such a call."""

    def driver(self, op: Op) -> Driver | None:
        """What runs the regions of an op that has no form, if anything can."""


@dataclass(slots=True)
class _Pending:
    block: Block
    leave: Leave
    scope: int | None
    """The register that lists the allocas of the enclosing allocation scope, if it has any."""


def compile_function(function: Op, environment: Environment) -> Code:
    return _Compiler(function, environment).compile()


def _jump(target: Segment) -> Exit:
    return lambda _: target


def _branch(condition: int, then: Exit, otherwise: Exit) -> Exit:
    def branch(registers: Registers) -> Segment | None:
        value = registers[condition]
        if value is None:
            raise Undefined("branch on poison")
        return then(registers) if value else otherwise(registers)

    return branch


def _switch(selector: int, cases: dict[int, Exit], default: Exit) -> Exit:
    def switch(registers: Registers) -> Segment | None:
        value = registers[selector]
        value = value.at(()) if isinstance(value, Tensor) else value
        if value is None:
            raise Undefined("switch on poison")
        return cases.get(value, default)(registers)

    return switch


def _raising(fault: Fault) -> Exit:
    def fail(_: Registers) -> None:
        raise type(fault)(fault.cause)

    return fail


class _Compiler:
    def __init__(self, function: Op, environment: Environment) -> None:
        self.function = function
        self.environment = environment
        self.dialects = environment.dialects
        self.index_width = environment.index_width(function)
        self.registers: Registers = []
        self.homes: dict[Value, int] = {}
        self.groups: dict[Block | Op, range] = {}
        self.starts: dict[Block, Segment] = {}
        self.open_ended: list[Segment] = []
        self.pending: list[_Pending] = []
        self.counters: set[Value] = set()
        self.has_allocas = False

    def compile(self) -> Code:
        for op in self.function.walk():
            self.has_allocas |= meant(op, self.dialects).name == "memref.alloca"
            if op is not self.function:
                self.assign(op, op.results)
            for region in op.regions:
                for block in region.blocks:
                    self.assign(block, block.arguments)

        def leave(segment: Segment, op: Op) -> None:
            segment.passed = self.read(op.operands)

        entry = self.enter_scope(self.function.regions[0], leave)
        while self.pending:
            self.compile_block(self.pending.pop())
        return Code(entry, self.registers, self.starts, self.open_ended)

    def reserve(self, count: int) -> range:
        self.registers += [None] * count
        return range(len(self.registers) - count, len(self.registers))

    def assign(self, owner: Block | Op, values: list[Value]) -> None:
        self.groups[owner] = self.reserve(len(values))
        self.homes.update(zip(values, self.groups[owner], strict=True))

    def read(self, values: Sequence[Value]) -> list[int]:
        if not all(value in self.homes for value in values):
            raise Unsupported("a use of a value from outside the function")
        return [self.homes[value] for value in values]

    def edge(self, values: Sequence[Value], targets: range, target: Segment) -> Exit:
        if len(values) != len(targets):
            raise Unsupported("a branch that passes the wrong number of values")
        if not values:
            return _jump(target)
        move = mover(self.read(values), targets)

        def follow(registers: Registers) -> Segment:
            move(registers)
            return target

        return follow

    def edge_to(self, block: Block, values: Sequence[Value]) -> Exit:
        return self.edge(values, self.groups[block], self.starts[block])

    def enter(self, region: Region, leave: Leave, scope: int | None) -> Segment:
        for block in region.blocks:
            self.starts[block] = Segment()
            self.pending.append(_Pending(block, leave, scope))
        self.open_ended += [self.starts[block] for block in region.blocks[1:]]
        return self.starts[region.blocks[0]]

    def enter_scope(self, region: Region, leave: Leave) -> Segment:
        """Enter a region whose allocas end when it is left."""
        if not self.has_allocas:
            return self.enter(region, leave, None)
        scope, environment = self.reserve(1).start, self.environment

        def release(registers: Registers) -> None:
            for view in registers[scope] or ():
                view.buffer.ended = "after its allocation scope ended"
                environment.live_allocas -= 1
            registers[scope] = None

        def release_and_leave(segment: Segment, op: Op) -> None:
            segment.steps.append(release)
            segment.ops.append(op)
            leave(segment, op)

        return self.enter(region, release_and_leave, scope)

    def yield_to(self, targets: range, target: Segment) -> Leave:
        def leave(segment: Segment, op: Op) -> None:
            segment.exit = self.edge(op.operands, targets, target)

        return leave

    def compile_block(self, pending: _Pending) -> None:
        segment = self.starts[pending.block]
        for op in pending.block.ops:
            segment.weight += 1
            segment.exit_op = op
            try:
                if op is pending.block.ops[-1]:
                    return self.terminate(segment, op, pending.leave)
                segment = self.compile_op(segment, op, pending.scope)
            except Unsupported as fault:
                # Only a run that gets here needs to fail.
                segment.exit = _raising(fault)
                return None
        segment.exit = _raising(Unsupported("an empty block"))
        return None

    def terminate(self, segment: Segment, op: Op, leave: Leave) -> None:
        if op.successors and isinstance(form := form_of(op, self.dialects), Jump):
            segment.exit = self.jump(op, form)
        elif leaves_region(op, self.dialects):
            leave(segment, op)
        elif op.name in ("ub.unreachable", "llvm.unreachable"):
            segment.exit = _raising(Undefined(f"{op.name} was reached"))
        else:
            require_plain(op)
            raise Unsupported(f"the terminator {op.name}")

    def jump(self, op: Op, form: Jump) -> Exit:
        sizes = [len(block.arguments) for block in op.successors]
        edges = [*map(self.edge_to, op.successors, split(op.operands[form.has_selector :], sizes))]
        if not form.has_selector:
            return edges[0]
        if form.cases is None:
            return _branch(self.homes[op.operands[0]], *edges)
        text = op.get(form.cases) or ""
        values = attributes.dense_array(text) or attributes.dense_elements(text) or []
        return self.switch(op, [*map(int, values)], edges[1:], edges[0])

    def switch(self, op: Op, values: Sequence[int], ways: Sequence[Exit], default: Exit) -> Exit:
        # StableHLO switches on a tensor of rank 0.
        selector = Value(re.sub(r"^tensor<(i\d+)>$", r"\1", op.operands[0].type))
        width, cases = self.width(selector, op), dict[int, Exit]()
        for value, way in zip(values, ways, strict=True):
            cases.setdefault(value % (1 << width), way)
        return _switch(self.homes[op.operands[0]], cases, default)

    def width(self, value: Value, op: Op) -> int:
        if (width := width_of(value.type, self.index_width)) is None:
            raise Unsupported(f"{op.name} on {value.type}")
        return width

    def compile_op(self, segment: Segment, op: Op, scope: int | None) -> Segment:
        """Add the op to the segment, and give the segment in which its block goes on."""
        after = Segment()
        if op.regions and (exit := self.region_op(op, after, scope)):
            segment.exit = exit
            return after
        if callee := self.environment.callee(op):
            segment.passed = self.read(op.operands)
            segment.call = Call(callee, self.groups[op], after)
            self.open_ended.append(segment)
            return after
        if not self.counters.isdisjoint(op.results):
            return segment
        meaning, operands = self.environment.meaning(op)
        twin = meant(op, self.dialects)
        name = twin.name if is_plain(twin) else None
        # The stand-in for a vector or a large tensor belongs to one run.
        if (name in CONSTANTS and is_scalar(op.results[0].type)) or name == "ub.poison":
            self.registers[self.groups[op].start] = meaning.function()
            return segment
        segment.steps.append(step_for(meaning, self.read(operands), self.groups[op]))
        segment.ops.append(op)
        if name == "memref.alloca" and scope is not None:
            segment.steps.append(self.recorder(self.groups[op].start, scope))
            segment.ops.append(op)
        return segment

    def recorder(self, alloca: int, scope: int) -> Callable[[Registers], None]:
        environment = self.environment

        def record(registers: Registers) -> None:
            views: list[View] = registers[scope] or []
            views.append(registers[alloca])
            registers[scope] = views
            environment.live_allocas += 1
            environment.peak_allocas = max(environment.peak_allocas, environment.live_allocas)

        return record

    def region_op(self, op: Op, after: Segment, scope: int | None) -> Exit | None:
        finish = self.yield_to(self.groups[op], after)
        is_scope = op.name in _SCOPES or self.dialects.describe(op).allocation_scope

        def enter(region: Region, leave: Leave) -> Segment:
            return self.enter_scope(region, leave) if is_scope else self.enter(region, leave, scope)

        def arms() -> list[Exit]:
            return [_jump(enter(r, finish) if r.blocks else after) for r in op.regions]

        match form := form_of(op, self.dialects):
            case Branch():
                return _branch(self.homes[op.operands[0]], *arms())
            case Switch():
                others = arms()
                default = others.pop(0 if form.default_first else -1)
                values = range(len(others)) if form.cases is None else numbers(op, form.cases)
                return self.switch(op, values, others, default)
            case PlainRegion():
                return arms()[0]
            case WhileLoop():
                return self.while_loop(op, form, after, enter)
            case CountedLoop():
                return self.counted_loop(op, form, after, enter)
        if op.name == "affine.if" and is_plain(op):
            return self.affine_branch(op, *arms())
        driver = self.environment.driver(op)
        return driver and self.driven(op, driver, after)

    def driven(self, op: Op, driver: Driver, after: Segment) -> Exit:
        state, results = self.reserve(1).start, self.groups[op]
        self.counters.update(driver.counters)

        def resume(registers: Registers, given: Sequence[Datum] | None) -> Segment:
            try:
                region, values = registers[state].send(given)
                start, targets = entries[region]
            except StopIteration as stop:
                start, targets, values = after, results, stop.value
            for target, value in zip(targets, values, strict=True):
                registers[target] = value
            return start

        def leave(segment: Segment, terminator: Op) -> None:
            read = reader(self.read(outer_uses(terminator)))
            segment.exit = lambda registers: resume(registers, read(registers))

        entries: dict[Region, tuple[Segment, Sequence[int]]] = {
            r: (self.enter_scope(r, leave), self.read([*r.blocks[0].arguments, *driver.counters]))
            for r in driver.regions
        }
        operands = reader(self.read(op.operands))

        def begin(registers: Registers) -> Segment:
            registers[state] = driver.run(operands(registers))
            return resume(registers, None)

        return begin

    def while_loop(self, op: Op, form: WhileLoop, after: Segment, enter: Enter) -> Exit:
        head, body = (region.blocks[0] for region in op.regions)

        def test(segment: Segment, condition: Op) -> None:
            passed = condition.operands[1:] if form.forwards else head.arguments
            out = self.edge(passed, self.groups[op], after)
            flag = self.homes[condition.operands[0]]
            segment.exit = _branch(flag, self.edge_to(body, passed), out)

        start = enter(op.regions[0], test)
        enter(op.regions[1], self.yield_to(self.groups[head], start))
        self.open_ended.append(start)
        return self.edge_to(head, op.operands)

    def counted_loop(self, op: Op, form: CountedLoop, after: Segment, enter: Enter) -> Exit:
        block = op.regions[0].blocks[0]
        counter, carried = self.groups[block][0], self.groups[block][1:]
        width = self.width(block.arguments[0], op)
        mask = (1 << width) - 1
        is_unsigned = op.get(form.unsigned_by or "") not in (None, "false")
        bounds = self.affine_bounds(op) if op.name == "affine.for" else self.bounds(op, form, mask)
        remaining = self.reserve(1).start

        def advance(values: Sequence[Value]) -> Exit:
            again = self.edge(values, carried, self.starts[block])
            out = self.edge(values, self.groups[op], after)

            def next_trip(registers: Registers) -> Segment | None:
                index = next(registers[remaining], None)
                if index is None:
                    return out(registers)
                # The values passed on may include the counter's old value.
                body = again(registers)
                registers[counter] = index & mask
                return body

            return next_trip

        def leave(segment: Segment, terminator: Op) -> None:
            segment.exit = advance(terminator.operands)

        enter(op.regions[0], leave)
        first_trip = advance(op.operands[len(op.operands) - len(op.results) :])

        def begin(registers: Registers) -> Segment | None:
            given = bounds(registers)
            if None in given:
                raise Undefined("a loop's bound or step is poison")
            low, high, step = given if is_unsigned else (signed(n, width) for n in given)
            if form.counts_down:
                step = signed(given[2], width)
            if step == 0 or (step < 0 and not form.counts_down):
                wanted = "not be 0" if form.counts_down else "be positive"
                raise Undefined(f"a loop's step is {decimal(step)}, and must {wanted}")
            beyond = high + form.inclusive * (1 if step > 0 else -1)
            registers[remaining] = iter(range(low, beyond, step))
            return first_trip(registers)

        return begin

    def bounds(self, op: Op, form: CountedLoop, mask: int) -> Bounds:
        def home(bound: int | str | None) -> int:
            if isinstance(bound, int):
                return self.read([op.operands[bound]])[0]
            value = 1 if bound is None else attributes.integer(op.get(bound) or "")
            if value is None:
                map = AffineMap(op.get(bound or ""), self.index_width)
                if map.inputs or len(found := map([]) or []) != 1:
                    raise Unsupported(f"the '{bound}' of {op.name}")
                value = found[0]
            self.registers.append(value & mask)
            return len(self.registers) - 1

        return reader([home(bound) for bound in (form.lower, form.upper, form.step)])

    def affine_bounds(self, op: Op) -> Bounds:
        low, high, _ = split(op.operands, numbers(op, "operandSegmentSizes"))
        lower = AffineMap(op.get("lowerBoundMap"), self.index_width)
        upper = AffineMap(op.get("upperBoundMap"), self.index_width)
        read_low, read_high = reader(self.read(low)), reader(self.read(high))
        step = number(op, "step")

        def bounds(registers: Registers) -> Sequence[Datum]:
            return lower.pick(max, read_low(registers)), upper.pick(min, read_high(registers)), step

        return bounds

    def affine_branch(self, op: Op, then: Exit, otherwise: Exit) -> Exit:
        constraints = AffineMap(op.get("condition"), self.index_width)
        read = reader(self.read(op.operands))
        holds = self.reserve(1).start
        branch = _branch(holds, then, otherwise)

        def test(registers: Registers) -> Segment | None:
            registers[holds] = constraints.pick(all, read(registers))
            return branch(registers)

        return test
