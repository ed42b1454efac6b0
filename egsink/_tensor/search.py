"""Chooses among the values that the rules offer: a local search, which starts from the input."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from egsink._dataflow.graph import IllegalMoveError, current, present
from egsink._dataflow.nodes import Node
from egsink._dataflow.types import integer_bits
from egsink._format3.rules import Claim, TensorRule
from egsink._passes.fences import fence
from egsink._tensor.saturation import Offer
from egsink._tensor.settings import Decision, Log
from egsink._tensor.sinking import whole_of
from egsink._tensor.trials import Trials

MAX_PASSES = 3
MAX_ESTIMATED_DEPTH = 16
MIN_REORDERING_SHARE = 0.03
"""Of the whole price, what a new order of a float sum must save. Some programs amplify rounding."""
_MOVEMENT = ("transpose", "slice", "dynamic-slice", "select")
CLEAR_GAIN = 0.7
"""Of the price of what it replaces. A change that saves this much is not tried in other ways."""


def words_of(rule: TensorRule, node: Node) -> str:
    return str(rule.says or f"the rule {rule.name} rewrites the {node.kind.name} at {{where}}")


def _rounds_otherwise(op: Node) -> bool:
    is_sum = op.role in ("dot", "reduce", "window", "convolution", "factorization")
    return is_sum and not integer_bits(op.kind.operands[0].element)


class Search:
    def __init__(
        self, trials: Trials, offers: Sequence[Offer], log: Log, *, may_fence: bool
    ) -> None:
        self._may_fence = may_fence
        self._trials, self._offers, self._log = trials, offers, log
        self._price, self._graph = trials.price, trials.graph
        self._losses: dict[int, float] = {}
        """By position, for the offers that were tried and did not pay."""
        self._estimates: dict[Node, float] = {}
        self._had_choice = False
        self._makers = {current(new): offer for offer in offers[::-1] for _, new in offer.claims}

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

    def _credited(self, offer: Offer) -> TensorRule:
        """An offer at an op that another rule built stands on that one's."""
        seen = {id(offer)}
        while not (old := current(offer.claims[0].old)).users and old in self._makers:
            if id(offer := self._makers[old]) in seen:
                break
            seen.add(id(offer))
        return offer.rule

    def _stake(self, claims: Sequence[Claim]) -> float:
        wholes = {whole_of(old): None for old, _ in claims}
        return sum(map(self._price.stake, wholes))

    def _reach(self, claims: Sequence[Claim]) -> float:
        return sum(self._price.reach(old) for old, _ in claims)

    def _singles(self) -> None:
        stakes = [self._reach(self._targets(offer)) for offer in self._offers]
        for k in sorted(range(len(stakes)), key=lambda k: -stakes[k]):
            offer = self._offers[k]
            claims = [] if k in self._losses else self._targets(offer)
            if claims and self._trials.is_worth_trying(self._reach(claims)):
                self._losses[k] = -self._try(self._credited(offer), claims, self._stake(claims))

    def _groups(self) -> None:
        groups: dict[object, dict[Node, int]] = defaultdict(dict)
        for k in sorted(range(len(self._offers)), key=lambda k: self._losses.get(k, 0.0)):
            offer = self._offers[k]
            # Small gains of one rule may add up to one that is worth it.
            keys = [offer.group, offer.rule if self._losses.get(k, 0.0) < 0 else None]
            claims = self._targets(offer) if any(key is not None for key in keys) else []
            # What an earlier move put there stays, and of two offers the better one counts.
            if claims and claims[0].old in [current(old) for old, _ in offer.claims]:
                for key in (key for key in keys if key is not None):
                    groups[key].setdefault(claims[0].old, k)
        for members in groups.values():
            offers = [self._offers[k] for k in sorted(members.values())]
            claims = [claim for offer in offers for claim in self._targets(offer)]
            if len(offers) > 1 and self._trials.is_worth_trying(stake := self._stake(claims)):
                self._try(self._credited(offers[0]), claims, stake, len(offers))

    def _try(self, rule: TensorRule, claims: list[Claim], stake: float, count: int = 1) -> float:
        """Tries each way of making the change, and keeps the best if it pays. Returns its gain."""
        trials, first = self._trials, claims[0].old
        # The model is surer of an op that only moves data than of one that it writes out.
        is_movement = all(old.role in _MOVEMENT for old, _ in claims)
        best, best_change, needed = -math.inf, None, trials.needed(stake / (1 + is_movement))
        why = "the gain is too small to be sure of"
        for_rounding = MIN_REORDERING_SHARE * trials.caution * trials.total
        if needed < for_rounding and any(_rounds_otherwise(whole_of(old)) for old, _ in claims):
            needed, why = for_rounding, "the gain is too small to justify a different rounding"
        for change in self._ways(claims):
            gain = trials.gain(change)
            if gain is not None and gain > best:
                best, best_change = gain, change
                if gain > max(CLEAR_GAIN * stake, needed):
                    break
            trials.drop()
        else:
            if best_change is None or best <= 0:
                return best
            if best <= needed:
                self._log.decisions.append(
                    Decision(rule.name, words_of(rule, first), first.origin, best, why)
                )
                return best
            trials.gain(best_change)
        trials.keep()
        text = words_of(rule, first) + (f", together with {count - 1} more" if count > 1 else "")
        self._log.decisions.append(Decision(rule.name, text, first.origin, best))
        return best

    def _ways(self, claims: list[Claim]) -> Iterator[Callable[[], None]]:
        yield partial(self._replace, claims, is_choosy=True)
        if self._had_choice:
            yield partial(self._replace, claims)
        wholes = (whole_of(old) for old, _ in claims)
        if self._may_fence and any(not self._price.traits(op).fuses for op in wholes):
            yield partial(self._replace_apart, claims)

    def _replace(self, claims: list[Claim], *, is_choosy: bool = False) -> None:
        self._estimates, self._had_choice = {old: math.inf for old, _ in claims}, False
        for old, new in claims:
            if old.users:
                choose = partial(self._cheapest, old.position) if is_choosy else None
                self._graph.replace(old, new, choose)

    def _replace_apart(self, claims: list[Claim]) -> None:
        """Between fences, so that it fuses no more with its neighbours than the old op did."""
        ops = [op for old, _ in claims if not self._price.traits(op := whole_of(old)).fuses]
        inputs = [x for op in ops for x in op.operands if self._price.traits(x).fuses]
        self._replace(claims)
        for value in dict.fromkeys([*inputs, *(new for _, new in claims)]):
            if value.users and not value.is_constant and value.role != "fence":
                fence(self._graph, value)

    def _cheapest(self, before: float, node: Node) -> Node:
        node = present(node, before)
        if node.users or len(node.equals) == 1:
            return node
        visible = (
            each for each in node.equals if not each.users and each.scope.encloses(node.scope)
        )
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
