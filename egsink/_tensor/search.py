"""Chooses among the values that the rules offer: a local search, which starts from the input."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

from egsink._dataflow.graph import IllegalMoveError, current, present
from egsink._dataflow.nodes import Node
from egsink._format3.rules import Claim, TensorRule
from egsink._tensor.saturation import Offer
from egsink._tensor.settings import Decision, Log
from egsink._tensor.trials import Trials

MAX_PASSES = 3
MAX_ESTIMATED_DEPTH = 16


def words_of(rule: TensorRule, node: Node) -> str:
    return str(rule.says or f"the rule {rule.name} rewrites the {node.kind.name} at {{where}}")


class Search:
    def __init__(self, trials: Trials, offers: Sequence[Offer], log: Log) -> None:
        self._trials, self._offers, self._log = trials, offers, log
        self._price, self._graph = trials.price, trials.graph
        self._losses: dict[int, float] = {}
        """By position, for the offers that were tried and did not pay."""
        self._estimates: dict[Node, float] = {}
        self._had_choice = False

    def run(self) -> None:
        for _ in range(MAX_PASSES):
            before = self._trials.total
            self._singles()
            self._groups()
            if self._trials.total == before:
                return

    def _targets(self, offer: Offer) -> list[Claim]:
        """What it would replace in the program as it now is."""
        found = ((present(old), current(new)) for old, new in offer.claims)
        return [Claim(old, new) for old, new in found if old.users and old is not new]

    def _stake(self, claims: Sequence[Claim]) -> float:
        wholes = {old.operands[0] if old.role == "result" else old: None for old, _ in claims}
        return sum(map(self._price.stake, wholes))

    def _reach(self, claims: Sequence[Claim]) -> float:
        return sum(self._price.reach(old) for old, _ in claims)

    def _singles(self) -> None:
        stakes = [self._reach(self._targets(offer)) for offer in self._offers]
        for k in sorted(range(len(stakes)), key=lambda k: -stakes[k]):
            offer = self._offers[k]
            if k not in self._losses and (claims := self._targets(offer)):
                if self._trials.is_worth_trying(self._reach(claims)):
                    self._losses[k] = -self._try(offer.rule, claims, self._stake(claims))

    def _groups(self) -> None:
        groups: dict[object, dict[Node, int]] = defaultdict(dict)
        for k in sorted(range(len(self._offers)), key=lambda k: self._losses.get(k, 0.0)):
            offer = self._offers[k]
            if offer.group is not None and (claims := self._targets(offer)):
                # What an earlier move put there stays, and of two offers the better one counts.
                if claims[0].old in [current(old) for old, _ in offer.claims]:
                    groups[offer.group].setdefault(claims[0].old, k)
        for members in groups.values():
            offers = [self._offers[k] for k in sorted(members.values())]
            claims = [claim for offer in offers for claim in self._targets(offer)]
            if len(offers) > 1 and self._trials.is_worth_trying(stake := self._stake(claims)):
                self._try(offers[0].rule, claims, stake, len(offers))

    def _try(self, rule: TensorRule, claims: list[Claim], stake: float, count: int = 1) -> float:
        """With the cheapest-looking node for each new class, and else just as the rule built it."""
        trials, first, best = self._trials, claims[0].old, -math.inf
        for choose in (self._cheapest, present):
            self._estimates, self._had_choice = {}, False
            self._estimates.update((old, math.inf) for old, _ in claims)

            def change(choose=choose) -> None:  # type: ignore[no-untyped-def]
                for old, new in claims:
                    if old.users:
                        self._graph.replace(old, new, choose)

            gain = trials.gain(change)
            if gain is not None and gain > trials.needed(stake):
                trials.keep()
                more = f", together with {count - 1} more" if count > 1 else ""
                text = words_of(rule, first) + more
                self._log.decisions.append(Decision(rule.name, text, first.origin, gain))
                return gain
            trials.drop()
            best = max(best, -math.inf if gain is None else gain)
            if not self._had_choice:
                break
        if best > 0:
            why = "the gain is within the error of the cost model"
            self._log.decisions.append(Decision(rule.name, words_of(rule, first), first.origin, best, why))
        return best

    def _cheapest(self, node: Node) -> Node:
        node = present(node)
        if node.users or len(node.equals) == 1:
            return node
        visible = (each for each in node.equals if each.scope.encloses(node.scope))
        best = min(visible, key=lambda each: (self._estimate(each, 0), each is not node))
        if self._estimate(best, 0) == math.inf:
            raise IllegalMoveError
        self._had_choice |= best is not node
        return best

    def _estimate(self, node: Node, depth: int) -> float:
        """Of computing it as a tree, where values that others read too are free."""
        if node in self._estimates:
            return self._estimates[node]
        if len(node.users) > 1 or node.regions or node.is_constant or depth > MAX_ESTIMATED_DEPTH:
            return 0.0
        self._estimates[node] = math.inf
        total = self._price.traits(node).alone
        for operand in map(present, node.operands):
            if operand.scope is node.scope:
                total += min(self._estimate(each, depth + 1) for each in operand.equals)
        self._estimates[node] = total
        return total
