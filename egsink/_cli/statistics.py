"""The report of `--stats`."""

from __future__ import annotations

from collections.abc import Iterable

from egsink._result import Result

SLOWEST_RULES = 10


def describe(result: Result, file: str, own_rules: Iterable[str]) -> str:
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
    shared, dropped = (sum(getattr(f, n) for f in result.functions) for n in ("shared", "dropped"))
    lines.append(f"  normalize: {shared} ops shared, {dropped} dropped")
    if matches := sorted((name, count) for name, count in result.matches.items() if count):
        lines += ["  matches by rule:", *(f"    {count:>8} {name}" for name, count in matches)]
    if unmatched := [name for name in own_rules if not result.matches[name]]:
        lines.append(f"  never matched: {', '.join(unmatched)}")
    if slowest := sorted(result.rule_seconds.items(), key=lambda item: -item[1])[:SLOWEST_RULES]:
        lines += ["  slowest rules, in seconds:", *(f"    {s:>8.3f} {name}" for name, s in slowest)]
    stages = ", ".join(f"{stage} {seconds:.3f}" for stage, seconds in result.seconds.items())
    return "\n".join([*lines, f"  seconds: {stages}"])
