"""The rule families in use, and the part of them that can apply to a given program."""

from __future__ import annotations

import difflib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from pathlib import Path

from egsink._dialects.registry import Dialects
from egsink._errors import UsageError
from egsink._files import read_text
from egsink._rulebook.files import Declaration, Rule, RuleFile, read_rule_file
from egsink._rulebook.sexp import Source

FAMILIES = ("sink", "expand-if", "while-if", "uplift", "hoist", "fold", "memory")
CORE = "core"
_CORE_FILES = ("terms", "facts", "scopes", "conditions", "cells", "moves")


@dataclass(frozen=True)
class Rulebook:
    """The core files, which always run, and one file for each family."""

    files: tuple[RuleFile, ...]

    @classmethod
    def load(
        cls, paths: Sequence[str | os.PathLike[str]] = (), dialects: Dialects | None = None
    ) -> Rulebook:
        """The built-in families and the given files. A file named like a family replaces it."""
        families = {family: _built_in(family, family) for family in FAMILIES}
        for path in paths:
            source = Source(os.fspath(path), read_text(path))
            family = Path(path).stem
            families[family] = read_rule_file(family, source, dialects or Dialects())
        core = [_built_in(CORE, f"core/{name}") for name in _CORE_FILES]
        return cls((*core, *families.values()))

    @property
    def families(self) -> list[str]:
        return [file.family for file in self.files[len(_CORE_FILES) :]]

    def select(self, only: Iterable[str] | None = None, disable: Iterable[str] = ()) -> Rulebook:
        kept, dropped = list(self.families if only is None else only), list(disable)
        for name in kept + dropped:
            if name not in self.families:
                close = difflib.get_close_matches(name, self.families, 1)
                hint = f"did you mean '{close[0]}'?" if close else f"see {', '.join(self.families)}"
                raise UsageError(f"error: no rule family is named '{name}'; {hint}")
        core, others = self.files[: len(_CORE_FILES)], self.files[len(_CORE_FILES) :]
        return Rulebook(
            (*core, *(f for f in others if f.family in kept and f.family not in dropped))
        )

    @cached_property
    def declarations(self) -> dict[str, Declaration]:
        return {found.name: found for file in self.files for found in file.declarations}

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for file in self.files for rule in file.rules)

    def in_phases(self, phases: Sequence[str]) -> list[Rule]:
        return [rule for rule in self.rules if rule.family == CORE or rule.phase in phases]

    def read_in(self, phases: Sequence[str]) -> frozenset[str]:
        return frozenset(name for rule in self.in_phases(phases) for name in rule.reads)

    def applicable(self, phases: Sequence[str], present: Iterable[str]) -> list[Rule]:
        """The rules that can match, given the tables with rows and the quoted op names in use.

        egglog checks and plans every rule for each e-graph, which outweighs running a small one.
        """
        candidates = self.in_phases(phases)
        filled = set(present)
        needs = {
            rule: {name for name in rule.reads if name in self.declarations or name[0] == '"'}
            for rule in candidates
        }
        reachable: set[Rule] = set()
        while fired := [r for r in candidates if r not in reachable and needs[r] <= filled]:
            reachable.update(fired)
            filled.update(name for rule in fired for name in rule.writes)
        useful = {rule for rule in reachable if self._makes_terms(rule)}
        read = {name for rule in useful for name in rule.reads if name in self.declarations}
        while found := [r for r in reachable - useful if not read.isdisjoint(self._facts_set(r))]:
            useful.update(found)
            read.update(name for rule in found for name in rule.reads)
        return [rule for rule in candidates if rule in useful]

    def _makes_terms(self, rule: Rule) -> bool:
        return not rule.writes.isdisjoint(("union", "may-use", "settled")) or not self._facts_set(rule)

    def _facts_set(self, rule: Rule) -> list[str]:
        known = self.declarations
        return [
            name for name in rule.writes if name in known and known[name].keyword != "constructor"
        ]


@cache
def _built_in(family: str, name: str) -> RuleFile:
    text = (resources.files("egsink_rules") / f"{name}.egg").read_text(encoding="utf-8")
    return read_rule_file(family, Source(f"rules/{name}.egg", text), _built_in_dialects())


@cache
def _built_in_dialects() -> Dialects:
    return Dialects()
