"""Random loops over counters and cells, and calls that inlining and specializing can change."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from egsink._rulecheck.generation import random_ops as ops
from egsink._rulecheck.generation.builder import Builder, Name, names
from egsink._rulecheck.generation.random_control import (
    Counting,
    assignments,
    bound,
    open_op,
    statements,
    write_if,
    write_while,
    yielding,
)

IDIOM_CALLEES = {
    "gcd": """\
func.func private @gcd(%a: i32, %b: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %done = arith.cmpi eq, %b, %c0 : i32
  %r = scf.if %done -> i32 {
    scf.yield %a : i32
  } else {
    %rest = arith.remui %a, %b : i32
    %g = func.call @gcd(%b, %rest) : (i32, i32) -> i32
    scf.yield %g : i32
  }
  return %r : i32
}""",
    "halve": """\
func.func private @halve(%a: i32, %b: i32) -> i32 {
  %c9 = arith.constant 9 : i32
  %more = arith.cmpi ugt, %a, %c9 : i32
  cf.cond_br %more, ^again, ^done(%b : i32)
^again:
  vector.print %b : i32
  %less = arith.shrui %a, %c9 : i32
  %r = func.call @halve(%less, %a) : (i32, i32) -> i32
  cf.br ^done(%r : i32)
^done(%last: i32):
  return %last : i32
}""",
    "scale": """\
func.func private @scale(%a: i32, %b: i32) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : i32
  %none = arith.cmpi eq, %b, %c0 : i32
  %product = arith.muli %a, %b : i32
  %r = arith.select %none, %a, %product : i32
  return %r : i32
}""",
    "report": """\
