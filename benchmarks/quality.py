"""What egsink's output costs to run, next to mlir-opt's, and what each part of egsink adds."""

from __future__ import annotations

import argparse
import fnmatch
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import egsink
from benchmarks.counting import Run, execute, sealed, size
from benchmarks.markdown import print_table
from benchmarks.native import execute_natively
from benchmarks.tools import EGSINK, ROUND, ToolError, call, mlir_opt
from egsink._options import Forced
from egsink._rulebook.rulebook import FAMILIES

PROGRAMS = Path(__file__).with_name("programs")

IN_ORDER = (*FAMILIES, "inline")
"""The families that act on scalar code. `inline` is a pass, and so not among the rules' own."""

DEEPER = ["--sccp", "--canonicalize", "--test-scf-uplift-while-to-for", "--int-range-optimizations"]
WHOLE = ["--inline", "--symbol-dce", "--sroa", "--mem2reg", "--affine-scalrep"]
# Some leave sinking out, because mlir-opt also sinks into conditionals inside loops.
PEER_PIPELINES = [
    ROUND * 3,
    *(first + (DEEPER + last) * 3 for first in ([], WHOLE) for last in (ROUND, ROUND[:-1])),
]

STRICT = egsink.Options(strict=True)
FORCED: dict[str, Forced] = {
    "sink": "control-flow-sink",
    "expand-if": "expand-if-regions",
    "while-if": "while-if-down",
}
ALL, PROFILED = "all families together", "with a profile"

Variant = Callable[[str], str | None]
"""Optimizes a program, or gives None if it does not apply to it."""


@cache
def optimize(text: str, options: egsink.Options = STRICT) -> str:
    return egsink.optimize(text, options).text


def with_profile(text: str) -> str | None:
    if "tensor.pad" in text:  # The interpreter does not know it.
        return None
    with tempfile.TemporaryDirectory() as folder:
        profile = str(Path(folder, "profile.json"))
        call([*EGSINK, "run", "-", "--profile", profile], text, timeout=600)
        return optimize(text, replace(STRICT, profile=profile))


def in_turn(text: str, *, times: int = 1, forced: bool = False) -> str:
    """Each family sees only the one program that the family before it chose."""
    for family in IN_ORDER * times:
        if forced and family in FORCED:
            text = optimize(text, replace(STRICT, force=(FORCED[family],)))
        else:
            text = optimize(text, replace(STRICT, only=(family,)))
    return text


VARIANTS: dict[str, dict[str, Variant]] = {
    "programs": {PROFILED: with_profile},
    "families": {
        f"without `{family}`": partial(optimize, options=replace(STRICT, disable=(family,)))
        for family in IN_ORDER
    },
    "greedy": {
        "one family after another": in_turn,
        "one after another, three times over": partial(in_turn, times=3),
        "one after another, moving whatever may move": partial(in_turn, forced=True),
    },
}


@dataclass(frozen=True)
class Measured:
    name: str
    original: int
    peer: int
    costs: dict[str, int]
    growth: dict[str, float]
    """Both by variant. Growth is the size of the output over that of the input."""
    after_llvm: float
    """The output's machine instructions over the input's, if they were counted."""

    def ratio(self, variant: str) -> float:
        """Over the peer's cost. A variant that does not apply counts as plain egsink."""
        return max(self.costs.get(variant, self.costs[ALL]), 1) / max(self.peer, 1)


def peer_cost(text: str, original: Run) -> int:
    """The best of the pipelines that keep the program's behaviour."""
    costs = [original.cost]
    for passes in PEER_PIPELINES:
        try:
            run = execute(call([mlir_opt(), *passes], text), timeout=10)
        except ToolError:
            continue
        if run.output == original.output:
            costs.append(run.cost)
    return min(costs)


