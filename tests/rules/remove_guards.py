"""Removes each guard of each built-in rule in turn, and reports which test notices.

    python tests/rules/remove_guards.py [RULE...]

It exits 1 if a guard can go unnoticed. The tests are those of test_guards.py.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence

from guard_cases import ILLEGAL_MOVE, MISCOMPILE, UNWANTED_MATCH, Case, cases, setup

from egsink import SourceError
from egsink._rulebook.files import Rule, read_rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulebook.sexp import Form
from egsink._rulebook.sorts import check_rule

UNBOUND, SURVIVED = "an unbound variable", "nothing"
_WORST_FIRST = (MISCOMPILE, ILLEGAL_MOVE, UNWANTED_MATCH)


def without_guard(rule: Rule, position: int) -> Rulebook:
    """The built-in rules, as if that guard had been deleted from its file."""
    guards = rule.parts.guards
    fewer = Form(guard for k, guard in enumerate(guards) if k != position)
    written = Form(fewer if item is guards else item for item in rule.written)
    written.offset = rule.written.offset
    rulebook, dialects = setup().rulebook, setup().dialects
    weaker = read_rule(written, rule.family, rule.source, dialects)
    check_rule(weaker, rulebook.declarations, dialects)
    return rulebook.with_rules(lambda other: weaker if other is rule else other)


def notice(rule: Rule, position: int, candidates: Sequence[Case]) -> tuple[str, str]:
    """The worst that goes wrong without a guard, and the program on which it does."""
    try:
        rulebook = without_guard(rule, position)
    except SourceError as error:
        return UNBOUND, f"({error.cause})"
    found = {}
    for case in candidates:
        if fault := case.fault(case.run(rulebook)):
            found[fault[0]] = f"@{case.name}"
    return next(((kind, found[kind]) for kind in _WORST_FIRST if kind in found), (SURVIVED, ""))


def main(names: Sequence[str]) -> int:
    everything = cases()
    totals: Counter[str] = Counter()
    for rule in setup().rulebook.rules:
        if names and rule.name not in names:
            continue
        own = [case for case in everything if rule.name in case.noted("guards").split()]
        for case in own:
            if fault := case.fault(case.run(setup().rulebook)):
                print(f"@{case.name} shows {fault[0]} with every guard in place: {fault[1]}")
                return 1
        for position, guard in enumerate(rule.written_guards):
            kind, witness = notice(rule, position, own)
            totals[kind] += 1
            print(f"{rule.name} {guard}: {kind} {witness}".rstrip(), flush=True)
    removed, survived = totals.total(), totals.pop(SURVIVED, 0)
    kinds = ", ".join(f"{count} by {kind}" for kind, count in totals.most_common())
    print(f"{removed} guards removed, {removed - survived} caught: {kinds}")
    return int(survived > 0 or not removed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
