"""Random control flow, in the shapes that the optimizer's rules look for."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from egsink._rulecheck.generation import random_hazards as hazards
from egsink._rulecheck.generation import random_ops as ops
from egsink._rulecheck.generation.builder import (
    INTEGERS,
    SCALARS,
    Builder,
    Memory,
    Name,
    declared,
    names,
    typed,
)

MAX_DEPTH = 5
BODY_PERCENT = 36
IDIOM_PERCENT = 12
HAZARD_PERCENT = 7
"""Most of them hold code in place, so more would leave the rules little to do."""
_SWAPPED = str.maketrans("lg", "gl")
_NEGATED = {"slt": "sge", "sle": "sgt", "ult": "uge", "ule": "ugt", "ne": "eq"}
_NEGATED |= {negated: plain for plain, negated in _NEGATED.items()}

Arm = Callable[[], Sequence[Name]]
"""Writes the ops of a region, and gives the values to yield."""


def statement(b: Builder) -> None:
    if b.bodies and b.depth < MAX_DEPTH and b.chance(BODY_PERCENT // b.depth):
        b.one_of(b.bodies)(b)
    elif b.idioms and b.depth < MAX_DEPTH - 1 and b.chance(IDIOM_PERCENT // b.depth):
        b.one_of(b.idioms)(b)
    elif not b.runnable and b.chance(HAZARD_PERCENT):
        b.weighted(_HAZARDS)(b)
    elif b.budget < 3 or b.depth >= MAX_DEPTH or not b.chance(36 if b.depth == 1 else 25):
        b.weighted(ops.SIMPLE)(b)
    else:
        # Blocks nest without indentation, so only the budget bounds them.
        b.weighted(_STRUCTURED + (_BLOCKS if b.allows_blocks else []))(b)


def statements(b: Builder, most: int = 3) -> None:
    for _ in range(b.one_of((1, 2, 0, most))):
        if b.budget > 0:
            statement(b)


def _some_types(b: Builder, counts: Sequence[int] = (1, 0, 1, 2)) -> list[str]:
    return [b.one_of(SCALARS) for _ in range(b.one_of(counts))]


def picks(b: Builder, types: Sequence[str], constants: int = 25) -> list[Name]:
    return [b.pick(type, safe=b.chance(85), constants=constants) for type in types]


def _arm(b: Builder, types: Sequence[str]) -> Arm:
    def write() -> list[Name]:
        statements(b)
        return picks(b, types)

    return write


def open_op(b: Builder, types: Sequence[str], text: str) -> list[Name]:
    """Start an op with regions. The caller puts its results in scope once they are closed."""
    results = [b.fresh(type) for type in types]
    b.emit(f"{names(results)}{' = ' if results else ''}{text}")
    return results


def arrow(types: Sequence[str]) -> str:
    return f" -> ({', '.join(types)})" if types else ""


def yielding(b: Builder, arm: Arm, arguments: Sequence[Name] = (), blocks: bool = False) -> None:
    with b.region(arguments, blocks):
        b.line(f"scf.yield {typed(arm())}")


def write_if(
    b: Builder, flag: Name, types: Sequence[str], then: Arm, other: Arm | None
) -> list[Name]:
    results = open_op(b, types, f"scf.if {flag}{arrow(types)} {{")
    yielding(b, then)
    if other:
        b.line("} else {")
        yielding(b, other)
    b.line("}")
    return results


def branch(b: Builder, flag: Name | None = None) -> None:
    types = _some_types(b)
    other = _arm(b, types) if types or b.chance(40) else None
    b.values += write_if(b, flag or ops.condition(b), types, _arm(b, types), other)


def branch_then_use(b: Builder) -> None:
    """Constants flow out of the arms into ops that would fold if they were copied there."""
    type = b.one_of(INTEGERS)
    arms = (lambda: [b.constant(type)], _arm(b, [type]))
    (value,) = write_if(b, ops.condition(b), [type], *(arms[::-1] if b.chance(50) else arms))
    b.values.append(value)
    if b.chance(35):
        b.weighted([(2, ops.store), (1, ops.call), (1, ops.effect), (1, ops.load)])(b)
    if b.chance(40):
        branch(b, ops.compare(b, b.one_of(("eq", "ne", "sgt")), value, b.constant(type)))
    else:
        ops.binary(b, b.one_of(("muli", "addi", "andi", "subi")), b.pick(type), value)


def early_definition(b: Builder) -> None:
    """A value that only one arm needs, with something between that it may not pass."""
    known = len(b.values)
    b.weighted([(3, ops.load), (2, ops.division), (2, ops.arithmetic), (1, ops.call)])(b)
    if len(b.values) == known:
        ops.load(b)
    value = b.values.pop()
    statements(b, 2)

    def use() -> list[Name]:
        statements(b, 1)
        return [value]

    other = _arm(b, [value.type])
    b.values += write_if(b, ops.condition(b), [value.type], use, other)


def guarded(b: Builder) -> None:
    """A division or a load that only its condition makes safe."""
    is_load = b.chance(35)
    type = "index" if is_load else b.one_of(INTEGERS)
    value, cells = b.pick(type, safe=True, constants=0), ops.memory(b)
    limit = b.literal(cells.size if is_load else 0, type)
    flag = ops.compare(b, "ult" if is_load else b.one_of(("ne", "sgt")), value, limit)
    b.conditions.append(flag)

    def unsafe() -> list[Name]:
        if is_load:
            return [b.define(f"memref.load {cells.name}[{value}] : {cells.name.type}", "i32")]
        return [ops.divide(b, value)]

    result = "i32" if is_load else type
    b.values += write_if(b, flag, [result], unsafe, lambda: picks(b, [result], constants=60))


def convergent_call_after_branch(b: Builder) -> None:
    """Copying the call into the arms would let the next op fold, or the loop be unswitched."""
    flag, type = ops.condition(b), b.one_of(INTEGERS)
    (value,) = write_if(b, flag, [type], lambda: [b.constant(type)], _arm(b, [type]))
    hazards.convergent_call(b)
    b.values.append(value)
    branch(b, flag)


def memory_branch(b: Builder) -> None:
    def choose() -> list[Name]:
        return [ops.whole_memory(b)]

    (chosen,) = write_if(b, ops.condition(b), [ops.CELLS], choose, choose)
    b.memories.append(Memory(chosen, 4))


def heap_buffer(b: Builder) -> None:
    """What was loaded from it outlives it."""
    memories, expressions = len(b.memories), len(b.expressions)
    buffer = ops.allocate(b, "alloc")
    statements(b)
    b.define(f"memref.load {buffer}[{b.literal(0, 'index')}] : {ops.CELLS}", "i32")
    b.emit(f"memref.dealloc {buffer} : {ops.CELLS}")
    del b.memories[memories:], b.expressions[expressions:]


def _selector(b: Builder, type: str) -> Name:
    return ops.small(b, type) if b.chance(50) else b.pick(type, safe=True)


def index_switch(b: Builder, selector: Name | None = None) -> None:
    types, selector = _some_types(b), selector or _selector(b, "index")
    results = open_op(
        b, types, f"scf.index_switch {selector}{' -> ' * bool(types)}{', '.join(types)}"
    )
    for case in [*(f"case {n}" for n in b.one_of(((0,), (0, 1), (2, 0), (1, -1), ()))), "default"]:
        b.line(f"{case} {{")
        yielding(b, _arm(b, types))
        b.line("}")
    b.values += results


def execute_region(b: Builder) -> None:
    types = _some_types(b)
    results = open_op(b, types, f"scf.execute_region{arrow(types)} {{")

    def body() -> Sequence[Name]:
        if b.chance(50):
            b.weighted(_BLOCKS)(b)
        return _arm(b, types)()

    yielding(b, body, blocks=True)
    b.line("}")
    b.values += results


def next_values(b: Builder, carried: Sequence[Name], initial: Sequence[Name]) -> list[Name]:
    """For each loop argument: an update, itself, its first value, or anything, such as another."""
    values = []
    for value, first in zip(carried, initial, strict=True):
        kind = b.one_of(("update", "update", "update", "any", "any", "same", "first"))
        if kind == "update":
            name = "addf" if value.type == "f32" else b.one_of(("addi", "xori", "muli", "subi"))
            values.append(ops.binary(b, name, value, b.pick(value.type, safe=True)))
        else:
            values.append(
                b.pick(value.type, True) if kind == "any" else value if kind == "same" else first
            )
    return values


def assignments(arguments: Sequence[Name], initial: Sequence[Name]) -> str:
    return ", ".join(f"{a} = {first}" for a, first in zip(arguments, initial, strict=True))


def bound(b: Builder, type: str, constants: Sequence[int]) -> Name:
    return (
        ops.small(b, type, b.one_of((3, 7)))
        if b.chance(50)
        else b.literal(b.one_of(constants), type)
    )


def for_loop(b: Builder) -> None:
    type, types = b.one_of(("index", "index", "i32")), _some_types(b, (1, 0, 1, 2, 3))
    low = bound(b, type, (1, 2, -1)) if b.chance(25) else b.literal(0, type)
    high = bound(b, type, (2, 0, 1, 3, 4))
    step = b.literal(b.one_of((1, 1, 1, 2, 3)), type)
    if b.chance(8):
        step = ops.binary(b, "addi", ops.small(b, type), step)
    initial, counter, carried = picks(b, types), b.fresh(type), [b.fresh(t) for t in types]
    clause = f" iter_args({assignments(carried, initial)}){arrow(types)}" if types else ""
    unsigned = " unsigned" if b.chance(10) else ""
    head = f"scf.for{unsigned} {counter} = {low} to {high} step {step}{clause}"
    results = open_op(b, types, f"{head}{'' if type == 'index' else f' : {type}'} {{")

    def body() -> list[Name]:
        statements(b, 4)
        return next_values(b, carried, initial)

    yielding(b, body, [counter, *carried])
    b.line("}")
    b.values += results


def invariant_load(b: Builder) -> None:
    """Hoisting it needs a guard against zero trips, and a value for the guard's other arm."""
    low, high, step = b.literal(0, "index"), ops.small(b, "index", 7), b.literal(1, "index")
    counter, total, cells = b.fresh("index"), b.fresh("i32"), ops.memory(b).name
    head = f"scf.for {counter} = {low} to {high} step {step}"
    results = open_op(b, ["i32"], f"{head} iter_args({total} = {b.pick('i32')}) -> (i32) {{")

    def body() -> list[Name]:
        loaded = b.define(f"memref.load {cells}[{low}] : {cells.type}", "i32")
        return [ops.binary(b, "addi", total, loaded)]

    yielding(b, body, [counter, total])
    b.line("}")
    b.values += results


