"""Runs rounds on a batch of functions until none of them improves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from egsink._base.clock import Clock
from egsink._base.garbage import not_collecting
from egsink._driver.plans import Plan
from egsink._driver.round import ALONE, MAIN, PAYLOADS, Change, Round, Sort, run_round
from egsink._driver.setup import Setup
from egsink._driver.subject import COST_NOISE, Subject, has_payloads
from egsink._saturation.record import Stop
from egsink._saturation.saturate import keeping_rules

ROUND_LIMIT, SEARCH_LIMIT, COPY_LIMIT = WORK_LIMITS = "round limit", "search limit", "copy limit"
"""Why a function may be left short of what the rules could do, though they all finished."""
MIN_ROUNDS = 2
OPS_IN_ALL_ROUNDS = 20_000
"""A function gets fewer rounds as it grows, down to `MIN_ROUNDS`."""
OPS_LIKE_A_ROUND = 100
"""Setting up a round takes about as long as this many ops do."""


class Batch:
    """Small functions share an e-graph, because egglog takes long to set one up."""

    def __init__(self, clock: Clock, *, keeps_rounds: bool = False) -> None:
        self._clock = clock
        self._keeps_rounds = keeps_rounds
        self.rounds: list[Round] = []
        self.matches: Counter[str] = Counter()

    def optimize(self, subjects: Sequence[Subject], setup: Setup) -> None:
        with keeping_rules(self._clock):
            self._run_plans(subjects, setup)

    def _run_plans(self, subjects: Sequence[Subject], setup: Setup) -> None:
        """The one place that decides which round comes next."""
        for plan in setup.plans:
            drops_stores = any(rule.phase == "alone" for rule in plan.rulebook.rules)
            active, without_dead_stores = list(subjects), set[Subject]()
            number = 0
            while active:
                number += 1
                changed, stores = self._round(active, setup, plan, MAIN)
                spent = {s for s in active if number >= _rounds_for(s, plan)}
                settled = [s for s in active if s not in changed or s in spent]
                without_dead_stores.difference_update(changed)
                # The first round leaves the most dead stores, and the second comes anyway.
                due = [s for s in (active if number == 1 else settled) if s in stores]
                if drops_stores and (due := [s for s in due if s not in without_dead_stores]):
                    lighter, _ = self._round(due, setup, plan, ALONE)
                    without_dead_stores.update(s for s in due if s not in lighter)
                    changed += lighter
                if due := [s for s in settled if has_payloads(s.current)]:
                    changed += self._round(due, setup, plan, PAYLOADS)[0]
                for subject in spent.intersection(changed):
                    subject.note_limit(ROUND_LIMIT)
                active = [s for s in active if s in changed and s not in spent]

    @not_collecting()
    def _round(
        self, subjects: list[Subject], setup: Setup, plan: Plan, sort: Sort
    ) -> tuple[list[Subject], list[Subject]]:
        """The functions that changed, and those that store to one address twice.

        Nearly all that a round builds lives to its end, so a collection before that finds nothing.
        """
        round = run_round(subjects, setup, plan, sort, self._clock)
        self.matches += round.saturation.matches
        if self._keeps_rounds:
            self.rounds.append(round)
        else:
            round.lowered.terms.release()
        pairs = list(zip(subjects, round.changes, strict=True))
        changed = [subject for subject, change in pairs if _advance(subject, change, round)]
        return changed, [subject for subject, change in pairs if change.input.repeats_stores]


def _advance(subject: Subject, change: Change, round: Round) -> bool:
    """Takes over what the round made of the function. True if another round may gain more."""
    stop, policy = round.saturation.stop, round.lowered.plan.policy
    found, before, after = change.extraction, change.before, change.after
    subject.rounds += 1
    subject.correct(before)
    subject.held_back |= dict.fromkeys(round.saturation.held_back)
    if stop is not Stop.SATURATED:
        subject.stopped = stop.value
    if found.mistake:
        subject.mistakes[f"{found.mistake}, which was left out; check your rules"] = None
    if after is None:
        subject.stopped = f"no legal extraction ({found.refusal})"
        return False
    subject.offer(after, is_forced=policy is not None)
    gained = after.cost < before.cost * (1 - COST_NOISE)
    simpler = after.operands < before.operands and after.cost <= before.cost * (1 + COST_NOISE)
    if (gained or (found.moves and (simpler or policy))) and stop is Stop.SATURATED:
        return True
    if found.is_cut_short or change.input.is_out_of_copies:
        subject.note_limit(SEARCH_LIMIT if found.is_cut_short else COPY_LIMIT)
    return False


def _rounds_for(subject: Subject, plan: Plan) -> int:
    affordable = OPS_IN_ALL_ROUNDS // (subject.size + OPS_LIKE_A_ROUND)
    return max(MIN_ROUNDS, min(plan.max_rounds, affordable))
