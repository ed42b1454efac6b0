"""Builds a round's e-graph again when it is asked about, once for all the functions in it."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from egsink._driver.round import Round
from egsink._explain import near_misses
from egsink._explain.derivations import Derivations
from egsink._explain.inputs import Inputs, Located
from egsink._explain.model import Reason
from egsink._explain.probes import probe_rules
from egsink._explain.reading import Reading
from egsink._explain.refusals import Refusals
from egsink._explain.regions import Regions
from egsink._explain.writers import Writers
from egsink._saturation.live import LiveGraph
from egsink._saturation.queries import Snapshot


class Setbacks(NamedTuple):
    refusals: Refusals
    near_misses: dict[Located, list[Reason]]


class Replay:
    def __init__(self, round: Round, reading: Reading) -> None:
        self.round = round
        self._reading = reading
        self._functions = [input.terms for input in round.lowered.inputs]

    @cached_property
    def _live(self) -> LiveGraph:
        return LiveGraph(self.round.saturation)

    @cached_property
    def derivations(self) -> Derivations:
        return Derivations(self._live, self.round.graph)

    @cached_property
    def analyses(self) -> tuple[Regions, Writers]:
        snapshot = Snapshot(self._live.engine, self.round.saturation.rulebook.declarations)
        inputs = Inputs(snapshot, self._functions)
        return Regions(inputs), Writers(inputs)

    @cached_property
    def setbacks(self) -> Setbacks | None:
        """None if the rules do not finish."""
        lowered = self.round.lowered
        own = [rule for rule in lowered.setup.own_rules if rule.phase in lowered.sort.phases]
        asked = near_misses.questions(own, lowered.setup.dialects)
        found = probe_rules(self.round.saturation, [question.rule for question in asked])
        if found is None:
            return None
        inputs = Inputs(found.snapshot, self._functions)
        refusals = Refusals(found.refusals, inputs, self._reading)
        return Setbacks(refusals, near_misses.nearest(asked, found.answers, inputs))
