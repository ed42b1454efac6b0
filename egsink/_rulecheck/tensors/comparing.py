"""Has XLA compare many rewrites in one program, as compiling is what takes time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from egsink._base.functions import function_of
from egsink._checking.refinement import Verdict
from egsink._checking.stablehlo import compare_under_xla
from egsink._rulecheck.findings import Counterexample
from egsink._rulecheck.tensors.forcing import Rewrite, Subject
from egsink_mlir import print_module
from egsink_mlir.ir import Block

MAX_BATCH = 24
_FUNCTION = "checked"


def batches(rewrites: Sequence[Rewrite]) -> Iterator[list[Rewrite]]:
    """Programs with loops get smaller integers and more room for rounding, so they stay apart."""
    groups: dict[object, list[Rewrite]] = defaultdict(list)
    for rewrite in rewrites:
        subject = rewrite.subject
        has_loops = any(node.role == "loop" for node in subject.live)
        groups[rewrite.fast_math, has_loops, subject if _calls(subject) else None].append(rewrite)
    for group in groups.values():
        yield from (group[k : k + MAX_BATCH] for k in range(0, len(group), MAX_BATCH))


def verdict_on(batch: Sequence[Rewrite], trials: int, seed: int) -> Verdict:
    flags = batch[0].fast_math
    return compare_under_xla(*_texts(batch), flags, function=_FUNCTION, trials=trials, seed=seed)


def fewest(
    batch: list[Rewrite], verdict: Verdict, trials: int, seed: int
) -> tuple[list[Rewrite], Verdict]:
    """A part of the batch that still differs."""
    middle = len(batch) // 2
    for half in (batch[:middle], batch[middle:]) if middle else ():
        if (again := verdict_on(half, trials, seed)).status == "differs":
            return fewest(half, again, trials, seed)
    return batch, verdict


def counterexample(batch: Sequence[Rewrite], verdict: Verdict) -> Counterexample:
    flags = ",".join(sorted(batch[0].fast_math))
    under = f"\n  with:      --fast-math {flags}" if flags else ""
    before, after = _texts(batch)
    return Counterexample(before, after, verdict.report + under)


def _texts(batch: Sequence[Rewrite]) -> tuple[str, str]:
    before, after = [each.subject.before for each in batch], [each.after for each in batch]
    return text_of(before, batch[0].subject), text_of(after, batch[0].subject)


def _calls(subject: Subject) -> bool:
    ops = (inner for op in subject.before.ops for inner in op.walk())
    return any("@" in text for op in ops for text in (op.properties | op.attributes).values())


def text_of(blocks: Sequence[Block], first: Subject) -> str:
    """One function that does the work of all the blocks."""
    arguments = [*dict.fromkeys(value for block in blocks for value in block.arguments)]
    ops = [*dict.fromkeys(op for block in blocks for op in block.ops[:-1])]
    results = [value for block in blocks for value in block.ops[-1].operands]
    others = first.table.ops if _calls(first) else []
    function = function_of(_FUNCTION, arguments, ops, results)
    return print_module(replace(first.module, ops=[function, *others]))
