"""Types and attributes that are canonical as they stand, which a printer's output nearly all is.

They need no grammar, which takes longer to build than a small module takes to read.
"""

from __future__ import annotations

import re

_SCALAR = r"(?:index|bf16|f16|f32|f64|[su]?i[1-9][0-9]{0,2})"
_TYPE = rf"(?:{_SCALAR}|tensor<(?:(?:0|[1-9]\d{{0,17}})x)*{_SCALAR}>)"
_FUNCTION = rf"\((?:{_TYPE}(?:, {_TYPE})*)?\) -> (?:{_TYPE}|\((?:{_TYPE}(?:, {_TYPE})+)?\))"
_NUMBER = r"(?:0|-?[1-9]\d{0,8})"
_STRING = r'"[ !#-\[\]-~]*"'
_OF_DIALECT = r"#\w+(?:\.\w+)*<[\w ,=]*(?:\[[\w ,]*\][\w ,=]*)*>"
_DICTIONARY = rf"\{{(?:[a-z][\w.]* = {_STRING})?\}}"
_ITEM = rf"(?:{_OF_DIALECT}|{_DICTIONARY})"

TYPE = re.compile(_FUNCTION, re.ASCII)
ATTRIBUTE = re.compile(
    rf"{_FUNCTION}|{_STRING}|@[A-Za-z_]\w*|{_NUMBER} : i(?:32|64)|{_ITEM}"
    rf"|array<i64(?:: {_NUMBER}(?:, {_NUMBER})*)?>|\[(?:{_ITEM}(?:, {_ITEM})*)?\]",
    re.ASCII,
)
ELEMENTS = re.compile(
    rf"(dense<[-+.\w, \[\]]+>) : (tensor<(?:[1-9]\d{{0,17}}x)*{_SCALAR}>)", re.ASCII
)
"""Only their numbers need to be spelled."""
