"""One trip through an e-graph for a batch of functions. Each stage returns a record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from egsink._base.clock import Clock
from egsink._base.plugins import carried
from egsink._driver.plans import Plan
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject, Version, corrected, version_of
from egsink._emission.spelling import splits_fixed_switch
from egsink._extraction.answers import Answers
from egsink._extraction.choices import Extraction, searched
from egsink._extraction.filtering import drop_forbidden, drop_fresh_branches
from egsink._extraction.pricing import expand_everything
from egsink._extraction.timeline import Alternatives, find_alternatives
from egsink._extraction.view import Graph as PublicGraph
from egsink._hints.limits import Limits
from egsink._hints.offer import repeated_stores
from egsink._lowering.catalog import Catalog
from egsink._lowering.functions import lower_functions
from egsink._lowering.lowered import LoweredFunction
from egsink._lowering.spellings import EVERY_OP
from egsink._options import Extractor
from egsink._saturation.canonical import CanonicalTables
from egsink._saturation.readback import read_graph
from egsink._saturation.record import Saturation
from egsink._saturation.saturate import saturate
from egsink._terms.graph import Graph, Place
from egsink._terms.terms import Terms
from egsink_mlir.ir import Block

MIN_COPIES = 2000
"""Rules may be asked to copy this many ops of a function, and as many more as it has."""
GROWTH, MIN_GROWTH = 1.75, 16
FORCED_GROWTH, MIN_FORCED_GROWTH = 4, 64
MAX_CHECKED_CLASSES = 5000
UNPRINTABLE_FACTOR = 1000


@dataclass(frozen=True)
class Sort:
    """What sets one sort of round apart from the others."""

    phases: tuple[str, ...]
    enters_payloads: bool = False
    """In other rounds an op with a payload is one term, which can be merged and hoisted."""


MAIN = Sort(("early", "main"))
PAYLOADS = Sort(MAIN.phases, enters_payloads=True)
ALONE = Sort(("alone",))


@dataclass(frozen=True, eq=False)
class Input:
    """One function as it went into the e-graph."""

    version: Version
    terms: LoweredFunction
    max_size: float
    is_out_of_copies: bool
    repeats_stores: bool


@dataclass(frozen=True, eq=False)
class Lowered:
    setup: Setup
    plan: Plan
    sort: Sort
    terms: Terms
    catalog: Catalog
    inputs: tuple[Input, ...]
    start: Saturation
    """No step has run in it."""


@dataclass(frozen=True, eq=False)
class Change:
    """What a round did to one function."""

    input: Input
    before: Version
    """The input's version, with the frequencies that the rules proved."""
    extraction: Extraction
    after: Version | None
    """None if the extraction was refused."""


@dataclass(frozen=True, eq=False)
class Round:
    lowered: Lowered
    saturation: Saturation
    graph: Graph
    changes: tuple[Change, ...]


def run_round(
    subjects: Sequence[Subject], setup: Setup, plan: Plan, sort: Sort, clock: Clock
) -> Round:
    with clock.timing("lower"):
        lowered = lower_all(subjects, setup, plan, sort)
    saturation, tables = saturate(lowered.start, setup.budget, clock)
    with clock.timing("read back"):
        graph = graph_of(lowered, tables)
        del tables  # Some are never taken, and would add to the peak of memory.
    with clock.timing("extract"):
        return extract_all(lowered, saturation, graph)


