"""Which moves would cost a copy once tensors have become buffers.

An op that updates a tensor will overwrite its buffer, unless something still needs the old
contents. Then the buffer is copied, or bufferization fails. Nothing here is about legality.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from egsink._analysis.effects import FunctionEffects
from egsink._analysis.identity import all_operands, structure
from egsink._dialects.conditions import is_tensor
from egsink._dialects.description import Description
from egsink_mlir.ir import Block, Op, Value


class _Update(NamedTuple):
    op: Op
    target: Value


class _Sets(dict[Value, Value]):
    def find(self, value: Value) -> Value:
        path = []
        while value in self:
            path.append(value)
            value = self[value]
        self.update(dict.fromkeys(path, value))
        return value

    def join(self, pairs: Iterable[tuple[Value, Value]]) -> None:
        for a, b in pairs:
            if is_tensor(a.type) and is_tensor(b.type) and self.find(a) is not self.find(b):
                self[self.find(a)] = self.find(b)


class TensorUpdates:
    def __init__(self, function: Op, effects: FunctionEffects) -> None:
        self._effects = effects
        self.updating: set[Op] = set()
        """The ops that update a tensor, and the region ops around them."""
        self.early_readers: set[Op] = set()
        """They read a buffer that a later op overwrites, so they must not run any later."""
        self.late_writers: set[Op] = set()
        """They overwrite a buffer that something else reads, so they must not run any earlier."""
        self.self_contained: set[Op] = set()
        """Updates of a tensor that is made just for them, and can be made again for a copy."""
        self.consumers: dict[Op, list[Op]] = {}
        """For an op whose result is updated, the ops that do so."""
        self.fates: dict[Op, Hashable] = {}
        """Equal ops may share one result only if it is updated by equal ops."""
        updates = [
            _Update(op, op.operands[position])
            for op, description in effects.descriptions.items()
            for position in _updated(op, description)
            if not (description.updates and self._is_blank(op.operands[position]))
        ]
        if updates and not effects.environment.vocabulary.back_end:
            self._locate(function)
            self._analyze(updates)

    def _is_blank(self, tensor: Value) -> bool:
        source = self._effects.defined_by.get(tensor)
        return source is not None and self._effects.descriptions[source].blank

    def _locate(self, function: Op) -> None:
        self._start = {op: position for position, op in enumerate(function.walk())}
        self._end = dict(self._start)
        self._parent: dict[Op, Op] = {}
        self._stretch: dict[Op, tuple[Block, int]] = {}
        """Equal for ops of one block with no control flow between them."""
        self._users: dict[Value, list[Op]] = defaultdict(list)
        self._arguments: list[Value] = []
        for op in reversed(self._start):
            for operand in op.operands:
                self._users[operand].append(op)
            for block in (block for region in op.regions for block in region.blocks):
                self._arguments += block.arguments
                passed = 0
                for inner in block.ops:
                    self._parent[inner], self._stretch[inner] = op, (block, passed)
                    self._end[op] = max(self._end[op], self._end[inner])
                    facts = self._effects.descriptions[inner]
                    passed += facts.is_open and not facts.has_payload

    def _analyze(self, updates: list[_Update]) -> None:
        # A version is a tensor with its views; a buffer also has the versions that overwrite it.
        versions = _Sets()
        for op, description in self._effects.descriptions.items():
            versions.join(self._aliases(op, description))
        by_version: dict[Value, list[_Update]] = defaultdict(list)
        for update in updates:
            by_version[versions.find(update.target)].append(update)
            self.updating.update(self._around(update.op))
        buffers = _Sets(versions)
        in_place = [rivals[-1] for rivals in by_version.values()]
        for op, target in in_place:
            buffers.join((target, result) for result in _results_of(op, target))
        self._find_early_readers(updates, in_place, buffers)
        self._find_fates(by_version, versions)

    def _aliases(self, op: Op, description: Description) -> Iterable[tuple[Value, Value]]:
        if description.view_of is not None:
            yield op.operands[description.view_of], op.results[0]
        elif description.computes == "select":
            yield from ((operand, op.results[0]) for operand in op.operands[1:])
        for successor in op.successors:
            yield from (
                (a, b) for a in op.operands for b in successor.arguments if a.type == b.type
            )
        blocks = [block for region in op.regions for block in region.blocks[:1]]
        ends = [block.ops[-1] for region in op.regions for block in region.blocks if block.ops]
        for received in (op.results, *(block.arguments for block in blocks)):
            for end in ends:
                yield from _aligned(end.operands, received)

    def _find_early_readers(
        self, updates: list[_Update], in_place: list[_Update], buffers: _Sets
    ) -> None:
        last = {buffers.find(target): self._start[op] for op, target in updates}
        own = {(op, buffers.find(target)) for op, target in in_place}
        # Two updates of a fresh tensor cost one copy in either order.
        passed_in = set(map(buffers.find, self._arguments))
        rivals = {u for u in updates if buffers.find(u.target) not in passed_in}
        for op, description in self._effects.descriptions.items():
            for operand in op.operands if description.view_of is None else ():
                buffer = buffers.find(operand)
                if buffer in last and (op, operand) not in rivals:
                    self.early_readers.update(
                        reader
                        for reader in self._around(op)
                        if self._end[reader] < last[buffer] and (reader, buffer) not in own
                    )

    def _find_fates(self, by_version: dict[Value, list[_Update]], versions: _Sets) -> None:
        readers: dict[Value, set[Op]] = defaultdict(set)
        for value, users in self._users.items():
            readers[versions.find(value)].update(users)
        for version, updates in by_version.items():
            others = readers[version].difference(update.op for update in updates)
            if any(self._effects.descriptions[op].view_of is None for op in others):
                self.late_writers.update(update.op for update in updates)
        for op, description in reversed(self._effects.descriptions.items()):
            updates = [u for r in op.results for u in by_version.get(versions.find(r), ())]
            if updates and description.view_of is None and not description.constant:
                self.consumers[op] = [update.op for update in updates]
                is_plain = all(self._follows_plainly(update, op) for update in updates)
                self.fates[op] = tuple(self._signature(*u) for u in updates) if is_plain else op
        for op, consumers in reversed(self.consumers.items()):
            is_remade = op in self.self_contained or op not in self.updating
            if is_remade and self.fates[op] is not op and len(consumers) == 1:
                (consumer,) = consumers
                if len(self._effects.descriptions[consumer].updates) == 1:
                    self.self_contained.add(consumer)

    def _follows_plainly(self, update: _Update, source: Op) -> bool:
        op, target = update
        facts = self._effects.descriptions[op]
        return (
            target in source.results
            and bool(facts.updates)
            and not facts.effects
            and op not in self.late_writers
            and self._stretch[op] == self._stretch[source]
        )

    def _signature(self, op: Op, target: Value) -> Hashable:
        values = all_operands(op)
        operands = tuple(None if value is target else self._identity(value) for value in values)
        return structure(op, values), operands, self.fates.get(op)

    def _identity(self, value: Value) -> Hashable:
        source = self._effects.defined_by.get(value)
        is_constant = source is not None and self._effects.descriptions[source].constant
        return structure(source, []) if source and is_constant else value

    def _around(self, op: Op) -> Iterable[Op]:
        while op in self._parent:
            yield op
            op = self._parent[op]


def _updated(op: Op, description: Description) -> Sequence[int]:
    """A call, an unknown op and a loop may update any tensor that they are given."""
    if description.updates or not (op.regions or "unknown" in description.effects):
        return description.updates
    arguments = (a for region in op.regions for block in region.blocks for a in block.arguments)
    if "unknown" in description.effects or any(is_tensor(a.type) for a in arguments):
        return [k for k, operand in enumerate(op.operands) if is_tensor(operand.type)]
    return ()


def _results_of(op: Op, target: Value) -> list[Value]:
    """The results that take over the buffer of an operand: the one in its place, or any."""
    in_place = [
        result for operand, result in _aligned(op.operands, op.results) if operand is target
    ]
    return in_place or op.results


def _aligned(given: Sequence[Value], received: Sequence[Value]) -> Iterable[tuple[Value, Value]]:
    """Passed values come last, behind conditions, bounds and counters."""
    pairs = zip(reversed(given), reversed(received), strict=False)
    return ((a, b) for a, b in pairs if a.type == b.type)
