"""Reads the MLIR file that a command was given."""

from __future__ import annotations

import io
import sys
from pathlib import Path

from egsink._files import decoding_error
from egsink_mlir.errors import Error


def read_bytes(argument: str) -> tuple[str, bytes]:
    """The name to use in messages, and the contents. `-` is standard input."""
    if argument == "-":
        return "<stdin>", sys.stdin.buffer.read()
    try:
        return argument, Path(argument).read_bytes()
    except OSError as error:
        raise Error(f"{argument}: error: cannot read: {error.strerror}") from None


def read_mlir(argument: str) -> tuple[str, str]:
    file, data = read_bytes(argument)
    if data.startswith(b"ML\xefR"):
        raise Error(f"{file}: error: this is MLIR bytecode; read it with `--via mlir-opt`")
    try:
        return file, io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise decoding_error(error, file) from None