class Counting:
    """The start, test and step of a counter, chosen so that its loop soon ends."""

    def __init__(self, b: Builder) -> None:
        self.b = b
        self.type = type = b.one_of(("i32", "index", "i32", "i8"))
        self.predicate = b.one_of(
            ("slt", "slt", "slt", "ult", "sle", "ule", "ne", "sgt", "sge", "ugt")
        )
        is_signed = self.predicate[0] == "s"
        self.stride = b.one_of((1, 1, 2, 3)) if self.predicate not in ("ne", "ugt") else 1
        low = b.literal(0, type)
        if self.predicate != "ne" and b.chance(35):
            low = bound(b, type, (1, 2, -2 if is_signed else 5))
        high = bound(b, type, (3, 0, 1, 4, 5))
        if type == "i8" and self.predicate == "slt" and b.chance(20):
            # The step after the last trip lands on the maximum, or wraps past it.
            low, high = b.literal(b.one_of((121, 124)), type), b.literal(127, type)
        self.falls = "g" in self.predicate
        self.start, self.limit = (high, low) if self.falls else (low, high)

    def test(self, counter: Name, negated: bool = False) -> Name:
        predicate = _NEGATED[self.predicate] if negated else self.predicate
        if self.b.chance(15):
            return ops.compare(self.b, predicate.translate(_SWAPPED), self.limit, counter)
        return ops.compare(self.b, predicate, counter, self.limit)

    def step(self, counter: Name) -> Name:
        b, subtracts = self.b, self.falls and self.b.chance(50)
        stride = b.literal(-self.stride if self.falls and not subtracts else self.stride, self.type)
        flag = "overflow<nsw>" if b.chance(15) else ""
        return ops.binary(b, "subi" if subtracts else "addi", counter, stride, flag)


