"""How much faster JAX programs run under XLA, on one core of the CPU, after egsink."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import egsink
from benchmarks.markdown import print_table

ROUNDS = 15
SECONDS_PER_ROUND = 0.03
HEADER = ["workload", "before, ms", "speed-up", "egsink, s", "XLA before, s", "XLA after, s"]


class Figures(NamedTuple):
    milliseconds: float
    speed_up: float
    optimizing: float
    compiling_before: float
    compiling_after: float

    def cells(self) -> list[str]:
        seconds = (f"{each:.1f}" for each in self[2:])
        return [f"{self.milliseconds:.3f}", f"{self.speed_up:.2f}", *seconds]


def use_one_core() -> None:
    """XLA reads these when JAX is imported."""
    os.environ.update(
        XLA_FLAGS="--xla_cpu_multi_thread_eigen=false",
        JAX_PLATFORMS="cpu",
        JAX_CPU_ENABLE_ASYNC_DISPATCH="false",
    )
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return action(), time.process_time() - start


def seconds_per_call(calls: Sequence[Callable[[], object]]) -> list[float]:
    """The least CPU time of each. They take turns, so that a busy moment harms all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(ROUNDS):
        for number, call in enumerate(calls):
            start, count = time.process_time(), 0
            while (spent := time.process_time() - start) < SECONDS_PER_ROUND:
                call()
                count += 1
            best[number] = min(best[number], spent / count)
    return best


def measure(name: str, workload: Callable[[], Any], options: egsink.Options) -> Figures:
    import jax

    from egsink._jaxlib.running import Executable, mismatches
    from egsink._jaxlib.syntax import parse

    function, arguments = workload()
    module = jax.jit(function, keep_unused=True).lower(*arguments).compiler_ir()
    text = module.operation.get_asm(print_generic_op_form=True)
    result, optimizing = timed(lambda: egsink.optimize(text, options, file=name))
    old, compiling_before = timed(lambda: Executable(parse(text)))
    new, compiling_after = timed(lambda: Executable(parse(result.text)))
    leaves = jax.tree.leaves(arguments)
    pairs = zip(old.results(leaves), new.results(leaves), strict=True)
    if any(mismatches(*pair).any() for pair in pairs):
        raise SystemExit(f"error: {name}: the results differ")
    placed = old.place(leaves)
    before, after = seconds_per_call([partial(old, placed), partial(new, placed)])
    return Figures(1000 * before, before / after, optimizing, compiling_before, compiling_after)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.xla", description=__doc__)
    parser.add_argument("names", metavar="WORKLOAD", nargs="*", help="default: all")
    parser.add_argument("--fast-math", metavar="FLAGS", default="", help="such as nnan,ninf,nsz")
    parser.add_argument("--finite-loops", action="store_true", help="take every loop to end")
    parser.add_argument("--disable", metavar="A,B", default="", help="rule families to leave out")
    arguments = parser.parse_args()
    use_one_core()
    try:
        from benchmarks.jax_workloads import WORKLOADS
    except ModuleNotFoundError as error:
        raise SystemExit(f"error: {error}; pip install '.[benchmark-jax]'") from None
    for name in set(arguments.names) - set(WORKLOADS):
        parser.error(f"no workload is named '{name}'; expected {', '.join(WORKLOADS)}")
    try:
        options = egsink.Options(
            strict=True,
            fast_math=arguments.fast_math,
            finite_loops=arguments.finite_loops,
            disable=[family for family in arguments.disable.split(",") if family],
        )
        rows = {n: measure(n, WORKLOADS[n], options) for n in arguments.names or WORKLOADS}
    except egsink.Error as error:
        raise SystemExit(str(error)) from None
    rows["geometric mean"] = Figures(*map(geometric_mean, zip(*rows.values(), strict=True)))
    print_table(HEADER, ([name, *figures.cells()] for name, figures in rows.items()))


if __name__ == "__main__":
    main()
