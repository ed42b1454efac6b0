"""Prices the alternatives that lost: the extractor runs again, with one op made very dear."""

from __future__ import annotations

from collections import defaultdict

from egsink._driver.round import priced
from egsink._driver.subject import Version, version_of
from egsink._explain.census import Key, describe_change, fate_of, key_of, take_census
from egsink._explain.history import Trip
from egsink._explain.model import Reason
from egsink._explain.naming import number
from egsink._extraction.choices import origin_of_node, steered
from egsink._extraction.pricing import Prices
from egsink._terms.graph import Node
from egsink._terms.terms import Tag

CLASSES_IN_ALL_TRIALS = 100_000
MIN_TRIALS = 4
COST_NOISE = 1e-6


class Trials:
    def __init__(self, trip: Trip, prices: Prices) -> None:
        self._trip = trip
        self._prices = prices
        self._census = take_census(trip.after.op, trip.after.weights, prices)
        self._alternatives = priced(trip.round.lowered, trip.input, trip.graph, cycles=True)
        self._left = max(MIN_TRIALS, CLASSES_IN_ALL_TRIALS // len(self._alternatives.nodes))
        self._dear = 1000 * (1 + sum(node.cost for node in trip.choice.values()))
        self._chosen: dict[Key, list[Node]] = defaultdict(list)
        for node in trip.choice.values():
            if (op := origin_of_node(trip.graph, node)) is not None:
                self._chosen[key_of(op)].append(node)

    def reason(self, key: Key) -> Reason | None:
        """None if no legal program moves or changes the op."""
        nodes = self._alternatives.nodes
        contested = {node for node in self._chosen[key] if len(nodes[node.owner]) > 1}
        if not contested or key not in self._census:
            return None
        if not self._left:
            text = "it has legal alternatives, too many to price here; ask with --line"
            return Reason(kind="cost", text=text)
        self._left -= 1
        # Views of its value count for less, or a copy beside the op would do as well as a move.
        extra = dict.fromkeys(contested, self._dear / 100)
        extra |= {n: self._dear for n in self._chosen[key] if n.kind or n.tag is Tag.BRANCH}
        trip = self._trip
        found = steered(trip.graph, self._alternatives, lambda n: n.cost + extra.get(n, 0.0))
        if found.emitted is None:
            return None
        other = version_of(*found.emitted, trip.after.environment, self._prices)
        sites = take_census(other.op, other.weights, self._prices).get(key, [])
        fate = fate_of(self._census[key], sites)
        if fate == "stayed":
            return None
        rules = tuple(trip.rules_by_op(found.choice).get(key, ()))
        if not rules:
            return None
        change = describe_change(self._census[key][0], sites)
        return self._verdict(f"it could be {change}", rules, other, is_move=fate == "moved")

    def _verdict(self, text: str, rules: tuple[str, ...], other: Version, is_move: bool) -> Reason:
        now = self._trip.after
        noise = COST_NOISE * max(1.0, min(now.cost, 1e3))
        is_cheaper, is_tie = other.cost < now.cost - noise, abs(other.cost - now.cost) <= noise
        costs = f"cost {number(other.cost)} instead of {number(now.cost)}"
        if is_tie:
            text += f", but the function would still cost {number(now.cost)}"
        elif not is_cheaper:
            text += f", but the function would {costs}"
        else:
            growth = f", with {other.size} ops for {now.size}" if other.size > now.size else ""
            text += f" and the function would {costs}{growth}, but the search did not reach it"
        return Reason(
            kind="budget" if is_cheaper else "cost",
            text=text,
            rules=rules,
            cost=now.cost,
            cost_otherwise=other.cost,
            minor=is_tie and not is_move,
        )
