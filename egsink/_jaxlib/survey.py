"""What a check needs to know of a StableHLO function before it runs it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from egsink._analysis.references import REFERENCE
from egsink._interpreter.symbols import Symbols, has_body
from egsink_mlir import types
from egsink_mlir.ir import Op

_SPLAT = re.compile(r"dense<(-?\d+(?:\.\d*(?:[eE][+-]?\d+)?)?)>")
_HOST_OPS = {f"stablehlo.{name}" for name in ("infeed", "outfeed", "send", "recv")}


class Survey(NamedTuple):
    inputs: list[str]
    """The types of its arguments."""
    landmarks: list[float]
    """Its constants and its sizes, around which conditions turn and indices leave their range."""
    has_loops: bool
    largest: int
    """The elements of its largest tensor."""

    @classmethod
    def of(cls, function: Op, symbols: Symbols) -> Survey:
        ops = [op for each in reached(function, symbols) for op in each.walk()]
        used = {value.type for op in ops for value in op.operands}
        shapes = [[n or 0 for n in each.shape or ()] for each in map(types.shaped, used) if each]
        splats = filter(None, (_SPLAT.match(op.get("value") or "") for op in ops))
        sizes = (float(size) for shape in shapes for size in shape)
        return cls(
            [value.type for value in function.regions[0].blocks[0].arguments],
            sorted({0.0, *(float(splat[1]) for splat in splats), *sizes}),
            any(op.name == "stablehlo.while" for op in ops),
            max(map(math.prod, shapes), default=0),
        )


def reached(start: Op, symbols: Symbols) -> list[Op]:
    """The op, and the functions that it may call."""
    found = [start]
    for caller in found:
        for op in caller.walk():
            texts = (*op.properties.values(), *op.attributes.values())
            for name in (n for text in texts if "@" in text for n in REFERENCE.findall(text)):
                callee = symbols.find(f"@{name}", op)
                if callee and has_body(callee) and callee not in found:
                    found.append(callee)
    return found


def obstacle(ops: Iterable[Op]) -> str | None:
    """Why XLA cannot run these ops by themselves, with the same result each time."""
    return next(filter(None, map(_obstacle, ops)), None)


def _obstacle(op: Op) -> str | None:
    if op.name in _HOST_OPS or "callback" in (op.get("call_target_name") or ""):
        return "it calls back into its host"
    if op.name == "stablehlo.rng":
        return "its random numbers have no key"
    counts = (op.get(f"mhlo.num_{what}") or "1 " for what in ("partitions", "replicas"))
    if not all(count.startswith("1 ") for count in counts):
        return "it runs on several devices"
    shapes = (types.shaped(value.type) for value in (*op.operands, *op.results))
    if any(each and (each.shape is None or None in each.shape) for each in shapes):
        return "it has dynamic shapes"
    return None
