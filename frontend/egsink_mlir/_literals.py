"""The one spelling of each number, string and name. It follows mlir-opt's where that is cheap."""

from __future__ import annotations

import math
import re
from itertools import pairwise

from . import _floats, _integers, attributes, types
from ._brackets import Fault

_LONGEST_SHOWN = 50
"""Of a number in a message, in characters."""
_MOST_ELEMENTS = 100
"""Longer lists of elements keep their numbers as they were written."""

_INTEGER_TYPE = re.compile(r"index|([su]?)i([0-9]+)")
_BARE_NAME = re.compile(r"[A-Za-z_][\w$.]*", re.ASCII)
_PLAIN_STRING = re.compile(r'"[ !#-\[\]-~]*"')
_VALID_STRING = re.compile(r'"(?:[^\\]++|\\[0-9a-fA-F]{2}|\\[nt"\\])*+')
_ELEMENT = re.compile(r"-?(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]*(?:[eE][-+]?[0-9]+)?)?)|true|false")
_ELEMENT_LIST = re.compile(rf"(?:[\[\](),]++|{_ELEMENT.pattern})*+")


def number(literal: str, type: str | None) -> str:
    """A number with its type, which defaults to i64 or f64."""
    type = type or ("f64" if "." in literal else "i64")
    value = bare_number(literal, type)
    return value if type == "i1" else f"{value} : {type}"


def bare_number(literal: str, type: str) -> str:
    if types.is_float(type):
        return _float(literal, type)
    match = _INTEGER_TYPE.fullmatch(type)
    if match is None or "." in literal:
        raise Fault(f"{literal} is not a value of type {type}")
    value = int(literal == "true") if literal in ("true", "false") else _integers.read(literal)
    if value is None:
        return literal
    width = int(match[2] or 64)
    is_signed = type == "index" or match[1] == "s"
    bits = (~value if value < 0 else value).bit_length()
    if (value and bits + (is_signed or value < 0) > width) or (value < 0 and match[1] == "u"):
        shown = literal if len(literal) <= _LONGEST_SHOWN else literal[:_LONGEST_SHOWN] + "..."
        raise Fault(f"{shown} does not fit in {type}")
    if type == "i1":
        return "true" if value else "false"
    wraps = value > 0 and bits == width and not match[1]
    return _integers.decimal(value - (1 << width) if wraps else value)


def _float(literal: str, type: str) -> str:
    if "." not in literal and not literal.startswith("0x"):
        raise Fault(f"a value of type {type} needs a decimal point, or a bit pattern in hex")
    if type not in _floats.WIDTHS:
        return literal
    value = attributes.floating(f"{literal} : {type}")
    if value is None:
        raise Fault(f"{literal} does not fit in {type}")
    bits = int(literal, 16) if "x" in literal else _floats.to_bits(value, type)
    if math.isfinite(value):
        short = f"{value:.5e}".replace("e", "0e")
        if _floats.to_bits(float(short), type) == bits:
            return short
        exact = f"{value:.{17 if type == 'f64' else 9}G}"
        if "." in exact:
            return exact
    return f"0x{bits:0{_floats.WIDTHS[type] // 4}X}"


def quoted(text: str) -> str:
    """The string literal that says `text`."""
    if _PLAIN_STRING.fullmatch(plain := f'"{text}"'):
        return plain
    try:
        data = text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise Fault("this string is not valid Unicode") from None
    return '"' + "".join(map(_escaped, data)) + '"'


def _escaped(byte: int) -> str:
    if byte == ord("\\"):
        return "\\\\"
    return chr(byte) if ord(" ") <= byte <= ord("~") and byte != ord('"') else f"\\{byte:02X}"


def string(literal: str) -> str:
    return literal if _PLAIN_STRING.fullmatch(literal) else quoted(unquoted(literal))


def unquoted(literal: str) -> str:
    if "\\" in literal and not _VALID_STRING.fullmatch(literal):
        raise Fault("this string has an unknown escape")
    return attributes.string(literal) or ""


def name(text: str) -> str:
    """A dictionary key or a symbol's name, quoted only if it has to be."""
    return text if _BARE_NAME.fullmatch(text) else quoted(text)


def symbol(literal: str) -> str:
    return "@" + name(unquoted(literal[1:])) if literal[1] == '"' else literal


def entries(items: dict[str, str]) -> str:
    """A dictionary attribute."""
    listed = (name(k) if v == "unit" else f"{name(k)} = {v}" for k, v in sorted(items.items()))
    return "{" + ", ".join(listed) + "}"


def dense_array(type: str, items: list[int] | list[str]) -> str:
    return f"array<{type}: {', '.join(map(str, items))}>" if items else f"array<{type}>"


def elements(literal: str, type: str) -> str:
    """`dense<...>`, `sparse<...>` or `dense_resource<...>`, with its type."""
    keyword, _, body = literal[:-1].partition("<")
    keyword = keyword.strip()
    shaped = types.shaped(type)
    if keyword != "dense" or '"' in body or shaped is None:
        return f"{keyword}<{body.strip()}> : {type}"
    words = re.sub(r"//.*", "", body).split()
    if not _ELEMENT_LIST.fullmatch(body := "".join(words)) or _lacks_a_comma(words):
        raise Fault("expected numbers in dense<...>")
    element = shaped.element
    is_scalar = types.is_float(element) or _INTEGER_TYPE.fullmatch(element)
    if is_scalar and body.count(",") < _MOST_ELEMENTS:
        body = _ELEMENT.sub(lambda item: bare_number(item[0], element), body)
        items = _ELEMENT.findall(body)
        count = math.prod(size or 0 for size in shaped.shape or ())
        if body.startswith("[") and None not in (shaped.shape or ()) and len(items) != count:
            wanted = _integers.decimal(count)
            raise Fault(f"{type} has {wanted} elements, but {len(items)} are given")
        if len(set(items)) == 1:
            body = items[0]
    return f"dense<{body.replace(',', ', ')}> : {type}"


def _lacks_a_comma(words: list[str]) -> bool:
    return any(a[-1] not in "[(,-" and b[0] not in "])," for a, b in pairwise(words))
