"""Functions as front ends write them, each of which repeats one construct n times."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple


def listed(items: Iterable[str]) -> str:
    return ", ".join(items)


def nested_loops(n: int) -> Iterator[str]:
    """While loops as they are lifted from jumps, each in the body of the one before."""
    yield "func.func @f(%value: i32, %out: memref<?xi32>, %end: index) {"
    yield "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index"
    for k in range(n):
        yield f"%last{k} = scf.while (%i{k} = %zero) : (index) -> index {{"
        yield f"%more{k} = arith.cmpi slt, %i{k}, %end : index"
        yield f"%next{k} = scf.if %more{k} -> index {{"
        yield f"memref.store %value, %out[%i{k}] : memref<?xi32>"
    for k in reversed(range(n)):
        yield f"%stepped{k} = arith.addi %i{k}, %one : index\nscf.yield %stepped{k} : index"
        yield f"}} else {{\nscf.yield %i{k} : index\n}}"
        yield f"scf.condition(%more{k}) %next{k} : index"
        yield f"}} do {{\n^body(%passed{k}: index):\nscf.yield %passed{k} : index\n}}"
    yield "return\n}"


def wide_loop(n: int) -> Iterator[str]:
    """One lifted while loop with n variables, each of which reads its neighbour."""
    slots = range(n)
    results = listed("i32" for _ in slots)
    types = f"index, {results}"
    old, new, passed = (listed(f"%{name}{k}" for k in slots) for name in ("x", "y", "passed"))
    yield f"func.func @f(%first: i32, %factor: i32, %end: index) -> ({results}) {{"
    yield "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index"
    initial = listed(f"%x{k} = %first" for k in slots)
    yield f"%last:{n + 1} = scf.while (%i = %zero, {initial}) : ({types}) -> ({types}) {{"
    yield "%more = arith.cmpi slt, %i, %end : index"
    yield f"%next:{n + 1} = scf.if %more -> ({types}) {{"
    for k in slots:
        yield f"%scaled{k} = arith.muli %x{(k + 1) % n}, %factor : i32"
        yield f"%y{k} = arith.addi %x{k}, %scaled{k} : i32"
    yield f"%stepped = arith.addi %i, %one : index\nscf.yield %stepped, {new} : {types}"
    yield f"}} else {{\nscf.yield %i, {old} : {types}\n}}"
    yield f"scf.condition(%more) {listed(f'%next#{k}' for k in range(n + 1))} : {types}"
    yield f"}} do {{\n^body(%j: index, {listed(f'%passed{k}: i32' for k in slots)}):"
    yield f"scf.yield %j, {passed} : {types}\n}}"
    yield f"return {listed(f'%last#{k + 1}' for k in slots)} : {results}\n}}"


def increments(n: int) -> Iterator[str]:
    """One cell that is loaded, increased and stored again and again."""
    yield "func.func @f(%cell: memref<i32>) {\n%one = arith.constant 1 : i32"
    for k in range(n):
        yield f"%old{k} = memref.load %cell[] : memref<i32>"
        yield f"%new{k} = arith.addi %old{k}, %one : i32"
        yield f"memref.store %new{k}, %cell[] : memref<i32>"
    yield "return\n}"


def unrolled(n: int) -> Iterator[str]:
    """A loop that is written out, and stores its counter in the next cell each time."""
    yield "func.func @f(%i0: index, %out: memref<?xindex>) {\n%one = arith.constant 1 : index"
    for k in range(n):
        yield f"%at{k} = arith.constant {k} : index"
        yield f"%i{k + 1} = arith.addi %i{k}, %one : index"
        yield f"memref.store %i{k + 1}, %out[%at{k}] : memref<?xindex>"
    yield "return\n}"


def one_condition(n: int) -> Iterator[str]:
    """Calls under one flag, as for logging, with work between them."""
    yield "func.func private @log(i32)\nfunc.func @f(%x0: i32, %verbose: i1) -> i32 {"
    for k in range(n):
        yield f"%x{k + 1} = arith.muli %x{k}, %x{k} : i32"
        yield f"scf.if %verbose {{\nfunc.call @log(%x{k + 1}) : (i32) -> ()\n}}"
    yield f"return %x{n} : i32\n}}"


def masks(n: int) -> Iterator[str]:
    """A chain of xors with constants."""
    yield "func.func @f(%x0: i32) -> i32 {"
    for k in range(n):
        yield f"%mask{k} = arith.constant {k + 1} : i32"
        yield f"%x{k + 1} = arith.xori %x{k}, %mask{k} : i32"
    yield f"return %x{n} : i32\n}}"


def early_exits(n: int) -> Iterator[str]:
    """Blocks in a row, each of which checks a call and may jump to the one way out."""
    yield "func.func private @try(i32) -> i32\nfunc.func @f(%base: i32, %limit: i32) -> i32 {"
    yield "cf.br ^step0"
    for k in range(n):
        yield f"^step{k}:\n%offset{k} = arith.constant {k + 1} : i32"
        yield f"%request{k} = arith.addi %base, %offset{k} : i32"
        yield f"%status{k} = func.call @try(%request{k}) : (i32) -> i32"
        yield f"%failed{k} = arith.cmpi slt, %status{k}, %limit : i32"
        yield f"cf.cond_br %failed{k}, ^out(%status{k} : i32), ^step{k + 1}"
    yield f"^step{n}:\nreturn %base : i32\n^out(%status: i32):\nreturn %status : i32\n}}"


def state_machine(n: int) -> Iterator[str]:
    """Blocks that go on or jump to a random one, which makes an irreducible graph."""
    chance = random.Random(0)
    yield "func.func private @read() -> i32\nfunc.func @f(%start: i32) -> i32 {"
    yield "cf.br ^state0(%start : i32)"
    for k in range(n):
        yield f"^state{k}(%sum{k}: i32):\n%limit{k} = arith.constant {k + 1} : i32"
        yield f"%input{k} = func.call @read() : () -> i32"
        yield f"%jumps{k} = arith.cmpi slt, %input{k}, %limit{k} : i32"
        yield f"%added{k} = arith.addi %sum{k}, %input{k} : i32"
        target = f"^state{chance.randrange(n)}(%added{k} : i32)"
        yield f"cf.cond_br %jumps{k}, {target}, ^state{k + 1}(%sum{k} : i32)"
    yield f"^state{n}(%sum: i32):\nreturn %sum : i32\n}}"


class Strain(NamedTuple):
    lines: Callable[[int], Iterator[str]]
    n: int
    scales: bool = True
    """Whether ten times its n is still a program that somebody has."""

    def program(self, factor: int = 1) -> str:
        return "\n".join(self.lines(factor * self.n)) + "\n"


STRAINS = {
    strain.lines.__name__.replace("_", "-"): strain
    for strain in (
        Strain(nested_loops, 20, scales=False),
        Strain(wide_loop, 600),
        Strain(increments, 2000),
        Strain(unrolled, 600),
        Strain(one_condition, 1000),
        Strain(masks, 1000),
        Strain(early_exits, 2000),
        Strain(state_machine, 2000),
    )
}
