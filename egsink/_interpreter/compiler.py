"""Flattens a function's regions and blocks into segments, with a work list and no recursion."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from egsink._interpreter.affine import AffineMap
from egsink._interpreter.code import Call, Code, Exit, Registers, Segment, mover, reader, step_for
from egsink._interpreter.faults import Fault, Undefined, Unsupported
from egsink._interpreter.memory import View
from egsink._interpreter.plain import is_plain, require_plain
from egsink._interpreter.scalars import CONSTANTS, Meaning
from egsink._interpreter.values import Datum, decimal, number, numbers, signed, width_of
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Op, Region, Value

_YIELDS = ("scf.yield", "scf.condition", "affine.yield")

Leave = Callable[[Segment, Op], None]
"""Ends a segment at a terminator that leaves its region."""


class Environment(Protocol):
    """What the compiler needs to know about everything but control flow."""

    live_allocas: int
    peak_allocas: int

    def index_width(self, op: Op) -> int:
        """The bits of `index` at the op."""

    def meaning(self, op: Op) -> tuple[Meaning, Sequence[Value]]:
        """What the op does, and to which values. Raises Unsupported."""

    def callee(self, op: Op) -> Op | None:
        """The function with a body that the op calls, if it is such a call."""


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
        if registers[selector] is None:
            raise Undefined("switch on poison")
        return cases.get(registers[selector], default)(registers)

    return switch


def _raising(fault: Fault) -> Exit:
    def fail(_: Registers) -> None:
        raise type(fault)(fault.cause)

    return fail


def _split(values: Sequence[Value], sizes: list[int]) -> list[Sequence[Value]]:
    groups, start = [], 0
    for size in sizes:
        groups.append(values[start : start + size])
        start += size
    return groups


class _Compiler:
    def __init__(self, function: Op, environment: Environment) -> None:
        self.function = function
        self.environment = environment
        self.index_width = environment.index_width(function)
        self.registers: Registers = []
        self.homes: dict[Value, int] = {}
        self.groups: dict[Block | Op, range] = {}
        self.starts: dict[Block, Segment] = {}
        self.open_ended: list[Segment] = []
        self.pending: list[_Pending] = []
        self.has_allocas = False

    def compile(self) -> Code:
        for op in self.function.walk():
            self.has_allocas |= op.name == "memref.alloca"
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
        require_plain(op)
        match op.name:
            case "cf.br" | "llvm.br":
                segment.exit = self.edge_to(op.successors[0], op.operands)
            case "cf.cond_br" | "llvm.cond_br":
                _, *passed = _split(op.operands, numbers(op, "operandSegmentSizes"))
                then, otherwise = map(self.edge_to, op.successors, passed)
                segment.exit = _branch(self.homes[op.operands[0]], then, otherwise)
            case "cf.switch" | "llvm.switch":
                segment.exit = self.block_switch(op)
            case "ub.unreachable" | "llvm.unreachable":
                segment.exit = _raising(Undefined(f"{op.name} was reached"))
            case name if name in _YIELDS or name.endswith(".return"):
                leave(segment, op)
            case _:
                raise Unsupported(f"the terminator {op.name}")

    def block_switch(self, op: Op) -> Exit:
        _, to_default, to_cases = _split(op.operands, numbers(op, "operandSegmentSizes"))
        passed = _split(to_cases, numbers(op, "case_operand_segments"))
        values = attributes.dense_elements(op.get("case_values") or "") or []
        mask = (1 << (width_of(op.operands[0].type, self.index_width) or 0)) - 1
        cases: dict[int, Exit] = {}
        for value, block, operands in zip(values, op.successors[1:], passed, strict=False):
            cases.setdefault(int(value) & mask, self.edge_to(block, operands))
        default = self.edge_to(op.successors[0], to_default)
        return _switch(self.homes[op.operands[0]], cases, default)

    def compile_op(self, segment: Segment, op: Op, scope: int | None) -> Segment:
        """Add the op to the segment, and give the segment in which its block goes on."""
        after, plain = Segment(), is_plain(op)
        if plain and op.regions and (exit := self.region_op(op, after, scope)):
            segment.exit = exit
            return after
        if plain and (callee := self.environment.callee(op)):
            segment.passed = self.read(op.operands)
            segment.call = Call(callee, self.groups[op], after)
            self.open_ended.append(segment)
            return after
        meaning, operands = self.environment.meaning(op)
        if plain and (op.name in CONSTANTS or op.name == "ub.poison"):
            self.registers[self.groups[op].start] = meaning.function()
            return segment
        segment.steps.append(step_for(meaning, self.read(operands), self.groups[op]))
        segment.ops.append(op)
        if plain and op.name == "memref.alloca" and scope is not None:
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

        def arms() -> list[Exit]:
            return [_jump(self.enter(r, finish, scope) if r.blocks else after) for r in op.regions]

        match op.name:
            case "scf.if":
                then, otherwise = arms()
                return _branch(self.homes[op.operands[0]], then, otherwise)
            case "scf.index_switch":
                default, *others = arms()
                values = [value % (1 << self.index_width) for value in numbers(op, "cases")]
                cases = dict(zip(values, others, strict=True))
                return _switch(self.homes[op.operands[0]], cases, default)
            case "scf.execute_region":
                return arms()[0]
            case "memref.alloca_scope":
                return _jump(self.enter_scope(op.regions[0], finish))
            case "scf.while":
                return self.while_loop(op, after, scope)
            case "scf.for":
                bounds = reader(self.read(op.operands[:3]))
                return self.counted_loop(op, bounds, op.operands[3:], after)
            case "affine.for":
                return self.affine_loop(op, after)
            case "affine.if":
                return self.affine_branch(op, *arms())
        return None

    def while_loop(self, op: Op, after: Segment, scope: int | None) -> Exit:
        head, body = (region.blocks[0] for region in op.regions)

        def test(segment: Segment, condition: Op) -> None:
            flag, *passed = condition.operands
            out = self.edge(passed, self.groups[op], after)
            segment.exit = _branch(self.homes[flag], self.edge_to(body, passed), out)

        start = self.enter(op.regions[0], test, scope)
        self.enter(op.regions[1], self.yield_to(self.groups[head], start), scope)
        self.open_ended.append(start)
        return self.edge_to(head, op.operands)

    def counted_loop(
        self,
        op: Op,
        bounds: Callable[[Registers], Sequence[Datum]],
        initial: Sequence[Value],
        after: Segment,
    ) -> Exit:
        block = op.regions[0].blocks[0]
        counter, carried = self.groups[block][0], self.groups[block][1:]
        width = width_of(block.arguments[0].type, self.index_width) or self.index_width
        mask, is_unsigned = (1 << width) - 1, op.get("unsignedCmp") is not None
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

        self.enter_scope(op.regions[0], leave)
        first_trip = advance(initial)

        def begin(registers: Registers) -> Segment | None:
            given = bounds(registers)
            if None in given:
                raise Undefined("a loop's bound or step is poison")
            low, high, step = given if is_unsigned else (signed(n, width) for n in given)
            if step <= 0:
                raise Undefined(f"a loop's step is {decimal(step)}, and must be positive")
            registers[remaining] = iter(range(low, high, step))
            return first_trip(registers)

        return begin

    def affine_loop(self, op: Op, after: Segment) -> Exit:
        low, high, initial = _split(op.operands, numbers(op, "operandSegmentSizes"))
        lower = AffineMap(op, "lowerBoundMap", self.index_width)
        upper = AffineMap(op, "upperBoundMap", self.index_width)
        read_low, read_high = reader(self.read(low)), reader(self.read(high))
        step = number(op, "step")

        def bounds(registers: Registers) -> Sequence[Datum]:
            return lower.pick(max, read_low(registers)), upper.pick(min, read_high(registers)), step

        return self.counted_loop(op, bounds, initial, after)

    def affine_branch(self, op: Op, then: Exit, otherwise: Exit) -> Exit:
        constraints = AffineMap(op, "condition", self.index_width)
        read = reader(self.read(op.operands))
        holds = self.reserve(1).start
        branch = _branch(holds, then, otherwise)

        def test(registers: Registers) -> Segment | None:
            registers[holds] = constraints.pick(all, read(registers))
            return branch(registers)

        return test
