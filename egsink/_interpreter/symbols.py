"""Finds what the symbols of a module refer to."""

from __future__ import annotations

import re
from collections.abc import Sequence

from egsink_mlir import attributes, types
from egsink_mlir.ir import Module, Op

_PART = re.compile(r'@("(?:[^"\\]|\\.)*"|[^:]+)')

Path = tuple[str, ...]


def _unquoted(name: str) -> str:
    return attributes.string(name) or name


def has_body(op: Op) -> bool:
    """Whether the op is a function that is defined, not only declared."""
    return bool(op.get("function_type") and op.regions and op.regions[0].blocks)


def result_types(function: Op, count: int) -> Sequence[str]:
    """Where the function's type is a dialect's own, they are those of what it returns."""
    if signature := types.function(function.get("function_type") or ""):
        listed = [signature[1]]
    else:
        ends = (op for block in function.regions[0].blocks for op in block.ops[-1:])
        listed = [tuple(value.type for value in op.operands) for op in ends if not op.successors]
    return next((each for each in listed if len(each) == count), [""] * count)


class Symbols:
    def __init__(self, module: Module) -> None:
        self.definitions: dict[Path, Op] = {}
        """In the order of the text, by the names of the enclosing modules and then their own."""
        self.paths: dict[Op, Path] = {}
        self._tables: dict[Op, Path] = {}
        ops = module.ops
        if len(ops) == 1 and ops[0].name == "builtin.module":
            ops = [op for block in ops[0].regions[0].blocks for op in block.ops]
        pending: list[tuple[Op, Path]] = [(op, ()) for op in reversed(ops)]
        unnamed = 0
        while pending:
            op, table = pending.pop()
            self._tables[op] = table
            if name := op.get("sym_name"):
                path = (*table, _unquoted(name))
                self.paths[op] = path
                self.definitions.setdefault(path, op)
                table = table if op.get("function_type") else path
            elif op.name == "builtin.module":
                unnamed += 1
                table = (*table, f"<module {unnamed}>")
            inner = [child for r in op.regions for block in r.blocks for child in block.ops]
            pending += [(child, table) for child in reversed(inner)]

    def find(self, reference: str, user: Op) -> Op | None:
        """The op that `@a` or `@a::@b` names, as seen from `user`."""
        parts = [_unquoted(part) for part in _PART.findall(reference)]
        return self.definitions.get((*self._tables.get(user, ()), *parts))

    def name(self, op: Op) -> str:
        """Such as `@f`, or `@kernels::@f` inside a nested module."""
        return "::".join(f"@{part}" for part in self.paths.get(op, (op.name,)))
