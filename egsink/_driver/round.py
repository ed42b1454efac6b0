"""One trip through an e-graph for a batch of functions: lower, saturate, extract, emit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from egsink._driver.setup import Pass, Setup
from egsink._driver.subject import Subject, Version
from egsink._emission.regions import emit
from egsink._extraction.filtering import drop_forbidden
from egsink._extraction.pricing import expand_everything
from egsink._extraction.search import Search
from egsink._extraction.timeline import Alternatives, find_alternatives
from egsink._hints.limits import Limits
from egsink._hints.offer import offer_hints
from egsink._lowering.functions import lower_functions
from egsink._saturation.readback import read_graph
from egsink._saturation.saturate import Budget, Saturation, Stop
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, IllTypedError, Place
from egsink_mlir.ir import Block

MAIN_PHASES = ("early", "main")
ALONE_PHASES = ("alone",)

MIN_ROWS = 100_000
ROWS_PER_INPUT_ROW = 8
MIN_COPIES = 2000
"""Rules may be asked to copy this many ops of a function, and as many more as it has."""
GROWTH, MIN_GROWTH = 1.75, 16
FORCED_GROWTH, MIN_FORCED_GROWTH = 4, 64
MAX_CHECKED_CLASSES = 5000
"""Up to this size, a search whose result is refused is repeated with every move checked."""


class Round:
    def __init__(
        self, subjects: Sequence[Subject], setup: Setup, pass_: Pass, phases: Sequence[str]
    ) -> None:
        self._setup = setup
        self._pass = pass_
        self._phases = phases
        wanted = pass_.rulebook.read_in(phases)
        forced = pass_.policy is expand_everything
        sources = [(s.current.op, s.current.effects, s.current.weights) for s in subjects]
        import os

        functions = lower_functions(
            sources, wanted, separates_late_uses=forced, enters_payloads=bool(os.environ.get("PAY"))
        )
        self.terms, self.catalog = functions[0].terms, functions[0].catalog
        self.lowered = dict(zip(subjects, functions))
        self.limits = {}
        for subject, function in self.lowered.items():
            limits = self.limits[subject] = Limits(
                MIN_COPIES + subject.current.size,
                setup.prices.op_cost,
                setup.may_move,
                expand_everything=forced,
            )
            offer_hints(function, limits, wanted)

    @cached_property
    def saturation(self) -> Saturation:
        return Saturation(self.terms.rows, self._pass.rulebook, self._phases)

    def saturate(self) -> Stop:
        options = self._setup.options
        rows = options.max_rows or MIN_ROWS + ROWS_PER_INPUT_ROW * self.saturation.loaded_rows
        if not options.rules and options.timeout is None:
            return self.saturation.run(Budget(rows))
        from egsink._saturation.scout import saturate_guarded

        inputs = self.terms.rows, self._pass.rulebook, self._phases
        return saturate_guarded(self.saturation, *inputs, rows, options.timeout)

    def graph(self) -> Graph:
        graph = read_graph(self.saturation.engine, self.terms, self.catalog)
        if self._setup.may_move is not None:
            drop_forbidden(graph, self._setup.may_move, __import__("egsink").Op("scf.if"))
        return graph

    def release_engine(self) -> None:
        """Frees egglog's tables and the rows that filled them, unless a watcher will ask."""
        if self._pass.watch is None:
            del self.saturation
            self.terms.rows.clear()

    def alternatives(self, subject: Subject, graph: Graph) -> Alternatives:
        """The function's nodes that can be emitted, each with its price."""
        alternatives = find_alternatives(graph, self.lowered[subject])
        policy, price = self._pass.policy, self._setup.prices.of_node
        for nodes in alternatives.nodes.values():
            for node in nodes:
                node.cost = policy(node) if policy else price(node, graph, self.lowered[subject])
        return alternatives

    def improve(self, subject: Subject, graph: Graph) -> tuple[Version, int, bool]:
        """The cheapest version found, the moves that led there, and whether work ran out."""
        alternatives = self.alternatives(subject, graph)
        blocks = subject.current.weights
        if settled := [place for place in graph.settled if place.scope.block in blocks]:
            subject.correct(dict(map(_block_weight, settled)), self._setup.prices)
        if self._pass.extract is not None:
            choice = self._pass.extract(alternatives, graph)
            moves = sum(node is not alternatives.original.get(c) for c, node in choice.items())
            return self.version(subject, graph, choice), moves, False
        size = subject.size_before
        if self._pass.policy:
            max_size: float = FORCED_GROWTH * size + MIN_FORCED_GROWTH
        else:
            max_size = GROWTH * size + MIN_GROWTH
        search = Search(alternatives, max_size)
        choice = search.run()
        try:
            return self.version(subject, graph, choice), search.moves, search.out_of_budget
        except IllegalChoiceError as error:
            if isinstance(error, IllTypedError):
                subject.mistakes[f"{error}, which was left out; check your rules"] = None
            if len(alternatives.nodes) > MAX_CHECKED_CLASSES:
                raise
        search = Search(alternatives, max_size, lambda c: self._is_legal(subject, graph, c))
        choice = search.run()
        return self.version(subject, graph, choice), search.moves, search.out_of_budget

    def version(self, subject: Subject, graph: Graph, choice: Choice) -> Version:
        op, weights = emit(graph, self.lowered[subject], choice)
        version = Version(op, weights, subject.environment, self._setup.prices)
        if self._pass.watch is not None:
            self._pass.watch(self, subject, graph, choice, version)
        return version

    def _is_legal(self, subject: Subject, graph: Graph, choice: Choice) -> bool:
        try:
            emit(graph, self.lowered[subject], choice)
        except IllegalChoiceError:
            return False
        return True


def _block_weight(place: Place) -> tuple[Block, float]:
    """A case's block is weighed against its whole switch, not against the cases that remain."""
    assert place.scope.block is not None
    weight, outer = place.weight, place.parent
    while outer is not None and outer.scope.is_switch_rest and outer.scope.op is place.scope.op:
        weight, outer = weight * outer.weight, outer.parent
    return place.scope.block, weight
