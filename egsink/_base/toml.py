"""Reads egsink's TOML files, and reports a wrong key or value at its line and column."""

from __future__ import annotations

import difflib
import json
import os
import re
import tomllib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from egsink._base.files import read_text
from egsink_mlir.errors import SourceError

KeyPath = tuple[str | int, ...]
"""The keys and array indices that lead from the top of a file to a value."""


@dataclass(frozen=True)
class Node:
    """A value in a TOML file. Each accessor checks its type, and raises a `SourceError`."""

    value: Any
    path: KeyPath
    file: str
    text: str

    @property
    def key(self) -> str:
        """The nearest key above this value."""
        return next((part for part in reversed(self.path) if isinstance(part, str)), "")

    def error(self, cause: str, *, at_key: bool = False) -> SourceError:
        places = (place for place in _Scanner(self.text).places() if place[0] == self.path)
        _, key, value = next(places, ((), 0, 0))
        return SourceError.at(cause, self.file, self.text, key if at_key else value)

    def expected(self, what: str) -> SourceError:
        return self.error(f"'{self.key}' takes {what}, not {_show(self.value)}")

    def table(self, keys: Collection[str] | None = None) -> dict[str, Node]:
        """The members of a table that may only have the given keys."""
        if not isinstance(self.value, dict):
            raise self.expected("a table")
        members = {key: self._child(key) for key in self.value}
        for key, member in members.items():
            if keys is not None and key not in keys:
                raise member.error(f"unknown key '{key}'; {suggest(key, keys)}", at_key=True)
        return members

    def items(self) -> list[Node]:
        """The items of an array. Any other value stands for an array of itself."""
        if isinstance(self.value, list):
            return [self._child(index) for index in range(len(self.value))]
        return [self]

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            raise self.expected("true or false")
        return self.value

    def string(self) -> str:
        if not isinstance(self.value, str) or not self.value:
            raise self.expected("a name in quotes")
        return self.value

    def choice(self, choices: Collection[str]) -> str:
        word = self.string()
        if word not in choices:
            raise self.error(f"unknown value '{word}' for '{self.key}'; {suggest(word, choices)}")
        return word

    def count(self) -> int:
        if type(self.value) is not int or self.value < 0:
            raise self.expected("a whole number, 0 or more")
        return self.value

    def number(self, maximum: float) -> float:
        if type(self.value) not in (int, float) or not 0 <= self.value <= maximum:
            raise self.expected(f"a number from 0 to {maximum:g}")
        return float(self.value)

    def _child(self, part: str | int) -> Node:
        return Node(self.value[part], (*self.path, part), self.file, self.text)


def load(path: str | os.PathLike[str], version: int, keys: Collection[str]) -> dict[str, Node]:
    """The top-level members of a file that states a `format` of at most `version`."""
    return parse(read_text(path), os.fspath(path), version, keys)


def parse(text: str, file: str, version: int, keys: Collection[str]) -> dict[str, Node]:
    try:
        root = Node(tomllib.loads(text), (), file, text)
    except ValueError as error:
        raise _syntax_error(str(error), file, text) from None
    except RecursionError:
        raise SourceError("invalid TOML: values are nested too deeply", file, 1, 1) from None
    # The version comes first, because it explains the keys that a newer file has.
    stated = root.table().get("format")
    if stated is None:
        raise root.error(f"no format version; start the file with 'format = {version}'")
    if type(stated.value) is not int or stated.value < 1:
        raise stated.expected(f"a version number such as {version}")
    if stated.value > version:
        raise stated.error(
            f"format {stated.value} is newer than this egsink, which reads format {version}; "
            "upgrade egsink"
        )
    return root.table(["format", *keys])


def suggest(word: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(word.strip().lower(), choices, n=1):
        return f"did you mean '{close[0]}'?"
    return f"expected one of: {', '.join(choices)}"


def quote(text: str) -> str:
    """`text` as a TOML string."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _show(value: object) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "an array"
    if isinstance(value, str):
        return f"the string {quote(value)}"
    return str(value).lower()


def _syntax_error(message: str, file: str, text: str) -> SourceError:
    # Before Python 3.14, tomllib gives the position only inside its message.
    cause, _, place = message.partition(" (at ")
    offset = len(text.rstrip())
    if numbers := re.findall(r"\d+", place):
        line, column = map(int, numbers[-2:])
        offset = sum(len(above) + 1 for above in text.split("\n")[: line - 1]) + column - 1
    return SourceError.at(f"invalid TOML: {cause[:1].lower()}{cause[1:]}", file, text, offset)


_STRING = r'''"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\.|[^"\\])*"|'[^']*\''''
_KEY = re.compile(rf"{_STRING}|[\w-]+", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[^,\]}}#\n]+", re.DOTALL)
_BLANK = re.compile(r"(?:[\s,]|#.*)*")

_Place = tuple[KeyPath, int, int]
"""A path, the offset of its key, and the offset of its value."""


class _Scanner:
    """Finds where each value stands in valid TOML, since tomllib keeps no positions."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def places(self) -> Iterator[_Place]:
        table: KeyPath = ()
        last_index: dict[KeyPath, int] = {}
        while (start := self._skip()) < len(self._text):
            if not self._take("["):
                yield from self._pair(table)
                continue
            is_array = self._take("[")
            table = ()
            for key, offset in self._keys():
                if table in last_index:
                    table += (last_index[table],)
                table += (key,)
                yield table, offset, start
            if is_array:
                last_index[table] = last_index.get(table, -1) + 1
                table += (last_index[table],)
                yield table, start, start
                self._take("]")
            self._take("]")

    def _pair(self, path: KeyPath) -> Iterator[_Place]:
        *outer, (last, last_offset) = self._keys()
        for key, offset in outer:
            path += (key,)
            yield path, offset, offset
        self._take("=")
        yield from self._value((*path, last), last_offset)

    def _value(self, path: KeyPath, key_offset: int) -> Iterator[_Place]:
        yield path, key_offset, self._skip()
        if self._take("["):
            index = 0
            while not self._take("]"):
                yield from self._value((*path, index), self._at)
                index += 1
        elif self._take("{"):
            while not self._take("}"):
                yield from self._pair(path)
        else:
            self._read(_SCALAR)

    def _keys(self) -> list[tuple[str, int]]:
        keys: list[tuple[str, int]] = []
        while not keys or self._take("."):
            offset = self._skip()
            (key,) = tomllib.loads(f"{self._read(_KEY)} = 0")
            keys.append((key, offset))
        return keys

    def _take(self, mark: str) -> bool:
        found = self._text.startswith(mark, self._skip())
        self._at += found
        return found

    def _skip(self) -> int:
        self._read(_BLANK)
        return self._at

    def _read(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        assert match is not None, "the text was accepted by tomllib"
        self._at = match.end()
        return match[0]
