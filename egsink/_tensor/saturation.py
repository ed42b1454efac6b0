"""Runs the rules until they find nothing new. What they offer is kept for the search."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from egsink._dataflow.graph import Graph, IllegalMoveError, current
from egsink._dataflow.nodes import Node
from egsink._format3.patterns import spelling
from egsink._format3.rules import Claim, TensorRule
from egsink._format3.site import RuleError, Site, Variables
from egsink._kernels.price import Price
from egsink._passes.registry import FENCE
from egsink._saturation.holding import default_limit
from egsink._tensor.egraph import EGraph, Match
from egsink._tensor.settings import Log, Settings

MAX_ITERATIONS = 300
MIN_ROWS = 30_000
ROWS_PER_OP = 8
"""Rules may add this many nodes for each of the input, and `MIN_ROWS` more."""


class Offer(NamedTuple):
    """Changes that one match of a rule allows."""

    rule: TensorRule
    claims: list[Claim]
    group: object


class Saturation:
    def __init__(
        self, graph: Graph, settings: Settings, log: Log, lanes: int | None = None
    ) -> None:
        self.graph, self.settings, self.log, self._lanes = graph, settings, log, lanes
        self.price: Price | None = None
        self.offers: list[Offer] = []
        self.branches: list[Match] = []
        """Matches of the rules that make a branch. Their terms are built when they are tried."""
        self.egraph = EGraph(graph)
        size = self.egraph.add([graph.end])
        self._rows_left = settings.max_rows or MIN_ROWS + ROWS_PER_OP * size
        self._match_limit, self._matches = default_limit(size), Counter[TensorRule]()
        self._deadline = time.monotonic() + (settings.timeout or float("inf"))

    def run(self, rules: Iterable[TensorRule]) -> None:
        """With those of the earlier runs."""
        self.egraph.use(rules)
        for _ in range(MAX_ITERATIONS):
            matches = self.egraph.step()
            for rule, nodes in matches:
                if self._rows_left < 0 or time.monotonic() > self._deadline:
                    self.log.stopped = "row limit" if self._rows_left < 0 else "timeout"
                    return
                if rule.builds_branch:
                    self.branches.append((rule, nodes))
                elif not nodes[0].successor:
                    with self.evaluating(rule):
                        self._fire(rule, nodes)
            if not matches:
                return
        self.log.stopped = "iteration limit"

    @contextmanager
    def evaluating(self, rule: TensorRule) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        except RuleError as error:
            where = f"{rule.source.file}:{rule.source.line(rule.written)}"
            self.log.mistakes[f"the rule '{rule.name}' ({where}) was left out, as {error}"] = None
        self.log.seconds[rule.name] += time.perf_counter() - started

    def match(self, rule: TensorRule, nodes: Sequence[Node]) -> Variables | None:
        stalls: Callable[[Node], bool] = self.price.stops_one_kernel if self.price else _never
        root, flags = nodes[0], self.settings.fast_math
        may_fence, jaxlib = FENCE in self.settings.passes, self.settings.jaxlib
        site = Site(
            self.graph, flags, may_fence, stalls, root.scope, root.origin, self._lanes, jaxlib
        )
        return rule.match(nodes, site)

    def _fire(self, rule: TensorRule, nodes: Sequence[Node]) -> None:
        # Seeing through a value that a rule only offers must not force that value on the program.
        if rule.subsumes and len(nodes) > 1:
            reads = [current(x) for node in nodes for x in (spelling(node) or ("", []))[1]]
            if not all(current(node) in reads for node in nodes[1:]):
                return
        if not rule.is_built_in and self._matches[rule] >= (rule.limit or self._match_limit):
            self.log.held_back[rule.name] = None
            return
        variables = self.match(rule, nodes)
        claims = rule.build(variables) if variables else []
        claims = [claim for claim in claims if current(claim.old) is not current(claim.new)]
        if not variables or not claims:
            return
        self.log.matches[rule.name] += 1
        self._matches[rule] += 1
        is_priced = self.price is not None
        self._rows_left -= 1 + self.egraph.add((new for _, new in claims), is_hot=is_priced)
        if rule.subsumes:
            self._subsume(claims)
            return
        self.offers.append(Offer(rule, claims, rule.group(variables)))
        for old, new in () if rule.is_one_way else claims:
            self.graph.merge(old, new)
            self.egraph.union(old, new)

    def _subsume(self, claims: list[Claim]) -> None:
        """Users that become the same op are shared in turn."""
        graph = self.graph
        for old, new in claims:
            old, new = current(old), current(new)
            if old is new or not new.scope.encloses(old.scope):
                continue
            users = [*old.users]
            try:
                if users:
                    graph.replace(old, new)
            except IllegalMoveError:
                graph.roll_back()
                continue
            if self.price is not None:
                self.price.refresh()
            graph.commit()
            graph.strike(old, new)
            self.egraph.union(old, new)
            self.egraph.subsume(old)
            twins = [Claim(user, twin) for user in users if (twin := graph.share(user))]
            self.egraph.add(twin for _, twin in twins)
            claims += twins


def _never(node: Node) -> bool:
    return False
