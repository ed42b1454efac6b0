"""The names of the passes. `--only` and `--disable` take a family, and reports show the name."""

from __future__ import annotations

from typing import NamedTuple


class Pass(NamedTuple):
    family: str
    """It may have rules too."""
    name: str
    summary: str


INLINE = Pass("inline", "inline-call", "replaces a call by its callee's code")
TAIL_CALLS = Pass("calls", "tail-call-to-loop", "makes a loop of a function's last call to itself")
TRIM = Pass("calls", "trim-signature", "drops a private function's unused arguments and results")
UNROLL = Pass("unroll", "unroll-loop", "writes out the trips of a short StableHLO loop")
FENCE = Pass("fence", "fence-value", "keeps XLA from fusing a value into its readers")

PASSES = (INLINE, TAIL_CALLS, TRIM, UNROLL, FENCE)
PASS_FAMILIES = tuple(dict.fromkeys(each.family for each in PASSES))
