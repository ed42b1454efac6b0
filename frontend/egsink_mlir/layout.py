"""What the data layout of a module says about `index`."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .ir import Module, Op

__all__ = ["DEFAULT_INDEX_WIDTH", "index_widths"]

DEFAULT_INDEX_WIDTH = 64

_SPEC = "#dlti.dl_spec"
_ALIAS = re.compile(r"[#!][\w$-]++(?![.<])")
# Both spellings of an entry: `index = 32` and `#dlti.dl_entry<index, 32>`.
_INDEX_ENTRY = re.compile(r"[<,]\s*index\s*[=,]\s*(0x[0-9a-fA-F]{1,4}|[1-9][0-9]{0,4})\b")


def index_widths(module: Module) -> dict[Op, int]:
    """The width of `index` inside each op that has regions. The innermost layout counts."""
    widths: dict[Op, int] = {}
    pending = [(op, DEFAULT_INDEX_WIDTH) for op in module.ops if op.regions]
    while pending:
        op, outer = pending.pop()
        width = widths[op] = _stated_width(op, module.aliases) or outer
        for block in (block for region in op.regions for block in region.blocks):
            pending += ((inner, width) for inner in block.ops if inner.regions)
    return widths


def _stated_width(op: Op, aliases: Mapping[str, str]) -> int | None:
    for text in (*op.properties.values(), *op.attributes.values()):
        if text.startswith(_SPEC):
            # The parser leaves aliases inside a dialect's attribute as they are.
            pending, seen = [text], set[str]()
            for spec in pending:
                for name in set(_ALIAS.findall(spec)) - seen:
                    seen.add(name)
                    pending.append(aliases.get(name, ""))
                if entry := _INDEX_ENTRY.search(_ALIAS.sub(lambda m: _plain(m[0], aliases), spec)):
                    return int(entry[1], 0)
    return None


def _plain(name: str, aliases: Mapping[str, str]) -> str:
    """What an alias of a type or a number stands for."""
    text = aliases.get(name, name)
    return name if "<" in text else text
