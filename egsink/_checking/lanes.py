"""A vector, or a tensor that is too large to hold, is modelled by one of its elements, its lane.

A vector that is loaded from unlike cells keeps them all, so that storing it writes what was read.
Elementwise ops compute either exactly, so algebra on vectors is judged as on scalars. To all other
ops the value is an opaque token.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from random import Random

from egsink._checking.arbitrary import SPLAT, Arbitrary
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.plain import is_plain
from egsink._interpreter.scalars import Meaning, meaning_of
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import Datum, is_scalar, width_of
from egsink_mlir import types
from egsink_mlir.ir import Op, Value
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH


def lane_type(type: str) -> str | None:
    shaped = types.shaped(type)
    return (
        shaped.element if shaped and shaped.kind != "memref" and is_scalar(shaped.element) else None
    )


def token_of(lane: Datum, type: str) -> int:
    format = FORMATS.get(type)
    return int(format.to_bits(lane if lane == lane else math.nan) if format else lane)


def lane_of(value: Datum, type: str) -> Datum:
    """A scalar, or poison, is its own lane. Of several elements, it is the first."""
    if isinstance(value, Tensor):
        return value.at([0] * len(value.shape)) if value.data.size else None
    if kept := kept_elements(value):
        return kept[0]
    token = getattr(value, "token", None)
    if token is None:
        return value
    return FORMATS[type].from_bits(token) if type in FORMATS else token


def kept_elements(value: Datum) -> tuple[Datum, ...]:
    """Empty unless it is a vector of unlike elements."""
    return getattr(value, "elements", ())


def elements_of(value: Datum, type: str, count: int) -> Sequence[Datum]:
    known = value.items() if isinstance(value, Tensor) else kept_elements(value)
    return known if len(known) == count else [lane_of(value, type)] * count


def spread_lane(arbitrary: Arbitrary, source: Random, type: str) -> Datum:
    """Rarely the same twice, so that a difference survives a long chain of opaque ops."""
    if format := FORMATS.get(type):
        is_round = arbitrary.has_round_floats
        return arbitrary.number(source, type) if is_round else format.round(source.uniform(-4, 4))
    return source.getrandbits(width_of(type) or 1)


def lane_meaning(op: Op, computes: str | None, index_width: int) -> Meaning | None:
    """What an elementwise op, or a splat constant, computes from the lanes of its operands."""
    takes_scalars = computes in ("spread", "select")
    lanes = [
        value.type if takes_scalars and is_scalar(value.type) else lane_type(value.type)
        for value in op.operands
    ] + [lane_type(value.type) for value in op.results]
    if len(op.results) != 1 or not all(lanes) or not is_plain(op):
        return None
    *inputs, output = (Value(lane or "") for lane in lanes)
    scalar = dataclasses.replace(op, operands=inputs, results=[output])
    if op.name == "arith.constant":
        splat = SPLAT.fullmatch(op.get("value") or "")
        if splat is None:
            return None
        scalar.properties = {"value": splat[1]}
    return meaning_of(scalar, index_width) or _conversion(computes, inputs, output)


def _conversion(computes: str | None, inputs: list[Value], output: Value) -> Meaning | None:
    """Of what a dialect file says that an op computes, the cases that rules rely on."""
    if computes in ("spread", "convert") and inputs[0].type == output.type:
        return Meaning(lambda lane: lane)
    if computes == "convert" and inputs[0].type == "i1":
        return Meaning(float if output.type in FORMATS else int)
    if computes == "convert" and output.type in FORMATS and width_of(inputs[0].type):
        return meaning_of(Op("arith.sitofp", inputs, [output]), DEFAULT_INDEX_WIDTH)
    if computes == "not" and (width := width_of(output.type)):
        return Meaning(lambda lane: lane ^ (1 << width) - 1)
    return None
