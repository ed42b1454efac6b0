"""Random ops without regions: arithmetic, memory accesses and calls."""

from __future__ import annotations

from collections.abc import Callable

from egsink._interpreter.integer_ops import DIVISIONS, PREDICATES
from egsink._rulecheck.generation.builder import INTEGERS, SCALARS, Builder, Memory, Name, names

CELLS = "memref<4xi32>"
_BINARY = (
    *("addi", "addi", "addi", "subi", "subi", "muli", "muli", "andi", "ori", "xori"),
    *("minsi", "maxsi", "minui", "maxui"),
)
_FLOAT_BINARY = ("addf", "subf", "mulf", "divf", "maximumf", "minimumf")
_FLOAT_PREDICATES = ("olt", "oge", "uge", "ult", "oeq", "une", "one", "ogt", "ule", "ord", "uno")


def binary(b: Builder, name: str, x: Name, y: Name, flag: str = "", risky: bool = False) -> Name:
    risky = risky or x.risky or y.risky
    return b.define(f"arith.{name} {x}, {y}{flag and ' '}{flag} : {x.type}", x.type, risky)


def compare(b: Builder, predicate: str, x: Name, y: Name) -> Name:
    name = "cmpf" if x.type == "f32" else "cmpi"
    return b.define(f"arith.{name} {predicate}, {x}, {y} : {x.type}", "i1", x.risky or y.risky)


def convert(b: Builder, name: str, x: Name, type: str, flag: str = "") -> Name:
    risky = x.risky or bool(flag) or name.startswith("fpto")
    return b.define(f"arith.{name} {x}{flag and ' '}{flag} : {x.type} to {type}", type, risky)


def negate(b: Builder, condition: Name) -> Name:
    return binary(b, "xori", condition, b.literal(1, "i1"))


def small(b: Builder, type: str, mask: int = 3) -> Name:
    """A value from 0 to `mask` that is not known in advance."""
    return binary(b, "andi", b.pick(type, safe=True, constants=0), b.literal(mask, type))


def comparison(b: Builder, safe: bool = False) -> Name:
    type = b.one_of(SCALARS)
    predicate = b.one_of(_FLOAT_PREDICATES if type == "f32" else PREDICATES)
    return compare(b, predicate, b.pick(type, safe, constants=3), b.pick(type, safe, constants=50))


def _related_comparison(b: Builder) -> Name:
    """The operands of an earlier comparison under another predicate, which it may imply."""
    earlier = [(t, v) for t, v in b.expressions if t.startswith("arith.cmpi") and not v.risky]
    if not earlier:
        return comparison(b, safe=True)
    _, _, x, y, _, type = b.one_of(earlier)[0].replace(",", "").split()
    operands = Name(x, type), b.constant(type) if b.chance(25) else Name(y, type)
    return compare(b, b.one_of(PREDICATES), *(operands[::-1] if b.chance(30) else operands))


def condition(b: Builder) -> Name:
    """Something to branch on, which is often what an earlier branch tested."""
    if b.conditions and b.chance(40):
        chosen = b.one_of(b.conditions)
        return negate(b, chosen) if b.chance(30) else chosen
    makers: list[tuple[int, Callable[[], Name]]] = [
        (6, lambda: b.pick("i1", safe=True, constants=12)),
        (6, lambda: comparison(b, safe=True)),
        (3, lambda: _related_comparison(b)),
        (1, lambda: binary(b, b.one_of(("andi", "ori")), b.pick("i1", True), b.pick("i1", True))),
    ]
    chosen = b.weighted(makers)()
    b.used.add(chosen)
    b.conditions.append(chosen)
    return chosen


def arithmetic(b: Builder) -> None:
    type, name = b.one_of((*INTEGERS, "i1")), b.one_of(_BINARY)
    flag = ""
    if name in ("addi", "subi", "muli") and b.chance(20):
        flag = f"overflow<{b.one_of(('nsw', 'nuw', 'nsw, nuw'))}>"
    x, y = b.pick(type, constants=5), b.pick(type, constants=35)
    binary(b, name, x, y, flag, risky="nuw" in flag)