def write_while(
    b: Builder,
    initial: Sequence[Name],
    passed_types: Sequence[str],
    before: Callable[[list[Name]], tuple[Name, Sequence[Name]]],
    after: Callable[[list[Name]], Sequence[Name]],
) -> list[Name]:
    arguments, passed = [b.fresh(v.type) for v in initial], [b.fresh(t) for t in passed_types]
    signature = f"({', '.join(v.type for v in initial)}) -> ({', '.join(passed_types)})"
    results = open_op(
        b, passed_types, f"scf.while ({assignments(arguments, initial)}) : {signature} {{"
    )
    with b.region(arguments):
        flag, values = before(arguments)
        b.line(f"scf.condition({flag}) {typed(values)}")
    b.line("} do {")
    b.line(f"^bb0{declared(passed)}:")
    yielding(b, lambda: after(passed), passed)
    b.line("}")
    return results


def counting_while(b: Builder) -> None:
    counting = Counting(b)
    initial = [counting.start, *picks(b, _some_types(b))]
    # The condition may pass its arguments on in another order, and some of them twice.
    order = list(range(len(initial)))[:: -1 if b.chance(25) else 1]
    order += [b.one_of(order)] if b.chance(15) else []

    def before(arguments: list[Name]) -> tuple[Name, list[Name]]:
        if b.chance(25):
            statements(b, 2)
        return counting.test(arguments[0]), [arguments[n] for n in order]

    def after(passed: list[Name]) -> list[Name]:
        counter, *carried = (passed[order.index(n)] for n in range(len(initial)))
        statements(b)
        return [counting.step(counter), *next_values(b, carried, initial[1:])]

    b.values += write_while(b, initial, [initial[n].type for n in order], before, after)


