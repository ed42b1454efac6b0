"""Gives numbers to types, constants and kinds of op, and states what is known about each."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Hashable

from egsink._analysis import control
from egsink._analysis.effects import Effects
from egsink._analysis.footprints import widen
from egsink._dialects.description import Description
from egsink._terms.terms import INDEX, TUPLE, Kind, Role, Terms
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op, Value

FIRST_NUMBERED_TYPE = 100
PREDICATED = ("arith.cmpi", "arith.cmpf")
_SAFE_NAME = re.compile(r"[\w.]+", re.ASCII)
_FLAGS = frozenset(("overflowFlags", "fastmath", "isExact", "nonNeg"))
_DIVISIONS = re.compile(r"arith\.(div|rem|ceildiv|floordiv)[su]i|index\.(div|rem)[su]")
_MEMORY_EFFECTS = frozenset(("read", "write"))
_FOLDED_FLOATS = ("f16", "bf16", "f32", "f64")
_MAX_RECIPROCAL_EXPONENT = 14
"""Within this, a power of two and its reciprocal are normal numbers in every float type."""


def float_bits(value: float) -> int:
    """A float constant of any type is held as the bits of the equal `f64`."""
    return int(struct.unpack("q", struct.pack("d", value))[0])


def bits_float(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])


def is_selectable(type: str) -> bool:
    return bool(types.integer_width(type)) or types.is_float(type) or type.startswith("vector<")


class Catalog:
    def __init__(self, terms: Terms, index_width: int | None) -> None:
        """Without one width for all its functions, rules do not compute with `index`."""
        self._terms = terms
        self._index_width = index_width
        self._types: dict[str, int] = {}
        self._numbers: dict[Hashable, int] = {}
        self._kinds: dict[Hashable, Kind] = {}
        self.type_names: dict[int, str] = {}
        self.kinds: list[Kind] = []
        # Rules may introduce these.
        for name in ("i1", "i8", "i16", "i32", "i64", "index"):
            self.type(name)
        self.hold = self._add("hold", TUPLE, TUPLE, 0, self._number("hold"), Role.HOLD, None)
        for exponent in range(1, 63):
            terms.state("power-of-two", 1 << exponent, exponent)

    def type(self, text: str) -> int:
        number = self._types.get(text)
        if number is None:
            width = self._index_width if text == "index" else types.integer_width(text)
            is_small = bool(width and width <= 64)
            number = (
                INDEX if text == "index" else width if width and is_small else self._number(text)
            )
            if width and is_small:
                self._terms.state("integer", number, width)
            if is_small or text in _FOLDED_FLOATS:
                self._terms.state("has-zero", number)
            if text in _FOLDED_FLOATS:
                self._terms.state("float", number)
            if is_selectable(text):
                self._terms.state("selectable", number)
            self._types[text] = number
            self.type_names[number] = text
        return number

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, FIRST_NUMBERED_TYPE + len(self._numbers))

    def literal(self, op: Op, whole: int | None) -> tuple[int, int]:
        """The type and value of a constant op's term. An unreadable one has a type of its own."""
        type = op.results[0].type
        if not op.attributes:
            if whole is not None:
                return self.type(type), whole
            if op.name == "arith.constant" and (known := self.scalar(type, op.get("value") or "")):
                return known
        return self._number(
            (op.name, type, control.frozen(op.properties), control.frozen(op.attributes))
        ), 0

    def scalar(self, type: str, text: str) -> tuple[int, int] | None:
        """The type and value of an attribute that is a small integer or a finite float."""
        width = self._index_width if type == "index" else types.integer_width(type)
        if width and width <= 64 and (whole := attributes.integer(text)) is not None:
            return self.type(type), control.signed(whole, width)
        value = attributes.floating(text) if type in _FOLDED_FLOATS else None
        if value is None or not math.isfinite(value):
            return None
        mantissa, exponent = math.frexp(value)
        if abs(mantissa) == 0.5 and abs(exponent - 1) <= _MAX_RECIPROCAL_EXPONENT:
            self._terms.state(
                "reciprocal", self.type(type), float_bits(value), float_bits(1 / value)
            )
        return self.type(type), float_bits(value)

    def kind(
        self,
        op: Op,
        operands: list[Value],
        description: Description,
        effects: Effects,
        *,
        stays: bool = False,
        fate: Hashable = None,
    ) -> Kind:
        """The kind of an op whose regions, if any, are carried as they are.

        Ops that differ only in `fate` are equal, but are kept apart.
        """
        key = (
            op.name,
            op.results[0].type if len(op.results) == 1 else tuple([r.type for r in op.results]),
            tuple([operand.type for operand in operands]),
            control.frozen(op.properties) if op.properties else (),
            control.frozen(op.attributes) if op.attributes else (),
            control.structure(op, operands) if op.regions else (),
            effects,
            stays,
            fate,
        )
        kind = self._kinds.get(key)
        if kind is None:
            kind = self._kinds[key] = self._new_kind(op, key, description, effects, stays)
        return kind

    def _new_kind(
        self, op: Op, key: Hashable, description: Description, effects: Effects, stays: bool
    ) -> Kind:
        role = Role.STATEMENT if effects.ordered else Role.LOAD if effects.reads else Role.VALUE
        single = len(op.results) == 1 and role is not Role.STATEMENT
        type = self.type(op.results[0].type) if single else TUPLE
        operand_type = self.type(op.operands[-1].type) if op.operands else type
        properties = set(op.properties)
        variant = 0
        if op.name in PREDICATED:
            variant = attributes.integer(op.get("predicate") or "") or 0
            properties.discard("predicate")
        readable = role is Role.VALUE and single and not op.regions and not stays
        readable = readable and _SAFE_NAME.fullmatch(op.name) is not None
        bare = (op.name, type, operand_type, variant)
        if readable and not properties and not op.attributes and bare not in self._kinds:
            kind = self._kinds[bare] = self._add(*bare, 0, role, op)
        else:
            name = op.name if _SAFE_NAME.fullmatch(op.name) else "op"
            kind = self._add(name, type, operand_type, variant, self._number(key), role, op)
            if (
                readable
                and not op.attributes
                and _FLAGS.issuperset(properties)
                and op.name.startswith(("arith.", "index."))
            ):
                twin = self._add(*bare, 0, role, None)
                self._terms.state("without-attributes", kind.id, twin.id)
        kind.copyable = effects.copyable
        if not stays and not effects.pinned:
            self._state_effects(kind, op, description, effects)
        return kind

    def _state_effects(
        self, kind: Kind, op: Op, description: Description, effects: Effects
    ) -> None:
        state = self._terms.state
        kind.movable = True
        is_simple = not op.results and not op.regions
        if effects.copyable:
            state("copyable", kind.id)
        if kind.role is Role.VALUE:
            state("effect-free", kind.id)
            kind.speculatable = effects.speculatable
            if effects.speculatable:
                state("speculatable", kind.id)
            if _DIVISIONS.fullmatch(op.name):
                state("divides", kind.id)
            if "nsw" in op.properties.get("overflowFlags", ""):
                state("no-signed-wrap", kind.id)
        elif kind.role is Role.LOAD:
            cell = self._cell_format(op, op.results[0], 0) if description.access else None
            state("loads", kind.id, cell or kind.attributes, widen(effects.reads))
        elif description.effects <= _MEMORY_EFFECTS and effects.returns and is_simple:
            state("only-writes", kind.id, widen(effects.writes))
        if description.access == "store":
            cell = self._cell_format(op, op.operands[0], 1)
            state("stores", kind.id, cell, widen(effects.writes))

    def _cell_format(self, op: Op, content: Value, base: int) -> int:
        dialect = op.name.partition(".")[0]
        memory = op.operands[base].type
        # A load with attributes is replaced only by one that has the same.
        marks = control.frozen(op.attributes) if op.results else ()
        number = self._number(("cell", dialect, content.type, memory, op.get("map"), marks))
        shaped = types.shaped(memory)
        if dialect == "memref" and shaped is not None and shaped.layout is None:
            self._terms.state("indexed", number)
        return number

    def region_kind(self, op: Op, role: Role, *, readable: bool = True) -> Kind:
        """A kind of its own, for a terminator or an op whose regions are lowered."""
        name = op.name if readable and _SAFE_NAME.fullmatch(op.name) else "op"
        return self._add(name, TUPLE, TUPLE, 0, self._number(op), role, op)

    def alias(self, type: int) -> Kind:
        kind = self._kinds.get(key := ("alias", type))
        if kind is None:
            kind = self._kinds[key] = self._add("alias", type, type, 0, 0, Role.HOLD, None)
        return kind

    def jump_kind(self, target: int) -> Kind:
        kind = self._kinds.get(key := ("cf.br", target))
        if kind is None:
            kind = self._add("cf.br", TUPLE, TUPLE, target, 0, Role.TERMINATOR, None)
            self._kinds[key] = kind
        return kind

    def _add(
        self,
        name: str,
        type: int,
        operand_type: int,
        variant: int,
        number: int,
        role: Role,
        template: Op | None,
    ) -> Kind:
        kind = Kind(len(self.kinds), name, type, operand_type, variant, number, role, template)
        self.kinds.append(kind)
        self._terms.state("input-kind", kind.id, name, type, operand_type, variant, number)
        return kind
