"""What ops share when they differ only in operands and location.

An op that a rule builds goes through the same door as one of the input, so both get the same facts.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from egsink._analysis.identity import captured_values
from egsink._dataflow import attributes as parsed
from egsink._dataflow.bodies import Body, combining
from egsink._dataflow.shapes import IllShapedError, Request, can_infer, infer
from egsink._dataflow.types import TUPLE, Shape, Type, integer_bits, integer_range, type_named
from egsink._dialects.registry import Dialects
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op, Value

Number = int | float
REGIONS = "regions"
"""The key under which an op's bodies stand among its attributes."""
POINTWISE = frozenset(("pointwise", "compare", "select", "convert"))
CHEAP_WORK = frozenset(("add", "multiply", "cheap"))
TRANSCENDENTAL = frozenset(("exponential", "sine", "special"))
"""Both are sorts of `work`."""
VIEWS = frozenset(("broadcast", "reshape", "iota"))
"""Roles that cost nothing unless their result has to be stored."""
_MAX_SPLAT_TEXT = 200
_FLOAT_BITS = {"f16": (">e", 2), "bf16": (">f", 2), "f32": (">f", 4), "f64": (">d", 8)}
"""How to pack a number, and how many of the bytes to keep."""


@dataclass(eq=False)
class Kind:
    name: str
    role: str
    """One of the dialect's roles, `constant`, `other`, or that of a node which is no op."""
    type: Type = TUPLE
    template: Op = field(default_factory=lambda: Op(""))
    """An op of this kind."""
    operands: tuple[Type, ...] = ()
    results: tuple[Type, ...] = ()
    captured: tuple[Value, ...] = ()
    """The outer values that the template's regions read. A node has them behind its operands."""
    work: str = "cheap"
    is_pure: bool = True
    position: int = 0
    """That of a result."""

    @cached_property
    def values(self) -> dict[str, Any]:
        """Its properties and attributes, as rules see them."""
        op = self.template
        found = {
            key: parsed.value_of(text) for key, text in (op.properties | op.attributes).items()
        }
        if op.regions:
            found[REGIONS] = tuple(Body(region) for region in op.regions)
        return found

    def get(self, key: str, default: Any = ()) -> Any:
        return parsed.field_of(self.values, key, default)

    @cached_property
    def splat(self) -> Number | None:
        """The number that fills a constant."""
        text = self.template.get("value") if self.role == "constant" else None
        items = attributes.dense_elements(text) if text and len(text) < _MAX_SPLAT_TEXT else None
        return items[0] if items and len(items) == 1 else None

    @cached_property
    def is_matchable(self) -> bool:
        is_solid = all(each.element for each in self.operands + self.results)
        return self.is_pure and is_solid and not self.captured


