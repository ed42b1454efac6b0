"""Lets walks over terms recurse as deep as a function is long."""

from __future__ import annotations

from functools import partial

from egsink_mlir.stack import extra_frames

_FRAMES = 1 << 24

deep_recursion = partial(extra_frames, _FRAMES)
"""Holds for the calling thread alone."""
