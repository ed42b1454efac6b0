"""What a new op must meet besides its shapes, so that what is printed is valid StableHLO."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from egsink._dataflow.attributes import text_of
from egsink._dataflow.bodies import NAMED_BODIES
from egsink._dataflow.kinds import REGIONS
from egsink._dataflow.shapes import IllShapedError
from egsink._dataflow.types import Type
from egsink._dialects.description import Sort
from egsink._dialects.entry import Entry
from egsink._dialects.registry import Dialects
from egsink_mlir import parse, types
from egsink_mlir.errors import SourceError

_WHOLE = re.compile(r"u?i(?:2|4|8|16|32|64)")
_DIRECTION = re.compile(r"#stablehlo<comparison_direction (?:EQ|NE|LT|LE|GT|GE)>")
_WORDS = {"signed": "integers", "unsigned": "unsigned integers", "complex": "complex numbers"}


def is_element(element: object) -> bool:
    return isinstance(element, str) and _sort(element) is not None


def check_type(shape: Iterable[object] | None, element: object) -> None:
    """None is for a part that the op decides."""
    if shape is not None and (type(shape) is not tuple or any(type(n) is not int for n in shape)):
        raise IllShapedError("its shape is no list of integers")
    if element is not None and not is_element(element):
        raise IllShapedError(f"{element!r} is no type of elements")


def check_op(
    dialects: Dialects, name: str, values: dict[str, Any], operands: Sequence[Type]
) -> None:
    if entry := dialects.entry(name):
        _check_operands(name, entry, [each.element for each in operands])
    for key, value in values.items():
        if key != REGIONS:
            _check_attribute(key, value)
            continue
        for body in (each for each in value if isinstance(each, str) and each not in NAMED_BODIES):
            combiner = dialects.entry(body)
            if combiner is None or combiner.role != "pointwise" or combiner.operands is None:
                raise IllShapedError(f"'{body}' cannot be its body")
            _check_operands(body, combiner, [each.element for each in operands[:1]] * 2)


def _check_operands(name: str, entry: Entry, elements: list[str]) -> None:
    if (count := entry.operands) not in (None, len(elements)):
        raise IllShapedError(f"'{name}' takes {count} operand{'s' * (count != 1)}")
    if elements and (sort := _sort(elements[0])) and sort not in entry.takes:
        raise IllShapedError(f"'{name}' takes no {_WORDS.get(sort, sort + 's')}")


@lru_cache(maxsize=256)
def _sort(element: str) -> Sort | None:
    if element == "i1":
        return "boolean"
    if _WHOLE.fullmatch(element):
        return "unsigned" if element.startswith("u") else "signed"
    if element in ("complex<f32>", "complex<f64>"):
        return "complex"
    return "float" if types.is_float(element) else None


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