def shift(b: Builder) -> None:
    type, name = b.one_of(INTEGERS), b.one_of(("shli", "shrui", "shrsi"))
    wild = b.chance(20)
    amount = b.pick(type) if wild else b.literal(b.one_of((1, 0, 2, b.widths[type] - 1)), type)
    flag = b.one_of(("overflow<nsw>", "overflow<nuw>")) if name == "shli" else "exact"
    flag = flag if b.chance(15) else ""
    binary(b, name, b.pick(type), amount, flag, risky=wild or bool(flag))


def divide(b: Builder, divisor: Name) -> Name:
    name = b.one_of(list(DIVISIONS))
    flag = "exact" if name in ("divsi", "divui") and b.chance(10) else ""
    return binary(b, name, b.pick(divisor.type), divisor, flag, risky=bool(flag))


def division(b: Builder) -> None:
    type = b.one_of(INTEGERS)
    makers: list[tuple[int, Callable[[], Name]]] = [
        (3, lambda: b.literal(b.one_of((2, 1, -1, 3, 4, -2)), type)),
        (2, lambda: binary(b, "ori", b.pick(type, safe=True), b.literal(1, type))),
        (2, lambda: b.pick(type, safe=True, constants=0)),
    ]
    divide(b, b.weighted(makers)())


def index_arithmetic(b: Builder) -> None:
    x, y = b.pick("index"), b.pick("index", constants=40)
    if b.chance(30):
        b.define(f"index.cmp {b.one_of(PREDICATES)}({x}, {y})", "i1", x.risky or y.risky)
    else:
        name = b.one_of(("add", "sub", "mul", "and", "or", "xor", "maxs", "minu"))
        b.define(f"index.{name} {x}, {y}", "index", x.risky or y.risky)


def cast(b: Builder) -> None:
    pairs = (("i1", "i32"), ("i8", "i32"), ("i32", "i64"), ("i32", "index"), ("i64", "index"))
    narrow, wide = b.one_of(pairs)
    widening = ("index_cast", "index_castui") if wide == "index" else ("extui", "extsi")
    steps = [
        (b.one_of(widening), wide),
        (b.one_of(widening) if wide == "index" else "trunci", narrow),
    ]
    if b.chance(50):
        steps.reverse()
    value = b.pick(steps[1][1], constants=5)
    for name, type in steps[: 1 + b.chance(35)]:
        flagged = name == "trunci" and b.chance(15)
        flag = b.one_of(("overflow<nsw>", "overflow<nuw>")) if flagged else ""
        value = convert(b, name, value, type, flag)


def floating(b: Builder) -> None:
    x = b.pick("f32", constants=5)
    makers: list[tuple[int, Callable[[], Name]]] = [
        (5, lambda: binary(b, b.one_of(_FLOAT_BINARY), x, b.pick("f32", constants=50))),
        (1, lambda: binary(b, "addf", x, b.pick("f32"), "fastmath<nnan,ninf>", risky=True)),
        (1, lambda: b.define(f"arith.negf {x} : f32", "f32", x.risky)),
        (1, lambda: b.define(f"math.{b.one_of(('absf', 'sqrt'))} {x} : f32", "f32", x.risky)),
        (1, lambda: convert(b, "sitofp", b.pick("i32"), "f32")),
        (1, lambda: convert(b, "fptosi", x, "i32")),
    ]
    b.weighted(makers)()


def select(b: Builder) -> None:
    # Unlike a branch, a select may be given a poison condition.
    flag = b.pick("i1", constants=5) if b.chance(50) else condition(b)
    type = b.one_of(SCALARS)
    x = b.pick(type, constants=35)
    y = b.literal("poison", type) if b.chance(8) else b.pick(type, constants=35)
    b.define(f"arith.select {flag}, {x}, {y} : {type}", type, flag.risky or x.risky or y.risky)


def repeat(b: Builder) -> None:
    """An earlier expression again, perhaps without its flags."""
    if not b.expressions:
        return arithmetic(b)
    text, earlier = b.one_of(b.expressions)
    if " overflow<" in text and b.chance(50):
        text = text[: text.index(" overflow<")] + text[text.index(">") + 1 :]
    b.define(text, earlier.type, earlier.risky)
    return None


def memory(b: Builder) -> Memory:
    return b.memories[-1] if b.chance(35) else b.one_of(b.memories)


def whole_memory(b: Builder) -> Name:
    return b.one_of([m.name for m in reversed(b.memories) if m.name.type == CELLS])


