"""What kernels, conditionals, buffers and ops cost under XLA on one core.

Each figure is the slope of a loop's time against how often its body holds the thing measured.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from benchmarks.markdown import print_table
from benchmarks.xla import seconds_per_call, use_one_core

SIDE = 256
CYCLES_PER_NANOSECOND = 3

Step = Callable[[Any, Any], Any]


def nanoseconds(step: Step, start: Any, few: int, many: int, trips: int) -> float:
    """Of one more `step(value, counter)` in the body of a loop."""
    import jax

    def body(count: int, i: Any, carried: Any) -> Any:
        value, ballast = carried
        for k in range(count):
            value = step(value, i + k)
        # XLA compiles a loop over less than a kilobyte into one kernel.
        return value, ballast + 1

    def run(function: Any) -> None:
        jax.block_until_ready(function(carried))

    carried = start, jax.numpy.zeros(512)
    loops = (jax.jit(partial(jax.lax.fori_loop, 0, trips, partial(body, n))) for n in (few, many))
    calls = [partial(run, loop) for loop in loops]
    for compile_it in calls:
        compile_it()
    short, long = seconds_per_call(calls)
    return (long - short) * 1e9 / trips / (many - few)


def main() -> None:
    use_one_core()
    import jax.numpy as jnp
    from jax import lax

    small, large = jnp.eye(2), jnp.ones((SIDE, SIDE)) / SIDE

    def conditional(x: Any, i: Any) -> Any:
        return lax.cond(i % 2 == 0, lambda: x + 1, lambda: x * 0.5)

    def each_run(step: Step) -> float:
        return nanoseconds(step, small, 10, 30, trips=200)

    def each_element(step: Step, few: int = 1, many: int = 5) -> float:
        return nanoseconds(step, large, few, many, trips=10) / large.size

    figures = {
        "A kernel, on 2 x 2 elements": each_run(lambda x, _: x @ x),
        "A conditional with its test and one such kernel": each_run(conditional),
        "Reading and storing an element": each_element(conditional),
        "A fused op, for each element": each_element(lambda x, _: x * x - x, 4, 36) / 2,
        "A fused `tanh`, for each element": each_element(lambda x, _: jnp.tanh(x)),
        "A multiply and add in a matrix product": each_element(lambda x, _: x @ x) / SIDE,
    }
    rows = [[n, f"{t:.3g}", f"{t * CYCLES_PER_NANOSECOND:.3g}"] for n, t in figures.items()]
    print_table(["measured", "ns", "cycles"], rows)


if __name__ == "__main__":
    main()
