"""How a case is written."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import jax

Case = tuple[Callable[..., Any], *tuple[str, ...]]
"""A function, and the types of its arguments as JAX prints them, such as `f32[2,3]`."""
Cases = Iterator[Case]
_KINDS = {"bf": "bfloat", "f": "float", "i": "int", "u": "uint", "c": "complex", "bool": "bool"}


def case(function: Callable[..., Any], types: str, /, **fixed: Any) -> Case:
    """The keywords are passed on, as a lambda would see only a loop's last values."""
    return lambda *arguments: function(*arguments, **fixed), *types.split()


def abstract(type: str) -> Any:
    element, _, sizes = type.removesuffix("]").partition("[")
    kind = element.rstrip("0123456789")
    shape = tuple(int(size) for size in sizes.split(",") if size)
    return jax.ShapeDtypeStruct(shape, _KINDS[kind] + element.removeprefix(kind))  # type: ignore[no-untyped-call, unused-ignore]
