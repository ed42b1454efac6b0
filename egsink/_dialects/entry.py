"""One entry of a dialect file, and the description that it gives of a particular op."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from egsink._dialects.conditions import (
    CONDITIONS,
    MAP_PROPERTIES,
    is_set,
    is_tensor,
    may_be_memory,
    words,
)
from egsink._dialects.description import Description, Effect, RegionDescription
from egsink._dialects.scaling import Reduction, repetitions
from egsink._dialects.selection import SEGMENTS, MismatchError, Selection
from egsink_mlir import attributes
from egsink_mlir.ir import Op

UNKNOWN_EFFECTS: frozenset[Effect] = frozenset({"unknown"})
UNKNOWN_REGION = RegionDescription(isolated=True)
_LAYOUT_PROPERTIES = (SEGMENTS, "resultSegmentSizes")


@dataclass(frozen=True)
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

    @cached_property
    def understood(self) -> frozenset[str]:
        named = (*self.pinned_by, self.global_symbol, self.callee, *dict(self.values))
        return frozenset((*(self.properties or ()), *filter(None, named), *_LAYOUT_PROPERTIES))

    @cached_property
    def properties_read(self) -> tuple[str, ...]:
        """Those whose values `describe` looks at."""
        keys = [*self.pinned_by, *filter(None, (self.global_symbol, self.callee))]
        keys += dict(self.values)
        selections = (self.reads, self.writes, self.affine_operands)
        if any(selection and selection.segments for selection in selections):
            keys.append(SEGMENTS)
        conditions = (*self.access_if, *(self.speculatable or ()))
        if self.cost_per == "iteration" or any(name != "shapes-agree" for name in conditions):
            keys.extend(MAP_PROPERTIES)
        return tuple(keys)

    def describe(self, op: Op, base_cost: float) -> Description:
        """Raises `MismatchError` if the op is not shaped as the entry expects."""
        self._check_shape(op)
        self._check_properties(op)
        effects, reads, writes = self._effects(op)
        harmless = self.returns and not effects
        speculatable = harmless and self.speculatable is not None and _hold(self.speculatable, op)
        description = Description(
            effects=effects,
            reads=reads,
            writes=writes,
            access=self.access if _hold(self.access_if, op) else None,
            returns=self.returns,
            speculatable=speculatable,
            copyable=self.copyable,
            constant=self.constant and harmless,
            stack=self.stack,
            view_of=self.view_of,
            global_symbol=_symbol(op, self.global_symbol),
            is_call=self.callee is not None,
            callee=_symbol(op, self.callee),
            function=self.function,
            affine_operands=self.affine_operands.operands(op) if self.affine_operands else (),
            regions=self._regions(op),
            updates=self._updated_tensors(op),
            device=self.device,
            labels_block=self.labels_block,
            cost=base_cost * repetitions(op, self.cost_per, self.reduction),
            described=True,
        )
        if any(is_set(op, key) for key in self.pinned_by):
            # The rest of the entry is about the plain form of the op.
            unknown = replace(description, effects=UNKNOWN_EFFECTS, reads=None, writes=None)
            return pin(replace(unknown, returns=False))
        return pin(description) if self.pinned else description

    def restrictions(self, op: Op) -> Description:
        """What still holds back an op that does not fit the entry."""
        try:
            affine = self.affine_operands.operands(op) if self.affine_operands else ()
        except MismatchError:
            affine = tuple(range(len(op.operands)))
        return Description(
            pinned=self.pinned or any(is_set(op, key) for key in self.pinned_by),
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

    def _check_shape(self, op: Op) -> None:
        operands, results = len(op.operands), len(op.results)
        if (
            self.operands not in (None, operands)
            or (self.constant and (operands or op.regions or results != 1))
            or (self.access == "load" and (operands < 1 or results != 1))
            or (self.access == "store" and (operands < 2 or results))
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
    return replace(
        description, pinned=True, access=None, speculatable=False, copyable=False, constant=False
    )
