"""A rule's programs, and which of its variables they have varied."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from egsink._rulecheck.staging.sketch import NoRecipeError
from egsink._rulecheck.staging.stage import Pattern, Staged, UnknownOpError, stage
from egsink._rulecheck.staging.unknowns import MisfitError

PATIENCE = 5000
"""How many attempts in a row may give no new program."""
WELL_FORMED_ATTEMPT = 15
"""One that gives a known program, or fails a guard, takes as long as so many that do not fit."""


class Variety:
    def __init__(self, pattern: Pattern, seed: int) -> None:
        self.lacking: str | None = None
        """What no program can be written for."""
        self._pattern, self._chance = pattern, Random(seed)
        self._offered: dict[str, set[str]] = defaultdict(set)
        self._tested: dict[str, set[str]] = defaultdict(set)
        self._unreached: Sequence[str] = ()

    def programs(self) -> Iterator[Staged]:
        """If the pattern has few, they come round again, to be run on other inputs."""
        return itertools.cycle(self.distinct_programs())

    def distinct_programs(self, attempts: float = math.inf) -> Iterator[Staged]:
        seen, patience = set(), PATIENCE
        while (patience := patience - 1) > 0 and (attempts := attempts - 1) >= 0:
            try:
                staged = stage(self._pattern, self._chance)
            except MisfitError:
                continue
            except NoRecipeError as error:
                self.lacking = str(error)
                self._unreached = error.variables if isinstance(error, UnknownOpError) else ()
                return
            for name, value in staged.values.items():
                self._offered[name].add(value)
            patience -= WELL_FORMED_ATTEMPT
            if staged.program not in seen and staged.meets_guards:
                seen.add(staged.program)
                patience = PATIENCE
                yield staged

    def note_tested(self, staged: Staged) -> None:
        for name, value in staged.values.items():
            self._tested[name].add(value)

    def unvaried(self) -> dict[str, str | None]:
        """Each with its one value, if any. One that no valid program can vary does not count."""
        free = [name for name, values in self._offered.items() if len(values) > 1]
        tested = {name: self._tested[name] for name in (*self._unreached, *free)}
        return {
            name: min(values, default=None) for name, values in tested.items() if len(values) < 2
        }
