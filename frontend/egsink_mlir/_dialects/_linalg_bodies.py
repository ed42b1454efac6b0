"""The scalar bodies that linalg's named ops imply."""

from __future__ import annotations

import re
from collections.abc import Callable

from .. import _literals, types
from .._brackets import Fault
from .._forms import types_of
from ..ir import Block, Op, Value

_ON_FLOATS = {
    "abs": "math.absf", "negf": "arith.negf", "powf": "math.powf",
    "add": "arith.addf", "sub": "arith.subf", "mul": "arith.mulf", "div": "arith.divf",
    "max_signed": "arith.maximumf", "min_signed": "arith.minimumf",
    "max_unsigned": "arith.maximumf", "min_unsigned": "arith.minimumf",  # Only in MLIR 19.
    "exp": "math.exp", "log": "math.log", "ceil": "math.ceil", "floor": "math.floor",
    "round": "math.round", "sqrt": "math.sqrt", "rsqrt": "math.rsqrt", "tanh": "math.tanh",
    "erf": "math.erf",
}  # fmt: skip
_ON_INTEGERS = {
    "add": "arith.addi", "sub": "arith.subi", "mul": "arith.muli",
    "div": "arith.divsi", "div_unsigned": "arith.divui",
    "max_signed": "arith.maxsi", "min_signed": "arith.minsi",
    "max_unsigned": "arith.maxui", "min_unsigned": "arith.minui",
}  # fmt: skip
_ON_BITS = {
    "add": "arith.ori", "mul": "arith.andi",
    "max_signed": "arith.maxsi", "min_signed": "arith.minsi",
}  # fmt: skip
_ON_COMPLEX = {name: f"complex.{name}" for name in ("add", "sub", "mul", "div")}


class Builder:
    """Appends scalar ops to a block whose last argument is the output's element."""

    def __init__(self, arguments: list[str], is_unsigned: bool) -> None:
        self.block = Block([Value(type) for type in arguments])
        self.is_unsigned = is_unsigned
        """Whether casts treat integers as unsigned."""

    def emit(self, name: str, type: str, *operands: Value, **properties: str) -> Value:
        self.block.ops.append(Op(name, list(operands), [Value(type)], properties))
        return self.block.ops[-1].results[0]

    def constant(self, literal: str, type: str) -> Value:
        return self.emit("arith.constant", type, value=_literals.number(literal, type))

    def apply(self, function: str, *operands: Value) -> Value:
        type = operands[-1].type
        if function == "select":
            return self.emit("arith.select", type, *operands)
        if function == "square" and types.is_float(type):
            return self.apply("mul", *operands, *operands)
        if function == "reciprocal" and types.is_float(type):
            return self.apply("div", self.constant("1.0", type), *operands)
        if type.startswith("complex<") and function in _ON_COMPLEX:
            return self.emit(
                _ON_COMPLEX[function], type, *operands, fastmath="#arith.fastmath<none>"
            )
        on_integers = _ON_BITS if type == "i1" else _ON_INTEGERS if _bits(type) else {}
        name = (_ON_FLOATS if types.is_float(type) else on_integers).get(function)
        if name is None:
            raise Fault(f"this op's body cannot apply '{function}' to {type}")
        return self.emit(name, type, *operands)

    def cast(self, value: Value, type: str | None = None) -> Value:
        """The value as that type, or else as the output's element."""
        source, target = value.type, type or self.block.arguments[-1].type
        if source == target:
            return value
        sign = "u" if self.is_unsigned else "s"
        before, after = _bits(source), _bits(target)
        from_float, to_float = types.is_float(source), types.is_float(target)
        if source == "index" and after and not to_float:
            name = "index_cast"
        elif not before or not after or (before == after and from_float == to_float):
            raise Fault(f"this op's body has no known cast from {source} to {target}")
        elif from_float != to_float:
            name = f"fpto{sign}i" if from_float else f"{sign}itofp"
        elif to_float:
            name = "extf" if after > before else "truncf"
        else:
            name = f"ext{sign}i" if after > before else "trunci"
        return self.emit(f"arith.{name}", target, value)


def _bits(type: str) -> int | None:
    match = re.fullmatch(r"(?:i|b?f)([0-9]+)(?:E\w+)?", type)
    return int(match[1]) if match else None


def copy(b: Builder, source: Value, out: Value) -> Value:
    return b.cast(source)


def identity(b: Builder, source: Value, out: Value) -> Value:
    return source


def multiply_add(b: Builder, lhs: Value, rhs: Value, out: Value) -> Value:
    return b.apply("add", out, b.apply("mul", b.cast(lhs), b.cast(rhs)))


def quantized(
    b: Builder, lhs: Value, rhs: Value, lhs_zero: Value, rhs_zero: Value, out: Value
) -> Value:
    left = b.apply("sub", b.cast(lhs), b.cast(lhs_zero))
    right = b.apply("sub", b.cast(rhs), b.cast(rhs_zero))
    return b.apply("add", out, b.apply("mul", left, right))


def pooling(function: str) -> Callable[..., Value]:
    def body(b: Builder, source: Value, window: Value, out: Value) -> Value:
        b.is_unsigned = function.endswith("unsigned")
        return b.apply(function, out, b.cast(source))

    return body


def elementwise(function: str) -> Callable[..., Value]:
    return lambda b, *arguments: b.apply(function, *arguments[:-1])


def random(b: Builder, low: Value, high: Value, seed: Value, out: Value) -> Value:
    """Two rounds of a linear congruential generator over the indices, scaled to the range."""

    def index(axis: int) -> Value:
        return b.cast(b.emit("linalg.index", "index", dim=f"{axis} : i64"), "i32")

    def scrambled(state: Value) -> Value:
        product = b.apply("mul", state, b.cast(b.constant("1103515245", "i64"), "i32"))
        return b.apply("add", product, b.cast(b.constant("12345", "i64"), "i32"))

    offset = b.cast(b.constant("2147483647", "i64"), "f64")
    state = scrambled(b.apply("add", index(1), scrambled(b.apply("add", index(0), seed))))
    positive = b.apply("add", offset, b.cast(state, "f64"))
    scale = b.apply("mul", b.apply("sub", high, low), b.constant("2.3283064e-10", "f64"))
    return b.cast(b.apply("add", b.apply("mul", positive, scale), low))


def same_body(actual: Block, implied: Block) -> bool:
    """Whether leaving `actual` out loses nothing."""
    if len(actual.ops) != len(implied.ops) or any(value.location for value in actual.arguments):
        return False
    if types_of(actual.arguments) != types_of(implied.arguments):
        return False
    twins = dict(zip(actual.arguments, implied.arguments, strict=True))
    for op, twin in zip(actual.ops, implied.ops, strict=True):
        if op.attributes != twin.attributes or op.regions or op.successors or op.location:
            return False
        mine = op.name, op.properties, types_of(op.results), [twins.get(v) for v in op.operands]
        if mine != (twin.name, twin.properties, types_of(twin.results), twin.operands):
            return False
        twins.update(zip(op.results, twin.results, strict=True))
    return True
