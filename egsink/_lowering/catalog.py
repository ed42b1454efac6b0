"""Gives numbers to types, constants and kinds of op, and states what is known about each."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import NamedTuple

from egsink._analysis.effects import Arithmetic, Effects
from egsink._analysis.footprints import widen
from egsink._analysis.identity import frozen, is_plain, structure
from egsink._base.flags import FAST_MATH, bits_of
from egsink._dialects.back_end import unwrapped, wrapped
from egsink._dialects.conditions import element_of, is_dynamic, is_selectable, is_tensor
from egsink._dialects.description import Description
from egsink._forms import signed
from egsink._lowering.cells import CellFormats
from egsink._lowering.spellings import Spellings
from egsink._terms.data import UNREADABLE
from egsink._terms.terms import FLOAT_TYPES, INDEX, TUPLE, Kind, Role, Terms, float_bits
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op, Value

FIRST_NUMBERED_TYPE = 100
JUMP, CHOICE = "jump", "conditional-jump"
"""The names of the kinds of a jump, and of the choice among several."""
YIELD = "yield"
"""That of the kind which ends the body of a loop that a rule has built."""
_SAFE_NAME = re.compile(r"[\w.]+", re.ASCII)
_SPLAT = re.compile(r"dense<([-+.\w]+)> : (.+)")
_MEMORY_EFFECTS = frozenset(("read", "write"))
_ADDRESS_PROPERTIES = frozenset(("map", "operandSegmentSizes"))
_MAX_RECIPROCAL_EXPONENT = 14
"""Within this, a power of two and its reciprocal are normal numbers in every float type."""


class Traits(NamedTuple):
    """What is known of an op beyond its text."""

    description: Description
    effects: Effects
    stays: bool
    fate: Hashable
    """Ops that differ only in this are equal, but are kept apart."""
    is_own_spelling: bool
    """Whether a new op with its meaning would be this op."""


class Catalog:
    def __init__(self, terms: Terms, arithmetic: Arithmetic, named: Collection[str]) -> None:
        """Rules read the `named`."""
        self._terms = terms
        self._index_width, self._has_undef, self._back_end, self._fast_math = arithmetic
        self._named = named
        self._types: dict[str, int] = {}
        self._numbers: dict[Hashable, int] = {}
        self._cells = CellFormats(terms, self._number, self._index_width)
        self._kinds: dict[Hashable, Kind] = {}
        self.type_names: dict[int, str] = {}
        self.kinds: list[Kind] = []
        self.plain_kinds: dict[str, list[Kind]] = {}
        """By name, those that a rule of format 1 can build too."""
        self.spellings = Spellings(terms, named, self._element)
        # Rules may introduce these.
        for name in ("i1", "i8", "i16", "i32", "i64", "index"):
            self.type(wrapped(name) if self._back_end and name != "index" else name)
        for name in (name for name in FLOAT_TYPES if f'"{name}"' in named):
            terms.state("type-named", self._element(name), name)
        for flag in sorted(self._fast_math):
            terms.state("fast-math", flag)
        terms.state("granted-flags", bits_of(self._fast_math) or 0)
        if self._back_end and not self._back_end.poison:
            terms.state("never-poison", 1)
        self.hold = self._add("hold", TUPLE, TUPLE, 0, self._number("hold"), Role.HOLD, None)
        for exponent in range(1, 63):
            terms.state("power-of-two", 1 << exponent, exponent)

    def type(self, text: str) -> int:
        number = self._types.get(text)
        if number is None:
            scalar = self._as_scalar(text)
            width = self._small_width(scalar)
            if self._back_end and scalar:
                number = width or self._number(text)
                self.spellings.state_shape(number, "tensor", [], number)
            elif text == "index":
                number = INDEX
            else:
                number = width or self.spellings.shaped_type(text) or self._number(text)
            if width:
                self._terms.state("integer", number, width)
            facts = {
                "never-undef": width and not self._has_undef,
                "has-zero": self.has_zero(text),
                "float": scalar in FLOAT_TYPES,
                "splat-zero": element_of(text) in FLOAT_TYPES and not is_dynamic(text),
                "selectable": self.is_selectable(text),
            }
            for relation in (relation for relation, holds in facts.items() if holds):
                self._terms.state(relation, number)
            self._types[text] = number
            self.type_names[number] = text
        return number

    def _element(self, text: str) -> int:
        """The number of a type, which under a back end is that of its tensor if it is a scalar."""
        is_number = types.is_float(text) or types.integer_width(text.lstrip("su"))
        return self.type(wrapped(text) if self._back_end and is_number else text)

    def has_zero(self, type: str) -> bool:
        scalar = self._as_scalar(type)
        return bool(self._small_width(scalar)) or scalar in FLOAT_TYPES

    def is_selectable(self, type: str) -> bool:
        return is_tensor(type) if self._back_end else is_selectable(type)

    def _as_scalar(self, type: str) -> str:
        """Under a back end, rules take a tensor of rank 0 for a number, and nothing else."""
        if not self._back_end:
            return type
        return "" if unwrapped(type) == type else unwrapped(type)

    def _small_width(self, scalar: str) -> int | None:
        if scalar == "index":
            width = None if self._back_end else self._index_width
        else:
            width = types.integer_width(scalar)
        return width if width and width <= 64 else None

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, FIRST_NUMBERED_TYPE + len(self._numbers))

    def literal(self, op: Op, text: str | None) -> tuple[int, int]:
        """The type and value of a constant op's term. That of a splat is its element's."""
        type = op.results[0].type
        if text and not op.attributes:
            if known := self.scalar(type, text):
                return known
            splat, element = _SPLAT.fullmatch(op.get("value") or ""), element_of(type)
            scalar = wrapped(element) if self._back_end else element
            if splat and (known := self.scalar(scalar, f"{splat[1]} : {element}")):
                return self.type(type), known[1]
        key = op.name, type, frozen(op.properties), frozen(op.attributes)
        return UNREADABLE + self.type(type), self._number(key)

    def scalar(self, type: str, text: str) -> tuple[int, int] | None:
        """The type and value of an attribute that is a small integer or a finite float."""
        width = self._small_width(scalar := self._as_scalar(type))
        if width and (whole := attributes.integer(text)) is not None:
            return self.type(type), signed(whole, width)
        value = attributes.floating(text) if scalar in FLOAT_TYPES else None
        if value is None or not math.isfinite(value):
            return None
        mantissa, exponent = math.frexp(value)
        if abs(mantissa) == 0.5 and abs(exponent - 1) <= _MAX_RECIPROCAL_EXPONENT:
            self._terms.state(
                "reciprocal", self.type(type), float_bits(value), float_bits(1 / value)
            )
        return self.type(type), float_bits(value)

    def kind(self, op: Op, operands: list[Value], traits: Traits) -> Kind:
        """The kind of an op whose regions, if any, are carried as they are."""
        key = (
            op.name,
            op.results[0].type if len(op.results) == 1 else tuple([r.type for r in op.results]),
            tuple([operand.type for operand in operands]),
            frozen(op.properties) if op.properties else (),
            frozen(op.attributes) if op.attributes else (),
            structure(op, operands) if op.regions else (),
            *traits[1:],
        )
        kind = self._kinds.get(key)
        if kind is None:
            kind = self._kinds[key] = self._new_kind(op, key, traits)
            if kind.role is Role.LOAD and traits.description.distinct:
                self._state_speculated(kind, op, operands, traits)
        return kind

    def _state_speculated(self, kind: Kind, op: Op, operands: list[Value], traits: Traits) -> None:
        """Anything that a load states besides its address may be a promise."""
        facts = traits.description
        properties, attributes = (
            {key: text for key, text in holder.items() if key not in facts.promises}
            for holder in (op.properties, op.attributes)
        )
        plain = replace(op, properties=properties, attributes=attributes)
        if is_plain(plain) and properties.keys() <= _ADDRESS_PROPERTIES:
            self._terms.state("speculated-as", kind.id, self.kind(plain, operands, traits).id)

    def _new_kind(self, op: Op, key: Hashable, traits: Traits) -> Kind:
        description, effects, stays, fate, is_own_spelling = traits
        role = Role.STATEMENT if effects.ordered else Role.LOAD if effects.reads else Role.VALUE
        single = len(op.results) == 1 and role is not Role.STATEMENT
        type = self.type(op.results[0].type) if single else TUPLE
        operand_type = self.type(op.operands[-1].type) if op.operands else type
        meaning = description.meaning
        name, variant = meaning[:2] if meaning else (op.name, 0)
        is_readable = role is Role.VALUE and single and not (op.regions or op.attributes or stays)
        if not _SAFE_NAME.fullmatch(name):
            name, is_readable = "op", False
        is_exact = (is_own_spelling and not fate) if meaning else not op.properties
        bare, flags = (name, type, operand_type, variant), bits_of(meaning.flags if meaning else ())
        if is_readable and is_exact and flags is not None and (*bare, flags) not in self._kinds:
            kind = self._add(*bare, -flags, role, None if meaning and not flags else op)
            self._kinds[*bare, flags] = kind
            self.plain_kinds.setdefault(name, []).append(kind)
        else:
            kind = self._add(*bare, self._number(key), role, op)
        if kind.attributes and is_readable and meaning and not fate:
            self._terms.state("without-attributes", kind.id, self._add(*bare, 0, role, None).id)
        if not stays and not effects.pinned:
            # The facts of a call depend on its module, and those of a load on its operands.
            is_placed = description.is_call or description.affine_operands or fate
            is_shared = role is Role.VALUE and effects.copyable and not is_placed
            self.spellings.state_op(kind, op, description, is_shared=is_shared)
        kinds = [kind]
        is_asked_for = name != op.name and f'"{op.name}"' in self._named
        if is_asked_for and is_readable and meaning and not (meaning.flags or meaning.predicate):
            kinds.append(self._add(op.name, type, operand_type, 0, 0, role, op))
            self._terms.state("also-named", kind.id, kinds[1].id)
        for each in kinds:
            each.copyable, each.computes = effects.copyable, description.computes
            if not stays and not effects.pinned:
                self._state_effects(each, op, description, effects)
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
            if description.computes == "divide":
                state("divides", kind.id)
            if description.meaning:
                self._state_flags(kind, op, description.meaning.flags)
            if description.computes in ("spread", "convert") and is_plain(op):
                relation = "spreads" if description.computes == "spread" else "converts"
                state(relation, kind.id, kind.type, kind.operand_type)
            if description.computes == "not" and is_plain(op):
                state("negates", kind.id, kind.type)
        elif kind.role is Role.LOAD:
            cell = self._cell_format(op, description) if description.access else None
            state("loads", kind.id, cell or kind.attributes, widen(effects.reads))
        elif description.effects <= _MEMORY_EFFECTS and effects.returns and is_simple:
            state("only-writes", kind.id, widen(effects.writes))
        if description.blank and description.effects == {"allocate"}:
            state("gives-blank", kind.id)
        if description.asserts and is_plain(op):
            state("asserts", kind.id)
        if description.access == "store":
            cell = self._cell_format(op, description)
            state("stores", kind.id, cell, widen(effects.writes))

    def _state_flags(self, kind: Kind, op: Op, flags: frozenset[str]) -> None:
        if any(types.is_float(element_of(value.type)) for value in op.operands + op.results):
            flags |= FAST_MATH if "fast" in flags else self._fast_math
        for flag in sorted(flags):
            self._terms.state("has-flag", kind.id, flag if _SAFE_NAME.fullmatch(flag) else "other")
        if flags and is_plain(op):
            self._terms.state("plain-op", kind.id)

    def _cell_format(self, op: Op, description: Description) -> int:
        content, base = (*op.results, *op.operands)[:2]
        # A load with attributes is replaced only by one that has the same.
        marks = frozen(op.attributes) if op.results else ()
        number, is_new = self._cells.number(op, description, content.type, base.type, marks)
        if is_new and (self.is_selectable(content.type) or not types.shaped(content.type)):
            self._terms.state("cell-type", number, self.type(content.type))
        return number

    def region_kind(self, op: Op, role: Role, name: str | None = None) -> Kind:
        """A kind of its own, for a terminator or an op whose regions are lowered."""
        name = name or (op.name if _SAFE_NAME.fullmatch(op.name) else "op")
        return self._add(name, TUPLE, TUPLE, 0, self._number(op), role, op)

    def alias(self, type: int) -> Kind:
        kind = self._kinds.get(key := ("alias", type))
        if kind is None:
            kind = self._kinds[key] = self._add("alias", type, type, 0, 0, Role.HOLD, None)
        return kind

    def jump_kind(self, target: int) -> Kind:
        kind = self._kinds.get(key := (JUMP, target))
        if kind is None:
            kind = self._add(JUMP, TUPLE, TUPLE, target, 0, Role.TERMINATOR, None)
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
