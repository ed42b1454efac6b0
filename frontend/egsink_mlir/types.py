"""Questions about a type's canonical text. Each answers None or False for any other text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ._brackets import Fault, closing, split_list

__all__ = ["Shaped", "function", "function_text", "integer_width", "is_float", "shaped"]

_INTEGER = re.compile(r"i([0-9]{1,8})")
_FLOAT = re.compile(
    r"f16|bf16|tf32|f32|f64|f80|f128|f4E2M1FN|f6E2M3FN|f6E3M2FN"
    r"|f8(?:E5M2(?:FNUZ)?|E4M3(?:FN|FNUZ|B11FNUZ)?|E3M4|E8M0FNU)"
)
_SHAPED = re.compile(
    r"(memref|tensor|vector)<((?:(?:[0-9]{1,19}|[?*]|\[[0-9]{1,19}\])x)*)(.+)>", re.DOTALL
)


class Shaped(NamedTuple):
    kind: str
    """`memref`, `tensor` or `vector`."""
    shape: tuple[int | None, ...] | None
    """None if unranked. A dynamic or scalable size is None."""
    element: str
    layout: str | None = None
    """A memref's layout, unless it is the identity, or a tensor's encoding."""
    memory_space: str | None = None


@lru_cache(maxsize=1024)
def integer_width(type: str) -> int | None:
    """The bits of a signless integer type. `index` has 64."""
    if type == "index":
        return 64
    match = _INTEGER.fullmatch(type)
    return int(match[1]) if match else None


def is_float(type: str) -> bool:
    return _FLOAT.fullmatch(type) is not None


@lru_cache(maxsize=4096)
def shaped(type: str) -> Shaped | None:
    """The parts of a memref, tensor or vector type."""
    match = _SHAPED.fullmatch(type)
    if match is None:
        return None
    try:
        element, *extras = split_list(match[3]) or [""]
    except Fault:
        return None
    sizes = match[2].split("x")[:-1]
    shape = None if "*" in sizes else tuple(int(s) if s.isdigit() else None for s in sizes)
    has_layout = len(extras) > 1 or any(
        match[1] == "tensor" or extra.startswith(("strided<", "affine_map<")) for extra in extras
    )
    layout = extras.pop(0) if has_layout else None
    return Shaped(match[1], shape, element, layout, extras[0] if extras else None)


@lru_cache(maxsize=4096)
def function(type: str) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """The inputs and the results of a function type."""
    if not type.startswith("("):
        return None
    try:
        end = closing(type, 0)
        if not type.startswith(" -> ", end):
            return None
        results = type[end + 4 :]
        listed = split_list(results[1:-1]) if results.startswith("(") else [results]
        return tuple(split_list(type[1 : end - 1])), tuple(listed)
    except Fault:
        return None


def function_text(inputs: Sequence[str], results: Sequence[str]) -> str:
    """The reverse of `function`."""
    is_bare = len(results) == 1 and not results[0].startswith("(")
    return f"({', '.join(inputs)}) -> {results[0] if is_bare else '(' + ', '.join(results) + ')'}"
