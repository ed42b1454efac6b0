"""The values of attributes, from their canonical text. Each gives None for any other text."""

from __future__ import annotations

import re

from . import _floats, _integers, types
from ._brackets import STRING, Fault, closing

__all__ = ["closing", "dense_array", "dense_elements", "floating", "integer", "string", "type_of"]

_INTEGER_LITERAL = re.compile(r"-?(?:0x[0-9a-fA-F]+|[0-9]+)")
_INTEGER_TYPE = re.compile(r"index|[su]?i([0-9]{1,8})")
_FLOAT_LITERAL = re.compile(r"-?[0-9]+\.[0-9]*(?:[eE][-+]?[0-9]+)?")
_BIT_PATTERN = re.compile(r"0x[0-9a-fA-F]+")
_STRING = re.compile(rf"({STRING})(?: : .+)?", re.DOTALL)
_ESCAPE = re.compile(rb"\\([0-9a-fA-F]{2}|.)")
_NAMED_ESCAPES = {b"n": b"\n", b"t": b"\t"}
_TYPED = re.compile(rf"{STRING}|[-+#$.\w]+<?")
_ARRAY = re.compile(r"array<[su]?i[0-9]+(?:: (.*))?>")
_DENSE = re.compile(r"dense<([^>]*)> : (.+)", re.DOTALL)
_BLOB = re.compile(r'"0x((?:[0-9a-fA-F]{2})*+)"')


def integer(text: str) -> int | None:
    """The value of `-1 : i32`, `7` or `true`. A signless integer wider than a bit is signed."""
    literal, _, type = text.partition(" : ")
    if literal in ("true", "false"):
        return int(literal == "true")
    if _INTEGER_LITERAL.fullmatch(literal) and _INTEGER_TYPE.fullmatch(type or "i64"):
        return _integers.read(literal)
    return None


def floating(text: str) -> float | None:
    """The value of `1.5 : f32` or `0x7F800000 : f32`, rounded to f16, bf16, f32 or f64.

    Other float types give None, since their rounding is not modelled.
    """
    literal, _, type = text.partition(" : ")
    if type in _floats.WIDTHS and _BIT_PATTERN.fullmatch(literal):
        bits = int(literal, 16)
        return None if bits >> _floats.WIDTHS[type] else _floats.from_bits(bits, type)
    type = type or "f64"
    if type in _floats.WIDTHS and _FLOAT_LITERAL.fullmatch(literal):
        return _floats.from_bits(_floats.to_bits(float(literal), type), type)
    return None


def string(text: str) -> str | None:
    """What a quoted string says. Bytes that are not UTF-8 become lone surrogates."""
    match = _STRING.fullmatch(text)
    if match is None:
        return None
    body = match[1][1:-1]
    if "\\" not in body:
        return body
    raw = _ESCAPE.sub(_unescaped, body.encode("utf-8", "surrogatepass"))
    return raw.decode("utf-8", "surrogateescape")


def _unescaped(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 16)]) if len(code) == 2 else _NAMED_ESCAPES.get(code, code)


def type_of(text: str) -> str | None:
    """The type of `true`, `1 : i32`, `dense<1> : tensor<2xi8>` or any other typed attribute."""
    if text in ("true", "false"):
        return "i1"
    head = _TYPED.match(text)
    if head is None:
        return None
    try:
        end = closing(text, 0) if head[0].endswith("<") else head.end()
    except Fault:
        return None
    return text[end + 3 :] if text.startswith(" : ", end) else None


def dense_array(text: str) -> list[int] | None:
    """The items of `array<i32: 1, 0, 0>`."""
    match = _ARRAY.fullmatch(text)
    if match is None:
        return None
    items = [integer(item.strip()) for item in match[1].split(",")] if match[1] else []
    return None if None in items else [item for item in items if item is not None]


def dense_elements(text: str) -> list[int | float] | None:
    """The items of `dense<...> : type` in row-major order. A splat has one."""
    match = _DENSE.fullmatch(text)
    shaped = types.shaped(match[2]) if match else None
    if match is None or shaped is None:
        return None
    if blob := _BLOB.fullmatch(match[1]):
        return _blob_elements(bytes.fromhex(blob[1]), shaped)
    read = floating if types.is_float(shaped.element) else integer
    items = [read(f"{item} : {shaped.element}") for item in re.findall(r"[^\s,\[\]]+", match[1])]
    if None in items:
        return None
    return [_in_range(item, shaped.element) for item in items if item is not None]


def _in_range(value: int | float, type: str) -> int | float:
    match = _INTEGER_TYPE.fullmatch(type)
    if match is None or isinstance(value, float):
        return value
    width = int(match[1] or 64)
    value %= 1 << width
    is_signed = type != "i1" and not type.startswith("u") and width > 0
    return value - (1 << width) if is_signed and value >> (width - 1) else value


def _blob_elements(blob: bytes, shaped: types.Shaped) -> list[int | float] | None:
    element = shaped.element
    if element == "i1":
        count = 1
        for size in shaped.shape or ():
            count *= size or 0
        if blob in (b"\x00", b"\xff"):
            return [blob[0] & 1]
        if len(blob) != (count + 7) // 8:
            return None
        return [blob[i // 8] >> i % 8 & 1 for i in range(count)]
    match = _INTEGER_TYPE.fullmatch(element)
    step = (int(match[1] or 64) + 7) // 8 if match else _floats.WIDTHS.get(element, 0) // 8
    if not step or len(blob) % step:
        return None
    words = [int.from_bytes(blob[i : i + step], "little") for i in range(0, len(blob), step)]
    return [_in_range(w, element) if match else _floats.from_bits(w, element) for w in words]