def measure(path: Path, parts: Sequence[str]) -> Measured | str:
    """The figures of one program, or what went wrong with it."""
    text = sealed(path.read_text(encoding="utf-8"))
    variants: dict[str, Variant] = {ALL: optimize}
    for part in parts:
        variants |= VARIANTS[part]
    costs, growth, after_llvm = {}, {}, 1.0
    name = "the input"
    try:
        original = execute(text)
        for name, variant in variants.items():
            if (output := variant(text)) is not None:
                run = execute(output)
                if run.output != original.output:
                    return f"{path.stem}, {name}: prints something else"
                costs[name], growth[name] = run.cost, size(output) / size(text)
        if "programs" in parts:
            name = "after LLVM"
            before, after = execute_natively(text), execute_natively(optimize(text))
            if before.output != after.output:
                return f"{path.stem}, {name}: prints something else"
            after_llvm = after.cost / before.cost
    except (ToolError, egsink.Error) as error:
        return f"{path.stem}, {name}: {error}"
    return Measured(path.stem, original.cost, peer_cost(text, original), costs, growth, after_llvm)


def print_programs(programs: Sequence[Measured]) -> None:
    rows = [
        [
            each.name,
            *(f"{cost:,}" for cost in (each.original, each.peer, each.costs[ALL])),
            f"{each.costs[PROFILED]:,}" if PROFILED in each.costs else "-",
            f"{each.ratio(ALL):.3f}",
            f"{each.growth[ALL]:.2f}",
            f"{each.after_llvm:.3f}",
        ]
        for each in programs
    ]
    ours = f"{geometric_mean(each.ratio(ALL) for each in programs):.3f}"
    means = [
        "**geometric mean, over mlir-opt**",
        f"{geometric_mean(max(each.original, 1) / max(each.peer, 1) for each in programs):.3f}",
        "1",
        ours,
        f"{geometric_mean(each.ratio(PROFILED) for each in programs):.3f}",
        ours,
        f"{geometric_mean(each.growth[ALL] for each in programs):.2f}",
        f"{geometric_mean(each.after_llvm for each in programs):.3f}",
    ]
    header = ["program", "input", "mlir-opt", "egsink", PROFILED, "egsink / mlir-opt", "size"]
    print_table([*header, "after LLVM"], [*rows, means])


def print_variants(programs: Sequence[Measured], variants: Sequence[str]) -> None:
    rows = [
        [
            variant,
            f"{geometric_mean(each.ratio(variant) for each in programs):.3f}",
            f"{max(each.ratio(variant) for each in programs):.3f}",
            str(sum(each.costs[variant] < each.costs[ALL] for each in programs)),
            str(sum(each.costs[variant] > each.costs[ALL] for each in programs)),
            f"{geometric_mean(each.growth[variant] for each in programs):.2f}",
        ]
        for variant in (ALL, *variants)
    ]
    print_table(["rules", "mean / mlir-opt", "worst", "cheaper on", "dearer on", "size"], rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description=__doc__)
    parser.add_argument("--part", action="append", choices=VARIANTS, help="default: all")
    parser.add_argument("--programs", metavar="GLOB", default="*", help="such as 'lifted-*'")
    parser.add_argument("-j", dest="jobs", metavar="N", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    parts = arguments.part or list(VARIANTS)
    paths = [p for p in sorted(PROGRAMS.iterdir()) if fnmatch.fnmatch(p.stem, arguments.programs)]
    if not paths:
        parser.error(f"no program is named like '{arguments.programs}'")
    with ProcessPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(partial(measure, parts=parts), paths))
    programs = [each for each in results if isinstance(each, Measured)]
    if programs and "programs" in parts:
        print_programs(programs)
    variants = [name for part in parts if part != "programs" for name in VARIANTS[part]]
    if programs and variants:
        print_variants(programs, variants)
    for each in results:
        if isinstance(each, str):
            print(f"**Left out:** {each}\n")
    return int(len(programs) < len(results))


if __name__ == "__main__":
    sys.exit(main())
