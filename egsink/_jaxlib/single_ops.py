"""Has XLA compute one op, for the interpreter."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import jax
import numpy as np
from jax.extend.mlir import ir

from egsink._base.functions import function_of
from egsink._interpreter.faults import Unsupported
from egsink._interpreter.symbols import Symbols
from egsink._interpreter.tensors.context import MAX_ELEMENTS
from egsink._interpreter.tensors.tensor import Tensor, dtype_of, is_array
from egsink._interpreter.values import Datum, width_of
from egsink._jaxlib.dtypes import array_type
from egsink._jaxlib.running import Array, Executable
from egsink._jaxlib.survey import obstacle, reached
from egsink._jaxlib.syntax import parse
from egsink_mlir import print_module, types
from egsink_mlir.ir import Module, Op, Value


class SingleOp:
    """A tensor of a type that the interpreter lacks, such as complex numbers, is a plain array."""

    def __init__(self, op: Op, symbols: Symbols, constants: Sequence[Op]) -> None:
        """`constants` define the values that the op's regions read from outside."""
        self._op = op
        _, *callees = everything = reached(op, symbols)
        reason = obstacle(inner for each in everything for inner in each.walk())
        for value in (*op.operands, *op.results):
            if array_type(value.type) is None:
                reason = reason or f"no array has the type {value.type}"
        if reason:
            raise Unsupported(f"{op.name}: {reason}")
        self._text = print_module(Module([_wrapped(op, constants), *callees]), generic=True)

    def __call__(self, *operands: Datum) -> Datum:
        op = self._op
        if any(x is None or (isinstance(x, Tensor) and x.has_poison) for x in operands):
            raise Unsupported(f"{op.name} on poison")
        arrays = [_array(x, value.type) for x, value in zip(operands, op.operands, strict=True)]
        try:
            outputs = _compiled(self._text).results(arrays)
        except (ir.MLIRError, jax.errors.JaxRuntimeError) as error:
            cause = " ".join(str(error).split())[:300]
            raise Unsupported(f"{op.name}, which XLA refuses: {cause}") from None
        results = [_datum(x, value.type) for x, value in zip(outputs, op.results, strict=True)]
        return results[0] if len(results) == 1 else results


def _wrapped(op: Op, constants: Sequence[Op]) -> Op:
    arguments, results = ([Value(v.type) for v in values] for values in (op.operands, op.results))
    inner = replace(op, operands=arguments, results=results, location=None)
    return function_of("main", arguments, [*constants, inner], results)


@lru_cache(maxsize=256)
def _compiled(text: str) -> Executable:
    return Executable(parse(text), literally=True)


def _array(value: Datum, type: str) -> Array:
    data: Array = value.data if isinstance(value, Tensor) else value
    return data.astype(array_type(type).dtype)


def _datum(array: Array, type: str) -> Datum:
    shaped = types.shaped(type)
    if shaped is None or not is_array(type, MAX_ELEMENTS):
        return array
    if width := width_of(shaped.element):
        unsigned = array.astype(np.int64).astype(np.uint64) & np.uint64((1 << width) - 1)
        return Tensor(shaped.element, np.asarray(unsigned))
    return Tensor(shaped.element, array.astype(dtype_of(shaped.element)))
