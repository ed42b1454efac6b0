"""Attributes as values that rules can compute with, and back. One without parts stays its text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple, Self

from egsink_mlir import attributes

_ITEMS = r"\[(?:-?\d+(?:, -?\d+)*)?\]"
_FIELD = re.compile(rf"(\w+) = (-?\d+|{_ITEMS})")
_STRUCT = re.compile(rf"(#[\w.]+)<({_FIELD.pattern}(?:, {_FIELD.pattern})*)?>")
_ENTRY = re.compile(r"(\w+) = (-?\d+ : \w+)")
_DICTIONARY = re.compile(rf"\{{{_ENTRY.pattern}(?:, {_ENTRY.pattern})*\}}")
_PAIRS = re.compile(r"dense<.*> : tensor<(\d{1,2})x2xi64>")
_STRING = re.compile(r'"([ !#-\[\]-~]*)"')
_CONVOLUTION = re.compile(r"#stablehlo\.conv<\[([\w, ]+)\]x\[([\w, ]+)\]->\[([\w, ]+)\]>")
CONVOLUTION = "#stablehlo.conv"
_LETTERS = {"input": "bf", "kernel": "io", "output": "bf"}
"""For each field of a convolution's dimension numbers, its first and its last axis."""
_MAX_PARSED = 1000


class Integer(int):
    """One whose type is not `i64`."""

    type: str

    def __new__(cls, value: int, type: str) -> Self:
        made = super().__new__(cls, value)
        made.type = type
        return made


class String(str):
    """One that MLIR writes in quotes."""


class Dictionary(dict[str, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class Struct(NamedTuple):
    name: str
    fields: Dictionary
    """A list that is empty is left out."""


def struct(name: str, fields: Iterable[tuple[str, Any]]) -> Struct:
    return Struct(name, Dictionary((key, value) for key, value in fields if value != ()))


def value_of(text: str) -> Any:
    return text if len(text) > _MAX_PARSED else _parsed(text)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> Any:
    if text in ("true", "false"):
        return text == "true"
    if (number := attributes.integer(text)) is not None:
        type = text.partition(" : ")[2]
        return number if type in ("i64", "") else Integer(number, type)
    if text.startswith(("array<i64", "array<i1:")):
        items = attributes.dense_array(text) or ()
        return tuple(map(bool, items) if text.startswith("array<i1:") else items)
    if (pairs := _PAIRS.fullmatch(text)) and (numbers := attributes.dense_elements(text)):
        numbers = numbers * (2 * int(pairs[1]) // len(numbers))
        return tuple(zip(numbers[::2], numbers[1::2], strict=True))
    if found := _CONVOLUTION.fullmatch(text):
        axes = map(_convolution_axes, _LETTERS.values(), found.groups())
        return struct(CONVOLUTION, zip(_LETTERS, axes, strict=True))
    if found := _STRUCT.fullmatch(text):
        return struct(found[1], ((key, _field(v)) for key, v in _FIELD.findall(found[2] or "")))
    if _DICTIONARY.fullmatch(text):
        return Dictionary((key, _parsed(value)) for key, value in _ENTRY.findall(text))
    return String(found[1]) if (found := _STRING.fullmatch(text)) else text


def _field(text: str) -> int | tuple[int, ...]:
    return tuple(map(int, re.findall(r"-?\d+", text))) if text[0] == "[" else int(text)


def _convolution_axes(letters: str, text: str) -> tuple[int, ...]:
    labels = text.split(", ")
    spatial = map(str, range(len(labels) - 2))
    return tuple(map(labels.index, (letters[0], *spatial, letters[1])))


def text_of(value: Any) -> str:
    """The reverse of `value_of`. Raises TypeError for what is no attribute."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value:d} : {value.type if isinstance(value, Integer) else 'i64'}"
    if isinstance(value, str):
        return f'"{value}"' if isinstance(value, String) else value
    if isinstance(value, Struct):
        return _struct_text(value)
    if isinstance(value, Dictionary):
        return "{" + ", ".join(f"{key} = {text_of(value[key])}" for key in sorted(value)) + "}"
    if not isinstance(value, tuple):
        raise TypeError("expected an attribute")
    if value and isinstance(value[0], tuple):
        return f"dense<[{', '.join(map(_listed, value))}]> : tensor<{len(value)}x2xi64>"
    if value and isinstance(value[0], bool):
        return f"array<i1: {', '.join(map(text_of, value))}>"
    return f"array<i64: {_listed(value)[1:-1]}>" if value else "array<i64>"


def _listed(numbers: int | tuple[int, ...]) -> str:
    if isinstance(numbers, int):
        return f"{numbers:d}"
    return f"[{', '.join(f'{number:d}' for number in numbers)}]"


def _struct_text(value: Struct) -> str:
    if value.name != CONVOLUTION:
        fields = (f"{key} = {_listed(field)}" for key, field in value.fields.items())
        return f"{value.name}<{', '.join(fields)}>"
    parts = []
    for key, (first, last) in ((key, tuple(letters)) for key, letters in _LETTERS.items()):
        axes = value.fields[key]
        labels = sorted(zip(axes, (first, *map(str, range(len(axes) - 2)), last), strict=True))
        parts.append(f"[{', '.join(label for _, label in labels)}]")
    return f"{CONVOLUTION}<{parts[0]}x{parts[1]}->{parts[2]}>"


def field_of(values: dict[str, Any], key: str, default: Any = ()) -> Any:
    """An op's attribute, or a field of one of them."""
    if key in values:
        return values[key]
    for value in values.values():
        fields = value.fields if isinstance(value, Struct) else value
        if isinstance(fields, dict) and key in fields:
            return fields[key]
    return default
