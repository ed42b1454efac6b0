"""Converts between the text that JAX prints and the generic form."""

from __future__ import annotations

import re
from typing import Any

from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context

from egsink_mlir.errors import SourceError

UNNAMED_FILE = '"-"'
"""In the locations that MLIR gives to ops that have none."""

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_FLAT = rf'{_STRING}|[^()"\n]'
# After `=` or `,` a location is an attribute's value. Strings are matched so as to skip them.
_LOCATION = re.compile(rf"{_STRING}|(?<![=,])( loc\((?:{_FLAT}|\((?:{_FLAT})*+\))*+\))")
_POSITION = re.compile(rf"loc\({UNNAMED_FILE}:(\d+):(\d+)")
_GENERIC_OP = re.compile(rf"\s*(?:%[^=\"]+= )?{_STRING}\(")


def parse(text: str) -> Any:
    context = make_ir_context()
    context.allow_unregistered_dialects = True
    return ir.Module.parse(text, context)


def ops_of(module: Any) -> list[Any]:
    """In the order of the text, starting with the module."""
    found, pending = [], [module.operation]
    while pending:
        found.append(op := pending.pop())
        inner = [child.operation for region in op.regions for block in region for child in block]
        pending += reversed(inner)
    return found


def printed(text: str, file: str, first_line: int, *, generic: bool) -> tuple[str, list[int]]:
    """The verified module with its locations, and the line of `text` that each op came from."""
    # MLIR knows an op's place in the text only if the op has no location of its own.
    bare = _LOCATION.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)
    try:
        module = parse(bare)
        lines = [_position(op.location)[0] for op in ops_of(module)]
        if bare != text:
            module = parse(text)
    except ir.MLIRError as error:
        raise _source_error(error, text, file, first_line) from None
    flags = {"print_generic_op_form": generic, "enable_debug_info": bare != text}
    return module.operation.get_asm(**flags).rstrip() + "\n", lines


def on_lines(generic: str, lines: list[int], length: int) -> str:
    """`generic` with each op on the given line, and with `length` line ends."""
    pieces: list[str] = []
    current, wanted = 1, iter(lines)
    for piece in generic.split("\n"):
        gap = max(0, next(wanted) - current) if _GENERIC_OP.match(piece) else 0
        pieces.append("\n" * gap + piece if gap or not pieces else " " + piece.lstrip())
        current += gap
    return "".join(pieces) + "\n" * (length + 1 - current)


def _position(location: Any) -> tuple[int, int]:
    match = _POSITION.match(str(location))
    return (max(1, int(match[1])), max(1, int(match[2]))) if match else (1, 1)


def _source_error(error: Any, text: str, file: str, first_line: int) -> SourceError:
    first = next(iter(error.error_diagnostics), None)
    if first is None:
        return SourceError("jaxlib cannot read this", file, first_line, 1)
    line, column = _position(first.location)
    excerpt = "".join(text.split("\n")[line - 1 : line])
    shown = excerpt if excerpt.replace("\t", " ").isprintable() else ""
    return SourceError(first.message, file, line + first_line - 1, column, shown)
