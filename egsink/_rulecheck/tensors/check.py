"""Puts rules of format 3 to the test, on the corpus and on the user's programs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

from egsink._dataflow.kinds import Kinds
from egsink._dataflow.nodes import Node, splat
from egsink._dataflow.types import TUPLE
from egsink._dialects.registry import Dialects
from egsink._driver.setup import Setup
from egsink._format3.files import built_in_rules
from egsink._format3.functions import is_counter
from egsink._format3.patterns import spelling
from egsink._format3.rules import TensorRule
from egsink._format3.site import RuleError
from egsink._format3.watching import place_of
from egsink._jaxlib.installed import ADVICE, has_jax
from egsink._jaxlib.job import TRIALS
from egsink._rulebook.rulebook import TENSOR_FAMILIES
from egsink._rulecheck.findings import NEVER_FIRED, Counterexample, count
from egsink._rulecheck.programs import Program
from egsink._rulecheck.tensors import comparing
from egsink._rulecheck.tensors.forcing import Nodes, Subject, subjects_of
from egsink._rulecheck.tensors.staging import staged_programs
from egsink._workers.worker import shared


@dataclass
class TensorEvidence:
    rule: TensorRule
    rewrites: int = 0
    """Those whose results agreed."""
    counterexample: Counterexample | None = None
    excuse: str = NEVER_FIRED
    """Why there is neither."""
    unvaried: list[str] = field(default_factory=list)
    """The variables of its patterns that only ever had one value, or one type."""
    lacking: str | None = None
    """The part of its patterns for which no program can be made."""
    warning = None
    is_proved = False

    @property
    def status(self) -> str:
        if self.counterexample is not None:
            return "unsound"
        return "passed" if self.rewrites and not self.unvaried else "untested"

    def __str__(self) -> str:
        rule = self.rule
        if self.counterexample is not None:
            where = place_of(rule.written, rule.source)
            return f"{where}: error: '{rule.name}' is unsound: {self.counterexample}"
        if not self.rewrites:
            return f"untested  {rule.name}: {self.excuse}"
        if self.unvaried:
            cause = f"no result differed, but these never varied: {', '.join(self.unvaried)}"
            return f"untested  {rule.name}: {cause}; give it more programs with --on FILE.mlir"
        doubt = f"; no program can be made for {self.lacking}" if self.lacking else ""
        return f"passed    {rule.name}: {count(self.rewrites, 'rewrite')}{doubt}"


def tensor_rules(setup: Setup) -> list[TensorRule]:
    """Those of the user's files, or the built-in ones if there is no file."""
    built_in = (built_in_rules(family) for family in TENSOR_FAMILIES)
    families = setup.tensor_rules.values() if setup.options.rules else built_in
    return [rule for family in families for rule in family]


def check_tensor_rules(
    setup: Setup, given: Sequence[Program], *, seed: int = 0
) -> list[TensorEvidence]:
    rules = tensor_rules(setup)
    if not rules or not has_jax():
        return [TensorEvidence(r, excuse=f"running StableHLO needs JAX; {ADVICE}") for r in rules]
    flags = frozenset(setup.options.fast_math)
    bench, found = Bench([*corpus(), *given], setup.dialects, flags, seed=seed), []
    bench.search(rules)
    if not setup.options.rules:  # The corpus was written for the built-in rules.
        return [*map(bench.check, rules)]
    for rule in rules:
        staged, lacking = staged_programs(rule, setup.dialects, seed)
        evidence = Bench(staged, setup.dialects, flags, seed=seed, base=bench).check(rule)
        found.append(replace(evidence, lacking=lacking))
    return found


@cache
def corpus() -> list[Program]:
    return [Program(text, name) for text, name in shared.call(_lowered_cases)]


def _lowered_cases() -> list[tuple[str, str]]:
    from egsink._rulecheck.tensors.cases import lowered_cases

    return lowered_cases()


