"""Random ops that look plain and are not: marked callees, other threads, and extra attributes."""

from __future__ import annotations

from collections.abc import Callable

from egsink._rulecheck.generation import random_ops as ops
from egsink._rulecheck.generation.builder import INTEGERS, Builder, Memory, Name

CONVERGENT_CALLEES = ("converge", "converge_inside", "barrier_inside")
"""No call to one of these may be copied."""

CALLEES = {
    "weak": """\
func.func @weak(%x: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  return %x : i32
}""",
    "setjmp": "func.func private @setjmp() -> i32",
    "checkpoint": (
        'func.func private @checkpoint() -> i32 attributes {passthrough = ["returns_twice"]}'
    ),
    "converge": 'func.func private @converge() attributes {passthrough = ["convergent"]}',
    "converge_inside": """\
func.func private @converge_inside() {
  func.call @converge() : () -> ()
  return
}""",
    "barrier_inside": """\
func.func private @barrier_inside() {
  "gpu.barrier"() : () -> ()
  return
}""",
    "wait": "func.func private @wait()",
    "wait_inside": """\
func.func private @wait_inside() {
  "unknown.wait"() : () -> ()
  return
}""",
}

_WORKGROUP_CELLS = "memref<4xi32, #gpu.address_space<workgroup>>"


def _call(b: Builder, callee: str) -> None:
    b.callees[callee] = None
    if callee == "converge_inside":
        b.callees["converge"] = None
    b.emit(f"func.call @{callee}() : () -> ()")


def weak_call(b: Builder) -> None:
    b.callees["weak"] = None
    b.define(f"func.call @weak({b.pick('i32')}) : (i32) -> i32", "i32")


def convergent_call(b: Builder) -> None:
    _call(b, b.one_of(CONVERGENT_CALLEES))


def _synchronize(b: Builder) -> None:
    _call(b, b.one_of(("wait_inside", "wait", "wait_inside", *CONVERGENT_CALLEES)))


def _filled(b: Builder, op: str, type: str) -> Name:
    """A new buffer that nothing but loads and stores has touched."""
    buffer = b.fresh(type)
    b.emit(f"{buffer} = memref.{op}() : {type}")
    for index in range(4):
        value, at = b.pick("i32", safe=True), b.literal(index, "index")
        b.line(f"memref.store {value}, {buffer}[{at}] : {type}")
    b.memories.append(Memory(buffer, 4))
    return buffer


def _access_around(b: Builder, buffer: Name, between: Callable[[], object]) -> None:
    """A store, and then a load or store of that cell, which would fold but for what is between."""
    cell = f"{buffer}[{b.literal(0, 'index')}] : {buffer.type}"
    b.emit(f"memref.store {b.pick('i32', safe=True)}, {cell}")
    between()
    if b.chance(25):
        b.emit(f"memref.store {b.pick('i32', safe=True)}, {cell}")
    b.define(f"memref.load {cell}", "i32")


def second_return(b: Builder) -> None:
    callee = b.one_of(("setjmp", "checkpoint"))
    b.callees[callee] = None
    buffer = _filled(b, "alloca", ops.CELLS)
    _access_around(b, buffer, lambda: b.define(f"func.call @{callee}() : () -> i32", "i32"))


def workgroup_buffer(b: Builder) -> None:
    buffer = _filled(b, b.one_of(("alloc", "alloca")), _WORKGROUP_CELLS)
    _access_around(b, buffer, lambda: _synchronize(b))


def captured_buffer(b: Builder) -> None:
    """An undescribed region uses it, and may go on doing so beside the function."""
    buffer = _filled(b, "alloca", ops.CELLS)
    value, at = b.pick("i32", safe=True), b.literal(0, "index")
    b.emit('"unknown.spawn"() ({')
    with b.region():
        b.line(f"memref.store {value}, {buffer}[{at}] : {buffer.type}")
        b.line('"unknown.end"() : () -> ()')
    b.line("}) : () -> ()")
    _access_around(b, buffer, lambda: _synchronize(b))


def unknown_property(b: Builder) -> None:
    x, y = b.pick("f32", constants=50), b.pick("f32", constants=50)
    mode = f"<{{roundingmode = {b.one_of((1, 2, 3))} : i32}}>"
    b.define(f'"arith.addf"({x}, {y}) {mode} : (f32, f32) -> f32', "f32")


def through_index(b: Builder) -> None:
    """The round trip loses nothing, unless the layout narrows `index`."""
    name = b.one_of(("index_cast", "index_castui"))
    ops.convert(b, name, ops.convert(b, name, b.pick("i64", constants=0), "index"), "i64")


def tagged(b: Builder) -> None:
    """An op with a discardable attribute, and often its twin with another or none."""
    type, name = b.one_of(INTEGERS), b.one_of(("addi", "muli"))
    x, y = b.pick(type, constants=5), b.pick(type, constants=50)
    ops.binary(b, name, x, y, "{user.tag = 1}")
    if b.chance(60):
        ops.binary(b, name, x, y, b.one_of(("", "{user.tag = 2}", "{user.tag = 1}")))


HAZARDS: list[tuple[int, Callable[[Builder], None]]] = [
    (2, tagged),
    (2, weak_call),
    (2, unknown_property),
    (2, workgroup_buffer),
    (2, captured_buffer),
    (2, second_return),
    (1, convergent_call),
]
