"""An engine that holds one e-graph after another, and keeps its declarations in between."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from egsink._engine import Engine
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._saturation.joins import Join, Planner


class Host:
    def __init__(self, rulebook: Rulebook) -> None:
        self.planner = _planner(rulebook)
        self.engine = Engine()
        self._tables: set[str] = set()
        self._declared: dict[Join, None] = {}
        self._dropped: list[Join] = []
        """Those that went with the last e-graph. The next will need most of them."""
        self._owners: dict[str, str] = {}
        """For each helper, the first rule that needed it."""

    def declare_tables(self, commands: Iterable[str]) -> None:
        new = [command for command in commands if command not in self._tables]
        self._tables.update(new)
        self.engine.run("\n".join(new))

    def plan(self, rule: Rule) -> list[Join]:
        joins = self.planner.plan(rule)
        for helper in joins[:-1]:
            self._owners.setdefault(helper.name, rule.name)
        return joins

    def declare(self, joins: Iterable[Join]) -> None:
        new = [join for join in joins if join not in self._declared]
        self._declared |= dict.fromkeys(new)
        self.engine.run("\n".join([command for join in new for command in join.commands]))

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """All rows go at its end, and so does what was declared within it."""
        self.declare(self._dropped)
        kept = len(self._declared)
        self.engine.run("(push)")
        yield
        self.engine.run("(pop)")
        declared = list(self._declared)
        self._declared = dict.fromkeys(declared[:kept])
        self._dropped = declared[kept:]

    def rule_seconds(self) -> dict[str, float]:
        """The time of each rule so far, with that of its helpers."""
        seconds: dict[str, float] = defaultdict(float)
        for name, time in self.engine.rule_seconds().items():
            if not name.startswith("("):  # egglog calls a rule without a name by its text.
                seconds[self._owners.get(name, name)] += time
        return seconds


@lru_cache(maxsize=8)
def _planner(rulebook: Rulebook) -> Planner:
    return Planner(rulebook.declarations)
