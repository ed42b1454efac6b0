"""What an op's custom form leaves unsaid: segment sizes, default maps, a named op's body."""

from __future__ import annotations

from collections.abc import Collection

from ._brackets import Fault
from ._dialects import syntax_of
from ._dialects._linalg_bodies import same_body
from ._properties import Flags
from .errors import Error
from .ir import Op

__all__ = ["add_flags", "complete", "without_implied"]


def complete(op: Op) -> None:
    """Gives a new op what reading its custom form would. Raises Error if nothing fits."""
    if syntax := syntax_of(op.name):
        syntax.normalize(op)
        try:
            if syntax.completes:
                syntax.completes(op)
        except Fault as fault:
            raise Error(fault.cause) from None


def without_implied(op: Op) -> Op:
    """An op on the same values, which `complete` turns into one like this."""
    syntax = syntax_of(op.name)
    if syntax is None or syntax.completes is None:
        return op
    kept = {key: text for key, text in op.properties.items() if key not in syntax.implied}
    usual = Op(op.name, op.operands, op.results, kept)
    try:
        complete(usual)
    except Error:
        return op
    properties = {
        key: text
        for key, text in op.properties.items()
        if key not in syntax.implied or text != usual.properties.get(key)
    }
    blocks = [block for region in op.regions for block in region.blocks]
    is_usual = len(blocks) == 1 and same_body(blocks[0], usual.regions[0].blocks[0])
    regions = [] if is_usual else op.regions
    return Op(op.name, op.operands, op.results, properties, op.attributes, regions)


def add_flags(op: Op, flags: Collection[str]) -> None:
    """Sets those of the overflow and fastmath flags that the op can have."""
    syntax = syntax_of(op.name)
    for key, kind in syntax.properties.items() if syntax else ():
        if isinstance(kind, Flags) and (text := kind.among(flags)):
            op.properties[key] = text
