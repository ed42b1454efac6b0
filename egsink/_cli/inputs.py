"""Reads the MLIR file that a command was given."""

from __future__ import annotations

import io
import sys
from contextlib import nullcontext
from typing import NamedTuple

from egsink._base.files import cause_of, decoding_error
from egsink_mlir.errors import Error

MAX_BYTES = 250_000_000
PART_MARKER = "// -----"


class Source(NamedTuple):
    file: str
    text: str
    """What egsink parses."""
    shown: str
    """What the lines in messages refer to."""


def read_bytes(argument: str) -> tuple[str, bytes]:
    """The name to use in messages, and the contents. `-` is standard input."""
    file = "<stdin>" if argument == "-" else argument
    if argument == "-" and sys.stdin is None:
        raise Error(f"{file}: error: cannot read: standard input is closed")
    try:
        with nullcontext(sys.stdin.buffer) if argument == "-" else open(argument, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise Error(f"{file}: error: cannot read: {cause_of(error)}") from None
    if len(data) > MAX_BYTES:
        raise Error(f"{file}: error: the input is larger than the limit of {MAX_BYTES:,} bytes")
    return file, data


def read_mlir(argument: str) -> tuple[str, str]:
    file, data = read_bytes(argument)
    if data.startswith(b"ML\xefR"):
        raise Error(f"{file}: error: this is MLIR bytecode; read it with `--via mlir-opt`")
    if data.startswith(b"BC\xc0\xde"):
        advice = "convert it with mlir-translate --import-llvm"
        raise Error(f"{file}: error: this is LLVM bitcode, not MLIR; {advice}")
    try:
        return file, io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise decoding_error(error, file) from None
