"""Questions about an op's types and properties, on which a fact in a dialect file can depend."""

from __future__ import annotations

import re
from collections.abc import Callable

from egsink_mlir.ir import Op
from egsink_mlir.types import integer_width, is_float, shaped

CONDITION_PROPERTIES = ("map", "indexing_maps", "permutation_map", "in_bounds")
"""The only properties that conditions read."""

_AFFINE_MAP = re.compile(r"affine_map<\(([^)]*)\)\s*(\[[^\]]*\])?\s*->\s*\(([^>]*)\)>")
_UNSAFE_DIVISION = re.compile(r"\b(?:mod|floordiv|ceildiv)\b(?!\s+[1-9])")
_NOT_INCREASING = re.compile(r"\b(?:mod|floordiv|ceildiv)\b|-")
_UNSET = re.compile(r"false|\[\]|0( : \w+)?|#[\w.]+<none>")
_CONTENT = re.compile(r"(?:array<\w+|#[\w.]+<)(.*)>", re.DOTALL)
_WORD = re.compile(r"[\w.+-]+")
_PLAIN_VALUE = re.compile(r"(tensor|vector|complex)<|index$|[su]?i\d|[bt]?f\d")


def is_set(op: Op, key: str) -> bool:
    """The property is there, and is not `false`, zero, empty or an enum's `none`."""
    text = op.get(key)
    return text is not None and not _UNSET.fullmatch(text)


def words(text: str) -> list[str]:
    """The keywords or numbers in the value of a flag set, an enum, a number or an array."""
    inside = _CONTENT.fullmatch(text)
    return _WORD.findall(inside[1] if inside else text.partition(" : ")[0])


def is_selectable(type: str) -> bool:
    """Whether its values live in registers."""
    return bool(integer_width(type)) or is_float(type) or type.startswith("vector<")


def is_tensor(type: str) -> bool:
    return type.startswith("tensor<")


def element_of(type: str) -> str:
    """That of a tensor or vector. Any other type is returned as it is."""
    found = shaped(type)
    return found.element if found and found.kind != "memref" else type


def may_be_memory(type: str) -> bool:
    """A type that egsink does not know may be a pointer."""
    return not _PLAIN_VALUE.match(type)


def affine_maps(text: str | None) -> list[tuple[list[str], list[str]]]:
    """The dimensions and the results of each map in an attribute."""
    return [(_split(match[1]), _split(match[3])) for match in _AFFINE_MAP.finditer(text or "")]


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def is_dynamic(type: str) -> bool:
    found = shaped(type)
    return found is not None and (found.shape is None or None in found.shape)


def _static_shapes(op: Op) -> bool:
    return not any(is_dynamic(value.type) for value in (*op.operands, *op.results))


def _shapes_agree(op: Op) -> bool:
    tensors = [value.type for value in op.operands if is_tensor(value.type)]
    if len(tensors) == 1:
        # The result may still claim a size that the operand turns out not to have.
        return keeps_shape(op)
    return not any(map(is_dynamic, tensors))


def keeps_shape(op: Op) -> bool:
    """All its shaped operands and results have one shape. A cast of bits may add a dimension."""
    shapes = (shaped(value.type) for value in (*op.operands, *op.results))
    return len({found.shape for found in shapes if found}) <= 1


def _no_index_operands(op: Op) -> bool:
    return all(value.type != "index" for value in op.operands)


def _identity_map(op: Op) -> bool:
    """With a symbol, the op would have an operand that is no index."""
    maps = affine_maps(text := op.get("map") or "")
    return len(maps) == 1 and maps[0][0] == maps[0][1] and "[" not in text


def _whole_vector(op: Op) -> bool:
    """On a memref, with every lane in bounds and unmasked, along the last dimensions."""
    shapes = [found for value in op.operands + op.results if (found := shaped(value.type))]
    if sorted(found.kind for found in shapes) != ["memref", "vector"]:
        return False
    if any(found.kind == "vector" and None in (found.shape or ()) for found in shapes):
        return False
    maps = affine_maps(op.get("permutation_map"))
    if not maps:
        return op.get("permutation_map") is None
    dimensions, results = maps[0]
    is_inside = words(op.get("in_bounds") or "").count("true") == len(results)
    return is_inside and results == dimensions[len(dimensions) - len(results) :]


def _positive_divisors(op: Op) -> bool:
    maps = affine_maps(op.get("map"))
    return len(maps) == 1 and not any(map(_UNSAFE_DIVISION.search, maps[0][1]))


def _increasing_maps(op: Op) -> bool:
    # MLIR checks static bounds at the first and last iteration only, which suffices for these.
    text = op.get("indexing_maps") or ""
    results = (result for _, listed in affine_maps(text) for result in listed)
    return "#" not in text and not any(map(_NOT_INCREASING.search, results))


CONDITIONS: dict[str, Callable[[Op], bool]] = {
    "static-shapes": _static_shapes,
    "shapes-agree": _shapes_agree,
    "no-index-operands": _no_index_operands,
    "identity-map": _identity_map,
    "whole-vector": _whole_vector,
    "positive-divisors": _positive_divisors,
    "increasing-maps": _increasing_maps,
}
