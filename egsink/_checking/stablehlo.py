"""Tests optimized StableHLO functions against their originals, by having jaxlib run both."""

from __future__ import annotations

import re
import signal
from collections.abc import Sequence
from dataclasses import replace

from egsink._analysis.references import REFERENCE
from egsink._checking.refinement import Verdict
from egsink._dialects.marks import is_private
from egsink._interpreter.fingerprint import fingerprint
from egsink._interpreter.symbols import Symbols, has_body
from egsink._jaxlib.installed import ADVICE, has_jax
from egsink._jaxlib.job import Job, Stage
from egsink._workers.worker import WorkerDiedError, shared
from egsink_mlir import print_module, types
from egsink_mlir.ir import Module, Op

TRIALS = 32
MAX_TIMEOUTS = 3
"""After each, a new worker has to compile both versions again."""

_SPLAT = re.compile(r"dense<(-?\d+(?:\.\d*(?:[eE][+-]?\d+)?)?)>")
_HOST_OPS = {f"stablehlo.{name}" for name in ("infeed", "outfeed", "send", "recv")}


class StableHloCheck:
    def __init__(self, before: Module, after: Module, fast_math: Sequence[str] = ()) -> None:
        self._before, self._after, self._fast_math = before, after, bool(fast_math)
        self._old, self._new = Symbols(before), Symbols(after)
        reaches = {f: self._reach(f) for f in self._old.paths if has_body(f)}
        self._reaches = {f: reach for f, reach in reaches.items() if any(map(_has_hlo, reach))}
        self.covered = {self._old.name(f) for f in self._reaches}
        """The functions that reach StableHLO, which are left to XLA."""

    def verdicts(self) -> list[tuple[str, Verdict]]:
        """One for each function that changed or whose callees did, unless a public one calls it."""
        called = {f for top, reach in self._reaches.items() if not is_private(top) for f in reach}
        return [
            (self._old.name(function), self._verdict(function, optimized))
            for function, reach in self._reaches.items()
            if not (is_private(function) and function in called)
            and (optimized := self._counterpart(function))
            and any(map(self._has_changed, reach))
        ]

    def _reach(self, function: Op) -> list[Op]:
        """The function, and those that it may call."""
        reach = [function]
        for caller in reach:
            for op in caller.walk():
                texts = (*op.properties.values(), *op.attributes.values())
                for name in (n for text in texts if "@" in text for n in REFERENCE.findall(text)):
                    callee = self._old.find(f"@{name}", op)
                    if callee and has_body(callee) and callee not in reach:
                        reach.append(callee)
        return reach

    def _counterpart(self, function: Op) -> Op | None:
        return self._new.definitions.get(self._old.paths[function])

    def _has_changed(self, function: Op) -> bool:
        optimized = self._counterpart(function)
        return optimized is None or fingerprint(optimized) != fingerprint(function)

    def _verdict(self, function: Op, optimized: Op) -> Verdict:
        if function.get("function_type") != optimized.get("function_type"):
            return Verdict("differs", report="the function's type changed")
        old, new = _module_of(function, self._before), _module_of(optimized, self._after)
        ops = [op for reached in self._reaches[function] for op in reached.walk()]
        if reason := next(filter(None, map(_obstacle, [*old.ops, *ops])), None):
            return Verdict("unchecked", report=reason)
        if not has_jax():
            return Verdict("unchecked", report=f"running StableHLO needs JAX; {ADVICE}")
        splats = (_SPLAT.match(op.get("value") or "") for op in ops)
        job = Job(
            print_module(old, generic=True),
            print_module(new, generic=True),
            self._old.paths[function][-1],
            [value.type for value in function.regions[0].blocks[0].arguments],
            sorted({float(splat[1]) for splat in splats if splat}),
            self._fast_math,
        )
        return _outcome(job)


def _has_hlo(function: Op) -> bool:
    return any(op.name.startswith(("stablehlo.", "chlo.")) for op in function.walk())


def _module_of(function: Op, module: Module) -> Module:
    """The innermost one, as XLA takes no nested modules."""
    for op in module.walk():
        if op.name == "builtin.module" and any(function in b.ops for b in op.regions[0].blocks):
            return replace(module, ops=[op])
    return module


def _obstacle(op: Op) -> str | None:
    if op.name in _HOST_OPS or "callback" in (op.get("call_target_name") or ""):
        return "it calls back into its host"
    if op.name == "stablehlo.rng":
        return "its random numbers have no key"
    counts = (op.get(f"mhlo.num_{what}") or "1 " for what in ("partitions", "replicas"))
    if not all(count.startswith("1 ") for count in counts):
        return "it runs on several devices"
    shapes = (types.shaped(value.type) for value in (*op.operands, *op.results))
    if any(each and (each.shape is None or None in each.shape) for each in shapes):
        return "it has dynamic shapes"
    return None


def _outcome(job: Job) -> Verdict:
    agreements, first, excuse = 0, 0, ""
    for _ in range(MAX_TIMEOUTS):
        try:
            finding = shared.call(job.run, range(first, TRIALS))
        except WorkerDiedError as death:
            stage: Stage = death.reports[-1] if death.reports else Stage("original")
            agreements += stage.agreements
            if death.code != -signal.SIGALRM or not stage.is_running:
                return Verdict("unchecked", agreements, f"in XLA, {death}")
            if stage.version == "optimized":
                report = f"it no longer ends in time\n  inputs:    {stage.inputs}"
                return Verdict("differs", agreements, report)
            first, excuse = stage.trial + 1, "the original runs too long"
            continue
        except ImportError as error:
            return Verdict("unchecked", report=f"JAX cannot be imported: {error}")
        agreements, excuse = agreements + finding.agreements, finding.excuse or excuse
        if finding.difference:
            return Verdict("differs", agreements, finding.difference)
        break
    return Verdict("agreed", agreements) if agreements else Verdict("unchecked", report=excuse)
