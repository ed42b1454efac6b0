"""Offers every hint at every place. The rules must be sound all the same."""

import random
from itertools import product

from egsink._lowering.recounting import allow_recount, allow_split, may_recount
from egsink._terms.terms import TOKEN, TUPLE, Role, Tag

MAX_ROWS = 60
"""For each hint. Beyond it, a sample is offered."""


def hints_everywhere(seed):
    """Stands in for `offer_hints`."""
    choices = random.Random(seed)

    def offer(function, limits, wanted):
        for name, rows in all_hints(function, choices, wanted).items():
            rows = list(rows) if name in wanted else []
            for row in choices.sample(rows, min(len(rows), MAX_ROWS)):
                function.terms.state(name, *(getattr(item, "id", item) for item in row))

    return offer


def all_hints(function, choices, wanted):
    scopes = function.scopes
    terms = [t for t in function.input_terms if t.tag not in (Tag.IN, Tag.CONS, Tag.EXIT)]
    ops = [t for t in terms if t.tag is Tag.OP and t.kind.role is not Role.TERMINATOR]
    branches = [t for t in terms if t.tag is Tag.BRANCH]
    nests = [t for t in terms if t.tag is Tag.NEST]
    views = [t for t in function.input_terms if t.tag is Tag.IN]
    # The facts that guards read are true ones, stated of everything.
    for term in terms:
        function.describe_term(term)
    for inner, outer in product(scopes, scopes):
        function.describe_nesting(inner, outer)
    for term in function.tokens:
        function.allow_branch([term])
    for loop in nests:
        inside = [t for t in terms if t.scope in loop.regions and t.type not in (TOKEN, TUPLE)]
        for term in inside if may_recount(function, loop) else ():
            allow_recount(function, loop, term)
            allow_split(function, loop, term, 0.5)
        for condition in (t for t in list(function.tests) if loop.scope.lies_in(t.scope)):
            function.describe_tests(
                function.terms.seen_from(loop.scope, condition, is_question=True), loop
            )
    in_loops = [(loop, t) for loop in nests for t in terms if t.scope in loop.regions]
    states = [function.entry_state(scope) for scope in scopes]
    return {
        "try-crossing": product(scopes),
        "try-share": ((a, b) for a, b in product(ops, ops) if a.kind.name == b.kind.name),
        "try-sink": product(views),
        "try-sink-alone": product(views),
        "try-sink-load": (
            (v, s) for v in views for s in (states[scopes.index(v.scope)], choices.choice(states))
        ),
        "try-sink-path": product(scopes, scopes),
        "try-sink-region": product(scopes, terms),
        "try-hoist": product(terms, [3]),
        "try-reassociate": product(ops),
        "try-unswitch": product(nests, branches),
        "try-expand": product(branches, terms),
        "try-expand-before": product(branches, terms),
        "try-merge": product(branches, terms),
        "try-while-if": product(branches, branches),
        "try-past-test": product(scopes, terms),
        "try-exit": product(branches, branches),
        "try-uplift": product(nests),
        "try-recount": in_loops,
        "try-reduce": product(ops),
        "try-split": in_loops,
        "try-sink-store": in_loops,
        "try-guard": product(nests),
        "try-branch": product(ops),
        "try-select-sink": product(function.tokens, [-1, 0, 1, 2], terms),
        "try-far-walk": product(1 << bit for bit in range(4)),
        "try-drop-store": product(terms),
        "try-regroup": product(ops),
        "try-narrow": product(ops),
        "try-shifts": product(ops),
    }
