"""Which ops are in the form whose meaning the interpreter knows."""

from __future__ import annotations

from egsink._dialects.registry import Dialects
from egsink._interpreter.faults import Unsupported
from egsink_mlir.ir import Op

# A user's file may describe a further property, but cannot teach the interpreter its meaning.
_BUILT_IN = Dialects()


def is_plain(op: Op) -> bool:
    """False for an op with a property that may change its meaning, such as a rounding mode."""
    return not op.properties or _BUILT_IN.describe(op).described


def require_plain(op: Op) -> None:
    if not is_plain(op):
        raise Unsupported(f"{op.name} with the properties {', '.join(op.properties)}")
