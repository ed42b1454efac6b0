"""What ops on tensors need from the machine that runs them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Protocol

from egsink._interpreter.faults import TooLong, Undefined
from egsink._interpreter.tensors.kernels import ELEMENTS_PER_STEP, Charge, Kernel
from egsink._interpreter.tensors.tensor import Shape, Tensor
from egsink._interpreter.values import Datum
from egsink_mlir.ir import Block, Op, Value

MAX_ELEMENTS = 1 << 24
"""Of any one array, which bounds the memory that one op takes."""

Compute = Callable[..., Sequence[Datum]]
"""From an op's operands to its results. A scalar operand may be poison, and a tensor is whole."""


class Host(Protocol):
    def holds(self, type: str) -> bool:
        """Whether values of the type are `Tensor`s."""

    def kernel(self, op: Op, index_width: int) -> Kernel | None:
        """The op on scalars, for each element."""

    def charge(self, work: int) -> None:
        """Count work that the step limit does not see. Raises TooLong."""

    def count_entries(self, block: Block, entries: int) -> None:
        """The block was run that often at once."""


def reserve(charge: Charge, shape: Sequence[int]) -> Shape:
    """Pay for an array of this shape before it is made."""
    count = math.prod(size or 1 for size in shape)
    if count > MAX_ELEMENTS:
        raise TooLong(f"a tensor of more than {MAX_ELEMENTS} elements")
    charge(count // ELEMENTS_PER_STEP)
    return tuple(shape)


def require_same_shape(tensors: Sequence[Tensor]) -> None:
    if len({tensor.shape for tensor in tensors}) > 1:
        raise Undefined("the operands' sizes do not agree")


class Arithmetic:
    """Applies arith and math ops by name, for ops that are defined in terms of them."""

    def __init__(self, host: Host, index_width: int) -> None:
        self.host = host
        self._index_width = index_width
        self._kernels: dict[object, Kernel] = {}

    def __call__(self, name: str, *operands: Tensor, to: str = "", **properties: str) -> Tensor:
        """The result has the element `to`, or else that of the last operand."""
        elements = tuple(operand.element for operand in operands)
        key = name, elements, to, *properties.items()
        if key not in self._kernels:
            op = Op(name, [*map(Value, elements)], [Value(to or elements[-1])], properties)
            kernel = self.host.kernel(op, self._index_width)
            if kernel is None:
                raise ValueError(f"there is no {name} on {', '.join(elements)}")
            self._kernels[key] = kernel
        return self._kernels[key](*operands)[0]
