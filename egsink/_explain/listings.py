"""Cuts a function out of a module's text."""

from __future__ import annotations


def function_lines(source: list[str], first: int, last: int) -> dict[int, str]:
    """By number, from its first op down to its closing brace, without their common indent."""
    indent = indent_of(source[first - 1])
    while last < len(source) and source[last].strip() and indent_of(source[last - 1]) > indent:
        last += 1
    return {n: source[n - 1].removeprefix(" " * indent) for n in range(first, last + 1)}


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