def _cell(b: Builder) -> str:
    chosen = memory(b)
    if b.chance(15):
        index = small(b, "index", chosen.size - 1)
    else:
        index = b.literal(b.one_of((0, 0, 0, 1, 1, 2, 3)) % chosen.size, "index")
    return f"{chosen.name}[{index}] : {chosen.name.type}"


def _accessed_cell(b: Builder) -> str:
    """Often one that was loaded before."""
    loads = [text for text, _ in b.expressions if text.startswith("memref.load")]
    return b.one_of(loads).removeprefix("memref.load ") if loads and b.chance(35) else _cell(b)


def load(b: Builder) -> None:
    b.define(f"memref.load {_accessed_cell(b)}", "i32")


def store(b: Builder) -> None:
    cell = _accessed_cell(b)
    b.emit(f"memref.store {b.pick('i32', safe=True, constants=25)}, {cell}")
    b.expressions.append((f"memref.load {cell}", Name("", "i32")))


def _add_memory(b: Builder, text: str, type: str, size: int = 4) -> Name:
    name = b.fresh(type)
    b.emit(f"{name} = {text}")
    b.memories.append(Memory(name, size))
    return name


def alias(b: Builder) -> None:
    source = whole_memory(b)
    match b.one_of(("subview", "global", "cast", "select", "subview")):
        case "subview":
            offset = b.one_of((1, 2))
            type = f"memref<2xi32, strided<[1], offset: {offset}>>"
            _add_memory(
                b, f"memref.subview {source}[{offset}] [2] [1] : {CELLS} to {type}", type, 2
            )
        case "global":
            b.callees["cells"] = None
            _add_memory(b, f"memref.get_global @cells : {CELLS}", CELLS)
        case "cast":
            _add_memory(b, f"memref.cast {source} : {CELLS} to memref<?xi32>", "memref<?xi32>")
        case _:
            operands = names([b.pick("i1", safe=True), source, whole_memory(b)])
            _add_memory(b, f"arith.select {operands} : {CELLS}", CELLS)


def allocate(b: Builder, op: str = "alloca") -> Name:
    source = whole_memory(b)
    name = _add_memory(b, f"memref.{op}() : {CELLS}", CELLS)
    if b.chance(30):
        # A copy would hide from the optimizer that nothing else touches the buffer.
        for index in range(4):
            value, at = b.pick("i32", safe=True), b.literal(index, "index")
            b.line(f"memref.store {value}, {name}[{at}] : {CELLS}")
    else:
        b.emit(f"memref.copy {source}, {name} : {CELLS} to {CELLS}")
    return name


def call(b: Builder) -> None:
    callee = b.one_of(("external", "pure", "peek", "poke", "clobber", "tick", "quotient", "spin"))
    b.callees[callee] = None
    operands = [whole_memory(b)] if callee in ("peek", "poke", "clobber") else []
    if callee not in ("peek", "clobber"):
        operands.append(b.pick("i32", safe=callee in ("quotient", "spin")))
    text = f"func.call @{callee}({names(operands)}) : ({', '.join(v.type for v in operands)})"
    if callee in ("poke", "clobber"):
        b.emit(f"{text} -> ()")
    else:
        b.define(f"{text} -> i32", "i32")


def effect(b: Builder) -> None:
    kind = "print" if b.runnable else b.one_of(("print", "unknown", "barrier", "unknown memory"))
    if kind == "print":
        b.emit(f"vector.print {b.pick('i32', safe=True)} : i32")
    elif kind == "unknown":
        b.define(f'"unknown.op"({b.pick("i32")}) : (i32) -> i32', "i32")
    elif kind == "barrier":
        b.emit('"gpu.barrier"() : () -> ()')
    else:
        b.emit(f'"unknown.touch"({whole_memory(b)}) : ({CELLS}) -> ()')


SIMPLE: list[tuple[int, Callable[[Builder], object]]] = [
    (16, arithmetic),
    (9, load),
    (9, store),
    (7, repeat),
    (4, select),
    (4, division),
    (4, cast),
    (4, call),
    (3, comparison),
    (3, effect),
    (3, floating),
    (2, shift),
    (2, alias),
    (1, allocate),
    (1, index_arithmetic),
]
