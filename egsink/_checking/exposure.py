"""How a function's own allocations can change, or be seen, without being passed to anything."""

from __future__ import annotations

import re
from collections.abc import Hashable

from egsink._dialects.registry import Dialects
from egsink_mlir import types
from egsink_mlir.ir import Op, Value

# 5 is a thread's stack in NVVM and AMDGPU.
_OWN_SPACE = re.compile(r"[05]( : \w+)?|#gpu\.address_space<private>|#.*<(Function|Private)>")


def is_shared_between_threads(type: str) -> bool:
    shaped = types.shaped(type)
    return bool(shaped and shaped.memory_space and not _OWN_SPACE.fullmatch(shaped.memory_space))


def allocation_sites(function: Op, dialects: Dialects) -> dict[Value, Hashable]:
    """Where each allocation stands in the input. The optimizer's ops remember that."""
    return {
        value: (op.line, op.column, value.name)
        for op in function.walk()
        if "allocate" in dialects.describe(op).effects
        for value in op.results
    }
