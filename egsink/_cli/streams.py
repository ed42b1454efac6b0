"""Makes the standard streams safe to use, whatever state the caller left them in."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import NoReturn, TextIO, cast

from egsink._base.files import write_atomically
from egsink_mlir.errors import Error


@contextmanager
def standard_streams() -> Iterator[None]:
    """Output that cannot be written is an error. A message that cannot be written is dropped."""
    # A closed stream's descriptor would go to the next file opened. A folder can hold the
    # place, since it can be neither read nor written, even through a name like /dev/stdout.
    while (descriptor := os.open("/", os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    output = sys.stdout or cast(TextIO, _ClosedOutput())
    with redirect_stdout(output), redirect_stderr(cast(TextIO, Messages(sys.stderr))):
        try:
            yield
        finally:
            _flush(output)


def write_output(argument: str, text: str) -> None:
    """`-` is standard output."""
    if argument == "-":
        sys.stdout.write(text)
    else:
        write_atomically(argument, text)


def _flush(stream: TextIO) -> None:
    try:
        stream.flush()
    except OSError:
        _abandon(stream)
        raise


def _abandon(stream: TextIO) -> None:
    # Python flushes once more on its way out, and would complain.
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _ClosedOutput(io.TextIOBase):
    """Fails only when written to, since a command with `-o` needs no standard output."""

    def write(self, text: str) -> NoReturn:
        raise Error("<stdout>: error: cannot write: standard output is closed")


class Messages(io.TextIOBase):
    """Standard error, such that a warning with nowhere to go does not cost the result."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def write(self, text: str) -> int:
        if self._stream is not None:
            try:
                self._stream.write(text)
                self._stream.flush()
            except OSError:
                _abandon(self._stream)
        return len(text)
