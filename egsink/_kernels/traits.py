"""How XLA runs one kind of op: whether it fuses, what it reads, and what each element takes."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from egsink._dataflow.kinds import CHEAP_WORK, POINTWISE, Kind
from egsink._dataflow.types import Shape, Type, integer_bits, width
from egsink._kernels import libraries
from egsink._kernels.tables import Machine

VECTOR_LANES = 8
"""An inner loop of fewer trips is unrolled, and the loop around it is vectorized."""
LONG_ROW = 16
MAX_UNROLLED_AXIS = 32
MIN_LOOPED = 4096
"""LLVM is taken to unroll the inner loops over fewer elements."""
MIN_LOOPED_CONCATENATION = 64
"""It unrolls a shorter row of pieces, and no branch is left."""
MAX_FUSED_PIECES = 8
MAX_FUSED_REDUCTION = 32
"""XLA first cuts a longer axis into windows, in a kernel that fuses with nothing."""
INTEGER_SHARE = 0.6
"""Of the time of a cheap scalar op on floats, that of one on integers."""
INTEGER_PAIR_SHARE = 0.2
"""An argmax of integers takes this share of the time of one of floats, as it has no branches."""
MIN_LIBRARY_REDUCTION = 4096
_PLAIN_ELEMENTS = frozenset("i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64 f32 f64".split())  # noqa: SIM905


class Read(NamedTuple):
    """How an op reads an operand that is computed in its own kernel."""

    ratio: float = 1.0
    """Evaluations of the operand for each of the op."""
    offset: int = 0
    """Differs between reads at different indices."""
    is_scalar: bool = False
    """The operand is computed outside the vectorized loop, or element by element."""
    repeats: bool = False


AS_IT_IS = Read()


@dataclass(slots=True)
class Traits:
    reads: Sequence[Read | None] = ()
    """None, or no item, for an operand that has to be stored."""
    fuses: bool = False
    """Into its readers."""
    is_dear: bool = False
    """XLA does not compute it twice."""
    is_copied: bool = False
    """XLA computes it again in a reader's kernel, even if it is stored."""
    is_read_once: bool = False
    """XLA stores it if one kernel would compute it at several indices."""
    vector: float = 0.0
    scalar: float = 0.0
    """Both are for each evaluation."""
    branches: int = 0
    """Two branches in the inner loop keep a kernel from being vectorized."""
    is_outlined: bool = False
    """Read at several indices, XLA makes a function of it, which LLVM does not inline."""
    spreads: bool = False
    """It broadcasts more than a scalar, so its kernel keeps a loop for each axis."""
    evaluations: float = 1.0
    """In a kernel of its own."""
    written: int = 0
    """Bytes."""
    fixed: float = 0.0
    """The rest of the time of its own kernel."""
    calls_library: bool = False
    """XLA does not make one kernel of a loop around it."""
    is_plain: bool = True
    """XLA surely can make one kernel of a loop around it, when it is told to."""
    alone: float = 0.0
    """Its time in a kernel of its own."""


def traits_of(kind: Kind, machine: Machine) -> Traits:
    results = kind.results
    traits = Traits(evaluations=results[0].size if results else 0)
    traits.written = sum(result.bytes for result in results)
    traits.is_plain = all(each.element in _PLAIN_ELEMENTS for each in kind.operands + results)
    if kind.role in POINTWISE:
        _pointwise(kind, traits, machine)
    elif kind.role in _FUSED:
        traits.fuses = traits.is_copied = True
        _FUSED[kind.role](kind, traits, machine)
    elif kind.role != "constant":
        traits.fixed, traits.calls_library = libraries.time_of(kind, machine)
        traits.is_plain = False
        traits.written *= kind.role != "scatter"  # It writes in place.
    own = traits.fixed + traits.vector * traits.evaluations
    if extra := machine.adjusted(kind.template, own) - own:
        _add_cost(traits, extra, own)
    traits.scalar = max(traits.scalar, traits.vector)
    traits.alone = own + extra + (0 if traits.fuses else machine.times["launch"])
    return traits


def _add_cost(traits: Traits, extra: float, own: float) -> None:
    if own:
        factor = 1 + extra / own
        traits.fixed *= factor
        traits.vector *= factor
        traits.scalar *= factor
    else:
        traits.vector = extra / max(traits.evaluations, 1)


def _pointwise(kind: Kind, traits: Traits, machine: Machine) -> None:
    work, element = kind.work, kind.operands[-1].element
    if work in CHEAP_WORK:
        work = "cheap"
    elif integer_bits(element):
        work = "root"  # A division, which is mostly by a constant.
    size = max(width(element), width(kind.type.element)) / 4
    is_complex = element.startswith("complex")
    traits.vector = machine.times[work] * size * (8 if is_complex else 1)
    traits.scalar = machine.times[f"{work}_scalar"] * (4 if is_complex else 1)
    if work == "sine" and not machine.is_recent:
        traits.vector = traits.scalar
    elif work == "cheap" and integer_bits(element):
        traits.scalar *= INTEGER_SHARE
    traits.fuses, traits.is_dear = True, work not in ("cheap", "sine")
    traits.is_copied = len(kind.operands) == 1 and not traits.is_dear
    traits.reads = [Read() if t.size == kind.type.size else _once(kind.type) for t in kind.operands]


