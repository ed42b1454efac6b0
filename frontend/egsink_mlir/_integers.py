"""Integers to and from text. `int` and `str` refuse more than 4,300 digits; Decimal does not."""

from __future__ import annotations

from decimal import Decimal

MAX_DIGITS = 100_000
"""Conversion takes quadratic time, so a longer number is carried as text."""


def read(literal: str) -> int | None:
    """The value of a decimal or hex literal, unless it is too long."""
    is_hex = "x" in literal
    # Five hex digits make just over six decimal ones, and what is read must be read again.
    if len(literal) > (MAX_DIGITS * 4 // 5 if is_hex else MAX_DIGITS):
        return None
    return int(literal, 16) if is_hex else int(Decimal(literal))


def decimal(value: int) -> str:
    return str(Decimal(value))
