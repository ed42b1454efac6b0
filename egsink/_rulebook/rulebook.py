"""The rule families in use, and the part of them that can apply to a given program."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import resources
from pathlib import Path

from egsink._base.errors import UsageError
from egsink._base.files import read_text
from egsink._dialects.registry import Dialects
from egsink._rulebook.files import TENSOR_FORMAT, Declaration, Rule, RuleFile, read_rule_file
from egsink._rulebook.sexp import Source, did_you_mean
from egsink_mlir.errors import Error

File = str | os.PathLike[str]

FAMILIES = (
    "sink",
    "expand-if",
    "while-if",
    "uplift",
    "hoist",
    "split",
    "fold",
    "memory",
    "calls",
    "tensor",
)
TENSOR_FAMILIES = ("fold", "sink", "tensor", "lanes", "movement", "kernels", "order", "layout")
"""These have rules of format 3, in rules/stablehlo."""
CORE = "core"
_DATA = "rules/core/data.egg"
"""Its rules serve only those that mention its tables."""


@dataclass(frozen=True)
class Rulebook:
    """The core files, which always run, and those of each family."""

    files: tuple[RuleFile, ...]

    @classmethod
    def load(cls, paths: Sequence[File] = (), dialects: Dialects | None = None) -> Rulebook:
        """The built-in families and the given files. A file named like a family replaces it."""
        families = {family: _built_in(family) for family in (CORE, *FAMILIES)}
        families[CORE] += (lookups(),)
        if not paths:
            return cls(sum(families.values(), ()))
        from egsink._rulebook.linking import link

        dialects = dialects or _built_in_dialects()
        families |= {family: (file,) for family, file in _read_files(paths, dialects).items()}
        return cls(link(sum(families.values(), ()), dialects))

    @property
    def families(self) -> list[str]:
        return list({file.family: None for file in self.files if file.family != CORE})

    def select(
        self,
        only: Iterable[str] | None = None,
        disable: Iterable[str] = (),
        others: Iterable[str] = (),
    ) -> Rulebook:
        """`others` are families without rules, whose names are accepted too."""
        families = list(dict.fromkeys((*self.families, *others)))
        kept, dropped = list(families if only is None else only), list(disable)
        for name in kept + dropped:
            if name not in families:
                hint = did_you_mean(name, families) or f"; see {', '.join(families)}"
                raise UsageError(f"error: no rule family is named '{name}'{hint}")
        chosen = {CORE, *kept}.difference(dropped)
        # A chosen file may mention what another declares, so the core takes over the declarations.
        return Rulebook(
            tuple(
                f if f.family in chosen else replace(f, family=CORE, rules=()) for f in self.files
            )
        )

    def with_rules(self, change: Callable[[Rule], Rule | None]) -> Rulebook:
        """Each rule is replaced by what `change` gives for it, or left out for None."""
        files = (replace(f, rules=tuple(filter(None, map(change, f.rules)))) for f in self.files)
        return replace(self, files=tuple(files))

    @cached_property
    def declarations(self) -> dict[str, Declaration]:
        """Sorts come first, as egglog needs them."""
        listed = [found for file in self.files for found in file.declarations]
        return {found.name: found for found in sorted(listed, key=lambda d: d.keyword != "sort")}

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(rule for file in self.files for rule in file.rules)

    @cached_property
    def own_rules(self) -> tuple[Rule, ...]:
        """Those of the user's files."""
        return tuple(rule for file in self.files if file.is_given for rule in file.rules)

    def in_phases(self, phases: Sequence[str]) -> list[Rule]:
        return [rule for rule in self.rules if rule.family == CORE or rule.phase in phases]

    def read_in(self, phases: Sequence[str]) -> frozenset[str]:
        """The tables that these rules read, and every string that they mention."""
        rules = self.in_phases(phases)
        written = (name for rule in rules for name in rule.writes if name[0] == '"')
        return frozenset(written).union(*(rule.reads for rule in rules))

    @cached_property
    def named_by_users(self) -> frozenset[str]:
        """The ops and other strings in the user's rules."""
        return _strings_in(self.own_rules)

    @cached_property
    def symbols(self) -> frozenset[str]:
        """Those that rules name, each with its `@`."""
        return frozenset(name for name in _strings_in(self.rules) if name.startswith("@"))

    def applicable(self, phases: Sequence[str], present: Iterable[str]) -> list[Rule]:
        """The rules that can match, given the tables with rows and the quoted op names in use.

        egglog checks and plans every rule for each e-graph, which outweighs running a small one.
        """
        candidates, needs = self.in_phases(phases), self._needs
        filled = set(present)
        reachable: set[Rule] = set()
        while fired := [r for r in candidates if r not in reachable and needs[r] <= filled]:
            reachable.update(fired)
            filled.update(*(rule.writes for rule in fired))
        useful = self._useful({rule for rule in reachable if rule.source.file != _DATA})
        data = {found.name for found in self.declarations.values() if found.source.file == _DATA}
        if any(
            not data.isdisjoint(rule.reads | rule.writes) for rule in useful - {*lookups().rules}
        ):
            useful = self._useful(reachable)
        return [rule for rule in candidates if rule in useful]

    def _useful(self, reachable: set[Rule]) -> set[Rule]:
        """Those that add terms, and those whose facts they need."""
        from egsink._rulebook.actions import CLAIMS

        facts, read_back = self._facts_set, (*CLAIMS, "settled", "share")
        useful = {r for r in reachable if not facts[r] or not r.writes.isdisjoint(read_back)}
        read = set().union(*(rule.reads for rule in useful))
        while found := [r for r in reachable - useful if not read.isdisjoint(facts[r])]:
            useful.update(found)
            read.update(*(rule.reads for rule in found))
        return useful

    @cached_property
    def _needs(self) -> dict[Rule, frozenset[str]]:
        strings = {name for rule in self.rules for name in rule.reads if name[0] == '"'}
        tracked = strings.union(self.declarations)
        return {rule: rule.reads & tracked for rule in self.rules}

    @cached_property
    def _facts_set(self) -> dict[Rule, frozenset[str]]:
        facts = {name for name, d in self.declarations.items() if d.keyword != "constructor"}
        return {rule: rule.writes & facts for rule in self.rules}


