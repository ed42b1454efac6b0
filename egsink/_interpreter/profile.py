"""How often each block ran: the file that `run --profile` writes and `opt --profile` reads."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from egsink._base.files import read_text
from egsink._interpreter.fingerprint import blocks_of, fingerprint
from egsink._interpreter.symbols import has_body
from egsink_mlir import attributes
from egsink_mlir.errors import Error, SourceError
from egsink_mlir.ir import Block, Module, Op

FORMAT = 1
MAX_COUNT = 2**63
_AGAIN = "record it again with `egsink run --profile`"


@dataclass(frozen=True, slots=True)
class FunctionProfile:
    name: str
    fingerprint: str
    blocks: tuple[int, ...]
    """Entries of each block, in the order of `blocks_of`."""


@dataclass(frozen=True, slots=True)
class Profile:
    functions: Mapping[str, tuple[FunctionProfile, ...]]
    """By symbol name, which functions in different nested modules may share."""
    file: str = "<profile>"

    @classmethod
    def record(cls, module: Module, counts: Mapping[Op, Mapping[Block, int]]) -> Profile:
        """The profile of a run of `module`. Functions that did not run are listed with zeros."""
        entries = []
        for function in filter(has_body, module.walk()):
            entered = counts.get(function, {})
            blocks = tuple(entered.get(block, 0) for block in blocks_of(function))
            entries.append(FunctionProfile(_name(function), fingerprint(function), blocks))
        return cls(_by_name(entries))

    def block_counts(self, function: Op) -> dict[Block, int] | None:
        """How often each block was entered; None if the function never ran or is not listed."""
        listed = self.functions.get(_name(function))
        if listed is None:
            return None
        blocks, code = blocks_of(function), fingerprint(function)
        same = [e.blocks for e in listed if e.fingerprint == code and len(e.blocks) == len(blocks)]
        if not same:
            cause = f"@{_name(function)} is not the code that this profile was recorded from"
            raise Error(f"{self.file}: error: {cause}; {_AGAIN}")
        return dict(zip(blocks, max(same), strict=True)) if any(max(same)) else None

    def check(self, module: Module) -> None:
        """Refuse a module in which a listed function differs, or which has none of them."""
        functions = [op for op in module.walk() if has_body(op) and _name(op) in self.functions]
        if not functions:
            names = ", ".join(f"@{name}" for name in list(self.functions)[:5]) or "nothing"
            cause = f"{module.file} has no function of this profile, which lists {names}"
            raise Error(f"{self.file}: error: {cause}; {_AGAIN}")
        for function in functions:
            self.block_counts(function)

    def to_json(self) -> str:
        entries = [entry for group in self.functions.values() for entry in group]
        lines = ",\n".join(f"    {json.dumps(asdict(entry))}" for entry in entries)
        return f'{{\n  "format": {FORMAT},\n  "functions": [\n{lines}\n  ]\n}}\n'


def _name(function: Op) -> str:
    return attributes.string(function.get("sym_name") or "") or ""


def _by_name(entries: list[FunctionProfile]) -> dict[str, tuple[FunctionProfile, ...]]:
    functions: dict[str, tuple[FunctionProfile, ...]] = {}
    for entry in entries:
        functions[entry.name] = (*functions.get(entry.name, ()), entry)
    return functions


class _Object(dict[str, Any]):
    """A JSON object that knows where it starts."""

    offset = 0


def _object_offsets(text: str) -> list[int]:
    """Where each object starts, in the order in which they end, as the decoder reports them."""
    opened, offsets = [], []
    for token in re.finditer(r'"(?:[^"\\]|\\.)*+"|[{}]', text):
        if token[0] == "{":
            opened.append(token.start())
        elif token[0] == "}" and opened:
            offsets.append(opened.pop())
    return offsets


def load_profile(path: str | os.PathLike[str]) -> Profile:
    file, text = os.fspath(path), read_text(path)
    offsets = iter(_object_offsets(text))

    def located(members: dict[str, Any]) -> _Object:
        found = _Object(members)
        found.offset = next(offsets, 0)
        return found

    def refuse(cause: str, place: object = None) -> SourceError:
        return SourceError.at(cause, file, text, getattr(place, "offset", 0))

    try:
        # As floats, integers of thousands of digits are out of range instead of an exception.
        root = json.loads(text, object_hook=located, parse_int=float)
    except json.JSONDecodeError as error:
        raise SourceError.at(f"not JSON: {error.msg}", file, text, error.pos) from None
    except RecursionError:
        raise refuse("not a profile: it is nested too deeply") from None
    if not isinstance(root, dict) or not isinstance(root.get("format"), float):
        raise refuse('not a profile: expected an object with a "format" number', root)
    if root["format"] != FORMAT:
        raise refuse(f"the format is {root['format']:g}, and this egsink reads {FORMAT}", root)
    listed = root.get("functions")
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        raise refuse('"functions" must be a list of objects', root)
    entries = []
    for entry in listed:
        for key in ("name", "fingerprint"):
            if not isinstance(entry.get(key), str):
                raise refuse(f'"{key}" must be a string', entry)
        blocks = entry.get("blocks")
        if not isinstance(blocks, list) or not all(map(_is_count, blocks)):
            raise refuse(f'"blocks" of @{entry["name"]} must be a list of counts', entry)
        entries.append(FunctionProfile(entry["name"], entry["fingerprint"], (*map(int, blocks),)))
    return Profile(_by_name(entries), file)


def _is_count(value: object) -> bool:
    return isinstance(value, float) and value.is_integer() and 0 <= value <= MAX_COUNT
