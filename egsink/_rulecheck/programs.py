"""The programs that rules are run on: those of the corpus, the user's, and generated ones."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from egsink._analysis.symbols import symbol, symbol_tables
from egsink._dialects.registry import Dialects
from egsink._rulecheck.generation.generator import FUNCTION, generate
from egsink_mlir import parse, verify
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

CORPUS = Path(__file__).with_name("corpus")
DIALECT = CORPUS / "probe.toml"
"""Describes the ops that the corpus has besides the built-in ones."""

_MARKER_LINE = re.compile(r"^[ \t]*// -----[ \t]*$\n?", re.MULTILINE)
_FAST_MATH = re.compile(r"^// fast-math: (.*)", re.MULTILINE)
_DEFINITION = re.compile(r"^func\.func (?:private )?(@\w+)", re.MULTILINE)


class Program(NamedTuple):
    text: str
    function: str
    """The symbol of the function to optimize, with its `@`."""

    fast_math: tuple[str, ...] = ()


def corpus(folder: Path = CORPUS) -> list[Program]:
    """Each part of a file starts with a function on which some rule fires or nearly does."""
    texts = (file.read_text(encoding="utf-8") for file in sorted(folder.glob("*.mlir")))
    parts = (part for text in texts for part in _MARKER_LINE.split(text))
    return [
        Program(part, name, tuple(_FAST_MATH.findall(part)))
        for part in parts
        for name in _DEFINITION.findall(part)[:1]
    ]


def given(file: str, text: str, dialects: Dialects) -> list[Program]:
    programs, line = [], 1
    for part in _MARKER_LINE.split(text):
        module = parse(part, file, first_line=line)
        verify(module, text="\n" * (line - 1) + part)
        functions = (op for table in symbol_tables(module, dialects) for op in table.functions)
        names = dict.fromkeys(symbol(op) for op in functions if op.regions[0].blocks)
        programs += [Program(part, name) for name in names]
        line += part.count("\n") + 1
    return programs


def generated(count: int, seed: int) -> Iterator[Program]:
    chance = Random(seed)
    return (Program(generate(chance), f"@{FUNCTION}") for _ in range(count))


def with_index_width(text: str, width: int) -> str:
    if width == DEFAULT_INDEX_WIDTH:
        return text
    layout = f"dlti.dl_spec = #dlti.dl_spec<index = {width} : i64>"
    return f"module attributes {{{layout}}} {{\n{textwrap.indent(text, '  ')}}}\n"