def while_with_if(b: Builder) -> None:
    """The `before` region branches on the loop's own condition, or on its negation."""
    counting = Counting(b)
    initial = [counting.start, *picks(b, _some_types(b))]
    types = [value.type for value in initial]
    twice, passes_flag = b.chance(20), b.chance(20)

    def before(arguments: list[Name]) -> tuple[Name, list[Name]]:
        flag = counting.test(arguments[0])
        b.conditions.append(flag)

        def proceed() -> list[Name]:
            statements(b)
            return [counting.step(arguments[0]), *next_values(b, arguments[1:], initial[1:])]

        leave = _arm(b, types) if b.chance(60) else lambda: arguments
        if b.chance(25):
            opposite = ops.negate(b, flag) if b.chance(50) else counting.test(arguments[0], True)
            values = write_if(b, opposite, types, leave, proceed)
        else:
            values = write_if(b, flag, types, proceed, leave)
        if b.chance(25):
            b.values += values
            statements(b, 1)
        return flag, values + values[-1:] * twice + [flag] * passes_flag

    def after(passed: list[Name]) -> list[Name]:
        if passes_flag:
            branch(b, passed[-1])
        elif b.chance(50):
            statements(b, 2)
        return passed[: len(initial)]

    passed_types = types + types[-1:] * twice + ["i1"] * passes_flag
    b.values += write_while(b, initial, passed_types, before, after)


