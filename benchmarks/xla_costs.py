"""Fits the table of the kernel price to timed probes, and has both tables rank other programs."""

from __future__ import annotations

import argparse
import math
import random
import time
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.markdown import print_table
from benchmarks.timing import seconds_per_call, use_cpu
from benchmarks.workloads import Workload, workloads_of
from benchmarks.xla_fitting import CLEAR, Table, Timed, fit, parts, ranking
from egsink._driver.tensor_setup import DEFAULT, variants
from egsink._kernels.tables import cpu_times

DEPENDENT_SHARE = 0.2
"""A probe depends on an entry that makes up this much of its price."""
DISTORTED_TABLES = 2
WORST_SHOWN = 8


def nanoseconds(calls: Sequence[Callable[[], object]]) -> list[float]:
    """Without what it takes to call a program that does nothing."""
    from benchmarks.xla_versions import Program

    nothing = Program((lambda x: x + 1, (np.float32(0),)))
    calls = [nothing.compiled(nothing.as_it_is()), *calls]
    idle, *times = seconds_per_call(calls, time.process_time, rounds=15, each=0.01)
    return [max(each - idle, each / 10) * 1e9 for each in times]


def timed_probes() -> list[Timed]:
    from benchmarks.workloads.probes import probes
    from benchmarks.xla_versions import Program

    names, prices, calls = [], [], []
    for name, workload in probes():
        version = (program := Program(workload)).as_it_is()
        names.append(name)
        prices.append(version.price)
        calls.append(program.compiled(version))
    return list(map(Timed, names, prices, nanoseconds(calls)))


def timed_versions(name: str, workload: Workload, tables: dict[str, Table]) -> list[Timed]:
    """The input first. Distorted tables choose some, so that not all are ones that ours like."""
    from benchmarks.xla_versions import Program

    program, chance, shipped = Program(workload), random.Random(name), cpu_times()
    choices = [(variant.label, variant, shipped) for variant in variants("cpu")]
    choices += ((f"by the {label} table", DEFAULT, table) for label, table in tables.items())
    for number in range(DISTORTED_TABLES):
        table = {entry: time * chance.lognormvariate(0, 1.5) for entry, time in shipped.items()}
        choices.append((f"by distorted table {number + 1}", DEFAULT, table))
    first = program.as_it_is()
    found = {first.text: ("input", first)}
    for label, variant, table in choices:
        if version := program.optimized(variant, table):
            found.setdefault(version.text, (label, version))
    times = nanoseconds([program.compiled(version) for _, version in found.values()])
    return [
        Timed(f"{name}, {label}", version.price, taken)
        for (label, version), taken in zip(found.values(), times, strict=True)
    ]


def print_entries(probes: Sequence[Timed], shipped: Table, fitted: Table) -> None:
    counts = sum(parts(each, fitted) > DEPENDENT_SHARE * each.price(fitted) for each in probes)
    rows = [
        [f"`{name}`", f"{old:g}", f"{fitted[name]:g}", f"{fitted[name] / old:.2f}", str(count)]
        for (name, old), count in zip(shipped.items(), counts, strict=True)
    ]
    print_table(["entry", "shipped, ns", "fitted, ns", "ratio", "probes that depend on it"], rows)


def print_worst(title: str, timings: Sequence[Timed], tables: dict[str, Table]) -> None:
    """Those that the last table prices worst, since there the model's form is at fault."""
    rows = [(each, [each.price(table) for table in tables.values()]) for each in timings]
    rows.sort(key=lambda row: -abs(math.log(row[1][-1] / row[0].nanoseconds)))
    print_table(
        [title, "measured, µs", *(f"{label}, µs" for label in tables)],
        (
            [each.name, *(f"{value / 1000:.1f}" for value in (each.nanoseconds, *prices))]
            for each, prices in rows[:WORST_SHOWN]
        ),
    )


def print_scores(
    probes: Sequence[Timed], programs: Sequence[list[Timed]], tables: dict[str, Table]
) -> None:
    def error(timings: Sequence[Timed], table: Table) -> str:
        ratios = (each.price(table) / each.nanoseconds for each in timings)
        return f"{median(max(ratio, 1 / ratio) for ratio in ratios):.2f}"

    versions = [version for program in programs for version in program]
    rows = [
        [f"Median factor between price and time, on {len(timings)} {what}"]
        + [error(timings, table) for table in tables.values()]
        for what, timings in {"probes": probes, "versions of other programs": versions}.items()
    ]
    kinds = {
        "an input and a candidate": [(p[0], other) for p in programs for other in p[1:]],
        "two candidates": [pair for p in programs for pair in combinations(p[1:], 2)],
    }
    for kind, pairs in kinds.items():
        if len(pairs) > 1:
            scores = [ranking(pairs, table) for table in tables.values()]
            right = (f"{s.right} of {s.clear} ({s.right / max(s.clear, 1):.0%})" for s in scores)
            rows.append([f"Ranked rightly, of {kind} over {CLEAR - 1:.0%} apart", *right])
            correlations = (f"{score.correlation:.2f}" for score in scores)
            rows.append([f"Rank correlation, on all {len(pairs)} such pairs", *correlations])
    print_table(["table", *tables], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.xla_costs", description=__doc__)
    parser.add_argument("names", metavar="WORKLOAD", nargs="*", help="default: the small ones")
    parser.add_argument("--toml", metavar="OUT", type=Path, help="write the fitted table")
    arguments = parser.parse_args()
    use_cpu()
    small = workloads_of("small")
    known = small | workloads_of("libraries") | workloads_of("unbatched")
    for name in set(arguments.names) - set(known):
        parser.error(f"no workload is named '{name}'; expected {', '.join(known)}")
    probes, shipped = timed_probes(), cpu_times()
    tables = {"shipped": shipped, "fitted": (fitted := fit(probes, shipped))}
    if arguments.toml:
        arguments.toml.write_text("".join(f"{name} = {time}\n" for name, time in fitted.items()))
    print_entries(probes, shipped, fitted)
    print_worst("worst probes", probes, tables)
    programs = [timed_versions(name, known[name](), tables) for name in arguments.names or small]
    print_worst("worst versions", [each for program in programs for each in program], tables)
    print_scores(probes, programs, tables)


if __name__ == "__main__":
    main()
