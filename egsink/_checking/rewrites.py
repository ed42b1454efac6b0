"""Finds the opaque ops that a rule rewrote, created or removed, and what they can affect.

Such a rule relies on a meaning that the checker lacks, so a difference that it may cause proves
nothing. An opaque op that was only moved, or copied into branches, is not among them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Container
from dataclasses import dataclass, field

from egsink._checking.outcome import Outcome, final_difference, trace_difference
from egsink._checking.sandbox import Sandbox
from egsink._interpreter.faults import Undefined
from egsink._interpreter.fingerprint import blocks_of
from egsink_mlir.ir import Op, Value

_Port = tuple[str, int]
"""An operand of the ops that have one code, if they are opaque, or else one name."""


@dataclass(slots=True)
class Reach:
    """What the results of some ops may change."""

    results: set[int] = field(default_factory=set)
    """Positions among the results of the function that is checked."""
    faults: bool = False
    """Whether a run is defined."""
    everything: bool = False
    """They reach an effect, a call, a jump or a loop that may not end."""


class Census:
    """The opaque ops without effects in one version, and the ops that use their results."""

    def __init__(self, sandbox: Sandbox, entry: Op) -> None:
        self._entry, self._dialects = entry, sandbox.dialects
        self.codes = codes = sandbox.opaque_codes
        self._users: dict[Value, list[Op]] = defaultdict(list)
        self._parents: dict[Op, Op] = {}
        """Of each terminator."""
        self.ops: dict[str, list[Op]] = defaultdict(list)
        """By code."""
        self.feeds: set[tuple[str, _Port]] = set()
        """The code of an opaque op, and an operand that is its result."""
        self.open_ports: set[_Port] = set()
        """Operands that come through control flow, and so may be the result of any op."""
        ops = [op for function in sandbox.compiled for op in function.walk()]
        makers = {value: op for op in ops for value in op.results}
        arguments = entry.regions[0].blocks[0].arguments
        for op in ops:
            ends = (block.ops[-1] for region in op.regions for block in region.blocks if block.ops)
            self._parents.update(dict.fromkeys(ends, op))
            if op in codes:
                self.ops[codes[op]].append(op)
            for position, value in enumerate(op.operands):
                self._users[value].append(op)
                maker, port = makers.get(value), (codes.get(op, op.name), position)
                if self._passes_values_on(op):
                    continue
                if maker and maker in codes:
                    self.feeds.add((codes[maker], port))
                elif self._passes_values_on(maker) if maker else value not in arguments:
                    self.open_ports.add(port)

    def _passes_values_on(self, op: Op) -> bool:
        facts = self._dialects.describe(op)
        return op in self._parents or bool(
            facts.form or facts.is_call or facts.computes == "select"
        )

    def rewired(self, other: Census) -> set[str]:
        """The codes at either end of each use that the other version cannot have."""
        lost = (feed for feed in self.feeds - other.feeds if feed[1] not in other.open_ports)
        return {code for maker, (user, _) in lost for code in (maker, user)}

    def reach(self, codes: Collection[str], reach: Reach) -> None:
        """Widen `reach` by what the ops with these codes may change here."""
        pending = [value for code in codes for op in self.ops.get(code, ()) for value in op.results]
        seen = set(pending)
        while pending and not reach.everything:
            value = pending.pop()
            for user in self._users.get(value, ()):
                fresh = [v for v in self._affected(user, value, reach) if v not in seen]
                seen.update(fresh)
                pending += fresh

    def _affected(self, user: Op, value: Value, reach: Reach) -> list[Value]:
        owner = self._parents.get(user, user)
        if owner is self._entry and not user.successors:
            reach.results.update(k for k, each in enumerate(user.operands) if each is value)
            return []
        # A jump, a callee's return and an op without results pass it on in ways not followed here.
        reach.everything |= not owner.results or bool(user.successors)
        # An operand may decide what runs in the op's regions, where a yielded value does not.
        for op in user.walk() if owner is user else [owner]:
            facts = self._dialects.describe(op)
            reach.faults |= owner is user and not facts.speculatable
            reach.everything |= bool(facts.effects or facts.is_call) or not facts.returns
        inside = [argument for block in blocks_of(owner) for argument in block.arguments]
        return [*owner.results, *inside]


class Rewrites:
    """Gathers, over the runs of one comparison, which opaque ops the two versions differ in.

    One run is too little: two operands may be equal by chance.
    """

    def __init__(
        self, old: Sandbox, new: Sandbox, original: Op, optimized: Op, named: Container[str]
    ) -> None:
        """A user's rule mentions the ops that are `named`, and so may rely on their meaning."""
        self._named = named
        self._versions = (old, original), (new, optimized)
        self._other_operands: set[str] = set()
        """Codes that some run applied to values in one version, and not in the other."""
        self._other_totals: set[str] = set()
        """Codes that ran more often in one version."""
        self._censuses: dict[tuple[int, ...], list[Census]] = {}
        """By how many functions are compiled, as a later run may reach more."""

    def note(self, old: Outcome, new: Outcome) -> None:
        for code in old.computed.keys() | new.computed.keys():
            a, b = (outcome.computed.get(code, Counter()) for outcome in (old, new))
            if a.keys() != b.keys():
                self._other_operands.add(code)
            if a.total() != b.total():
                self._other_totals.add(code)

    def may_explain(self, old: Outcome, new: Outcome) -> bool:
        """Whether `explaining` may name an op for these runs, once all runs are noted."""
        every = {code for sandbox, _ in self._versions for code in sandbox.opaque_codes.values()}
        return bool(self._touched(old, new) or (every and self._explaining(old, new, every, every)))

    def explaining(self, old: Outcome, new: Outcome) -> set[str]:
        """The names of the ops that a rule touched, if they alone may be why the runs differ."""
        others = self._other_operands, self._other_totals
        return self._touched(old, new) or self._explaining(old, new, *others)

    def _touched(self, old: Outcome, new: Outcome) -> set[str]:
        return {name for name, _ in old.applied ^ new.applied if name in self._named}

    def _explaining(
        self, old: Outcome, new: Outcome, other_operands: set[str], other_totals: set[str]
    ) -> set[str]:
        before, after = self._take_censuses()
        failed = new.fault.op if isinstance(new.fault, Undefined) else None
        if failed and failed in after.codes and after.codes[failed] not in before.ops:
            return {failed.name}
        # Copying an op into branches changes its count in the text alone, and moving it the other.
        recounted = {
            c for c in other_totals if len(before.ops.get(c, ())) != len(after.ops.get(c, ()))
        }
        codes = (recounted | before.rewired(after) | after.rewired(before)) & other_operands
        reach, zeros_differ = Reach(), not old.used_fastmath
        for census in (before, after):
            census.reach(codes, reach)
        if not reach.everything and (
            trace_difference(old, new, zeros_differ)
            or (
                final_difference(old, new, zeros_differ, reach.results)
                and not (failed and reach.faults)
            )
        ):
            return set()
        return {
            op.name for c in codes for census in (before, after) for op in census.ops.get(c, ())
        }

    def _take_censuses(self) -> list[Census]:
        key = tuple(len(sandbox.compiled) for sandbox, _ in self._versions)
        if key not in self._censuses:
            self._censuses[key] = [Census(*version) for version in self._versions]
        return self._censuses[key]
