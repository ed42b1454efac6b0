"""Random valid modules, biased toward what an optimizer that moves code gets wrong."""

from __future__ import annotations

from random import Random

from egsink._rulecheck.generation.builder import Builder, Memory, Name, declared, names, typed
from egsink._rulecheck.generation.random_bodies import BODIES, RUNNABLE_BODIES
from egsink._rulecheck.generation.random_control import statement
from egsink._rulecheck.generation.random_hazards import CALLEES, through_index
from egsink._rulecheck.generation.random_idioms import IDIOM_CALLEES, IDIOMS
from egsink._rulecheck.generation.random_ops import CELLS

FUNCTION = "subject"
"""The symbol of the function under test."""

_SCALARS = [
    Name("%x", "i32"),
    Name("%y", "i32"),
    Name("%p", "i1"),
    Name("%q", "i1"),
    Name("%n", "index"),
    Name("%byte", "i8"),
    Name("%long", "i64"),
    Name("%real", "f32"),
]
_MEMORIES = [Name("%a", CELLS), Name("%b", CELLS)]
_CALLS_FROM_MAIN = 4
_NARROW_PERCENT = 15
_NARROW_MODULE = "module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>}"

_DECLARATIONS = {
    "external": "func.func private @external(i32) -> i32",
    "clobber": f"func.func private @clobber({CELLS})",
}
_DEFINITIONS = {
    "cells": f'memref.global "private" @cells : {CELLS} = dense<[3, 0, -1, 2]>',
    "external": """\
func.func private @external(%x: i32) -> i32 {
  vector.print %x : i32
  return %x : i32
}""",
    "clobber": f"""\
func.func private @clobber(%m: {CELLS}) {{
  %c0 = arith.constant 0 : index
  %old = memref.load %m[%c0] : {CELLS}
  vector.print %old : i32
  %new = arith.addi %old, %old : i32
  memref.store %new, %m[%c0] : {CELLS}
  return
}}""",
    "pure": """\
func.func private @pure(%x: i32) -> i32 {
  %square = arith.muli %x, %x : i32
  return %square : i32
}""",
    "quotient": """\
func.func private @quotient(%x: i32) -> i32 {
  %c100 = arith.constant 100 : i32
  %quotient = arith.divui %c100, %x : i32
  return %quotient : i32
}""",
    # It has no effects, and never returns from 7.
    "spin": """\
func.func private @spin(%x: i32) -> i32 {
  %c7 = arith.constant 7 : i32
  %stuck = arith.cmpi eq, %x, %c7 : i32
  scf.while : () -> () {
    scf.condition(%stuck)
  } do {
    scf.yield
  }
  return %x : i32
}""",
    "peek": f"""\
func.func private @peek(%m: {CELLS}) -> i32 {{
  %c0 = arith.constant 0 : index
  %first = memref.load %m[%c0] : {CELLS}
  return %first : i32
}}""",
    "poke": f"""\
func.func private @poke(%m: {CELLS}, %x: i32) {{
  %c0 = arith.constant 0 : index
  memref.store %x, %m[%c0] : {CELLS}
  return
}}""",
    "tick": f"""\
func.func private @tick(%x: i32) -> i32 {{
  %c0 = arith.constant 0 : index
  %cells = memref.get_global @cells : {CELLS}
  %old = memref.load %cells[%c0] : {CELLS}
  %new = arith.addi %old, %x : i32
  memref.store %new, %cells[%c0] : {CELLS}
  return %old : i32
}}""",
}


def generate(
    choices: Random, *, size: int = 30, runnable: bool = False, bodies: bool = False
) -> str:
    """A module whose function `@subject` has up to about `size` ops, besides constants and yields.

    If `runnable`, it has only ops that LLVM can compile, and a `@main` that calls `@subject` and
    prints its results and memory. Some runs are undefined or print poison; the interpreter says so.
    Otherwise it may stand in a `module` whose data layout narrows `index`.
    With `bodies`, it also has parallel loops, `linalg.generic` and the like.
    """
    budget = choices.randrange(size // 4, size + 1) or 1
    is_narrow = not runnable and choices.randrange(100) >= 100 - _NARROW_PERCENT
    b = Builder(choices, budget, runnable, index_width=32 if is_narrow else 64)
    if bodies:
        b.bodies = RUNNABLE_BODIES if runnable else BODIES
    b.idioms = IDIOMS
    b.values += _SCALARS
    b.used.update(_SCALARS)
    b.memories += [Memory(name, 4) for name in _MEMORIES]
    while b.budget > 0:
        statement(b)
    if is_narrow and b.chance(40):
        through_index(b)
    # The rest stay unused, as dead code.
    unused = [value for value in reversed(b.values) if value not in b.used]
    results = unused[: b.one_of((3, 1, 2, 5))] or [b.pick("i32")]
    b.line(f"return {typed(results)}")
    result_types = f"({', '.join(value.type for value in results)})"
    head = f"func.func @{FUNCTION}{declared(_SCALARS + _MEMORIES)} -> {result_types} {{"
    parts = ["\n".join([head, *b.entry, *b.lines, "}"])]
    if runnable:
        parts.append(_main(choices, [value.type for value in results]))
    if runnable or "tick" in b.callees:
        b.callees["cells"] = None
    sources = _DEFINITIONS | IDIOM_CALLEES | ({} if runnable else _DECLARATIONS | CALLEES)
    text = "\n\n".join([*(sources[name] for name in sorted(b.callees)), *parts]) + "\n"
    return f"{_NARROW_MODULE} {{\n{text}}}\n" if is_narrow else text


def _main(choices: Random, result_types: list[str]) -> str:
    b = Builder(choices, 0, runnable=True)
    shared, local = b.fresh(CELLS), b.fresh(CELLS)
    b.line(f"{shared} = memref.get_global @cells : {CELLS}")
    b.line(f"{local} = memref.alloca() : {CELLS}")
    b.line(f"memref.copy {shared}, {local} : {CELLS} to {CELLS}")
    signature = (
        f"({', '.join(v.type for v in _SCALARS + _MEMORIES)}) -> ({', '.join(result_types)})"
    )
    for _ in range(_CALLS_FROM_MAIN):
        arguments = [
            b.constant(v.type)
            if v.type in ("i1", "f32") or b.chance(25)
            else b.literal(b.one_of((1, 2, 3, 5, 6)), v.type)
            for v in _SCALARS
        ]
        arguments += [b.one_of((local, shared)) for _ in _MEMORIES]
        results = [b.fresh(type) for type in result_types]
        b.line(f"{names(results)} = func.call @{FUNCTION}({names(arguments)}) : {signature}")
        for result in results:
            _print(b, result)
    for memory in (shared, local):
        for index in range(4):
            at = b.literal(index, "index")
            _print(b, b.define(f"memref.load {memory}[{at}] : {CELLS}", "i32"))
    return "\n".join(["func.func @main() {", *b.entry, *b.lines, "  return", "}"])


def _print(b: Builder, value: Name) -> None:
    if value.type == "f32":
        # The bits show every digit and the sign of zero. Those of a NaN are up to the target.
        bits = b.define(f"arith.bitcast {value} : f32 to i32", "i32")
        is_nan = b.define(f"arith.cmpf uno, {value}, {value} : f32", "i1")
        value = b.define(f"arith.select {is_nan}, {b.literal(-1, 'i32')}, {bits} : i32", "i32")
    b.line(f"vector.print {value} : {value.type}")
