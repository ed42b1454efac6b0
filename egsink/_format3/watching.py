"""Runs an expression of a user's file: it bounds the result, and says where a mistake is."""

from __future__ import annotations

from typing import Any

from egsink._format3.site import SITE, Code, RuleError, Variables
from egsink._rulebook.sexp import Form, Source, head

MAX_ITEMS = 4096
"""Of a list with all the lists in it, and the letters of a text."""
WRONG_SORT = (TypeError, AttributeError, ValueError, KeyError)
"""The language has no types, so Python finds a rule's wrong ones."""
TOO_LONG = f"it makes a list or a text of more than {MAX_ITEMS:,} items"


def watched(code: Code, written: Form, source: Source) -> Code:
    def run(variables: Variables) -> Any:
        try:
            value = code(variables)
            variables[SITE].spend(_items(value))
        except RuleError as error:
            error.place = error.place or place_of(written, source)
            raise
        except WRONG_SORT as error:
            cause = f"'{head(written)}' is given a value of the wrong sort ({error})"
            raise RuleError(cause, place_of(written, source)) from error
        return value

    return run


def place_of(written: Form, source: Source) -> str:
    place = source.error("", written)
    return f"{place.file}:{place.line}:{place.column}"


def _items(value: Any) -> int:
    if isinstance(value, str) and len(value) > MAX_ITEMS:
        raise RuleError(TOO_LONG)
    count, pending = 0, [value]
    for each in pending:
        if isinstance(each, tuple | dict):
            if (count := count + len(each)) > MAX_ITEMS:
                raise RuleError(TOO_LONG)
            pending += each.values() if isinstance(each, dict) else each
    return count
