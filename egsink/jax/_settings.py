"""The keywords that `jit` and `enable` share."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import jaxlib.version

from egsink._options import Options
from egsink_mlir.errors import Error

DEFAULT_BUDGET_SECONDS = 20.0


@dataclass(frozen=True)
class Settings:
    options: Options
    budget: float
    """Seconds for timing the versions of one program. With 0, nothing is timed."""
    cache: bool

    @classmethod
    def checked(
        cls,
        options: Options | None,
        fast_math: Sequence[str] | None,
        new_branches: bool | None,
        measure: bool | float,
        cache: bool,
    ) -> Self:
        if not isinstance(options, Options | None):
            raise Error(f"error: options must be an egsink.Options, not {options!r}")
        if not (isinstance(measure, int | float) and 0 <= measure < math.inf):
            raise Error(f"error: measure must be True, False or some seconds, not {measure!r}")
        if not isinstance(cache, bool):
            raise Error(f"error: cache must be True or False, not {cache!r}")
        options = options or Options()
        if fast_math is not None:
            options = replace(options, fast_math=fast_math)
        if new_branches is not None and options.new_branches is not False:
            options = replace(options, new_branches=new_branches)
        budget = DEFAULT_BUDGET_SECONDS if measure is True else float(measure)
        return cls(options, budget, cache)

    @property
    def has_default_options(self) -> bool:
        return replace(self.options, fast_math=(), new_branches=None) == Options()

    def options_for(self, platform: str) -> Options:
        version = self.options.jaxlib or jaxlib.version.__version__
        return replace(
            self.options, platform=platform, jaxlib=version, candidates=0, generic=True, strict=True
        )
