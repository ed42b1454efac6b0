"""One entry of a dialect file, and the description that it gives of a particular op."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, get_args

from egsink._dialects.back_end import BackEnd
from egsink._dialects.conditions import (
    CONDITION_PROPERTIES,
    CONDITIONS,
    element_of,
    is_set,
    is_tensor,
    keeps_shape,
    may_be_memory,
    words,
)
from egsink._dialects.description import (
    Conversion,
    Description,
    Effect,
    Meaning,
    Operation,
    RegionDescription,
    Role,
    Sort,
    Work,
)
from egsink._dialects.forms import properties_of
from egsink._dialects.scaling import Reduction, repetitions
from egsink._dialects.selection import MismatchError, Selection
from egsink._dialects.signatures import UNKNOWN, Signature
from egsink._forms import SEGMENTS, Form
from egsink_mlir import attributes
from egsink_mlir.ir import Op

UNKNOWN_EFFECTS: frozenset[Effect] = frozenset({"unknown"})
UNKNOWN_REGION = RegionDescription(isolated=True)
_LAYOUT_PROPERTIES = (SEGMENTS, "resultSegmentSizes")


@dataclass(frozen=True, eq=False)
class Entry:
    """The keys of an `[[op]]` table, which docs/dialects.md explains."""

    operands: int | None = None
    properties: frozenset[str] | None = None
    """None accepts any, as format 1 does."""
    values: tuple[tuple[str, frozenset[str]], ...] = ()
    effects: frozenset[Effect] = UNKNOWN_EFFECTS
    reads: Selection | None = None
    writes: Selection | None = None
    only_memrefs: bool = False
    access: Literal["load", "store"] | None = None
    access_if: tuple[str, ...] = ()
    returns: bool = False
    speculatable: tuple[str, ...] | None = None
    """The conditions under which it is, or None for never."""
    copyable: bool = False
    pinned: bool = False
    pinned_by: tuple[str, ...] = ()
    pinned_unless: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    promises: tuple[str, ...] = ()
    constant: bool = False
    stack: bool = False
    view_of: int | None = None
    global_symbol: str | None = None
    callee: str | None = None
    function: bool = False
    device: bool = False
    labels_block: bool = False
    affine_operands: Selection | None = None
    regions: RegionDescription | tuple[RegionDescription, ...] = UNKNOWN_REGION
    """One description for all regions, or one for each."""
    cost: float = 1.0
    cost_per: str | None = None
    reduction: Reduction | None = None
    fuses: bool = False
    elementwise: bool = False
    pointwise: bool = False
    role: Role | None = None
    work: Work = "cheap"
    takes: tuple[Sort, ...] = get_args(Sort)
    back_end: BackEnd | None = None
    """That of its file."""
    form: Form | None = None
    exclusive: bool = False
    allocation_scope: bool = False
    stays: bool = False
    keeps_address: bool = False
    distinct: bool = False
    undef: bool = False
    blank: bool = False
    padded: bool = False
    asserts: bool = False
    signature: Signature | None = None
    computes: Operation | Conversion | None = None
    on_bits: bool = True
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    predicate_key: str = "predicate"
    implied_key: str | None = None
    """A further property of a comparison, which its operands' type decides."""
    predicates: Mapping[str, str] = field(default_factory=dict)
    """The text of the property, by the name of each predicate."""
    variants: tuple[Entry, ...] = ()
    """The entry as it stands for each op that `means` lists. The first that fits an op counts."""
    means: str | None = None
    """In a variant, that op."""
    predicate_order: tuple[str, ...] = ()

    @cached_property
    def understood(self) -> frozenset[str]:
        listed = (*(self.properties or ()), *properties_of(self.form), *self._meaningful)
        return frozenset((*listed, *self._named, *_LAYOUT_PROPERTIES))

    @cached_property
    def _named(self) -> list[str]:
        """The properties that other keys name."""
        single = (
            self.global_symbol,
            self.callee,
            self.reduction.property if self.reduction else None,
        )
        listed = (*self.pinned_by, *self.pinned_unless, *self.promises, *dict(self.values))
        return [*listed, *filter(None, single)]

    @cached_property
    def _meaningful(self) -> frozenset[str]:
        """The properties that a meaning takes in."""
        predicate = filter(None, [self.predicate_key, self.implied_key] * bool(self.predicates))
        return frozenset((*self.flags, *predicate, *["value"] * (self.computes == "constant")))

    @cached_property
    def properties_read(self) -> tuple[str, ...]:
        """Those whose values `describe` looks at."""
        keys = [*self._named, *self.flags, *[self.predicate_key] * bool(self.predicates)]
        keys += (key for variant in self.variants for key in variant.properties_read)
        selections = (self.reads, self.writes, self.affine_operands)
        if any(selection and selection.segments for selection in selections):
            keys.append(SEGMENTS)
        conditions = (*self.access_if, *(self.speculatable or ()))
        if self.cost_per == "iteration" or any(name != "shapes-agree" for name in conditions):
            keys.extend(CONDITION_PROPERTIES)
        return tuple(keys)

    def describe(self, op: Op, base_cost: float | None) -> Description:
        """Raises `MismatchError` if the op does not fit. A `base_cost` replaces the entry's."""
        for variant in self.variants:
            if variant.signature is None or (variant.signature.fits(op) and variant.meaning_of(op)):
                return variant.describe(op, base_cost)
        access = self.access if _hold(self.access_if, op) else None
        self._check_shape(op, access)
        self._check_properties(op)
        meaning = self.meaning_of(op)
        count = repetitions(op, self.cost_per, self.reduction)
        effects, reads, writes = self._effects(op)
        harmless = self.returns and not effects
        speculatable = harmless and self.speculatable is not None and _hold(self.speculatable, op)
        promises = tuple(filter(op.get, self.promises))
        is_pointwise = self.pointwise or (self.signature or UNKNOWN).shape != "unknown"
        description = Description(
            effects=effects,
            reads=reads,
            writes=writes,
            access=access,
            padded=self.padded and access == "load",
            asserts=self.asserts and [value.type for value in op.operands + op.results] == ["i1"],
            returns=self.returns,
            speculatable=speculatable and not promises,
            promises=promises,
            copyable=self.copyable,
            constant=self.constant and harmless,
            stack=self.stack,
            view_of=self.view_of,
            global_symbol=_symbol(op, self.global_symbol) if self.distinct else None,
            is_call=self.callee is not None,
            callee=_symbol(op, self.callee),
            function=self.function,
            affine_operands=self.affine_operands.operands(op) if self.affine_operands else (),
            regions=self._regions(op),
            updates=self._updated_tensors(op),
            device=self.device,
            labels_block=self.labels_block,
            cost=(self.cost if base_cost is None else base_cost) * count,
            repetitions=count if self.cost_per else None,
            fuses=self.fuses,
            elementwise=self.elementwise,
            pointwise=is_pointwise and keeps_shape(op),
            form=None if effects else self.form,
            means=self.means,
            meaning=meaning,
            computes=self.computes if meaning or self._converts(op) else None,
            exclusive=self.exclusive,
            allocation_scope=self.allocation_scope,
            stays=self.stays,
            blank=self.blank,
            distinct=self.distinct,
            keeps_address=self.keeps_address,
            described=True,
        )
        if self._is_pinned_by_property(op):
            # The rest of the entry is about the plain form of the op.
            unknown = replace(description, effects=UNKNOWN_EFFECTS, reads=None, writes=None)
            return pin(replace(unknown, returns=False))
        return pin(description) if self.pinned else description

    def meaning_of(self, op: Op) -> Meaning | None:
        """None if the op has a property that no meaning takes in, such as a rounding mode."""
        flags = frozenset(flag for key in self.flags for flag in self._flags_in(op, key))
        if self.signature is None or not self._meaningful.issuperset(op.properties):
            return None
        bits = bool(op.operands) and element_of(op.operands[-1].type) == "i1"
        if not self.predicates:
            meaning = Meaning(self.means or op.name, 0, None, flags)
            return meaning if self.holds_for(None, bits=bits) else None
        text = "".join((op.get(self.predicate_key) or "").split())
        for variant, name in enumerate(self.predicate_order or self.predicates):
            if text and text == "".join(self.predicates.get(name, "").split()):
                meaning = Meaning(self.means or op.name, variant, name, flags)
                return meaning if self.holds_for(name, bits=bits) else None
        return None

    def holds_for(self, predicate: str | None, *, bits: bool) -> bool:
        """Whether its meaning holds with this predicate, on `i1` or on wider operands."""
        return self.on_bits or not bits or predicate in ("eq", "ne")

    def _converts(self, op: Op) -> bool:
        return self.computes in get_args(Conversion) and len(op.operands) == len(op.results) == 1

    def _is_pinned_by_property(self, op: Op) -> bool:
        return any(is_set(op, key) for key in self.pinned_by) or not all(
            any(fnmatchcase(attributes.string(op.get(key) or "") or "", each) for each in patterns)
            for key, patterns in self.pinned_unless.items()
        )

    def _flags_in(self, op: Op, key: str) -> Iterator[str]:
        """They are written by name, as the bits of a number, or as a bare property."""
        known = self.flags[key]
        for word in words(op.get(key) or ""):
            if word in ("unit", "true"):
                yield from known
            elif word in known:
                yield word
            elif len(word) < 10 and word.isdecimal() and not int(word) >> len(known):
                yield from (flag for bit, flag in enumerate(known) if int(word) >> bit & 1)
            elif word not in ("none", "false"):
                raise MismatchError(f"this value of '{key}'")

    def restrictions(self, op: Op) -> Description:
        """What still holds back an op that does not fit the entry."""
        try:
            affine = self.affine_operands.operands(op) if self.affine_operands else ()
        except MismatchError:
            affine = tuple(range(len(op.operands)))
        return Description(
            pinned=self.pinned or self._is_pinned_by_property(op),
            affine_operands=affine,
            device=self.device,
            labels_block=self.labels_block,
        )

    def _check_properties(self, op: Op) -> None:
        for key in op.properties if self.properties is not None else ():
            if key not in self.understood:
                raise MismatchError(f"the property '{key}'")
        for key, allowed in self.values:
            if not allowed.issuperset(words(op.get(key) or "")):
                raise MismatchError(
                    f"this value of '{key}'" if allowed else f"the property '{key}'"
                )

    def _updated_tensors(self, op: Op) -> tuple[int, ...]:
        if not (self.only_memrefs and self.writes and "write" in self.effects):
            return ()
        return tuple(k for k in self.writes.operands(op) if is_tensor(op.operands[k].type))

    def _check_shape(self, op: Op, access: str | None) -> None:
        operands, results = len(op.operands), len(op.results)
        if (
            self.operands not in (None, operands)
            or (self.constant and (operands or op.regions or results != 1))
            or (access == "load" and (operands < 1 + self.padded or results != 1))
            or (access == "store" and (operands < 2 or results))
            or (self.view_of is not None and (self.view_of >= operands or not results))
            or (self.function and len(op.regions) != 1)
        ):
            raise MismatchError

    def _effects(
        self, op: Op
    ) -> tuple[frozenset[Effect], tuple[int, ...] | None, tuple[int, ...] | None]:
        effects = self.effects
        reads = self._touched(op, self.reads) if "read" in effects else None
        writes = self._touched(op, self.writes) if effects & {"write", "free"} else None
        if reads == ():
            effects -= {"read"}
        if writes == ():
            effects -= {"write", "free"}
        return effects, reads or None, writes or None

    def _touched(self, op: Op, selection: Selection | None) -> tuple[int, ...] | None:
        if selection is None:
            return None
        picked = selection.operands(op)
        if self.only_memrefs:
            return tuple(index for index in picked if may_be_memory(op.operands[index].type))
        return picked

    def _regions(self, op: Op) -> tuple[RegionDescription, ...]:
        if isinstance(self.regions, RegionDescription):
            return (self.regions,) * len(op.regions)
        if len(self.regions) != len(op.regions):
            raise MismatchError
        return self.regions


def _hold(conditions: tuple[str, ...], op: Op) -> bool:
    return all(CONDITIONS[name](op) for name in conditions)


def _symbol(op: Op, key: str | None) -> str | None:
    text = op.get(key) if key else None
    if not text or not text.startswith("@"):
        return None
    return "@" + (attributes.string(text[1:]) or text[1:])


def pin(description: Description) -> Description:
    fixed = replace(description, pinned=True, speculatable=False, copyable=False, constant=False)
    fixed = replace(fixed, fuses=False, elementwise=False, padded=False, asserts=False)
    fixed = replace(fixed, pointwise=False)
    return replace(fixed, access=None, form=None, means=None, meaning=None, computes=None)