def _once(result: Type) -> Read:
    """Of a scalar."""
    return Read(1 / result.size, is_scalar=True, repeats=result.size > 1)


def _offset(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def long_axes(shape: Shape) -> list[int]:
    return [axis for axis, size in enumerate(shape) if size > 1]


def long_sizes(shape: Shape) -> list[int]:
    return [size for size in shape if size > 1]


def _broadcast(kind: Kind, traits: Traits, machine: Machine) -> None:
    (operand,), result, axes = kind.operands, kind.type, kind.get("broadcast_dimensions")
    if operand.size == result.size:
        traits.reads = [Read()]
        return
    last = max((axes[axis] for axis in long_axes(operand.shape)), default=-1)
    # LLVM moves the operand out of the inner loops along which it does not vary.
    inner = math.prod(result.shape[last + 1 :])
    offset = _offset(axes, result.shape) if last >= 0 else 0
    traits.reads = [Read(1 / inner, offset, inner >= VECTOR_LANES or last < 0, repeats=True)]
    traits.spreads = last >= 0


def _reshape(kind: Kind, traits: Traits, machine: Machine) -> None:
    traits.reads = [Read()]


def _iota(kind: Kind, traits: Traits, machine: Machine) -> None:
    traits.vector = machine.times["cheap"]


def _transpose(kind: Kind, traits: Traits, machine: Machine) -> None:
    order, shape = kind.get("permutation"), kind.operands[0].shape
    moved = [axis for axis in order if shape[axis] > 1]
    traits.reads = [Read(offset=_offset(order) * (moved != sorted(moved)))]
    if moved == sorted(moved):
        return
    if moved[-1] != max(moved):
        traits.vector = machine.times["transpose"]
    elif kind.type.size >= MIN_LOOPED:
        traits.vector = machine.times["transpose_row"] / min(shape[moved[-1]], 4 * LONG_ROW)


def _reverse(kind: Kind, traits: Traits, machine: Machine) -> None:
    traits.reads = [Read(offset=_offset("reverse", kind.get("dimensions")))]
    traits.vector = machine.times["strided_read"]


def contiguous_run(part: Shape, whole: Shape) -> int:
    """How many elements of a window follow each other in memory."""
    run = 1
    for size, all in zip(reversed(part), reversed(whole), strict=True):
        run *= size
        if size != all:
            break
    return run


def _slice(kind: Kind, traits: Traits, machine: Machine) -> None:
    starts, strides = kind.get("start_indices"), kind.get("strides")
    # Slices of slices that come to the same place read the same elements.
    place = sum(start * _offset(axis) for axis, start in enumerate(reversed(starts)))
    traits.reads = [Read(offset=place)]
    run = contiguous_run(kind.type.shape, kind.operands[0].shape) if set(strides) <= {1} else 1
    if run < VECTOR_LANES:
        traits.vector = machine.times["strided_read"] / run


def _dynamic_slice(kind: Kind, traits: Traits, machine: Machine) -> None:
    indices = [_once(kind.type)] * (len(kind.operands) - 1)
    traits.reads = [Read(offset=_offset(kind.type.text)), *indices]
    traits.is_outlined = True
    run = contiguous_run(kind.type.shape, kind.operands[0].shape)
    if run < VECTOR_LANES:
        traits.vector = machine.times["gather"] / run


def update_traits(whole: Type, part: Type, traits: Traits, machine: Machine) -> None:
    """It overwrites its operand in place. Fused into a reader, it branches for each element."""
    traits.reads = [None, Read(), *[_once(part)] * len(whole.shape)]
    traits.evaluations, traits.written, traits.is_copied = part.size, 0, False
    run = contiguous_run(part.shape, whole.shape)
    runs = part.size / run if run < part.size else 0
    per_byte = machine.storing(whole.bytes) / whole.bytes
    traits.fixed = part.bytes * per_byte + runs * machine.times["scattered_write"]


def _update(kind: Kind, traits: Traits, machine: Machine) -> None:
    update_traits(kind.type, kind.operands[1], traits, machine)
    traits.fuses = False


def _concatenate(kind: Kind, traits: Traits, machine: Machine) -> None:
    axis, result, pieces = kind.get("dimension"), kind.type, kind.operands
    inner = math.prod(result.shape[axis + 1 :])
    rows = math.prod(result.shape[:axis])
    is_wide = min(piece.bytes // rows for piece in pieces) >= 64 and result.bytes >= 2048
    if len(pieces) > MAX_FUSED_PIECES or (is_wide and 0 < axis == len(result.shape) - 1):
        traits.fuses = False
        traits.fixed = rows * len(pieces) * machine.times["scattered_write"]
        return
    traits.reads = [Read(p.size / result.size, _offset(axis, k)) for k, p in enumerate(pieces)]
    traits.is_copied = False
    _branch_along(result.shape[axis], inner, machine.times["concatenate"], traits)
    traits.branches *= result.shape[axis] * inner >= MIN_LOOPED_CONCATENATION


def _branch_along(length: int, inner: int, time: float, traits: Traits) -> None:
    traits.vector = time / min(inner, 4 * LONG_ROW)
    is_looped = length > VECTOR_LANES and length * inner > MAX_UNROLLED_AXIS
    traits.branches = int(inner < LONG_ROW and is_looped)


def _pad(kind: Kind, traits: Traits, machine: Machine) -> None:
    operand, result = kind.operands[0], kind.type
    ratio = min(operand.size / result.size, 1)
    traits.reads = [Read(ratio, _offset("pad", kind.get("edge_padding_low"))), _once(result)]
    traits.is_read_once = True
    sizes = zip(operand.shape, result.shape, kind.get("edge_padding_low"), strict=True)
    axis = max((k for k, (old, new, low) in enumerate(sizes) if old != new or low), default=0)
    inner = math.prod(result.shape[axis + 1 :])
    time = machine.times["pad"] * (min(inner, VECTOR_LANES) if inner < LONG_ROW else 1)
    length = result.shape[axis] if result.shape else 1
    is_unrolled = length * inner <= MAX_UNROLLED_AXIS and not any(kind.get("interior_padding"))
    _branch_along(length, inner, time / (4 if is_unrolled else 1), traits)
    if any(kind.get("interior_padding")):
        traits.branches = 0  # It is as slow in a kernel of its own.


def _gather(kind: Kind, traits: Traits, machine: Machine) -> None:
    (operand, indices), result = kind.operands, kind.type
    sizes = kind.get("slice_sizes")
    run = contiguous_run(sizes, operand.shape)
    is_rows = run >= VECTOR_LANES
    traits.reads = [
        Read(1, _offset("gather", result.text), not is_rows, repeats=True),
        Read(indices.size / result.size, _offset("index"), is_rows, math.prod(sizes) > 1),
    ]
    traits.is_dear, traits.is_copied = True, False
    traits.vector = machine.times["gather"] * (3 / run if is_rows else 1)
    traits.scalar = 2 * machine.times["gather"]


def is_library_reduction(kind: Kind) -> bool:
    operand = kind.operands[0]
    is_float = not integer_bits(operand.element)
    return is_float and len(kind.results) == 1 and operand.size >= MIN_LIBRARY_REDUCTION


def _reduce(kind: Kind, traits: Traits, machine: Machine) -> None:
    times, operand, axes = machine.times, kind.operands[0], kind.get("dimensions")
    terms, inputs = operand.size / kind.results[0].size, len(kind.results)
    is_last = not operand.size > 1 or long_axes(operand.shape)[-1] in axes
    rows = times["reduce_row"] * (is_last and terms > VECTOR_LANES)
    traits.is_dear, traits.is_copied, traits.is_read_once = True, False, True
    traits.reads = [Read(terms, _offset("reduce", axes))] * inputs
    traits.reads += [_once(kind.results[0])] * inputs
    is_float = not integer_bits(operand.element)
    traits.is_plain &= not is_float or operand.size < MIN_LIBRARY_REDUCTION / 4
    if inputs > 1:
        traits.fuses, traits.vector = False, terms * times["unrolled_compound_reduce"]
        traits.scalar = terms * times["compound_reduce"] * (1 if is_float else INTEGER_PAIR_SHARE)
    elif is_library_reduction(kind):
        traits.fuses, traits.calls_library, traits.fixed = False, True, times["library"]
        traits.vector = terms * times["library_reduce"] + times["reduce_row"] * is_last
    elif any(operand.shape[axis] > MAX_FUSED_REDUCTION for axis in axes):
        traits.fuses, traits.reads, traits.fixed = False, (), times["launch"]
        traits.vector = terms * times["long_reduce"] * width(operand.element) / 4 + rows
    else:
        traits.vector = terms * times["reduce"] + rows
        traits.scalar = terms * times["cheap_scalar"]


_FUSED: dict[str, Callable[[Kind, Traits, Machine], None]] = {
    "broadcast": _broadcast,
    "reshape": _reshape,
    "iota": _iota,
    "transpose": _transpose,
    "reverse": _reverse,
    "slice": _slice,
    "dynamic-slice": _dynamic_slice,
    "update": _update,
    "concatenate": _concatenate,
    "pad": _pad,
    "gather": _gather,
    "reduce": _reduce,
}
