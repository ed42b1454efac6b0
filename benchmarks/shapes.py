"""Runnable programs of about n ops, in shapes that strain an optimizer."""

from __future__ import annotations

from collections.abc import Iterator

SHAPES = ("chain", "ifs", "taps", "effects", "functions")
KINDS = ["muli", "xori", "addi", "subi"]
HEAD = "func.func @{}(%a: i32, %b: i32, %m: memref<8xi32>) -> i32 {{"


def link(i: int, last: str) -> str:
    return f"%v{i} = arith.{KINDS[i % 4]} {last}, {'%b' if i % 3 else '%a'} : i32"


def comparison(i: int, value: str) -> str:
    return f"%k{i} = arith.constant {i * 7919} : i32\n%c{i} = arith.cmpi ult, {value}, %k{i} : i32"


def choose(i: int, yes: str, no: str) -> str:
    return (
        f"%r{i} = scf.if %c{i} -> i32 {{\nscf.yield {yes} : i32\n"
        f"}} else {{\nscf.yield {no} : i32\n}}"
    )


def chain(n: int) -> Iterator[str]:
    """One dependency chain, all of which can sink into one if."""
    yield from (link(i, f"%v{i - 1}" if i else "%a") for i in range(n))
    yield from (comparison(1, "%b"), choose(1, f"%v{n - 1}", "%a"), "return %r1 : i32")


def ifs(n: int) -> Iterator[str]:
    """Ifs in a row, each with a division to sink and each feeding the next."""
    last = "%a"
    for i in range(n // 7):
        yield f"%q{i} = arith.divui {last}, %b : i32"
        yield from (link(i, f"%q{i}"), comparison(i, last), choose(i, f"%v{i}", last))
        last = f"%r{i}"
    yield f"return {last} : i32"


def taps(n: int) -> Iterator[str]:
    """A chain with an if reading every link: copying it into each would be quadratic."""
    yield "%slot = arith.constant 0 : index"
    for i in range(n // 5):
        yield from (link(i, f"%v{i - 1}" if i else "%a"), comparison(i, "%b"))
        yield f"scf.if %c{i} {{\nmemref.store %v{i}, %m[%slot] : memref<8xi32>\n}}"
    yield "%out = memref.load %m[%slot] : memref<8xi32>\nreturn %out : i32"


def effects(n: int) -> Iterator[str]:
    """Loads, stores and ifs in turn: expanding every if would be exponential."""
    yield "%c = arith.constant 7 : i32"
    last = "%a"
    for i in range(n // 11):
        yield f"%j{i} = arith.andi {last}, %c : i32\n%i{i} = arith.index_cast %j{i} : i32 to index"
        yield f"%l{i} = memref.load %m[%i{i}] : memref<8xi32>"
        yield from (link(i, last), comparison(i, f"%l{i}"), choose(i, f"%k{i}", f"%v{i}"))
        yield f"memref.store %r{i}, %m[%i{i}] : memref<8xi32>"
        last = f"%r{i}"
    yield f"return {last} : i32"


def program(shape: str, n: int) -> str:
    return "\n".join(_lines(shape, n)) + "\n"


def _lines(shape: str, n: int) -> Iterator[str]:
    others = range(1, n // 50 if shape == "functions" else 0)
    if shape == "functions":  # many small ones, no two alike
        for i in others:
            lines = "\n".join((ifs, effects, taps)[i % 3](50))
            yield from (HEAD.format(f"f{i}"), lines.replace("7919", str(7919 + i)), "}")
        shape, n = "ifs", 50
    yield HEAD.format("f")
    yield from {body.__name__: body for body in (chain, ifs, taps, effects)}[shape](n)
    yield '}\nmemref.global "private" @cells : memref<8xi32> = dense<5>\nfunc.func @main() {'
    yield "%m = memref.get_global @cells : memref<8xi32>"
    for i, (a, b) in enumerate([(123456789, 3), (77, 987654321), (-5, 20000)]):
        yield f"%a{i} = arith.constant {a} : i32\n%b{i} = arith.constant {b} : i32"
        yield f"%r{i} = func.call @f(%a{i}, %b{i}, %m) : (i32, i32, memref<8xi32>) -> i32"
        yield f"vector.print %r{i} : i32"
    for i in others:
        yield f"%s{i} = func.call @f{i}(%a0, %b0, %m) : (i32, i32, memref<8xi32>) -> i32"
        yield f"vector.print %s{i} : i32"
    yield "return\n}"
