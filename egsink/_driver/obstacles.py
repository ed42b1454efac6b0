"""What kept the optimizer from doing its work, and the notes that say so."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from egsink._analysis.identity import captured_values
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink_mlir.ir import Module, Op, Value

MAX_NAMES = 6


@dataclass
class Obstacles:
    """Those of one module, or of all parts of a file."""

    undescribed: Counter[str] = field(default_factory=Counter)
    closed_bodies: Counter[str] = field(default_factory=Counter)
    has_function: bool = False
    used_files: set[str] = field(default_factory=set)
    """The user's dialect files that describe some op."""

    def add(self, other: Obstacles) -> None:
        self.undescribed += other.undescribed
        self.closed_bodies += other.closed_bodies
        self.has_function |= other.has_function
        self.used_files |= other.used_files

    def messages(self, file: str, dialects: Dialects) -> list[str]:
        found = [
            f"{unused}: warning: this dialect file describes no op of {file}"
            for unused in dialects.given
            if unused not in self.used_files
        ]
        causes = [] if self.has_function else ["found no function with a body"]
        if self.undescribed:
            causes.append(f"undescribed ops stayed as they are: {_listed(self.undescribed)}")
        if self.closed_bodies:
            causes.append(
                f"the bodies of these ops were not entered: {_listed(self.closed_bodies)}"
            )
        if self.undescribed:
            how = "" if self.has_function else ", with `function = true` for a function"
            causes.append(f"describe them with --dialect FILE.toml{how} (see `egsink dialect -h`)")
        elif self.closed_bodies:
            causes.append("lower them to loops first, or describe their regions with --dialect")
        return found + ([f"{file}: note: {'; '.join(causes)}"] if causes else [])


def find_obstacles(
    module: Module, functions: list[Op], optimized: Iterable[Op], dialects: Dialects
) -> Obstacles:
    """`functions` are all that have a body, and `optimized` those that were asked for."""
    found = Obstacles(has_function=bool(functions))
    if dialects.given:
        names = {op.name for op in module.walk()}
        found.used_files = {file for file, entries in dialects.given.items() if names & {*entries}}
    for function in optimized:
        ops = {op: dialects.describe(op) for op in function.walk() if op is not function}
        has_memory = any(facts.reads or facts.writes for facts in ops.values())
        for op, facts in ops.items():
            if not facts.described and (op.results or op.regions or has_memory):
                found.undescribed[_label(op, facts)] += 1
            elif has_closed_body(op, facts):
                found.closed_bodies[op.name] += 1
    inside = set(functions)
    pending = list(module.ops)
    while pending:
        if (op := pending.pop()) not in inside:
            facts = dialects.describe(op)
            blocks = [block for region in op.regions for block in region.blocks]
            has_code = any(inner.results for block in blocks for inner in block.ops)
            if not facts.described and (has_code or not functions):
                found.undescribed[_label(op, facts)] += 1
            pending += (inner for block in blocks for inner in block.ops)
    return found


def has_closed_body(op: Op, facts: Description) -> bool:
    """Whether regions that are carried as they are hold control flow or an invariant."""
    if not op.regions or not facts.described or facts.is_open:
        return False
    outer = set(captured_values(op))
    return any(
        inner.regions or inner.successors or (inner.results and _reads_only(inner, outer))
        for inner in op.walk()
        if inner is not op
    )


def _reads_only(op: Op, values: set[Value]) -> bool:
    return bool(op.operands) and values.issuperset(op.operands)


def _label(op: Op, facts: Description) -> str:
    return op.name if facts.misfit is None else f"{op.name} (for {facts.misfit})"


def _listed(counts: Counter[str]) -> str:
    """The most frequent names, and then every dialect that the others belong to."""
    names = [name for name, _ in counts.most_common()]
    shown = ", ".join(names[:MAX_NAMES])
    if rest := names[MAX_NAMES:]:
        dialects = dict.fromkeys(name.partition(".")[0] for name in rest)
        shown += f" and {len(rest)} more of {', '.join(dialects)}"
    return shown
