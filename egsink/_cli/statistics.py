"""The report of `--stats`."""

from __future__ import annotations

from collections.abc import Sequence

from egsink._result import Result

SLOWEST_RULES = 10


def describe(result: Result, file: str, own_rules: Sequence[str], *, with_built_in: bool) -> str:
    lines = [f"{file}: cost {result.cost_before:.2f} -> {result.cost_after:.2f}"]
    for function in result.functions:
        if function.skipped is not None:
            lines.append(f"  {function.name}: skipped: {function.skipped}")
        else:
            lines.append(
                f"  {function.name}: cost {function.cost_before:.2f} -> {function.cost_after:.2f},"
                f" ops {function.size_before} -> {function.size_after},"
                f" rounds {function.rounds}, stopped: {function.stopped}"
                + ", profiled"
                * function.profiled
            )
    lines += _own_rules(result, own_rules)
    shared, dropped = (sum(getattr(f, n) for f in result.functions) for n in ("shared", "dropped"))
    lines.append(f"  normalize: {shared} ops shared, {dropped} dropped")
    if with_built_in:
        lines += _built_in_rules(result, own_rules)
    stages = ", ".join(f"{stage} {seconds:.3f}" for stage, seconds in result.seconds.items())
    return "\n".join([*lines, f"  seconds: {stages}"])


def _own_rules(result: Result, names: Sequence[str]) -> list[str]:
    """In the order of their files."""
    held_back = {name for function in result.functions for name in function.held_back}
    lines = [
        f"    {result.matches[name]:>8} {name}" + " (held back)" * (name in held_back)
        for name in names
        if result.matches[name]
    ]
    if lines:
        lines.insert(0, "  matches of your rules:")
    if unmatched := [name for name in names if not result.matches[name]]:
        lines.append(f"  never matched: {', '.join(unmatched)}")
    return lines


def _built_in_rules(result: Result, own_rules: Sequence[str]) -> list[str]:
    """The slowest may be the user's too."""
    lines = []
    if matches := sorted(
        (name, n) for name, n in result.matches.items() if n and name not in own_rules
    ):
        lines += ["  matches of built-in rules:", *(f"    {n:>8} {name}" for name, n in matches)]
    if slowest := sorted(result.rule_seconds.items(), key=lambda item: -item[1])[:SLOWEST_RULES]:
        lines += ["  slowest rules, in seconds:", *(f"    {s:>8.3f} {name}" for name, s in slowest)]
    return lines
