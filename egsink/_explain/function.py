"""Puts together what is known about each op of one function."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from egsink._driver.batch import WORK_LIMITS
from egsink._driver.jobs import Task
from egsink._driver.obstacles import has_closed_body
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject, weights_of
from egsink._explain.census import Key, Site, describe_change, fate_of, key_of, take_census
from egsink._explain.history import History, Trip
from egsink._explain.model import FunctionNotes, OpNote, Reason, Writer
from egsink._explain.naming import name_op
from egsink._explain.replay import Setbacks
from egsink._explain.trials import Trials
from egsink._lowering.lowered import LoweredFunction
from egsink._saturation.live import COPY
from egsink._terms.terms import Tag
from egsink_mlir.ir import Op

NORMALIZE = "normalize"
_NO_RULE = Reason(kind="no-rule", text="no rule matched that would move or change it")


class FunctionExplainer:
    def __init__(self, task: Task, history: History, setup: Setup) -> None:
        self._history = history
        self._prices = setup.prices.within(task.environment)
        self._refused = {key_of(call): refusal for call, refusal in task.refused.items()}
        weights = weights_of(task.function, setup, task.counts)
        self.before = self.after = take_census(task.function, weights, self._prices)
        start = Subject(task.function, task.environment, setup, task.counts).current
        if (optimized := history.outcome.optimized) is not None:
            # No round has seen the input if it stays because the passes only made it worse.
            output = (optimized, history.weights) if history.weights else (start.op, start.weights)
            self.after = take_census(*output, self._prices)
        self._rules: dict[Key, list[str]] = defaultdict(list)
        self._removals: dict[Key, str] = {}
        self._rewritten: set[Key] = set()
        for trip in history.kept:
            self._follow(trip)
        removals = [start.removals]
        if task.draft is not None:
            removals.append(task.draft.removals)
            for call, applied in task.draft.applied.items():
                self._rules[key_of(call)].insert(0, applied.name)
                self._removals[key_of(call)] = ""
        for shared, dropped in (*removals, *(trip.after.removals for trip in history.kept)):
            causes = {op: f"{name_op(twin)} has the same value" for op, twin in shared.items()}
            for op, cause in (dict.fromkeys(dropped, "nothing needs it") | causes).items():
                self._removals[key_of(op)] = cause
                self._rules[key_of(op)].append(NORMALIZE)

    def add_notes(self, notes: FunctionNotes, line: int | None) -> dict[Key, OpNote]:
        """Fills in the function's notes. With `line`, only its ops are given reasons."""
        found = {key: self._note(sites[0]) for key, sites in self.before.items()}
        for key, note in found.items():
            changed = (found[key_of(site.op)] for site in self.before[key][0].around())
            carrier = next((outer for outer in changed if outer.fate != "stayed"), None)
            is_carried = note.fate == "stayed" or self._is_terminator(key)
            (carrier if carrier and is_carried else note).saved += (
                note.cost_before - note.cost_after
            )
        found = {key: note for key, note in found.items() if self._is_told(key)}
        for key, note in found.items():
            if note.fate != "removed" and line in (None, note.line):
                note.reasons = self._reasons(key, has_stayed=note.fate == "stayed")
        if trips := self._history.trips:
            self._add_analyses(trips[0], notes, found)
        notes.growth = [
            [step.rows for step in trip.round.saturation.steps if step.phase != COPY]
            for trip in trips
        ]
        notes.ops = sorted(found.values(), key=lambda note: note.line)
        return found

    def _is_terminator(self, key: Key) -> bool:
        site = self.before[key][0]
        return site.op is site.block.ops[-1] and not site.op.successors

    def _is_told(self, key: Key) -> bool:
        """Constants are placed by no rule, and a yield or return is part of its op."""
        is_constant = self._prices.dialects.describe(self.before[key][0].op).constant
        return not is_constant and not self._is_terminator(key)

    def _follow(self, trip: Trip) -> None:
        old, new = (take_census(v.op, v.weights, self._prices) for v in (trip.before, trip.after))
        fates = {key: fate_of(sites, new.get(key, [])) for key, sites in old.items()}
        changed = [key for key, fate in fates.items() if fate != "stayed"]
        rewired = [key for key in trip.given_other_operands() if fates.get(key) == "stayed"]
        rules = trip.rules_by_op(trip.choice) if changed or rewired else {}
        for key in filter(rules.get, rewired):
            self._rules[key] += rules[key]
            self._rewritten.add(key)
        for key in changed:
            site = old[key][0]
            self._rules[key] += rules.get(key, ())
            if fates[key] == "rewritten" and rules.get(key):
                self._rewritten.add(key)
            if fates[key] == "removed":
                self._removals[key] = _why_removed(site.op, trip, has_rule=bool(rules.get(key)))
            if not rules.get(key):
                # It went the way of a region op around it.
                owners = (key_of(outer.op) for outer in site.around())
                gone = [k for k in owners if fates[k] in ("removed", "rewritten")]
                self._rules[key] += rules.get(gone[0], ()) if gone else ()

    def _note(self, site: Site) -> OpNote:
        key = key_of(site.op)
        sites = self.after.get(key, [])
        note = OpNote(line=site.op.line, op=site.op.name, fate=fate_of([site], sites))
        note.cost_before, note.cost_after = site.cost, sum(copy.cost for copy in sites)
        if note.fate == "stayed" and key in self._rewritten:
            # It only looks the same: it has other operands, or its peeled trip is gone.
            note.fate = "rewritten"
        if note.fate != "stayed":
            note.change = describe_change(site, sites)
            note.rules = list(dict.fromkeys(self._rules[key]))
        if note.fate == "removed" and (why := self._removals.get(key, "nothing needs it")):
            note.change = f"removed: {why}"
        return note

    def _reasons(self, key: Key, *, has_stayed: bool) -> list[Reason]:
        reasons = [
            r for function, found in self._setbacks for r in found.refusals.reasons((function, key))
        ]
        if not has_stayed:
            # That it may not go back to where it came from is no news.
            left = _surroundings(self.before[key]) - _surroundings(self.after[key])
            return [replace(r, minor=r.minor or left.issuperset(r.blame)) for r in reasons]
        if priced := next(filter(None, (trials.reason(key) for trials in self._trials)), None):
            reasons.insert(0, priced)
        for function, found in self._setbacks:
            for miss in found.near_misses.get((function, key), ()):
                if not any(miss.rules[0] in reason.rules for reason in reasons):
                    reasons.append(miss)
        if refusal := self._refused.get(key):
            names = (refusal.by.name,) if refusal.kind == "guard" else ()
            reasons.insert(0, Reason(kind=refusal.kind, text=refusal.text, rules=names))
        if closed := self._undescribed(self.before[key][0]):
            reasons.insert(0, closed)
        if all(reason.minor for reason in reasons):
            reasons.insert(0, self._budget(self.before[key][0]) or _NO_RULE)
        return sorted(reasons, key=lambda reason: reason.minor)

    def _undescribed(self, site: Site) -> Reason | None:
        facts = self._prices.dialects.describe(site.op)
        if has_closed_body(site.op, facts):
            return Reason(kind="undescribed", text="its body is not entered")
        if facts.described:
            return None
        cause = f"its entry does not cover {facts.misfit}" if facts.misfit else "it may do anything"
        return Reason(kind="undescribed", text=f"{cause}; describe it with --dialect")

    def _budget(self, site: Site) -> Reason | None:
        stopped = self._history.outcome.report.stopped
        if stopped != "saturated":
            return Reason(kind="budget", text=f"the rules did not finish: {stopped}")
        if site.op.regions and any(t.input.is_out_of_copies for t in self._history.last_looks):
            return Reason(kind="budget", text="the function's allowance of copied ops is spent")
        return None

    @cached_property
    def _trials(self) -> list[Trials]:
        return [Trials(trip, self._prices) for trip in self._history.last_looks]

    @cached_property
    def _setbacks(self) -> list[tuple[LoweredFunction, Setbacks]]:
        """For each last round, the function as it went in, and what held the rules back."""
        if self._history.outcome.report.stopped not in ("saturated", *WORK_LIMITS):
            return []
        trips = self._history.last_looks
        return [(trip.input.terms, found) for trip in trips if (found := trip.replay.setbacks)]

    def _add_analyses(self, first: Trip, notes: FunctionNotes, found: dict[Key, OpNote]) -> None:
        function = first.input.terms
        regions, writers = first.replay.analyses
        notes.blocks = regions.further_blocks(function.op)
        for op in function.op.walk():
            if (note := found.get(key_of(op))) is None:
                continue
            if op.regions:
                note.entry_successors, note.regions = regions.of_op(op, function)
            term = function.values.get(op.results[0]) if op.results else None
            load = term.children[0] if term is not None and term.tag is Tag.GET else term
            if load is not None and writers.is_load(load):
                note.last_writers = [
                    Writer(op="entry" if writer is function.op else writer.name, line=writer.line)
                    for writer in writers.of(load)
                ]


def _surroundings(sites: list[Site]) -> set[int]:
    """The lines by which the regions and blocks around these sites are blamed."""
    return {line for s in sites for line in (s.home[0], *(outer.op.line for outer in s.around()))}


def _why_removed(op: Op, trip: Trip, *, has_rule: bool) -> str:
    term = trip.input.terms.values.get(op.results[0]) if len(op.results) == 1 else None
    if term is not None:
        graph, eclass = trip.graph, trip.graph.class_of[term.id]
        if graph.nodes[eclass] and graph.nodes[eclass][0].tag is Tag.CONST:
            return "its value is a constant"
        node = trip.choice.get(eclass)
        while node is not None and node.tag in (Tag.USE, Tag.IN):
            node = trip.choice[node.operands[0]]
        same = term if node is None else graph.origin(node)
        if node is not None and node.tag is Tag.ARG:
            names = [t.value.name for t in graph.terms[node.owner] if t.tag is Tag.ARG and t.value]
            return f"its value is %{names[0]}" if any(names) else "its value is an argument"
        if same is not None and same.op is not None and key_of(same.op) != key_of(op):
            return f"{name_op(same.op)} has the same value"
    if op.successors:
        return "no jump reaches its block any more"
    return "" if has_rule else "nothing needs it any more"
