"""Recipes for the named ops of linalg on tensors, and for the ops that make their outputs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations

from egsink._rulecheck.staging.sketch import Call, Line
from egsink._rulecheck.staging.stablehlo_ops import permute, picked, require_widening, shape_of
from egsink._rulecheck.staging.unknowns import FLOATS, Unknown, listed

_NUMBERS = FLOATS | {"integer"}
_CONTRACTIONS = {
    "matmul": "mk kn mn",
    "matvec": "mk k m",
    "vecmat": "k kn n",
    "batch_matmul": "bmk bkn bmn",
    "batch_matvec": "bmk bk bm",
    "dot": "k k ",
}
_ON_FLOATS = (
    "abs",
    "ceil",
    "floor",
    "negf",
    "exp",
    "log",
    "sqrt",
    "rsqrt",
    "tanh",
    "round",
    "powf",
)


def _structured(call: Call, ending: str = "") -> Line:
    *inputs, output = call.operands
    call.unknowns.unify(output.type, call.result.type)
    for value in call.operands:
        call.unknowns.restrict(value.type, _NUMBERS)

    def line() -> str:
        operands = f"ins({call.typed(inputs)}) outs({call.typed([output])})"
        return f"{call.result.name} = {call.name} {operands} {ending or '-> ' + call.type(output)}"

    return line


def _elementwise(call: Call) -> Line:
    u = call.unknowns
    u.unify(("tensor", Unknown(), Unknown()), *(value.type for value in call.operands))
    u.restrict(call.operands[0].type, FLOATS if call.name[7:] in _ON_FLOATS else _NUMBERS)
    return _structured(call)


def _copy(call: Call) -> Line:
    """It casts."""
    call.unknowns.unify(*(shape_of(call, value) for value in call.operands))
    return _structured(call)


def _fill(call: Call) -> Line:
    scalar, output = call.operands
    shape_of(call, output, scalar.type)
    return _structured(call)


def _contraction(axes: str, call: Call) -> Line:
    u, sizes = call.unknowns, {axis: Unknown() for axis in axes}
    for value, own in zip(call.operands, axes.split(" "), strict=True):
        u.unify(shape_of(call, value), listed([sizes[axis] for axis in own]))
    line = _structured(call)

    def checked() -> str:
        for factor in call.operands[:2]:
            require_widening(u, factor, call.result)
        return line()

    return checked


def _transpose(call: Call) -> Line:
    element = Unknown()
    order = permute(call, *(shape_of(call, value, element) for value in call.operands))
    return _structured(call, f"permutation = {order}")


def _broadcast(call: Call) -> Line:
    u, element = call.unknowns, Unknown()
    u.unify(call.operands[-1].type, call.result.type)
    source, result = (shape_of(call, value, element) for value in call.operands)
    sizes = u.items(result)
    options = (each for n in (1, 2) for each in combinations(range(len(sizes)), n))
    added = picked(u, call.attribute("dimensions"), options)
    u.unify(source, listed([size for axis, size in enumerate(sizes) if axis not in added]))
    return _structured(call, f"dimensions = {added}")


def _empty(call: Call) -> Line:
    shape_of(call, call.result)
    return call.generic()


def _splat(call: Call) -> Line:
    shape_of(call, call.result, call.operands[0].type)
    return call.generic()


RECIPES: dict[str, Callable[[Call], Line]] = {
    **{f"linalg.{name}": _elementwise for name in ("add", "sub", "mul", "div", "max", "min")},
    **{f"linalg.{name}": _elementwise for name in _ON_FLOATS},
    **{f"linalg.{name}": partial(_contraction, axes) for name, axes in _CONTRACTIONS.items()},
    "linalg.copy": _copy,
    "linalg.fill": _fill,
    "linalg.transpose": _transpose,
    "linalg.broadcast": _broadcast,
    "tensor.empty": _empty,
    "tensor.splat": _splat,
}
