"""How one type of an op follows from another, and when two texts may be the same type.

A rule gives one type for every value of a group, a tuple with a type for each value, or None if
it does not apply to the type.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable

from . import types

Rule = Callable[[str], str | tuple[str, ...] | None]

_MOST_ELEMENTS = 1_000_000
_SIZES = re.compile(r"\w+<((?:(?:[0-9]+|[?*]|\[[0-9]+\])x)*)")
_UNREAD = re.compile(r"(?<=[!#])([\w$.]+).*|affine_map.*", re.DOTALL)


def may_be_equal(first: str, second: str) -> bool:
    """Dialects' own types and affine layouts have several spellings, so they are not compared."""
    return first == second or _UNREAD.sub(r"\1", first) == _UNREAD.sub(r"\1", second)


def sizes(type: str) -> list[str]:
    """The sizes of a shaped type as written, such as `4`, `?` or `[4]`."""
    match = _SIZES.match(type)
    return match[1].split("x")[:-1] if match else []


def with_shape(kind: str, sizes: list[str], element: str) -> str:
    return f"{kind}<{'x'.join([*sizes, element])}>"


def element(type: str) -> str | None:
    shaped = types.shaped(type)
    return shaped.element if shaped else None


def boolean(type: str) -> str:
    """i1, in the shape of the type."""
    shaped = types.shaped(type)
    if shaped is None:
        return "i1"
    return with_shape(shaped.kind, sizes(type), f"i1, {shaped.layout}" if shaped.layout else "i1")


def _all_elements(type: str) -> tuple[str, ...] | None:
    shaped = types.shaped(type)
    if shaped is None or shaped.shape is None or None in shaped.shape:
        return None
    count = math.prod(size or 0 for size in shaped.shape)
    return (shaped.element,) * count if count <= _MOST_ELEMENTS else None


def _inputs(type: str) -> tuple[str, ...] | None:
    parts = types.function(type)
    return parts[0] if parts else None


def _results(type: str) -> tuple[str, ...] | None:
    parts = types.function(type)
    return parts[1] if parts else None


RULES: dict[str, Rule] = {
    "element": element,
    "boolean": boolean,
    "all_elements": _all_elements,
    "inputs": _inputs,
    "results": _results,
}
