"""Wraps ops in a `func.func`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from egsink_mlir import types
from egsink_mlir.ir import Block, Op, Region, Value


def function_of(
    name: str, arguments: Sequence[Value], ops: Iterable[Op], results: Sequence[Value]
) -> Op:
    """A public function that runs the ops and returns the results. `name` has no `@`."""
    type = types.function_text([v.type for v in arguments], [v.type for v in results])
    block = Block([*arguments], [*ops, Op("func.return", [*results])])
    properties = {"function_type": type, "sym_name": f'"{name}"'}
    return Op("func.func", properties=properties, regions=[Region([block])])
