"""What the optimizer may assume about one op."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from egsink._forms import Form

Operation = Literal[
    "constant", "poison", "add", "subtract", "and", "xor", "divide", "compare", "select", "resize"
]
Conversion = Literal["spread", "convert", "not"]
"""What an op with one operand may compute, though it means no built-in op."""
Role = Literal[
    "pointwise", "compare", "select", "convert", "bitcast", "broadcast", "reshape", "iota",
    "transpose", "reverse", "slice", "dynamic-slice", "update", "concatenate", "pad", "gather",
    "scatter", "reduce", "window", "select-and-scatter", "dot", "convolution", "sort", "fft",
    "factorization",
]  # fmt: skip
"""The StableHLO op whose attributes, shapes and kernels a tensor op shares."""
Work = Literal["add", "multiply", "cheap", "divide", "root", "exponential", "sine", "special"]
"""What computing one element takes."""
Sort = Literal["boolean", "signed", "unsigned", "float", "complex"]
"""Of a tensor's elements."""
Effect = Literal["read", "write", "allocate", "free", "output", "unknown"]


@dataclass(frozen=True, slots=True)
class RegionDescription:
    """How often a region runs each time that its op runs, and what it can see."""

    lower: int = 0
    upper: int | None = None
    isolated: bool = False
    """Nothing moves or is shared across the region's boundary; it is carried as it is."""
    closed: bool = False
    """It is optimized, but nothing moves or is shared across its boundary."""
    concurrent: bool = False
    """Its runs may overlap, on other threads."""
    payload: bool = False
    """It says what its op computes for each element, and must stay straight-line code."""


class Meaning(NamedTuple):
    """A value op, as the op that rules know."""

    name: str
    variant: int
    """The number of a comparison's predicate."""
    predicate: str | None
    flags: frozenset[str]


@dataclass(frozen=True, slots=True)
class Description:
    """The facts about one op in the input, with its types and attributes taken into account.

    The defaults describe an unknown op. What an op's regions do counts on top of `effects`.
    """

    effects: frozenset[Effect] = frozenset({"unknown"})
    """`unknown` may touch any memory. `output` is seen outside and touches no memory."""
    reads: tuple[int, ...] | None = None
    """The operands whose memory a `read` touches, or None for any memory."""
    writes: tuple[int, ...] | None = None
    """The operands whose memory a `write` or `free` touches, or None for any memory."""
    access: Literal["load", "store"] | None = None
    """The op moves exactly one cell: `load(base, indices...)`, `store(value, base, indices...)`.

    Behind an untyped pointer, the cell is as wide as the value: compare the types as well.
    """
    padded: bool = False
    """The last operand of this load is no part of its address, and does not change its result."""
    asserts: bool = False
    """It does nothing if its one operand is true."""
    returns: bool = False
    """The op surely ends and passes control on, if its regions do."""
    speculatable: bool = False
    """It has no effects, and no operand values make it undefined."""
    promises: tuple[str, ...] = ()
    """Those of its properties that hold only where it runs, and that may be left out."""
    copyable: bool = False
    """It may stand in several branches in place of one. For a call, the callee must allow it."""
    pinned: bool = False
    """It never moves and no memory access crosses it: convergent, volatile or atomic.

    On a function, it says so of every call to that function.
    """
    constant: bool = False
    stack: bool = False
    """What it allocates lives until the enclosing allocation scope ends."""
    view_of: int | None = None
    """The operand whose memory the result aliases."""
    global_symbol: str | None = None
    """The global whose memory the result is, with its `@`, if no other symbol can name it."""
    is_call: bool = False
    callee: str | None = None
    """The symbol of a direct call, with its `@` and without quotes."""
    function: bool = False
    """Its one region is a function body, which is optimized on its own."""
    affine_operands: tuple[int, ...] = ()
    """The operands that must stay valid affine dimensions or symbols."""
    regions: tuple[RegionDescription, ...] = ()
    """One for each region of the op."""
    updates: tuple[int, ...] = ()
    """The tensor operands whose buffers it will overwrite, once tensors have buffers."""
    blank: bool = False
    """Its result is a tensor, or new memory, with no contents."""
    device: bool = False
    """It holds code for a GPU's threads, or stands only in such code."""
    labels_block: bool = False
    """Other code may jump to its block by address."""
    cost: float = 1.0
    """The price of running it once, without the ops in open regions."""
    repetitions: int | None = None
    """How often its regions run, if its cost goes by its shapes."""
    fuses: bool = False
    """Its back end computes it inside the kernel of the op that reads it."""
    elementwise: bool = False
    """It reads one element of each operand for each of its result, at a fixed place."""
    pointwise: bool = False
    """Each element of its result depends only on those at the same indices of its inputs."""
    form: Form | None = None
    means: str | None = None
    """The built-in op that its entry says it means, also where rules know no `meaning` for that."""
    meaning: Meaning | None = None
    computes: Operation | Conversion | None = None
    """What the analyses take it for. The arithmetic ones are on integers."""
    is_open: bool = False
    """Code is optimized inside its regions. Otherwise they are carried as they are."""
    exclusive: bool = False
    """At most one of its regions runs."""
    allocation_scope: bool = False
    stays: bool = False
    """It must stay directly in the op that holds it."""
    distinct: bool = False
    """Its accesses at different indices of one base touch different cells."""
    keeps_address: bool = False
    """It stores none of its operands' addresses, and passes none on."""
    described: bool = False
    misfit: str | None = None
    """Why an op that has an entry is not described by it."""
    has_payload: bool = False
    is_closed: bool = False
    """Both are about open regions, of which one has that mode."""