def sort_rule_files(paths: Sequence[File]) -> tuple[list[File], dict[str, Source]]:
    """The files of formats 1 and 2, and by family the texts of format 3."""
    sources = _read_sources(paths)
    tensors = {f: source for f, source in sources.items() if source.format == TENSOR_FORMAT}
    return [path for path in paths if Path(path).stem not in tensors], tensors


def _read_sources(paths: Sequence[File]) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    for path in paths:
        source, family = Source(os.fspath(path), read_text(path)), Path(path).stem
        if family == CORE:
            raise Error(f"{source.file}: error: the core cannot be replaced; rename this file")
        if family in sources and sources[family].text != source.text:
            other = sources[family].file
            raise Error(
                f"{source.file}: error: {other} is already the family '{family}'; rename one"
            )
        sources[family] = source
    return sources


def _read_files(paths: Sequence[File], dialects: Dialects) -> dict[str, RuleFile]:
    sources = _read_sources(paths).items()
    return {f: replace(read_rule_file(f, source, dialects), is_given=True) for f, source in sources}


@cache
def lookups() -> RuleFile:
    """The rules that serve patterns, and not programs."""
    text = (resources.files(__package__) / "lookups.egg").read_text(encoding="utf-8")
    return read_rule_file(CORE, Source("lookups.egg", text), _built_in_dialects())


@cache
def _built_in(family: str) -> tuple[RuleFile, ...]:
    """A family is one file, or a folder of them."""
    root = resources.files("egsink_rules")
    names = [f"{family}.egg"]
    if (root / family).is_dir():
        names = sorted(f"{family}/{file.name}" for file in (root / family).iterdir())
    sources = (Source(f"rules/{name}", (root / name).read_text(encoding="utf-8")) for name in names)
    return tuple(read_rule_file(family, source, _built_in_dialects()) for source in sources)


@cache
def _built_in_dialects() -> Dialects:
    return Dialects()


def _strings_in(rules: Iterable[Rule]) -> frozenset[str]:
    """Without their quotes."""
    names = (name for rule in rules for name in rule.reads | rule.writes)
    return frozenset(name[1:-1] for name in names if name[0] == '"')