def lifted_while(b: Builder) -> None:
    """What `--lift-cf-to-scf` makes of a loop: flags, poison, and a switch on how it was left."""
    counting, type, breaks = Counting(b), b.one_of(INTEGERS), b.chance(50)
    state = [counting.start, b.pick(type, safe=True)]
    initial = [*state, b.literal("poison", type)]
    arm_types = [counting.type, type, "i32", "i32"]

    def leave(code: int) -> Arm:
        unused = [b.literal("poison", value.type) for value in state]
        return lambda: [*unused, b.literal(code, "i32"), b.literal(0, "i32")]

    def before(arguments: list[Name]) -> tuple[Name, list[Name]]:
        b.values.pop()  # The argument that starts as poison.
        counter, carried, _ = arguments

        def again() -> list[Name]:
            statements(b, 2)
            following = [counting.step(counter), *next_values(b, [carried], state[1:])]
            return [*following, b.literal(0, "i32"), b.literal(1, "i32")]

        def body() -> list[Name]:
            if not breaks:
                return again()
            statements(b, 1)
            return write_if(b, ops.condition(b), arm_types, leave(2), again)

        *values, code, flag = write_if(b, counting.test(counter), arm_types, body, leave(1))
        return ops.convert(b, "trunci", flag, "i1"), [*values, carried, code]

    passed_types = [value.type for value in initial] + ["i32"]
    *_, last, code = write_while(b, initial, passed_types, before, lambda passed: passed[:3])
    b.values.append(last)
    if breaks:
        index_switch(b, ops.convert(b, "index_castui", code, "index"))


def _target(label: str, values: Sequence[Name] = ()) -> str:
    return f"{label}({typed(values)})" if values else label


def _start_block(b: Builder, label: str, arguments: Sequence[Name] = ()) -> None:
    b.line(f"{label}{declared(arguments)}:", outdent=True)
    b.values += arguments


def _fan_out(b: Builder, count: int, terminator: Callable[[list[str]], str]) -> None:
    """Arms that meet again. One that has no block of its own goes straight to the join."""
    types, join = _some_types(b), b.label()
    labels = [b.label() if n == 0 or not b.chance(30) else None for n in range(count)]
    b.emit(terminator([label or _target(join, picks(b, types)) for label in labels]))
    for label in filter(None, labels):
        with b.scope():
            _start_block(b, label)
            b.line(f"cf.br {_target(join, _arm(b, types)())}")
    _start_block(b, join, [b.fresh(type) for type in types])


def diamond(b: Builder) -> None:
    flag, order = ops.condition(b), -1 if b.chance(30) else 1
    _fan_out(b, 2, lambda targets: f"cf.cond_br {flag}, {', '.join(targets[::order])}")


def block_switch(b: Builder) -> None:
    selector, cases = _selector(b, "i32"), ("default", *b.one_of(((0,), (0, 1), (2, -1))))

    def terminator(targets: list[str]) -> str:
        listed = ", ".join(f"{case}: {t}" for case, t in zip(cases, targets, strict=True))
        return f"cf.switch {selector} : i32, [{listed}]"

    _fan_out(b, len(cases), terminator)


def block_loop(b: Builder) -> None:
    counting, (head, body, done) = Counting(b), (b.label() for _ in range(3))
    initial = [counting.start, *picks(b, _some_types(b))]
    counter, *carried = arguments = [b.fresh(value.type) for value in initial]
    b.emit(f"cf.br {_target(head, initial)}")
    _start_block(b, head, arguments)
    if b.chance(30):
        statements(b, 1)
    b.emit(f"cf.cond_br {counting.test(counter)}, {body}, {done}")
    with b.scope():
        _start_block(b, body)
        statements(b)
        back = _target(head, [counting.step(counter), *next_values(b, carried, initial[1:])])
        b.line(
            f"cf.cond_br {ops.condition(b)}, {done}, {back}" if b.chance(25) else f"cf.br {back}"
        )
    _start_block(b, done)


_STRUCTURED: list[tuple[int, Callable[[Builder], None]]] = [
    (10, branch),
    (7, for_loop),
    (4, early_definition),
    (4, branch_then_use),
    (4, guarded),
    (3, counting_while),
    (3, while_with_if),
    (3, lifted_while),
    (2, index_switch),
    (2, execute_region),
    (2, heap_buffer),
    (1, memory_branch),
]
_BLOCKS: list[tuple[int, Callable[[Builder], None]]] = [
    (4, diamond),
    (2, block_loop),
    (1, block_switch),
]
_HAZARDS = [*hazards.HAZARDS, (2, convergent_call_after_branch), (1, invariant_load)]
