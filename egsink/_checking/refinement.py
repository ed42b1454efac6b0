"""Tests that an optimized function refines its original, by running both on the same inputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal, NamedTuple

from egsink._checking import rounding
from egsink._checking.arbitrary import Arbitrary, Landmarks
from egsink._checking.fastmath import Evidence
from egsink._checking.outcome import Outcome, final_difference, trace_difference
from egsink._checking.rewrites import Rewrites
from egsink._checking.sandbox import MAX_ELEMENTS, Sandbox, sandboxes
from egsink._dialects.marks import is_private
from egsink._dialects.registry import Dialects
from egsink._interpreter.faults import Halted, TooLong, Undefined, Unsupported
from egsink._interpreter.fingerprint import fingerprint
from egsink_mlir.ir import Module, Op

TRIALS = 150
ATTEMPTS_PER_TRIAL = 3
"""Inputs on which the original is undefined or too long prove nothing, and are replaced."""
STEPS_PER_RUN = 5_000
STEPS_PER_TRIAL = 2_000
"""On average; a function whose runs are all long gets fewer of them."""
STEPS_OF_LAST_RESORT = 500_000
"""For one more run, if all the others were too long."""
FEW_RUNS = 10
"""With fewer, whole branches are likely never to have run."""
SLOWDOWN = 10
"""How many times longer than the original an optimized run may be, beyond `STEPS_PER_RUN`."""


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Literal["agreed", "differs", "unchecked"]
    runs: int = 0
    """The conclusive runs on which the two agreed."""
    report: str = ""
    """If it differs, the inputs and both outcomes. If it is unchecked, the reason."""

    def __str__(self) -> str:
        if self.status == "agreed":
            return f"agreed on {self.runs} run{'s' * (self.runs != 1)}"
        return f"{self.status}: {self.report}"


def check_function(
    before: Module,
    after: Module,
    original: Op,
    optimized: Op,
    dialects: Dialects,
    *,
    seed: int = 0,
    trials: int = TRIALS,
    fast_math: Sequence[str] = (),
    named: Container[str] = (),
) -> Verdict:
    """Compare `original`, a function of `before`, with `optimized`, one of `after`.

    `named` has the ops that users' rules mention.
    """
    old, new = sandboxes(before, after, dialects, fast_math)
    return _verdict(old, new, (original, optimized), seed, trials, named)


def check_modules(
    before: Module,
    after: Module,
    dialects: Dialects,
    *,
    seed: int = 0,
    trials: int = TRIALS,
    fast_math: Sequence[str] = (),
    skip: Container[str] = (),
    named: Container[str] = (),
) -> list[tuple[str, Verdict]]:
    """A verdict for each function that changed, with its name, such as `@f` or `@module::@f`.

    The functions named in `skip` are not run.
    """
    old, new = sandboxes(before, after, dialects, fast_math)
    originals, optimized, verdicts = _functions(before, old), _functions(after, new), []
    pairs = {key: (a, optimized.get(key)) for key, a in originals.items()}
    changed = {a for a, b in pairs.values() if b and fingerprint(a) != fingerprint(b)}
    changed |= old.callers.of_specialized(changed)
    for (name, _), (a, b) in pairs.items():
        if b is None and not is_private(a):
            verdicts.append((name, Verdict("differs", report="it is gone")))
        elif b and is_private(a) and _signature(a) != _signature(b):
            continue  # Its callers have changed with it.
        elif b and name not in skip and a in changed:
            verdicts.append((name, _verdict(old, new, (a, b), seed, trials, named)))
    return verdicts


def _functions(module: Module, sandbox: Sandbox) -> dict[tuple[str, int], Op]:
    """By name, and by how many earlier ones have that name."""
    functions: dict[tuple[str, int], Op] = {}
    seen: Counter[str] = Counter()
    for op in module.walk():
        if op.regions and op.regions[0].blocks and sandbox.dialects.describe(op).function:
            name = sandbox.symbols.name(op)
            functions[name, seen[name]] = op
            seen[name] += 1
    return functions


def _signature(function: Op) -> object:
    arguments = function.regions[0].blocks[0].arguments
    return function.get("function_type"), [value.type for value in arguments]


def _verdict(
    old: Sandbox, new: Sandbox, pair: tuple[Op, Op], seed: int, trials: int, named: Container[str]
) -> Verdict:
    """If computing tensors leaves time for few runs, opaque ones try out the control flow."""

    def comparison(max_elements: int) -> _Comparison:
        old.reset(max_elements)
        new.reset(max_elements)
        return _Comparison(old, new, *pair, seed, named)

    computed = comparison(MAX_ELEMENTS)
    verdict = computed.verdict(trials)
    if verdict.status == "differs" or not computed.was_starved_by_tensors(trials):
        return verdict
    opaque = comparison(0).verdict(trials)
    return opaque if opaque.status == "differs" or not computed.finished else verdict


class _Difference(NamedTuple):
    text: str
    old: Outcome
    new: Outcome
    arbitrary: Arbitrary


class _Comparison:
    def __init__(
        self,
        old: Sandbox,
        new: Sandbox,
        original: Op,
        optimized: Op,
        seed: int,
        named: Container[str],
    ) -> None:
        self.old, self.new = old, new
        self.original, self.optimized = original, optimized
        entries = filter(None, map(old.dialects.entry, {op.name for op in original.walk()}))
        old.has_poison = new.has_poison = all(e.back_end.poison for e in entries if e.back_end)
        old.given = new.given = old.callers.given.get(original, ())
        self.seed = seed
        self.landmarks = Landmarks.of(original)
        self.agreements = 0
        self.steps = 0
        self.excuses: Counter[str] = Counter()
        """Why runs were inconclusive."""
        self.long_trial: Arbitrary | None = None
        self.tensor_steps = 0
        self.has_inputs = True
        self.fastmath = Evidence()
        self.rewrites = Rewrites(old, new, original, optimized, named)
        self.pending: list[_Difference] = []
        """Those that a rewrite of an opaque op may explain."""

    @property
    def finished(self) -> int:
        """The trials in which both versions ran to their end."""
        return self.agreements + self.fastmath.differences + len(self.pending)

    def was_starved_by_tensors(self, trials: int) -> bool:
        wanted = min(trials, FEW_RUNS) if self.has_inputs else 1
        is_out_of_steps = self.long_trial is not None or self.steps > trials * STEPS_PER_TRIAL
        return self.finished < wanted and is_out_of_steps and 2 * self.tensor_steps > self.steps

    def verdict(self, trials: int) -> Verdict:
        if not all(f.regions and f.regions[0].blocks for f in (self.original, self.optimized)):
            return Verdict("unchecked", report="it has no body")
        if _signature(self.original) != _signature(self.optimized):
            return Verdict("differs", report="the function's type changed")
        report, may_regroup = None, self.old.may_regroup(self.original)
        for trial in range(trials * ATTEMPTS_PER_TRIAL):
            arbitrary = Arbitrary(self.landmarks, self.seed, trial, may_regroup and trial % 2 == 0)
            report = self.compare(arbitrary, STEPS_PER_RUN)
            self.has_inputs = arbitrary.was_consulted
            is_enough = self.finished >= trials or self.steps > trials * STEPS_PER_TRIAL
            if report or is_enough or not self.has_inputs:
                break
        if not report and not self.finished and self.long_trial:
            report = self.compare(self.long_trial, STEPS_OF_LAST_RESORT)
        rewritten: set[str] = set()
        for difference in self.pending:
            rewritten |= (names := self.rewrites.explaining(difference.old, difference.new))
            report = report or (None if names else self.judge(difference))
        if report:
            return Verdict("differs", self.agreements, report)
        if rewritten:
            unknown = f"the meaning of {', '.join(sorted(rewritten))} is not known"
            reason = f"some outcomes differ, which may be right, as {unknown}"
            return Verdict("unchecked", self.agreements, reason)
        if self.fastmath.leaves_doubt():
            reason = "some outcomes differ, which its fastmath flags may allow"
            return Verdict("unchecked", self.agreements, reason)
        if self.agreements:
            return Verdict("agreed", self.agreements)
        reasons = [reason for reason, _ in self.excuses.most_common(2)]
        return Verdict("unchecked", report=", or ".join(reasons) or "no trial was asked for")

    def compare(
        self, arbitrary: Arbitrary, max_steps: int, halt_at: int | None = None
    ) -> str | None:
        """The report, if this trial shows a difference."""
        old = self.old.observe(self.original, arbitrary, max_steps, halt_at)
        self.steps += old.steps
        self.tensor_steps += old.tensor_steps
        if old.fault and not isinstance(old.fault, Halted):
            if isinstance(old.fault, TooLong):
                self.long_trial = self.long_trial or arbitrary
            self.excuses[_excuse(old)] += 1
            if halt_at is not None or old.last_chance_to_halt is None:
                return None
            # Had its last call not returned, the run would have been defined. That is just when
            # it matters whether what went wrong was moved above the call.
            return self.compare(arbitrary, max_steps, old.last_chance_to_halt)
        patience = SLOWDOWN * old.steps + STEPS_PER_RUN
        new = self.new.observe(self.optimized, arbitrary, patience, halt_at)
        # Regrouping may change the sign of a zero.
        zeros_differ = not old.used_fastmath
        difference = trace_difference(old, new, zeros_differ)
        if difference is None and _is_inconclusive(old, new):
            self.steps += new.steps
            self.tensor_steps += new.tensor_steps
            self.excuses[f"in the optimized function, {new.fault}"] += 1
            return None
        self.rewrites.note(old, new)
        difference = difference or final_difference(old, new, zeros_differ)
        if difference is None and (growth := self.stack_growth(old, new)):
            return self.report(growth, old, new)
        if difference is None:
            # A run that was cut short says nothing of the rest of the function.
            self.agreements += halt_at is None
            if old.used_fastmath and arbitrary.has_round_floats:
                self.fastmath.round_agreements += 1
                self.fastmath.exact_agreements += old.is_exact and new.is_exact
        elif old.used_target_choice:
            self.excuses["its outcome depends on the bits of a NaN"] += 1
        elif self.rewrites.may_explain(old, new):
            self.pending.append(_Difference(difference, old, new, arbitrary))
        else:
            return self.judge(_Difference(difference, old, new, arbitrary))
        return None

    def judge(self, difference: _Difference) -> str | None:
        """The report, unless fastmath flags may allow the difference."""
        text, old, new, arbitrary = difference
        if not old.may_round_otherwise or (old.is_exact and new.is_exact):
            return self.report(text, old, new)
        distance = self.distance(difference)
        if distance == "far":
            return self.report(f"{text}, by more than rounding explains", old, new)
        if distance == "near":
            self.agreements += 1
            self.fastmath.round_agreements += arbitrary.has_round_floats
            self.fastmath.exact_agreements += arbitrary.has_round_floats
            return None
        self.fastmath.differences += 1
        self.fastmath.round_differences += arbitrary.has_round_floats
        return None

    def distance(self, difference: _Difference) -> str:
        """Of two runs that differ in their results alone, and only on moderate numbers."""
        _, old, new, arbitrary = difference
        every = range(len(old.results))
        if trace_difference(old, new, False) or final_difference(old, new, False, every):
            return "unclear"

        def rerun(sandbox: Sandbox, function: Op, first: Outcome, number: int) -> Outcome:
            outcome = sandbox.observe(
                function, arbitrary, 2 * first.steps + 100, None, Random(number)
            )
            self.steps += outcome.steps
            return outcome

        if old.computed or not rerun(self.old, self.original, old, 0).is_moderate:
            return "unclear"
        reruns = (
            (
                rerun(self.old, self.original, old, 2 * n),
                rerun(self.new, self.optimized, new, 2 * n + 1),
            )
            for n in range(rounding.MAX_RUNS)
        )
        return rounding.distance(old, new, reruns)

    def stack_growth(self, old: Outcome, new: Outcome) -> str | None:
        """An alloca that entered a loop. One that only moved adds at most itself to the peak."""
        if new.peak_allocas <= old.peak_allocas:
            return None
        allocas = sum(op.name == "memref.alloca" for f in self.new.compiled for op in f.walk())
        if new.peak_allocas <= old.peak_allocas + allocas:
            return None
        return f"the stack holds {new.peak_allocas} allocas at once, not {old.peak_allocas}"

    def report(self, difference: str, old: Outcome, new: Outcome) -> str:
        arguments = self.original.regions[0].blocks[0].arguments
        inputs = [
            f"%{value.name or f'arg{n}'} = {seen}"
            for n, (value, seen) in enumerate(zip(arguments, old.inputs, strict=True))
        ]
        lines = [f"inputs:    {', '.join(inputs) or 'none'}"]
        if old.consulted:
            lines.append(f"memory:    {', '.join(old.consulted.values())}")
        return "\n  ".join([difference, *lines, f"original:  {old}", f"optimized: {new}"])


def _is_inconclusive(old: Outcome, new: Outcome) -> bool:
    """Running a counted loop early can be slow and yet right, unlike a loop that may not end."""
    if isinstance(new.fault, TooLong):
        return new.open_ended_steps <= SLOWDOWN * old.open_ended_steps + STEPS_PER_RUN // 100
    return isinstance(new.fault, Unsupported)


def _excuse(old: Outcome) -> str:
    assert old.fault is not None
    if isinstance(old.fault, TooLong):
        return "the original runs too long"
    place = f" on line {old.fault.op.line}" if old.fault.op and old.fault.op.line else ""
    if isinstance(old.fault, Undefined):
        return f"the original has undefined behaviour{place}"
    return f"{old.fault}{place}"
