"""Reads and prints MLIR through jaxlib or the user's own mlir-opt-like program, for `--via`."""

from __future__ import annotations

import argparse
import codecs
import re
import shlex
import sys
from pathlib import Path

from egsink._cli.inputs import PART_MARKER, Source, read_bytes, read_mlir
from egsink._jaxlib.installed import ADVICE, has_jax
from egsink_mlir.errors import Error

_JAXLIB = "jaxlib"
_OUTPUT = "<egsink's output>"
_GENERIC = "--mlir-print-op-generic"
_MARKER_LINE = re.compile(rf"^({PART_MARKER})$", re.MULTILINE)
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_ALIAS = r"#[\w$.-]+"
_FILE_LOCATION = re.compile(rf"({_STRING})(:\d+:\d+)?")
_UNKNOWN_ALIAS = re.compile(rf"^({_ALIAS}) = loc\(unknown\)\n", re.MULTILINE)
# After `=` or `,` a location is an attribute's value. Strings are matched so as to skip them.
_TRAILING_LOCATION = re.compile(rf"{_STRING}|(?<![=,]) loc\((unknown|{_ALIAS})\)")


def add_via_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--via", metavar="TOOL", help="use the syntax of this mlir-opt, or jaxlib")


def read_source(tool: str | None, argument: str, *, split: bool = False) -> Source:
    """The file may be in any syntax that `tool` knows."""
    if tool is None:
        file, text = read_mlir(argument)
        return Source(file, text, text)
    if tool == _JAXLIB:
        file, text = read_mlir(argument)
        return Source(
            file, _through_jaxlib(text, file, split=split, generic=True, align=True), text
        )
    file, data = read_bytes(argument)
    text = read_via(tool, data, file, split=split)
    return Source(file, text, text)


def read_via(tool: str, data: bytes, file: str, *, split: bool) -> str:
    """The generic form of `data`, which is text in any syntax that `tool` knows, or bytecode."""
    return _run(tool, data.removeprefix(codecs.BOM_UTF8), file, split=split, generic=True)


def print_via(tool: str | None, text: str, *, split: bool = False, generic: bool = False) -> str:
    """`text` as `tool` prints it, which also has the tool verify it."""
    if tool is None:
        return text
    if tool == _JAXLIB:
        return _through_jaxlib(text, _OUTPUT, split=split, generic=generic, align=False)
    return _run(tool, text.encode(), _OUTPUT, split=split, generic=generic)


def _through_jaxlib(text: str, file: str, *, split: bool, generic: bool, align: bool) -> str:
    """With `align`, each op stays on its line, so that messages point into the user's file."""
    if not has_jax():
        raise Error(f"error: --via jaxlib needs JAX; {ADVICE}")
    from egsink._jaxlib.syntax import UNNAMED_FILE, on_lines, printed

    parts, first_line = [], 1
    for part in text.split(PART_MARKER) if split else [text]:
        converted, lines = printed(part, file, first_line, generic=generic)
        converted = _without_locations_in(UNNAMED_FILE, converted) if part.strip() else ""
        parts.append(on_lines(converted, lines, part.count("\n")) if align else converted)
        first_line += part.count("\n")
    return (PART_MARKER if align else f"{PART_MARKER}\n").join(parts)


def _run(tool: str, data: bytes, file: str, *, split: bool, generic: bool) -> str:
    # Imported here, to keep the start of every other run short.
    import subprocess
    import tempfile

    command = [*_words(tool), "--allow-unregistered-dialect", "--mlir-print-debuginfo"]
    command += ["--split-input-file"] * split + [_GENERIC] * generic
    # The tool locates each op that has no location in the file that it reads. A name that no
    # input can contain tells those locations from the user's, which "<stdin>" would not.
    with tempfile.TemporaryDirectory(prefix="egsink-via-") as folder:
        path = Path(folder, "input.mlir")
        path.write_bytes(data)
        try:
            done = subprocess.run(
                [*command, str(path)], stdin=subprocess.DEVNULL, capture_output=True, check=False
            )
        except OSError as error:
            raise Error(f"error: --via: cannot run '{command[0]}': {error.strerror}") from None
    messages = done.stderr.decode(errors="replace").replace(str(path), file)
    if done.returncode:
        code = done.returncode
        ending = f"exited with status {code}" if code > 0 else f"was killed by signal {-code}"
        raise Error(f"{messages.rstrip()}\n{file}: error: '{command[0]}' {ending}".lstrip())
    sys.stderr.write(messages)
    parts = _MARKER_LINE.split(_output(done.stdout, command[0], file))
    return "".join(_without_locations_in(path.parent.name, part) for part in parts)


def _words(tool: str) -> list[str]:
    try:
        words = shlex.split(tool)
    except ValueError as error:
        raise Error(f"error: --via: {str(error).lower()} in: {tool}") from None
    if not words:
        raise Error("error: --via needs a program, such as mlir-opt")
    return words


def _output(data: bytes, program: str, file: str) -> str:
    # mlir-opt prints a module even for an empty input, so silence means that it wrote elsewhere.
    if not data.strip() or data.startswith(b"ML\xefR"):
        raise Error(f"{file}: error: '{program}' did not print MLIR text on its standard output")
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise Error(f"{file}: error: '{program}' printed text that is not UTF-8") from None


def _without_locations_in(name: str, text: str) -> str:
    """Drops the locations whose file has `name` in it, and those that say nothing."""
    text = _FILE_LOCATION.sub(lambda m: "unknown" if m[2] and name in m[1] else m[0], text)
    unknown = {"unknown", *_UNKNOWN_ALIAS.findall(text)}
    text = _TRAILING_LOCATION.sub(lambda match: "" if match[1] in unknown else match[0], text)
    # An alias stays if a fused location or an attribute still refers to it.
    used = set(re.findall(_ALIAS, _UNKNOWN_ALIAS.sub("", text)))
    return _UNKNOWN_ALIAS.sub(lambda match: match[0] if match[1] in used else "", text)
