"""Whether XLA runs a program on the caller's thread, or hands it to another one."""

from __future__ import annotations

import math

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import POINTWISE, TRANSCENDENTAL, Kind
from egsink._kernels.libraries import convolution_products

MIN_HANDED_OVER = 1000
"""Operations, as XLA counts them: a loop's body once, and nothing for LAPACK or for moving data."""
THREAD_SWITCH = 5000.0
"""Nanoseconds for each call of a program that is handed over."""


def is_handed_over(graph: Graph) -> bool:
    computed = (node for node in graph.live() if not node.is_constant)
    return sum(_operations(node.kind) for node in computed) >= MIN_HANDED_OVER


def _operations(kind: Kind) -> float:
    if kind.role in POINTWISE:
        return kind.type.size * (kind.work not in TRANSCENDENTAL)
    match kind.role:
        case "reduce":
            return (kind.operands[0].size - kind.results[0].size) * _body_size(kind)
        case "scatter":
            return kind.operands[-1].size * _body_size(kind)
        case "dot":
            summed = kind.get("lhs_contracting_dimensions")
            return 2.0 * kind.type.size * math.prod(kind.operands[0].shape[k] for k in summed)
        case "convolution":
            return 2 * convolution_products(kind)
        case "window" | "select-and-scatter":
            return float(kind.results[0].size * math.prod(kind.get("window_dimensions")))
        case "sort" | "fft":
            return kind.operands[0].size * math.log2(kind.operands[0].size + 1)
    return 0


def _body_size(kind: Kind) -> int:
    return len(kind.template.regions[0].blocks[0].ops) - 1
