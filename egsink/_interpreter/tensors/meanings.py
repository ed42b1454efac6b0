"""The meaning of an op whose operands and results are scalars and tensors of scalars."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from egsink._dialects.conditions import element_of, is_tensor
from egsink._interpreter.code import Driver
from egsink._interpreter.faults import Undefined
from egsink._interpreter.fingerprint import outer_uses
from egsink._interpreter.plain import is_plain
from egsink._interpreter.scalars import Meaning
from egsink._interpreter.tensors.context import Compute, Host, require_same_shape
from egsink._interpreter.tensors.stablehlo_ops import stablehlo_op
from egsink._interpreter.tensors.structured import pointwise_driver, structured_op
from egsink._interpreter.tensors.tensor import (
    Tensor,
    sized_element,
    sizes_of,
    static_shape,
)
from egsink._interpreter.tensors.tensor_ops import tensor_op
from egsink._interpreter.values import Datum, is_scalar, width_of
from egsink_mlir import attributes
from egsink_mlir.ir import Op, Value

_MISFITS = (ValueError, IndexError, TypeError, OverflowError)
"""The verifier knows few of these ops' rules, so it is numpy that meets an op that breaks one."""


def meaning_on_tensors(op: Op, host: Host, width: int) -> Meaning | None:
    """It applies to `outer_uses(op)`."""
    compute = _compute(op, host, width) if _is_on_tensors(op, host) else None
    if compute is None:
        return None
    uses = outer_uses(op)
    expected = [(sized_element(v.type, width), sizes_of(v.type)) for v in op.results]

    def run(*operands: Datum) -> Datum:
        if (values := _whole(uses, width, operands)) is None:
            return None
        try:
            results = compute(*values)
        except _MISFITS as error:
            raise Undefined(f"the operands of {op.name} do not fit it: {error}") from None
        for result, value, (element, sizes) in zip(results, op.results, expected, strict=True):
            if isinstance(result, Tensor) and not _fits(result, element, sizes):
                found = "x".join([*map(str, result.shape), result.element])
                raise Undefined(f"{op.name} gives a tensor<{found}>, not a {value.type}")
        return results[0] if len(results) == 1 else results

    return Meaning(run, sees_poison=True)


def driver_on_tensors(op: Op, host: Host, width: int) -> Driver | None:
    """For a structured op that has no `meaning_on_tensors`."""
    if not _is_on_tensors(op, host):
        return None
    return pointwise_driver(op, host, width, partial(_whole, op.operands, width))


def _is_on_tensors(op: Op, host: Host) -> bool:
    others = [value.type for value in (*op.operands, *op.results) if not is_scalar(value.type)]
    return bool(others and op.results) and all(map(host.holds, others)) and is_plain(op)


def _whole(uses: Sequence[Value], width: int, operands: Sequence[Datum]) -> list[Datum] | None:
    """With a poison tensor as one of poison elements. None if its shape is not known."""
    values = list(operands)
    for k, use in enumerate(uses):
        if values[k] is None and is_tensor(use.type):
            if (shape := static_shape(use.type)) is None:
                return None
            values[k] = Tensor.full(sized_element(use.type, width), None, shape)
    return values


def _fits(tensor: Tensor, element: str, sizes: Sequence[int | None]) -> bool:
    if tensor.element != element or len(sizes) != len(tensor.shape):
        return False
    return all(size in (None, actual) for size, actual in zip(sizes, tensor.shape, strict=True))


def _compute(op: Op, host: Host, width: int) -> Compute | None:
    dialect = op.name.partition(".")[0]
    if dialect == "linalg":
        return structured_op(op, host, width)
    if op.regions:
        return None
    if op.name in ("arith.constant", "stablehlo.constant"):
        return _constant(op, width)
    if dialect in ("arith", "math"):
        return _elementwise(op, host, width)
    if len(op.results) == 1 and dialect in ("tensor", "stablehlo"):
        return (tensor_op if dialect == "tensor" else stablehlo_op)(op, host, width)
    return None


def _constant(op: Op, width: int) -> Compute | None:
    type, items = op.results[0].type, attributes.dense_elements(op.get("value") or "")
    element, shape = sized_element(type, width), static_shape(type)
    if items is None or shape is None or len(items) not in (1, math.prod(shape)):
        return None
    if bits := width_of(element):
        items = [int(item) % (1 << bits) for item in items]
    is_splat = len(items) == 1
    tensor = Tensor.full(element, items[0], shape) if is_splat else Tensor.of(element, items, shape)
    return lambda: [tensor]


def _elementwise(op: Op, host: Host, width: int) -> Compute | None:
    if not all(is_tensor(value.type) for value in op.operands):
        return None
    operands, results = (
        [Value(element_of(value.type)) for value in values] for values in (op.operands, op.results)
    )
    kernel = host.kernel(replace(op, operands=operands, results=results), width)
    if kernel is None:
        return None

    def compute(*tensors: Tensor) -> list[Tensor]:
        require_same_shape(tensors)
        return kernel(*tensors)

    return compute
