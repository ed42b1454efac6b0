"""Scalar ops applied to every element of tensors whose shapes broadcast.

The common ones are array operations. Any other calls its scalar meaning for each element.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from egsink._interpreter.float_ops import OUTCOMES
from egsink._interpreter.floats import FORMATS, Format
from egsink._interpreter.integer_ops import PREDICATES, Flags
from egsink._interpreter.scalars import Meaning, meaning_of
from egsink._interpreter.tensors.tensor import WORD_BITS, Array, Tensor, sized_element
from egsink._interpreter.values import flags_of, number, width_of
from egsink_mlir.ir import Op

Kernel = Callable[..., list[Tensor]]
"""From an op's operands to its results."""
Charge = Callable[[int], None]
"""Takes work, in units of one scalar op, and raises TooLong when there was too much."""
ArrayFunction = Callable[..., Array]

ELEMENTS_PER_STEP = 256
"""About how many an array operation handles in the time of one scalar op."""
STEPS_PER_KERNEL = 2

_RING = {"addi": np.add, "subi": np.subtract, "muli": np.multiply}
_BITWISE = {"andi": np.bitwise_and, "ori": np.bitwise_or, "xori": np.bitwise_xor}
_ROUNDED: dict[str, ArrayFunction] = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "divf": np.divide,
    "negf": np.negative,
    "absf": np.abs,
    "sqrt": np.sqrt,
    "extf": np.asarray,
    "truncf": np.asarray,
}
_ORDERS: dict[str, ArrayFunction] = {"<": np.less, "=": np.equal, ">": np.greater}


def kernel_of(op: Op, index_width: int, charge: Charge) -> Kernel | None:
    """For an op on scalars. None if `meaning_of` does not know it."""
    meaning = meaning_of(op, index_width)
    if meaning is None:
        return None
    elements = [sized_element(value.type, index_width) for value in op.results]
    if op.name == "arith.select":
        return _charged(_select, charge)
    if function := _array_function(op, index_width):
        return _charged(_propagating(function, elements[0], flags_of(op)), charge)
    return one_by_one(meaning, elements, charge)


def one_by_one(meaning: Meaning, elements: Sequence[str], charge: Charge) -> Kernel:
    """`elements` are those of the results."""

    def run(*operands: Tensor) -> list[Tensor]:
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        charge(STEPS_PER_KERNEL + math.prod(shape))
        columns = [operand.spread(shape).items() for operand in operands]
        given = list(map(meaning.apply, *columns)) if operands else [meaning.function()]
        if len(elements) == 1:
            return [Tensor.of(elements[0], given, shape)]
        return [
            Tensor.of(element, [row and row[k] for row in given], shape)
            for k, element in enumerate(elements)
        ]

    return run


def _charged(compute: Callable[..., Tensor], charge: Charge) -> Kernel:
    def run(*operands: Tensor) -> list[Tensor]:
        result = compute(*operands)
        charge(STEPS_PER_KERNEL + result.data.size // ELEMENTS_PER_STEP)
        return [result]

    return run


def _select(condition: Tensor, a: Tensor, b: Tensor) -> Tensor:
    data = np.where(condition.data, a.data, b.data)
    if condition.poison is None and a.poison is None and b.poison is None:
        return Tensor(a.element, data)
    poison = condition.poison_mask() | np.where(condition.data, a.poison_mask(), b.poison_mask())
    return Tensor(a.element, data, np.asarray(poison))


def _propagating(function: ArrayFunction, element: str, flags: Flags) -> Callable[..., Tensor]:
    """Poison comes from the operands, and from floats that the flags rule out."""
    tests = [test for flag, test in (("nnan", np.isnan), ("ninf", np.isinf)) if flag in flags]

    def compute(*operands: Tensor) -> Tensor:
        arrays = [operand.data for operand in operands]
        with np.errstate(all="ignore"):
            data = np.asarray(function(*arrays))
        masks = [operand.poison for operand in operands if operand.poison is not None]
        masks += [test(a) for test in tests for a in (*arrays, data) if a.dtype == np.float64]
        if not masks or not (poison := reduce(operator.or_, masks)).any():
            return Tensor(element, data)
        return Tensor(element, data, np.broadcast_to(poison, data.shape))

    return compute


def _array_function(op: Op, index_width: int) -> ArrayFunction | None:
    dialect, _, name = op.name.partition(".")
    widths = [width_of(value.type, index_width) or 0 for value in (*op.operands, *op.results)]
    if dialect == "index" or not op.operands or max(widths) > WORD_BITS:
        return None
    if not widths[0]:
        return _on_floats(op, name)
    return None if flags_of(op) else _on_integers(op, name, widths[0], widths[-1])


def _on_integers(op: Op, name: str, width: int, target: int) -> ArrayFunction | None:
    mask, top = np.uint64((1 << target) - 1), np.uint64(1 << width - 1)

    def extended(a: Array) -> Array:
        return np.asarray((a ^ top) - top)

    match name:
        case "addi" | "subi" | "muli":
            return _RING[name] if width == WORD_BITS else lambda a, b: _RING[name](a, b) & mask
        case "maxsi" | "minsi" | "maxui" | "minui":
            pick = np.maximum if name.startswith("max") else np.minimum
            return pick if name.endswith("ui") else lambda a, b: pick(a ^ top, b ^ top) ^ top
        case "cmpi":
            predicate = PREDICATES[number(op, "predicate")]
            compare, flip = getattr(operator, predicate[-2:]), top * (predicate[0] == "s")
            return lambda a, b: np.asarray(compare(a ^ flip, b ^ flip), np.uint64)
        case "extsi" | "index_cast":
            return lambda a: extended(a) & mask
        case "extui" | "trunci" | "index_castui":
            return lambda a: a & mask
        # A wider integer would be rounded twice.
        case "sitofp" if width <= FORMATS["f64"].fraction_bits:
            format = FORMATS[op.results[0].type]
            return lambda a: rounded(extended(a).view(np.int64).astype(np.float64), format)
    return _BITWISE.get(name)


def _on_floats(op: Op, name: str) -> ArrayFunction | None:
    if name == "cmpf":
        outcomes = OUTCOMES[number(op, "predicate")]
        return lambda a, b: _compare(outcomes, a, b)
    if name in ("maximumf", "minimumf"):
        return _maximum if name == "maximumf" else lambda a, b: -_maximum(-a, -b)
    if name not in _ROUNDED or number(op, "roundingmode"):
        return None
    compute, format = _ROUNDED[name], FORMATS[op.results[0].type]
    return lambda *arrays: rounded(compute(*arrays), format)


def _compare(outcomes: str, a: Array, b: Array) -> Array:
    holds = (np.isnan(a) | np.isnan(b)) & ("?" in outcomes)
    for sign in outcomes.removesuffix("?"):
        holds = holds | _ORDERS[sign](a, b)
    return np.asarray(holds, np.uint64)


def _maximum(a: Array, b: Array) -> Array:
    """numpy's own leaves open which of two zeros it gives."""
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def rounded(values: Array, format: Format) -> Array:
    """`Format.round` of each value."""
    if format.width == 64:
        return values
    if format.width == 32:
        return values.astype(np.float32).astype(np.float64)
    exponent = np.maximum(np.frexp(values)[1] - 1, 1 - format.bias) - format.fraction_bits
    nearest = np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent)
    return np.where(np.abs(nearest) > format.largest, np.copysign(np.inf, values), nearest)