def lower_all(subjects: Sequence[Subject], setup: Setup, plan: Plan, sort: Sort) -> Lowered:
    wanted, forced = plan.rulebook.read_in(sort.phases), plan.policy is expand_everything
    if any("spelled" in rule.reads or "Made" in rule.writes for rule in setup.own_rules):
        wanted |= {EVERY_OP}
    versions = [subject.current for subject in subjects]
    functions = lower_functions(
        [(version.op, version.effects, version.weights) for version in versions],
        wanted,
        separates_late_uses=forced,
        enters_payloads=sort.enters_payloads,
    )
    terms, catalog = functions[0].terms, functions[0].catalog
    growth, slack = (FORCED_GROWTH, MIN_FORCED_GROWTH) if plan.policy else (GROWTH, MIN_GROWTH)
    inputs = []
    for subject, version, function in zip(subjects, versions, functions, strict=True):
        copies, max_size = MIN_COPIES + version.size, growth * subject.size + slack
        prices, known = setup.prices.within(version.environment), version.effects.descriptions
        cost = partial(prices.whole_cost, weights=version.weights, known=known)
        limits = Limits(copies, cost, setup.may_move, forced, setup.options.may_add_branches)
        plan.offer_hints(function, limits, wanted)
        repeats = bool(repeated_stores(function))
        inputs.append(Input(version, function, max_size, limits.exhausted, repeats))
    start = Saturation(terms.rows, plan.rulebook, sort.phases)
    return Lowered(setup, plan, sort, terms, catalog, tuple(inputs), start)


def graph_of(lowered: Lowered, tables: CanonicalTables) -> Graph:
    functions = [each.terms for each in lowered.inputs]
    graph = read_graph(tables, functions, lowered.setup.costs.trip_count)
    if lowered.setup.may_move is not None:
        drop_forbidden(graph, lowered.setup.may_move, functions)
    if not lowered.setup.options.may_add_branches and lowered.setup.options.rules:
        drop_fresh_branches(graph)
    return graph


def priced(lowered: Lowered, input: Input, graph: Graph, *, cycles: bool) -> Alternatives:
    """The function's nodes that can be emitted, with prices. Users' extractors get no `cycles`."""
    alternatives = find_alternatives(graph, input.terms, cycles=cycles)
    policy, version = lowered.plan.policy, input.version
    prices = lowered.setup.prices.within(version.environment)
    fusion = None if policy else prices.fusion(version.op, version.effects.descriptions)
    for nodes in alternatives.nodes.values():
        for node in nodes:
            node.cost = policy(node) if policy else prices.of_node(node, graph, input.terms)
            if fusion:
                node.cost += fusion.of_node(node, graph)
            if node.place.scope.is_switch_rest and splits_fixed_switch(node):
                # It cannot be printed, but the search passes through it on the way to the cases.
                node.cost = UNPRINTABLE_FACTOR * (node.cost + 1)
    return alternatives


def extract_all(
    lowered: Lowered, saturation: Saturation, graph: Graph, *, cycles: bool = True
) -> Round:
    cycles &= lowered.setup.options.extractor is None
    changes = tuple(_change(lowered, input, graph, cycles) for input in lowered.inputs)
    return Round(lowered, saturation, graph, changes)


def _change(lowered: Lowered, input: Input, graph: Graph, cycles: bool) -> Change:
    setup, before = lowered.setup, input.version
    alternatives = priced(lowered, input, graph, cycles=cycles)
    if settled := [place for place in graph.settled if place.scope.block in before.weights]:
        before = corrected(before, dict(map(_block_weight, settled)), setup.prices)
    if setup.options.extractor is None:
        unshares = bool(lowered.plan.rulebook.own_rules) and lowered.plan.policy is None
        found = searched(
            graph, alternatives, input.max_size, MAX_CHECKED_CLASSES, unshares=unshares
        )
    else:
        found = _asked(setup.options.extractor, Answers(graph, [alternatives]))
    found = replace(found, mistake=found.mistake or graph.mistakes.get(input.terms.op))
    after = version_of(*found.emitted, before.environment, setup.prices) if found.emitted else None
    return Change(input, before, found, after)


def _asked(extractor: Extractor, answers: Answers) -> Extraction:
    shown = PublicGraph(answers)
    # If not even the input can be put in order, that is no fault of the extractor's.
    answers.completed({})
    return carried(lambda: answers.accepted(extractor.extract(shown))[0])


def _block_weight(place: Place) -> tuple[Block, float]:
    """A case's block is weighed against its whole switch, not against the cases that remain."""
    assert place.scope.block is not None
    weight, outer = place.weight, place.parent
    while outer is not None and outer.scope.is_switch_rest and outer.scope.op is place.scope.op:
        weight, outer = weight * outer.weight, outer.parent
    return place.scope.block, weight
