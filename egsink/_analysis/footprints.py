"""Which memory a value may point to, as a bit set. Sets that do not meet cannot alias."""

from __future__ import annotations

import zlib
from collections.abc import Mapping

from egsink._analysis.identity import captured_values
from egsink._dialects.description import Description
from egsink_mlir import types
from egsink_mlir.ir import Op, Value

# Allocations and globals share bits once there are more of them than bits, which is safe.
_PRIVATE_BITS = range(24)
_ESCAPED_BITS = range(24, 40)
_GLOBAL_BITS = range(40, 60)
_OUTSIDE = 1 << 60
_FIRST_ARGUMENT_BIT = 64
_PRIVATE_SPACES = ("", "0", "0:i64", "#gpu.address_space<private>")

GLOBALS = sum(1 << bit for bit in _GLOBAL_BITS)
SHARED = _OUTSIDE | GLOBALS | sum(1 << bit for bit in _ESCAPED_BITS)
"""All that other code can reach: everything but allocations whose address stays here."""
EVERYTHING = (1 << 61) - 1
PRIVATE = EVERYTHING & ~SHARED


def widen(footprint: int) -> int:
    """Forgets which argument it was: arguments alias each other and globals."""
    if footprint >> _FIRST_ARGUMENT_BIT:
        return footprint & EVERYTHING | _OUTSIDE | GLOBALS
    return footprint


class Footprints:
    """The footprints of one function's values."""

    def __init__(self, function: Op, descriptions: Mapping[Op, Description]) -> None:
        self._sources: dict[Value, Value] = {}
        self._roots: dict[Value, int] = {
            argument: 1 << _FIRST_ARGUMENT_BIT + position
            for position, argument in enumerate(function.regions[0].blocks[0].arguments)
        }
        allocations = []
        for op, description in descriptions.items():
            if len(op.results) != 1:
                continue
            if description.view_of is not None:
                self._sources[op.results[0]] = op.operands[description.view_of]
            elif description.global_symbol is not None:
                self._roots[op.results[0]] = _global_bit(description.global_symbol)
            elif description.effects == {"allocate"}:
                allocations.append(op.results[0])
        escaped = self._escaped(descriptions) if allocations else set()
        for count, allocation in enumerate(allocations):
            bits = (
                _ESCAPED_BITS
                if allocation in escaped or is_shared(allocation.type)
                else _PRIVATE_BITS
            )
            self._roots[allocation] = 1 << bits[count % len(bits)]

    def of(self, value: Value) -> int:
        return self._roots.get(self._root(value), SHARED)

    def of_operands(self, op: Op, positions: tuple[int, ...] | None) -> int:
        if positions is None:
            return EVERYTHING
        footprint = 0
        for position in positions:
            footprint |= self.of(op.operands[position])
        return footprint

    def of_call(self, call: Op, in_callee: int) -> int:
        """What a footprint of the callee is to its caller."""
        footprint = SHARED if in_callee & _OUTSIDE else in_callee & GLOBALS
        for position, operand in enumerate(call.operands):
            if in_callee >> _FIRST_ARGUMENT_BIT + position & 1:
                footprint |= self.of(operand)
        return footprint

    def _root(self, value: Value) -> Value:
        path: dict[Value, None] = {}
        # Views can form a cycle in a graph region or an unreachable block.
        while value in self._sources and value not in path:
            path[value] = None
            value = self._sources[value]
        for view in path:
            self._sources[view] = value
        return value

    def _escaped(self, descriptions: Mapping[Op, Description]) -> set[Value]:
        """Also those that a region uses which may run later, or on another thread."""
        given = [
            operand
            for op, description in descriptions.items()
            for position, operand in enumerate(op.operands)
            if not _keeps_address(op, description, position)
        ]
        for op, description in descriptions.items():
            is_apart = any(region.closed or region.concurrent for region in description.regions)
            if op.regions and (is_apart or not description.is_open):
                given += captured_values(op)
        return set(map(self._root, given))


def is_shared(type: str) -> bool:
    """Whether other threads may see an allocation of this type, for its address space."""
    shaped = types.shaped(type)
    space = shaped.memory_space if shaped else type.partition("<")[2].removesuffix(">")
    return "".join((space or "").split()) not in _PRIVATE_SPACES


def _keeps_address(op: Op, description: Description, position: int) -> bool:
    if description.access is not None:
        return position == (description.access == "store")
    if description.view_of == position and len(op.results) == 1:
        return True
    return description.keeps_address


def _global_bit(symbol: str) -> int:
    return 1 << _GLOBAL_BITS[zlib.crc32(symbol.encode()) % len(_GLOBAL_BITS)]
