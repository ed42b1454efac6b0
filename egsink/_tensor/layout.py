"""Runs the rules that put the lanes of `vmap` last, on the whole program and whatever its price."""

from __future__ import annotations

from collections import defaultdict

from egsink._kernels.price import Price
from egsink._kernels.traits import VECTOR_LANES, long_sizes
from egsink._tensor.saturation import Saturation
from egsink._tensor.settings import Log, Settings


def lay_out(price: Price, settings: Settings, log: Log) -> bool:
    """Whether the program seems to have lanes. If so, its price and its classes no longer hold."""
    graph, lanes = price.graph, _guess_lanes(price)
    if lanes is None:
        return False
    graph.forget_classes()
    Saturation(graph, settings, log, lanes).run((*settings.given_by_xla, *settings.layout))
    graph.forget_classes()
    return True


def _guess_lanes(price: Price) -> int | None:
    """StableHLO does not mark them. This is the size of the first axis in most of the work."""
    times: dict[int, float] = defaultdict(float)
    for node in price.graph.live():
        largest = max((node.kind.type, *node.kind.operands[:1]), key=lambda type: len(type.shape))
        first, *others = long_sizes(largest.shape) or [1]
        if first >= VECTOR_LANES and others and others[-1] != first:
            times[first] += price.kernel_time(node)
    return max(times, key=times.__getitem__, default=None)
