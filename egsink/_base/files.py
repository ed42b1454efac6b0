"""Reading and writing users' files, with failures that name the file."""

from __future__ import annotations

import os
import secrets
import shutil
import sys
from pathlib import Path

from egsink_mlir.errors import Error, SourceError


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8 file, without a byte-order mark and with `\\n` line ends."""
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Error(f"{os.fspath(path)}: error: cannot read: {cause_of(error)}") from None
    except UnicodeDecodeError as error:
        raise decoding_error(error, os.fspath(path)) from None


def cause_of(error: OSError) -> str:
    """The system's words, unless the file is a standard stream that was closed from the start."""
    streams = (
        (sys.__stdin__, "standard input", "/dev/stdin"),
        (sys.__stdout__, "standard output", "/dev/stdout"),
        (sys.__stderr__, "standard error", "/dev/stderr"),
    )
    for descriptor, (stream, name, device) in enumerate(streams):
        if stream is None and str(error.filename) in (device, f"/dev/fd/{descriptor}"):
            return f"{name} is closed"
    return error.strerror or str(error)


def decoding_error(error: UnicodeDecodeError, file: str) -> SourceError:
    """Points at the first byte that is not UTF-8."""
    before = error.object[: error.start].decode()
    cause = f"not UTF-8 text (byte 0x{error.object[error.start]:02x}); save the file as UTF-8"
    return SourceError(cause, file, before.count("\n") + 1, len(before) - before.rfind("\n"))


def write_atomically(path: str | os.PathLike[str], data: str | bytes) -> None:
    """Writes all of `data` or leaves the file as it was. Text is written as UTF-8."""
    content = data.encode() if isinstance(data, str) else data
    # Path drops a last `/` or `/.`, and would then name a file.
    if os.path.basename(path) in ("", ".", ".."):
        raise Error(f"{os.fspath(path)}: error: cannot write: this names a directory, not a file")
    target = Path(path)
    try:
        if _is_stream(target):
            # Appending, because /dev/stdout may be a log that the shell opened with `>>`.
            with target.open("ab") as stream:
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(target)), content)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{os.fspath(path)}: error: cannot write: {cause_of(error)}") from None


def _is_stream(path: Path) -> bool:
    """Devices, pipes and open descriptors are written through: renaming would replace them."""
    names_descriptor = str(path) in ("/dev/stdout", "/dev/stderr") or path.match("/dev/fd/*")
    return names_descriptor or (path.exists() and not path.is_file())


def _replace(target: Path, content: bytes) -> None:
    # Not mkstemp, whose mode 0600 would override the umask for a new file.
    temporary = target.with_name(f".egsink-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, temporary)
            stream.write(content)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
