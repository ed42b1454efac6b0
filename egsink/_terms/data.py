"""Lists, attributes and shaped types as rules have them: the sort `Data` of rules/core/data.egg."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from egsink._terms.terms import INDEX
from egsink_mlir import attributes, types

Data = tuple[Any, ...]
"""A constructor's name, and then its columns."""
NIL: Data = ("Nil",)

SHAPED_KINDS = ("tensor", "memref", "vector")
DYNAMIC = -1
# A rule can only compute with numbers, so a shaped type's number is a hash of its parts.
MULTIPLIER, MODULUS = 4194301, 1099511627689
FIRST_SHAPED = 1 << 41
UNREADABLE = 1 << 42
"""Is added to the type of a constant whose value rules cannot read."""

_FIELD = re.compile(r"(\w+) = (-?\d{1,18}|\[(?:-?\d{1,18}(?:, -?\d{1,18})*)?\])")
_STRUCT = re.compile(rf"(#[\w.]+)<({_FIELD.pattern}(?:, {_FIELD.pattern})*)?>")
_ARRAY = re.compile(r"array<i(\d\d?)\b")


def listed(numbers: Sequence[int]) -> Data:
    rest = NIL
    for number in reversed(numbers):
        rest = "Item", number, rest
    return rest


def numbers_in(items: Data) -> Iterator[int]:
    """Raises ValueError for what is no list."""
    while items != NIL:
        _, number, items = items
        if not isinstance(number, int):
            raise ValueError
        yield number


def dictionary(values: Mapping[str, Data]) -> Data:
    rest = NIL
    for key in sorted(values, reverse=True):
        rest = "Entry", key, values[key], rest
    return rest


def entries_in(entries: Data) -> Iterator[tuple[str, Data]]:
    """Raises ValueError for what is no dictionary."""
    while entries != NIL:
        _, key, value, entries = entries
        yield key, value


def shaped_number(kind: str, shape: Sequence[int], element: int) -> int:
    total = 0
    for number in reversed((SHAPED_KINDS.index(kind), element, *shape)):
        total = (total * MULTIPLIER + number % MODULUS + 2) % MODULUS
    return FIRST_SHAPED + total


def shaped_text(kind: str, shape: Iterable[int], element: str) -> str:
    return f"{kind}<{''.join('?x' if size == DYNAMIC else f'{size}x' for size in shape)}{element}>"


def read_attribute(text: str) -> Data | None:
    """None for one that has no parts."""
    if (number := attributes.integer(text)) is not None and " : " in text:
        type = text.partition(" : ")[2]
        width = types.integer_width(type)
        fits = width is not None and 1 < width <= 64
        return ("Integer", number, INDEX if type == "index" else width) if fits else None
    if (array := _ARRAY.match(text)) and (numbers := attributes.dense_array(text)) is not None:
        return ("Array", listed(numbers), int(array[1])) if 1 < int(array[1]) <= 64 else None
    if struct := _STRUCT.fullmatch(text):
        fields = {key: _field(value) for key, value in _FIELD.findall(struct[2] or "")}
        return "Struct", struct[1], dictionary(fields)
    return None


def _field(text: str) -> Data:
    numbers = [int(number) for number in re.findall(r"-?\d+", text)]
    return ("Array", listed(numbers), 64) if text[0] == "[" else ("Integer", numbers[0], 64)


def attribute_text(value: Data, *, is_field: bool = False) -> str:
    """The reverse of `read_attribute`. Raises ValueError for what is no attribute."""
    match value:
        case "Integer", number, type:
            suffix = "" if is_field else " : index" if type == INDEX else f" : i{type}"
            return f"{number}{suffix}"
        case "Array", items, width:
            numbers = ", ".join(map(str, numbers_in(items)))
            return f"[{numbers}]" if is_field else f"array<i{width}{numbers and ': '}{numbers}>"
        case "Struct", name, fields:
            texts = (f"{key} = {attribute_text(v, is_field=True)}" for key, v in entries_in(fields))
            return f"{name}<{', '.join(texts)}>"
        case "Text", str(text):
            return text
    raise ValueError
