"""What each op of a function does, with all that its regions hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from egsink._analysis.bodies import Body
from egsink._analysis.constants import Constants
from egsink._analysis.definitions import Definitions
from egsink._analysis.footprints import EVERYTHING, SHARED, Footprints
from egsink._analysis.termination import surely_ends
from egsink._dialects.back_end import BackEnd
from egsink._dialects.conditions import is_tensor
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink._dialects.vocabulary import Vocabulary, vocabulary_of
from egsink._forms import WhileLoop
from egsink_mlir.ir import Op
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH


class Effects(NamedTuple):
    reads: int = 0
    writes: int = 0
    ordered: bool = False
    """It keeps its place among the other ordered ops. Every op that writes is ordered."""
    needed: bool = False
    """Whether it runs can be seen, even if nothing uses its results."""
    returns: bool = True
    speculatable: bool = True
    copyable: bool = True
    pinned: bool = False
    stack: bool = False
    is_silent: bool = True
    """All that can be seen of it, besides memory, is whether it returns."""

    def plus(self, other: Effects) -> Effects:
        if other in (PURE, self):
            return self
        return Effects(
            self.reads | other.reads,
            self.writes | other.writes,
            self.ordered or other.ordered,
            self.needed or other.needed,
            self.returns and other.returns,
            self.speculatable and other.speculatable,
            self.copyable and other.copyable,
            self.pinned or other.pinned,
            self.stack or other.stack,
            self.is_silent and other.is_silent,
        )


PURE = Effects()
_PINNED_IN_PLACE = Effects(
    ordered=True, needed=True, speculatable=False, copyable=False, pinned=True, is_silent=False
)
_BARRIER = _PINNED_IN_PLACE._replace(reads=EVERYTHING, writes=EVERYTHING)
BARRIER_CALL = _BARRIER._replace(returns=False)
"""It may be convergent, or return twice."""
EXTERNAL_CALL = Effects(
    SHARED, SHARED, True, True, returns=False, speculatable=False, is_silent=False
)
_READS_ANYTHING = Effects(reads=EVERYTHING, speculatable=False)


class Arithmetic(NamedTuple):
    """What numbers are like. One e-graph knows only one answer."""

    index_width: int | None
    """None if rules are not to compute with `index`."""
    has_undef: bool
    back_end: BackEnd | None
    """With one, a number is a tensor of rank 0."""
    fast_math: frozenset[str]


@dataclass(frozen=True)
class Environment:
    """What is known around a function."""

    dialects: Dialects
    pin_attributes: frozenset[str] = frozenset()
    callees: Mapping[str, Effects] = field(default_factory=dict)
    """The effects of calling a function, by its symbol with the `@`."""
    unknown_call: Effects = EXTERNAL_CALL
    """The effects of calling anything else."""
    index_width: int = DEFAULT_INDEX_WIDTH
    depth: int = 0
    """How many regions lie around the function."""
    may_be_deallocated: bool = False
    """The module has buffers or tensors, and no loop of jumps, which deallocation would refuse."""
    own_dialects: tuple[str, ...] = ()
    """Those of the function as it came, the most used first, and then those of its callees."""
    module_dialects: frozenset[str] = frozenset()
    bodies: dict[str, Body] = field(default_factory=dict)
    constants: Mapping[str, Constants] = field(default_factory=dict)
    """By symbol, for the function itself and for those that it calls."""
    fast_math: frozenset[str] = frozenset()
    finite_loops: bool = False
    named: frozenset[str] = frozenset()
    """The symbols that rules name, and so may call."""
    signatures: Mapping[str, str] = field(default_factory=dict)
    """The types of those that this function may call without risk of a new recursion."""

    @property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_of(self.dialects, self.own_dialects, self.module_dialects)

    @property
    def arithmetic(self) -> Arithmetic:
        own = self.vocabulary
        return Arithmetic(self.index_width, own.has_undef, own.back_end, self.fast_math)


class FunctionEffects:
    def __init__(self, function: Op, environment: Environment) -> None:
        describe = environment.dialects.describe
        self.environment = environment
        self.descriptions = {op: describe(op) for op in function.walk() if op is not function}
        self.defined_by = Definitions(self.descriptions, environment.index_width)
        self.footprints = Footprints(function, self.descriptions)
        self._tensors_have_buffers = not environment.vocabulary.back_end and any(
            description.pinned and any(is_tensor(value.type) for value in op.operands + op.results)
            for op, description in self.descriptions.items()
        )
        self.own: dict[Op, Effects] = {}
        self.total: dict[Op, Effects] = {}
        # In reverse order of the text, an op comes after everything in its regions.
        for op, description in reversed(self.descriptions.items()):
            effects = self.own[op] = self._own_effects(op, description)
            total = self.with_regions(effects, op) if op.regions else effects
            self.total[op] = total._replace(stack=False) if description.allocation_scope else total

    def with_regions(self, effects: Effects, op: Op) -> Effects:
        for region in op.regions:
            for block in region.blocks:
                for inner in block.ops:
                    effects = effects.plus(self.total[inner])
        return effects

    def _own_effects(self, op: Op, description: Description) -> Effects:
        if description.pinned:
            effects = _BARRIER._replace(returns=description.returns)
        elif description.is_call:
            effects = self._call_effects(op, description)
        elif description.speculatable and description.copyable:
            effects = PURE
        else:
            effects = self._described_effects(op, description)
        if isinstance(description.form, WhileLoop):
            effects = self._loop_effects(op, description.form, effects)
        if self._tensors_have_buffers and any(is_tensor(value.type) for value in op.operands):
            effects = effects.plus(_READS_ANYTHING)
        pins = self.environment.pin_attributes
        if pins and not (pins.isdisjoint(op.attributes) and pins.isdisjoint(op.properties)):
            effects = effects.plus(_PINNED_IN_PLACE)
        return effects

    def _loop_effects(self, loop: Op, form: WhileLoop, endless: Effects) -> Effects:
        """A loop that ends is a value, unless it keeps its place to be uplifted there."""
        if surely_ends(loop, form, self.defined_by):
            if self.environment.vocabulary.counted_loop(like=loop.name):
                return endless._replace(needed=False)
        elif not self.environment.finite_loops or self.with_regions(PURE, loop).needed:
            return endless
        return endless._replace(ordered=False, needed=False, returns=True)

    def _call_effects(self, call: Op, description: Description) -> Effects:
        environment = self.environment
        callee = environment.callees.get(description.callee or "", environment.unknown_call)
        if callee.pinned:
            return callee
        return callee._replace(
            reads=self.footprints.of_call(call, callee.reads),
            writes=self.footprints.of_call(call, callee.writes),
            speculatable=False,
            copyable=callee.copyable and description.copyable,
        )

    def _described_effects(self, op: Op, description: Description) -> Effects:
        kinds = description.effects
        reads = writes = EVERYTHING if "unknown" in kinds else 0
        if "read" in kinds:
            reads |= self.footprints.of_operands(op, description.reads)
        if "write" in kinds or "free" in kinds:
            writes |= self.footprints.of_operands(op, description.writes)
        needed = bool(writes) or "output" in kinds or not description.returns
        if "allocate" in kinds:
            for result in op.results:
                writes |= self.footprints.of(result)
        return Effects(
            reads,
            writes,
            ordered=needed or "allocate" in kinds,
            needed=needed,
            returns=description.returns,
            speculatable=description.speculatable,
            copyable=description.copyable and not description.stack,
            stack=description.stack or not description.described,
            is_silent=kinds <= {"read", "write"},
        )
