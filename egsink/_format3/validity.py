"""What a new op must meet besides its shapes, so that what is printed is valid StableHLO."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from egsink._dataflow.attributes import text_of
from egsink._dataflow.bodies import SECOND
from egsink._dataflow.kinds import REGIONS
from egsink._dataflow.shapes import IllShapedError
from egsink._dataflow.types import Type
from egsink_mlir import parse, types
from egsink_mlir.errors import SourceError

_WHOLE = re.compile(r"u?i(?:2|4|8|16|32|64)")
_DIRECTION = re.compile(r"#stablehlo<comparison_direction (?:EQ|NE|LT|LE|GT|GE)>")
_SORTS = {"b": "booleans", "i": "integers", "u": "unsigned integers", "f": "floats"}
_SORTS["c"] = "complex numbers"
_ELEMENTWISE = {
    f"stablehlo.{name}": takes
    for takes, names in {
        (1, "biufc"): "convert bitcast_convert",
        (1, "biu"): "not",
        (1, "iu"): "count_leading_zeros popcnt",
        (1, "iufc"): "negate",
        (1, "ifc"): "abs sign",
        (1, "f"): "ceil floor is_finite reduce_precision round_nearest_afz round_nearest_even",
        (1, "fc"): """cbrt cosine exponential exponential_minus_one imag log log_plus_one logistic
                      real rsqrt sine sqrt tan tanh""",
        (2, "biufc"): "add maximum minimum multiply",
        (2, "biu"): "and or xor",
        (2, "iu"): "shift_left shift_right_arithmetic shift_right_logical",
        (2, "iufc"): "divide power remainder subtract",
        (2, "fc"): "atan2",
        (2, "f"): "complex",
        (3, "biufc"): "clamp",
    }.items()
    for name in names.split()
}
"""How many operands each takes, and of which sorts."""


def is_element(element: object) -> bool:
    return isinstance(element, str) and _sort(element) is not None


def check_type(shape: Iterable[object] | None, element: object) -> None:
    """None is for a part that the op decides."""
    if shape is not None and (type(shape) is not tuple or any(type(n) is not int for n in shape)):
        raise IllShapedError("its shape is no list of integers")
    if element is not None and not is_element(element):
        raise IllShapedError(f"{element!r} is no type of elements")


def check_op(name: str, values: dict[str, Any], operands: Sequence[Type]) -> None:
    if name in _ELEMENTWISE:
        _check_operands(name, [each.element for each in operands])
    for key, value in values.items():
        if key != REGIONS:
            _check_attribute(key, value)
            continue
        for body in (each for each in value if isinstance(each, str) and each != SECOND):
            if body not in _ELEMENTWISE or body == "stablehlo.complex":
                raise IllShapedError(f"'{body}' cannot be its body")
            _check_operands(body, [each.element for each in operands[:1]] * 2)


def _check_operands(name: str, elements: list[str]) -> None:
    count, sorts = _ELEMENTWISE[name]
    if len(elements) != count:
        raise IllShapedError(f"'{name}' takes {count} operand{'s' * (count != 1)}")
    if (sort := _sort(elements[0])) and sort not in sorts:
        raise IllShapedError(f"'{name}' takes no {_SORTS[sort]}")


@lru_cache(maxsize=256)
def _sort(element: str) -> str | None:
    if element == "i1":
        return "b"
    if _WHOLE.fullmatch(element):
        return element[0]
    if element in ("complex<f32>", "complex<f64>"):
        return "c"
    return "f" if types.is_float(element) else None


def _check_attribute(key: str, value: object) -> None:
    if key == "comparison_direction":
        if not _DIRECTION.fullmatch(str(value)):
            raise IllShapedError(f"{value!r} is no direction of a comparison")
    elif type(value) not in (int, bool, tuple) and not _is_one_attribute(text := text_of(value)):
        raise IllShapedError(f"{text!r} is not one attribute, as egsink prints it")


@lru_cache(maxsize=4096)
def _is_one_attribute(text: str) -> bool:
    try:
        read = parse(f'"a.b"() {{key = {text}}} : () -> ()').ops[0].attributes.get("key", "")
    except SourceError:
        return False
    return "".join(read.split()) == "".join(text.split()) != ""
