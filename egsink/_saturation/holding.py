"""Holds back a user's rule once it has matched too often, so that the other rules can finish.

It counts matches and not time, so the same steps always hold back the same rules. Any e-graph on
the way is sound, and a round that gains is followed by one in which every rule starts afresh.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from egsink._rulebook.rulebook import Rulebook

MIN_MATCHES = 300
MATCHES_PER_INPUT_ROW = 2

_LEAVES = frozenset(("Const", "Poison", "None"))


def default_limit(input_rows: int) -> int:
    return MIN_MATCHES + MATCHES_PER_INPUT_ROW * input_rows


def held_back_note(function: str, rules: Iterable[str]) -> str:
    names = ", ".join(f"'{name}'" for name in rules)
    return f"in {function}, the match limit held back {names}; `:limit N` raises it"


class MatchLimits:
    """Those of one e-graph."""

    def __init__(self) -> None:
        self._left: Counter[str] = Counter()
        self.held_back: list[str] = []

    def watch(self, rulebook: Rulebook, loaded_rows: int) -> None:
        """A rule that builds no term cannot feed itself, and has a limit only if it states one."""
        declared = rulebook.declarations.values()
        terms = {found.name for found in declared if found.keyword == "constructor"} - _LEAVES
        default = default_limit(loaded_rows)
        for rule in rulebook.own_rules:
            if rule.limit or not terms.isdisjoint(rule.writes):
                self._left[rule.name] = rule.limit or default

    def count(self, matches: Mapping[str, int]) -> tuple[str, ...]:
        """Takes the matches of an iteration, and names the rules that it puts over their limit."""
        self._left.subtract({name: n for name, n in matches.items() if name in self._left})
        spent = [name for name, left in self._left.items() if left < 0]
        for name in spent:
            del self._left[name]
        self.held_back += spent
        return tuple(spent)