class Bench:
    """Programs that are ready to have any rule forced on them."""

    def __init__(
        self,
        programs: Sequence[Program],
        dialects: Dialects,
        fast_math: frozenset[str] = frozenset(),
        *,
        trials: int = TRIALS,
        seed: int = 0,
        shrinks: bool = True,
        base: Bench | None = None,
    ) -> None:
        """It also has the programs of `base`."""
        self._programs, self._kinds, self._fast_math = programs, Kinds(dialects), fast_math
        self._trials, self._seed, self._shrinks = trials, seed, shrinks
        self._subjects: dict[bool, list[Subject]] = {}
        self._base = base

    def subjects(self, *, simplified: bool) -> list[Subject]:
        """The smallest first."""
        if simplified not in self._subjects:
            rules = built_in_rules("fold") if simplified else ()
            found = [*subjects_of(self._programs, self._kinds, rules)]
            found += self._base.subjects(simplified=simplified) if self._base else ()
            self._subjects[simplified] = sorted(found, key=lambda subject: len(subject.live))
        return self._subjects[simplified]

    def search(self, rules: Sequence[TensorRule]) -> None:
        """Only saves time."""
        for subsumes in {rule.subsumes for rule in rules}:
            for subject in self.subjects(simplified=not subsumes):
                subject.search([rule for rule in rules if rule.subsumes == subsumes])

    def matches(self, rule: TensorRule) -> list[tuple[Subject, Nodes]]:
        """Of those that look alike, the one in the smallest program.

        A rule with `:subsume` may be among the simplifications, so it is given none of them. Nor is
        one for which they leave nothing to match.
        """
        found: dict[object, tuple[Subject, Nodes]] = {}
        for simplified in (False,) if rule.subsumes else (True, False):
            for subject in () if found else self.subjects(simplified=simplified):
                for nodes in subject.matches(rule):
                    found.setdefault(nodes if rule.sinks else _looks(nodes), (subject, nodes))
        return [*found.values()]

    def check(self, rule: TensorRule) -> TensorEvidence:
        matches = self.matches(rule)
        evidence = self.check_at(rule, matches)
        if evidence.status == "passed" and not rule.sinks:
            evidence.unvaried = self._unvaried(rule, matches)
        return evidence

    def check_at(
        self, rule: TensorRule, matches: Sequence[tuple[Subject, Nodes]]
    ) -> TensorEvidence:
        evidence, rewrites = TensorEvidence(rule), []
        for subject, nodes in matches:
            try:
                rewrite = subject.rewrite(rule, nodes, self._fast_math)
            except RuleError as error:
                text = comparing.text_of([subject.before], subject)
                evidence.counterexample = Counterexample(text, None, str(error))
                return evidence
            rewrites += [rewrite] if rewrite else []
        pending = [*comparing.batches(rewrites)]
        for batch in pending:
            verdict = comparing.verdict_on(batch, self._trials, self._seed)
            if verdict.status == "differs":
                if self._shrinks:
                    batch, verdict = comparing.fewest(batch, verdict, self._trials, self._seed)
                evidence.counterexample = comparing.counterexample(batch, verdict)
                break
            if verdict.status == "agreed":
                evidence.rewrites += len(batch)
            elif middle := len(batch) // 2:
                pending += (batch[:middle], batch[middle:])
            else:
                evidence.excuse = f"it fired, but {verdict.report}"
        return evidence

    def _unvaried(self, rule: TensorRule, matches: Sequence[tuple[Subject, Nodes]]) -> list[str]:
        """A value that the guards turn down counts too."""
        seen: dict[str, set[object]] = defaultdict(set)
        for subject, nodes in matches:
            variables = rule.fit(nodes, subject.site(nodes, self._fast_math)) or {}
            for name in rule.pattern_variables if variables else ():
                seen[name].add(_sort_of(variables[name]))
        return sorted(name for name, values in seen.items() if _is_stuck(values))


def _looks(nodes: Nodes) -> object:
    """The ops and their operands' kinds, which of these are the same, and whether in a loop."""
    spelled = (found[1] for found in map(spelling, nodes) if found)
    near = [*nodes, *(x for node in nodes for x in node.operands), *chain(*spelled)]
    fills = [splat(node) for node in near]
    return nodes[0].scope.loop is None, *[(n.kind, near.index(n)) for n in near], *map(repr, fills)


def _sort_of(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_sort_of, value))
    if isinstance(value, Node):
        return TUPLE if is_counter(value) else value.kind.type
    return value


def _is_stuck(values: set[object]) -> bool:
    """A loop and its counter have no type to vary, and an op decides the name of its `Struct`."""
    value, *others = values
    is_name = isinstance(value, str) and value.startswith("#") and "<" not in value
    return not (others or value is TUPLE or is_name)
