"""The region of an op such as a reduce: a function of scalars, which is carried as it is."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from egsink._analysis.identity import structure
from egsink._dataflow.attributes import Dictionary, value_of
from egsink._dataflow.types import Type
from egsink_mlir.ir import Block, Op, Region, Value

RETURN = "stablehlo.return"
SECOND = "second"
"""Names the body that gives its second argument, as that of a scatter which overwrites."""
LESS = "less"
"""Names the body of a sort in ascending order."""
NAMED_BODIES = SECOND, LESS
_IS_LESS = {"comparison_direction": "#stablehlo<comparison_direction LT>"}
_BOOLEAN = "tensor<i1>"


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
        if len(arguments) != 2 or len(ops) != 1 or ops[0].attributes:
            return None
        (op,) = ops
        if op.operands != arguments or op.results != end.operands:
            return None
        return op.name if not op.properties else LESS if op.properties == _IS_LESS else None

    @cached_property
    def outputs(self) -> tuple[object, ...]:
        """Each is an argument's position, or an op's name, attributes and operands."""
        trees: dict[Value, object] = {value: k for k, value in enumerate(self.block.arguments)}
        for op in self.block.ops:
            if len(op.results) == 1 and not op.regions:
                written = (op.properties | op.attributes).items()
                values = Dictionary((key, value_of(text)) for key, text in written)
                trees[op.results[0]] = (op.name, values, *(trees.get(x, ()) for x in op.operands))
        return tuple(trees.get(value, ()) for value in self.block.ops[-1].operands)

    def has_types(self, taken: Sequence[Type], given: Sequence[Type]) -> bool:
        own = self.block.arguments, self.block.ops[-1].operands
        return [[v.type for v in vs] for vs in own] == [
            [t.text for t in ts] for ts in (taken, given)
        ]


def combining(name: str, scalar: Type) -> Body:
    arguments = [Value(scalar.text), Value(scalar.text)]
    if name == LESS:
        ops = [Op("stablehlo.compare", [*arguments], [Value(_BOOLEAN)], dict(_IS_LESS))]
    else:
        ops = [] if name == SECOND else [Op(name, [*arguments], [Value(scalar.text)])]
    end = Op(RETURN, ops[0].results[:] if ops else arguments[1:])
    return Body(Region([Block(arguments, [*ops, end])]))
