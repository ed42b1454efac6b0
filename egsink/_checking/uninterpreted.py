"""Stand-in meanings for ops that the interpreter lacks, as free as their descriptions allow.

An op with visible effects joins the trace. Any other may be moved, merged or dropped, so it stays
out of the trace, and what it gives and writes is a hash of its operands and of what it reads.
"""

from __future__ import annotations

import dataclasses
import hashlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence

from egsink._base.flags import FLAG_PROPERTIES
from egsink._checking.arrays import is_uniform, key_of
from egsink._checking.lanes import elements_of, kept_elements, lane_meaning, lane_of, lane_type
from egsink._checking.outcome import POISONED, Background, Seen, changed_cells
from egsink._checking.world import Opaque, World
from egsink._dialects.conditions import element_of
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink._interpreter.faults import Undefined, Unsupported
from egsink._interpreter.fingerprint import blocks_of, fingerprint, outer_uses
from egsink._interpreter.layouts import is_memref, layout_of
from egsink._interpreter.memory import Buffer, Cells, View
from egsink._interpreter.scalars import Meaning
from egsink._interpreter.tensors.kernels import ELEMENTS_PER_STEP, one_by_one
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import MAX_DECIMAL_BITS, Datum, is_scalar, parse_scalar
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op

_COMMUTATIVE = frozenset(
    f"arith.{name}"
    for name in (
        *("addi", "muli", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui"),
        *("addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"),
    )
)


def stand_in(
    op: Op, dialects: Dialects, world: Callable[[], World], index_width: int
) -> tuple[Meaning, Model | None]:
    """The op's meaning in whichever world is current, and the model that it may use for that.

    It applies to `outer_uses(op)`.
    """
    description = _with_regions(op, dialects)
    if description.constant and len(op.results) == 1 and is_scalar(op.results[0].type):
        text = op.get("value") or ""
        if attributes.integer(text) is not None or attributes.floating(text) is not None:
            value = parse_scalar(text, op.results[0].type, index_width)
            return Meaning(lambda *_: value), None
    model, on_lanes = Model(op, description), lane_meaning(op, description.computes, index_width)

    def modelled(*operands: Datum) -> Datum:
        results = model.run(world(), operands)
        return results[0] if len(results) == 1 else results

    if on_lanes is None:
        return Meaning(modelled, sees_poison=True), model
    type, lanes = op.results[0].type, [element_of(value.type) for value in op.operands]

    def elementwise(*operands: Datum) -> Datum:
        tensors = [value for value in operands if isinstance(value, Tensor)]
        if description.computes in ("convert", "not") and tensors and world().holds(type):
            element = world().sized(element_of(type))
            return one_by_one(on_lanes, [element], world().charge_tensors)(*tensors)[0]
        if not all(map(is_uniform, tensors)):
            return modelled(*operands)
        count = max((len(kept_elements(value)) for value in operands), default=0)
        if count and (description.computes != "spread" or op.operands[0].type == type):
            world().charge(count)
            columns = map(elements_of, operands, lanes, itertools.repeat(count))
            return world().of_elements([*map(on_lanes.apply, *columns)], type)
        return world().of_lane(on_lanes.apply(*map(lane_of, operands, lanes)), type)

    return Meaning(
        elementwise, sees_poison=True
    ), model if description.computes == "spread" else None


def _with_regions(op: Op, dialects: Dialects) -> Description:
    """The op's description, widened by what its regions do."""
    description = dialects.describe(op)
    if not all(region.isolated for region in description.regions):
        raise Unsupported(f"the regions of {op.name}")
    inner = [dialects.describe(child) for block in blocks_of(op) for child in block.ops[:-1]]
    effects = frozenset().union(*(facts.effects for facts in inner))
    if effects:
        description = dataclasses.replace(description, reads=None, writes=None)
    return dataclasses.replace(
        description,
        effects=description.effects | effects,
        returns=description.returns and all(facts.returns for facts in inner),
        pinned=description.pinned or any(facts.pinned for facts in inner),
    )


def _key(value: Datum) -> object:
    if isinstance(value, Tensor):
        return key_of(value)
    if isinstance(value, View):
        return value.offset, value.sizes, value.strides
    if None in kept_elements(value):
        return None
    plain = value.token if isinstance(value, Opaque) else value
    # Keys are hashed as text, and Python limits the digits of a decimal.
    return hex(plain) if isinstance(plain, int) and plain.bit_length() > MAX_DECIMAL_BITS else plain


def digest_of(values: Sequence[Datum]) -> int | None:
    """A number above 0 that stands for all the values, or None if one is poison."""
    keys = [*map(_key, values)]
    return (
        None if None in keys else int(hashlib.sha256(ascii(keys).encode()).hexdigest()[:15], 16) + 1
    )


def _contents_key(buffer: Buffer) -> object:
    """None if poison was written."""
    background = buffer.cells.background
    changed = {ascii(position): _key(value) for position, value in changed_cells(buffer.cells)}
    if background is POISONED or None in changed.values():
        return None
    return background.label if isinstance(background, Background) else "", sorted(changed.items())


class Model:
    """Runs an op by its description alone."""

    def __init__(self, op: Op, description: Description) -> None:
        self.op = op
        self.description = description
        self.operands = outer_uses(op)
        self.name = f"{op.name} {description.callee}" if description.callee else op.name
        # An op whose flags were dropped is still the same op.
        kept = {key: text for key, text in op.properties.items() if key not in FLAG_PROPERTIES}
        marks = {key: text for key, text in op.attributes.items() if key not in FLAG_PROPERTIES}
        self.code = fingerprint(dataclasses.replace(op, properties=kept, attributes=marks))
        self.is_pure = description.returns and not description.effects and not description.pinned

    def run(self, world: World, operands: Sequence[Datum]) -> list[Datum]:
        facts = self.description
        if "unknown" in facts.effects or facts.pinned:
            return self.trace(world, operands, [], touches_memory=True)
        if facts.access:
            return self.access(world, operands)
        digest = self.digest(world, operands)
        if facts.effects & {"write", "free"}:
            for index, buffer in enumerate(self.buffers(world, operands, facts.writes)):
                if digest is None:
                    buffer.cells = Cells(POISONED)
                else:
                    world.overwrite(buffer, (digest, index))
        if "output" in facts.effects or not facts.returns:
            read = [Seen(digest, "")] if "read" in facts.effects else []
            return self.trace(world, operands, read, touches_memory=False)
        world.outcome.applied.add((self.op.name, digest))
        if self.is_pure:
            world.outcome.computed.setdefault(self.code, Counter())[digest] += 1
        if self.traps(world, operands):
            raise Undefined(f"{self.op.name} is not speculatable, and is taken to fail on 0")
        return [self.result(world, operands, digest, n) for n in range(len(self.op.results))]

    def trace(
        self, world: World, operands: Sequence[Datum], read: list[Seen], touches_memory: bool
    ) -> list[Datum]:
        seen = world.see(operands, (value.type for value in self.operands))
        position = world.record(self.name, self.code, seen + read, touches_memory)
        if not self.description.returns:
            world.maybe_halt(self.name, position)
        # Not a function of the operands: where those are poison, the other run's may differ.
        results = enumerate(self.op.results)
        return [world.incoming(value.type, self.name, position, n) for n, value in results]

    def traps(self, world: World, operands: Sequence[Datum]) -> bool:
        """Zero is the one operand that no optimizer can prove safe: it may be a divisor."""
        if self.description.speculatable or self.description.effects or self.op.regions:
            return False
        is_zero = bool(operands) and isinstance(operands[-1], int) and operands[-1] == 0
        return is_zero and world.arbitrary.source("traps").random() < 0.3

    def access(self, world: World, operands: Sequence[Datum]) -> list[Datum]:
        is_store = self.description.access == "store"
        base, *indices = operands[is_store : -1 if self.description.padded else None]
        type = (self.op.operands if is_store else self.op.results)[0].type
        if base is None or None in map(_key, indices):
            raise Undefined("access to a poison address")
        if isinstance(base, Opaque):
            position: object = (_key(base), *map(_key, indices), type)
        elif isinstance(base, View) and (len(base.sizes), base.buffer.element) == (
            len(indices),
            type,
        ):
            position = base.locate(indices)
        elif isinstance(base, View) and base.buffer.element == lane_type(type):
            return self.access_lanes(world, base, indices, type, operands[:is_store])
        else:
            raise Unsupported(f"the address of {self.op.name}")
        if not is_store:
            return [base.buffer.cells[position]]
        base.buffer.cells[position] = operands[0]
        return []

    def access_lanes(
        self, world: World, base: View, indices: list[Datum], type: str, stored: Sequence[Datum]
    ) -> list[Datum]:
        """A vector has one element in each cell that it covers."""
        shaped, lane, cells = types.shaped(type), base.buffer.element, base.buffer.cells
        shape = [size or 1 for size in (shaped and shaped.shape) or ()]
        if len(indices) != len(base.sizes) or len(shape) > len(indices):
            raise Unsupported(f"the address of {self.op.name}")
        world.charge(math.prod(shape))
        shape[:0] = [1] * (len(indices) - len(shape))
        spans = (range(first, first + size) for first, size in zip(indices, shape, strict=True))
        positions = [base.locate(point) for point in itertools.product(*spans)]
        if not stored:
            return [world.of_elements([cells[position] for position in positions], type)]
        cells.update(zip(positions, elements_of(stored[0], lane, len(positions)), strict=True))
        return []

    def buffers(
        self, world: World, operands: Sequence[Datum], which: Sequence[int] | None
    ) -> list[Buffer]:
        chosen = operands if which is None else [operands[index] for index in which]
        if which is not None and None in chosen:
            raise Undefined("access to a poison address")
        buffers = [value.buffer for value in chosen if isinstance(value, View | Opaque)]
        if any(buffer.ended for buffer in buffers):
            raise Undefined("use of memory that is no longer allocated")
        return buffers if which is not None else [*buffers, *world.shared]

    def digest(self, world: World, operands: Sequence[Datum]) -> str | None:
        """A hash of all that the op can see, or None if some of that is poison."""
        facts, buffers = self.description, []
        if "read" in facts.effects:
            buffers += self.buffers(world, operands, facts.reads)
        if facts.effects & {"write", "free"}:
            # It may write only a part, and leave the rest as it was.
            buffers += self.buffers(world, operands, facts.writes)
        world.charge(sum(1 + len(buffer.cells) for buffer in buffers))
        elements = sum(value.data.size for value in operands if isinstance(value, Tensor))
        world.charge_tensors(elements // ELEMENTS_PER_STEP)
        # A hash tells apart what fastmath flags may not, such as the two zeros.
        world.outcome.is_exact = False
        keys = [*map(_key, operands), *map(_contents_key, buffers)]
        if None in keys:
            return None
        if self.op.name in _COMMUTATIVE:
            keys.sort(key=repr)
        return hashlib.sha256(ascii((self.code, keys)).encode()).hexdigest()[:16]

    def result(self, world: World, operands: Sequence[Datum], digest: str | None, n: int) -> Datum:
        facts, type = self.description, self.op.results[n].type
        if digest is None:
            return None
        allocates = "allocate" in facts.effects
        if allocates and is_memref(type) and None not in layout_of(type).shape:
            layout = layout_of(type)
            view = layout.allocate([size or 0 for size in layout.shape], "heap")
            world.overwrite(view.buffer, (digest, n))
            return view
        value = world.value(type, digest, n)
        if isinstance(value, Opaque) and allocates:
            return Opaque(value.token, Buffer("", None, "heap", Cells()))
        source = None if facts.view_of is None else operands[facts.view_of]
        if isinstance(value, Opaque) and isinstance(source, View | Opaque):
            return Opaque(value.token, source.buffer)
        return value
