"""Changes a module as much as rounding may, to tell which of its results depend on that."""

from __future__ import annotations

from typing import Any

from jax.extend.mlir import ir

from egsink._jaxlib.running import epsilon
from egsink._jaxlib.syntax import ops_of

_ROUNDED = {
    f"stablehlo.{name}" for name in ("multiply", "divide", "dot_general", "convolution", "reduce")
}
_DTYPES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
_INSTEAD_OF_NON_FINITE = 123.0


def disturb(module: Any, *, fast_math: bool) -> None:
    """With `fast_math`, a NaN or an infinity may be any number, so it becomes one."""
    results = [(op, result) for op in ops_of(module) for result in op.results]
    for number, (op, result) in enumerate(results):
        dtype = _DTYPES.get(str(getattr(result.type, "element_type", "")))
        if dtype is None or not (fast_math or op.name in _ROUNDED):
            continue
        uses = [(use.owner, use.operand_number) for use in result.uses]
        with module.context, op.location, ir.InsertionPoint.after(op):
            value = result
            if op.name in _ROUNDED:
                # Errors of one sign would cancel in a difference.
                error = (2, -2, 1, -1, 3)[number % 5] * epsilon(dtype)
                value = _new("multiply", value.type, value, _splat(1 + error, value.type))
            if fast_math:
                flags = ir.RankedTensorType.get(value.type.shape, ir.IntegerType.get_signless(1))
                other = _splat(_INSTEAD_OF_NON_FINITE, value.type)
                value = _new("select", value.type, _new("is_finite", flags, value), value, other)
        for owner, position in uses:
            owner.operands[position] = value


def _new(name: str, type: Any, *operands: Any, **attributes: Any) -> Any:
    return ir.Operation.create(f"stablehlo.{name}", [type], list(operands), attributes).result


def _splat(number: float, type: Any) -> Any:
    element = ir.FloatAttr.get(type.element_type, number)
    return _new("constant", type, value=ir.DenseElementsAttr.get_splat(type, element))
