"""A vector or tensor of numbers is modelled by one of its elements, its lane.

Elementwise ops compute the lane exactly, so algebra on vectors is judged as on scalars. To all
other ops it is an opaque token.
"""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Callable
from random import Random

from egsink._interpreter.floats import FORMATS
from egsink._interpreter.plain import is_plain
from egsink._interpreter.scalars import Meaning, meaning_of
from egsink._interpreter.values import Datum, is_scalar, width_of
from egsink_mlir import types
from egsink_mlir.ir import Op, Value

_SPLAT = re.compile(r"dense<(true|false|-?[0-9][\w.+-]*)> : .*")


def lane_type(type: str) -> str | None:
    shaped = types.shaped(type)
    return (
        shaped.element if shaped and shaped.kind != "memref" and is_scalar(shaped.element) else None
    )


def token_of(lane: Datum, type: str) -> int:
    format = FORMATS.get(type)
    return int(format.to_bits(lane if lane == lane else math.nan) if format else lane)


def spread_lane(source: Random, type: str) -> Datum:
    """Rarely the same twice, so that a difference survives a long chain of opaque ops."""
    if format := FORMATS.get(type):
        return format.round(source.uniform(-4, 4))
    return source.getrandbits(width_of(type) or 1)


def on_lanes(op: Op, wrap: Callable[[int], Datum], index_width: int) -> Meaning | None:
    """The meaning of an elementwise op, or of a splat constant. `wrap` makes a value of a token."""
    lanes = [lane_type(value.type) for value in (*op.operands, *op.results)]
    if len(op.results) != 1 or not all(lanes) or not is_plain(op):
        return None
    *inputs, output = (Value(lane or "") for lane in lanes)
    scalar = dataclasses.replace(op, operands=inputs, results=[output])
    if op.name == "arith.constant":
        splat = _SPLAT.fullmatch(op.get("value") or "")
        if splat is None:
            return None
        scalar.properties = {"value": splat[1]}
    meaning = meaning_of(scalar, index_width)
    if meaning is None:
        return None
    decoders = [FORMATS[v.type].from_bits if v.type in FORMATS else int for v in inputs]

    def run(*operands: Datum) -> Datum:
        pairs = zip(decoders, operands, strict=True)
        lane = meaning.apply(*(None if v is None else decode(v.token) for decode, v in pairs))
        return None if lane is None else wrap(token_of(lane, output.type))

    return Meaning(run, sees_poison=True)
