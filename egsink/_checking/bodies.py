"""Stand-ins for ops that the interpreter lacks, but whose bodies are optimized.

The body runs on sample arguments, and what it gives is one more operand of the op's usual stand-in.
So two bodies count as equal if they compute the same, however they are written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from egsink._checking.uninterpreted import Model, digest_of
from egsink._checking.world import World
from egsink._dialects.description import Description
from egsink._forms import body, end_of
from egsink._interpreter.code import Driver, Runs
from egsink._interpreter.fingerprint import fingerprint
from egsink._interpreter.nests import counters_of, forall_points
from egsink._interpreter.values import Datum
from egsink_mlir import types
from egsink_mlir.ir import Op, Value

SAMPLES = 2
"""More than one, so that a run can see what the one before it wrote."""
EMPTY_SHARE = 0.15
"""Of the trials, those in which tensors of unknown sizes have no elements."""


def sampling_driver(
    op: Op, facts: Description, world: Callable[[], World], index_width: int
) -> tuple[Driver, Model] | None:
    if not facts.is_open or len(op.regions) != 1 or not op.regions[0].blocks:
        return None
    is_forall, (region,) = op.name == "scf.forall", facts.regions
    may_sample = region.lower <= SAMPLES and (region.upper is None or region.upper >= SAMPLES)
    if not is_forall and not (may_sample and (region.payload or region.closed)):
        return None
    counters = counters_of(op)
    # A terminator's regions, such as the inserts that end an `scf.forall`, say what it does.
    ending = {"ending": fingerprint(end_of(op))} if end_of(op).regions else {}
    operands = [*op.operands, Value("i64")]
    shell = replace(op, operands=operands, regions=[], attributes=op.attributes | ending)
    model = Model(shell, facts)

    def arguments(operands: Sequence[Datum]) -> Iterator[list[Datum]]:
        if is_forall:
            shared = operands[len(operands) - len(op.results) :]
            return ([*point, *shared] for point in forall_points(op, index_width)(operands))
        count = 0 if op.name == "linalg.generic" and _is_empty(op, world()) else SAMPLES
        return (_sample(op, counters, world(), n) for n in range(count))

    def run(operands: Sequence[Datum]) -> Runs:
        given: list[Datum] = []
        for sample in arguments(operands):
            given += yield op.regions[0], sample
        return model.run(world(), [*operands, digest_of(given)])

    return Driver(op.regions, run, [*counters]), model


def _sample(op: Op, counters: dict[Value, int], world: World, n: int) -> list[Datum]:
    """Not a function of the operands: where those are poison, the other program's may differ."""
    arguments = enumerate(body(op).arguments)
    values = [world.incoming(value.type, "sample", n, k) for k, value in arguments]
    # By dimension, since the optimizer may drop or merge the ops that ask for one.
    return values + [world.defined("index", "counter", n, k) for k in counters.values()]


def _is_empty(op: Op, world: World) -> bool:
    shapes = (shaped.shape for value in op.operands if (shaped := types.shaped(value.type)))
    sizes = {size for shape in shapes for size in shape or ()}
    return 0 in sizes or (
        sizes == {None} and world.arbitrary.source("empty").random() < EMPTY_SHARE
    )