class Kinds:
    def __init__(self, dialects: Dialects, pins: frozenset[str] = frozenset()) -> None:
        """An op with one of the `pins` among its attributes stays in its place."""
        self.dialects, self._pins = dialects, pins
        self._known: dict[Hashable, Kind] = {}

    def of(self, op: Op) -> Kind:
        key: tuple[object, ...] = (
            op.name,
            *[value.type for value in op.operands],
            None,
            *[value.type for value in op.results],
            *sorted(op.properties.items()),
            *sorted(op.attributes.items()),
        )
        if op.regions:
            captured = captured_values(op)
            key += (op,) if captured else tuple(Body(region) for region in op.regions)
        kind = self._known.get(key)
        if kind is None:
            kind = self._known[key] = self._new(op)
        return kind

    def _new(self, op: Op) -> Kind:
        facts, entry = self.dialects.describe(op), self.dialects.entry(op.name)
        operands, results = (
            tuple(type_named(v.type) for v in vs) for vs in (op.operands, op.results)
        )
        inside = map(self.dialects.describe, op.walk())
        is_pure = all(each.copyable and each.returns and not each.effects for each in inside)
        is_pure &= self._pins.isdisjoint(op.properties | op.attributes)
        is_solid = all(each.element for each in operands + results)
        role: str = (entry and is_pure and is_solid and entry.role) or "other"
        role = "convert" if role == "bitcast" else role
        if role in POINTWISE and any(each.shape not in ((), results[0].shape) for each in operands):
            role = "other"
        if role == "convert" and operands[0].shape != results[0].shape:
            role = "other"
        return Kind(
            op.name,
            "constant" if facts.constant else role,
            results[0] if len(results) == 1 else TUPLE,
            op,
            operands,
            results,
            tuple(captured_values(op)) if op.regions else (),
            entry.work if entry else "cheap",
            is_pure and bool(results),
        )

    def built(
        self,
        name: str,
        values: dict[str, Any],
        operands: Sequence[Type],
        shape: Shape | None = None,
        element: str | None = None,
    ) -> Kind:
        """Infers the result types, and raises `IllShapedError` if there are none."""
        key = (name, shape, element, *operands, *values.items())
        kind = self._known.get(key)
        if kind is None:
            kind = self._known[key] = self._spelled(name, Request(operands, values, shape, element))
        return kind

    def _spelled(self, name: str, request: Request) -> Kind:
        entry, values = self.dialects.entry(name), dict(request.values)
        if entry is None:
            raise IllShapedError("no dialect describes it")
        if REGIONS in values and request.operands:
            scalar = type_named(f"tensor<{request.operands[0].element}>")
            bodies = (combining(b, scalar) if isinstance(b, str) else b for b in values[REGIONS])
            values[REGIONS] = tuple(bodies)
        results = infer(entry.role, request._replace(values=values))
        op = Op(name, [Value(t.text) for t in request.operands], [Value(t.text) for t in results])
        op.regions = [body.region for body in values.pop(REGIONS, ())]
        for key in sorted(values):
            if key not in entry.understood:
                raise IllShapedError(f"it has no property '{key}'")
            op.properties[key] = parsed.text_of(values[key])
        kind = self.of(op)
        if not kind.is_pure:
            raise IllShapedError("it has effects, or an op in its body has")
        return kind

    def misfit(self, kind: Kind) -> str | None:
        """Why an op that was built elsewhere is ill-shaped, if its role can tell."""
        entry = self.dialects.entry(kind.name)
        if entry is None or not can_infer(entry.role) or not kind.is_matchable:
            return None
        first = kind.results[0]
        stated = (first.shape, first.element) if len(kind.results) == 1 else (None, None)
        try:
            infer(entry.role, Request(kind.operands, kind.values, *stated))
        except IllShapedError as error:
            return str(error)
        return None

    def constant(self, number: Number, element: str) -> Kind:
        """A scalar."""
        key = repr(number), element
        if key not in self._known:
            type = f"tensor<{element}>"
            value = {"value": f"dense<{_literal(number, element)}> : {type}"}
            self._known[key] = self.of(Op("stablehlo.constant", [], [Value(type)], value))
        return self._known[key]

    def part(self, role: str, type: Type = TUPLE, position: int = 0) -> Kind:
        """For a node that is no op by itself, such as a result or an argument."""
        key = role, type, position
        if key not in self._known:
            results = () if type is TUPLE else (type,)
            self._known[key] = Kind(role, role, type, results=results, position=position)
        return self._known[key]


def _literal(number: Number, element: str) -> str:
    if bits := integer_bits(element):
        if not math.isfinite(number) or number != int(number):
            raise IllShapedError(f"{number} is no integer")
        lowest = integer_range(element).start
        wrapped = (int(number) - lowest) % (1 << bits) + lowest
        return str(bool(wrapped)).lower() if bits == 1 else str(wrapped)
    if element.startswith("complex<") and math.isfinite(number):
        return f"({float(number):.17e},0.0)"
    if types.is_float(element) and math.isfinite(number):
        return f"{float(number):.17e}"
    if element not in _FLOAT_BITS:
        raise IllShapedError(f"{number} is no {element}")
    packing, kept = _FLOAT_BITS[element]
    return f"0x{struct.pack(packing, number)[:kept].hex().upper()}"
