"""The region of an op such as a reduce: a function of scalars, which is carried as it is."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from egsink._analysis.identity import structure
from egsink._dataflow.types import Type
from egsink_mlir.ir import Block, Op, Region, Value

RETURN = "stablehlo.return"
SECOND = "second"
"""Names the body that gives its second argument, as that of a scatter which overwrites."""


class Body:
    """Equal to one that differs only in names and locations."""

    def __init__(self, region: Region, captured: Sequence[Value] = ()) -> None:
        self.region = region
        self._key = structure(Op("", regions=[region]), [*captured])
        self._hash = hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Body) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    @property
    def block(self) -> Block:
        return self.region.blocks[0]

    @cached_property
    def combiner(self) -> str | None:
        """The op that it applies to its two arguments, if that is all it does."""
        *ops, end = self.block.ops
        arguments = self.block.arguments
        if len(arguments) == 2 and not ops and end.operands == arguments[1:]:
            return SECOND
        is_one_op = len(ops) == 1 and not (ops[0].properties or ops[0].attributes)
        is_plain = is_one_op and ops[0].operands == arguments and ops[0].results == end.operands
        return ops[0].name if is_plain and len(arguments) == 2 else None

    def fits(self, scalars: Sequence[Type]) -> bool:
        texts = [each.text for each in scalars]
        taken, given = self.block.arguments, self.block.ops[-1].operands
        return [v.type for v in taken] == texts * 2 and [v.type for v in given] == texts


def combining(name: str, scalar: Type) -> Body:
    arguments = [Value(scalar.text), Value(scalar.text)]
    ops = [] if name == SECOND else [Op(name, [*arguments], [Value(scalar.text)])]
    end = Op(RETURN, ops[0].results[:] if ops else arguments[1:])
    return Body(Region([Block(arguments, [*ops, end])]))