func.func private @report(%a: i32, %b: i32) -> i32 attributes {no_inline} {
  %c2 = arith.constant 2 : i32
  vector.print %a : i32
  return %c2 : i32
}""",
}


def _for(b: Builder, type: str, body: Callable[[Name, Name, Name, Name], Name]) -> None:
    """`body` gets the counter, both bounds and an `i32` variable, and gives its next value."""
    low, high = bound(b, type, (0, 0, 1, -2)), bound(b, type, (4, 3, 1, 0))
    if type == "i8" and b.chance(50):
        low, high = (
            b.literal(b.one_of((40, 124, -128)), type),
            b.literal(b.one_of((43, 127, -125)), type),
        )
    step, counter, total = b.literal(b.one_of((1, 1, 1, 2)), type), b.fresh(type), b.fresh("i32")
    head = f"scf.for {counter} = {low} to {high} step {step}"
    carried = f"iter_args({assignments([total], [b.pick('i32', safe=True)])}) -> (i32)"
    results = open_op(b, ["i32"], f"{head} {carried}{'' if type == 'index' else f' : {type}'} {{")
    yielding(b, lambda: [body(counter, low, high, total)], [total])
    b.line("}")
    b.values += results


def _mix(b: Builder, total: Name, value: Name) -> Name:
    if value.type != "i32":
        name = {"index": "index_cast", "i64": "trunci"}.get(value.type, "extsi")
        value = ops.convert(b, name, value, "i32")
    return ops.binary(b, "xori", ops.binary(b, "addi", total, total), value)


def scaled_counter(b: Builder) -> None:
    type = b.one_of(("i32", "index", "i8"))
    factors = [b.pick(type, constants=70) for _ in range(2)]

    def body(counter: Name, low: Name, high: Name, total: Name) -> Name:
        value = counter
        for factor in factors[: b.one_of((2, 1, 0))]:
            x, y = (value, factor)[:: b.one_of((1, 1, -1))]
            value = ops.binary(b, b.one_of(("muli", "addi", "muli", "subi")), x, y)
        statements(b, 1)
        return _mix(b, total, value)

    _for(b, type, body)


def tested_counter(b: Builder) -> None:
    type = b.one_of(("i32", "index", "i8"))
    outer = b.pick(type, constants=40)

    def body(counter: Name, low: Name, high: Name, total: Name) -> Name:
        statements(b, 1)
        for _ in range(b.one_of((1, 1, 2))):
            last = b.chance(25) and ops.binary(b, "subi", high, b.literal(1, type))
            pair = (counter, last or b.one_of((outer, low)))[:: b.one_of((1, 1, -1))]
            test = ops.compare(b, b.one_of(("slt", "eq", "sgt", "sle", "sge", "ne", "ult")), *pair)
            if b.chance(25):
                total = b.define(
                    f"arith.select {test}, {_mix(b, total, counter)}, {total} : i32", "i32"
                )
            else:
                (total,) = _either(b, test, partial(_mix, b, total, counter), total)
        return total

    _for(b, type, body)


def _either(b: Builder, flag: Name, then: Callable[[], Name], otherwise: Name) -> list[Name]:
    def arm() -> list[Name]:
        statements(b, 1)
        return [then()]

    return write_if(b, flag, ["i32"], arm, lambda: [otherwise])


def updated_cell(b: Builder) -> None:
    """A loop adds to a cell, which other accesses in it may or may not touch."""
    memory = ops.allocate(b) if b.chance(40) else ops.memory(b).name
    index = b.literal(0, "index") if b.chance(60) else ops.small(b, "index", 1)
    cell = f"{memory}[{index}] : {memory.type}"

    def load() -> Name:
        return b.define(f"memref.load {cell}", "i32", repeatable=False)

    def update(counter: Name) -> Name:
        new = _mix(b, load(), counter)
        b.emit(f"memref.store {new}, {cell}")
        return new

    def body(counter: Name, low: Name, high: Name, total: Name) -> Name:
        statements(b, 1)
        if b.chance(30):
            return _either(b, ops.condition(b), lambda: update(counter), total)[0]
        new = update(counter)
        if b.chance(30):
            b.one_of((ops.store, ops.load))(b)
        return b.one_of((new, total))

    if b.chance(50):
        b.emit(f"memref.store {b.pick('i32')}, {cell}")
    if b.chance(30):
        _while(b, update)
    else:
        _for(b, "index", body)
    if b.chance(70):
        load()


def _while(b: Builder, work: Callable[[Name], object]) -> None:
    counting, is_early = Counting(b), b.chance(30)

    def before(arguments: list[Name]) -> tuple[Name, list[Name]]:
        if is_early:
            work(arguments[0])
        return counting.test(arguments[0]), arguments

    def after(passed: list[Name]) -> list[Name]:
        if not is_early:
            work(passed[0])
        return [counting.step(passed[0])]

    b.values += write_while(b, [counting.start], [counting.type], before, after)


def invariant_branch(b: Builder) -> None:
    flag, total = b.pick("i1", constants=0), b.pick("i32", safe=True)

    def work(counter: Name) -> None:
        (value,) = _either(b, flag, lambda: _mix(b, total, counter), total)
        b.emit(f"vector.print {value} : i32")

    _while(b, work)


def nested_exits(b: Builder) -> None:
    """The loop goes on only from the innermost of several ifs."""
    counting, depth = Counting(b), b.one_of((1, 2))
    types = [counting.type, "i32", "i1"]

    def before(arguments: list[Name]) -> tuple[Name, list[Name]]:
        counter, total = arguments

        def leave() -> Sequence[Name]:
            if b.chance(25):
                statements(b, 1)
            return [counter, b.pick("i32", safe=True, constants=40), b.literal(0, "i1")]

        def go_on(left: int) -> Sequence[Name]:
            statements(b, 2)
            if not left:
                return [
                    counting.step(counter),
                    _mix(b, total, b.pick("i32", True)),
                    b.literal(1, "i1"),
                ]
            arms = (lambda: go_on(left - 1), leave)[:: b.one_of((1, -1))]
            return write_if(b, ops.condition(b), types, *arms)

        *values, flag = write_if(b, counting.test(counter), types, lambda: go_on(depth), leave)
        return flag, values

    initial = [counting.start, b.pick("i32", safe=True)]
    b.values += write_while(b, initial, types[:2], before, lambda passed: passed)


def neighbours(b: Builder) -> None:
    """Accesses at one index plus different constants."""
    memory, index = ops.whole_memory(b), ops.small(b, "index", 1)
    for _ in range(3):
        at = ops.binary(b, "addi", index, b.literal(b.one_of((0, 1, 2)), "index"))
        if b.chance(50):
            b.emit(f"memref.store {b.pick('i32')}, {memory}[{at}] : {memory.type}")
        else:
            b.define(f"memref.load {memory}[{at}] : {memory.type}", "i32")


def special_call(b: Builder) -> None:
    callee = b.one_of(list(IDIOM_CALLEES))
    b.callees[callee] = None
    arguments = [b.pick("i32", safe=True, constants=share) for share in (20, 60)]
    b.define(f"func.call @{callee}({names(arguments)}) : (i32, i32) -> i32", "i32")


IDIOMS: list[Callable[[Builder], None]] = [
    special_call,
    updated_cell,
    scaled_counter,
    tested_counter,
    nested_exits,
    invariant_branch,
    neighbours,
    special_call,
    updated_cell,
]
