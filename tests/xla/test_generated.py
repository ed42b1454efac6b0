"""Generated JAX programs give the same results under XLA before and after egsink.

python tests/xla/test_generated.py --count 2000 --seed 0
"""

import argparse
import copy
import sys
from collections import Counter
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from functools import cached_property
from multiprocessing import get_context
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parent.parent)

import xla.needs_jax  # noqa: F401

# isort: split
import jax
import numpy as np
import pytest
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context

from egsink._interpreter.fingerprint import fingerprint
from egsink_mlir import parse, print_op
from optimizing import optimize, optimize_at_random
from xla import programs

COSTS = ("real", "random")
INPUTS = 8
PROGRAMS_IN_CI = 6
BATCH = 50
"""Programs are optimized together, since loading the rules takes longer than a small program."""
QUICK_COMPILATION = {"xla_backend_optimization_level": 0, "xla_llvm_disable_expensive_passes": True}
if jax.__version_info__ < (0, 11):
    # This halves the time, and later versions lack it.
    QUICK_COMPILATION["xla_cpu_use_fusion_emitters"] = False


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.source = programs.source(seed)
        self.inputs = [programs.arguments(INPUTS * seed + n) for n in range(INPUTS)]
        self.observed = []
        names = {"observe": lambda *seen: self.observed.extend(map(np.array, seen))}
        exec(self.source, names)
        self.lowered = jax.jit(names["program"]).lower(*self.inputs[0])
        module = self.lowered.compiler_ir()
        text = module.operation.get_asm(print_generic_op_form=True)
        self.text = text.replace('"jit_program"', f'"seed{seed}"')

    def outcomes(self, text):
        """For each input, the results and then what the effects saw, in order."""
        # JAX's own lowering knows the host callbacks and the tokens that the module expects.
        lowered = copy.copy(self.lowered)
        lowered._lowering = copy.copy(lowered._lowering)
        with make_ir_context():
            lowered._lowering._hlo = ir.Module.parse(text)
        compiled = lowered.compile(QUICK_COMPILATION)
        outcomes = []
        for arguments in self.inputs:
            self.observed.clear()
            results = list(map(np.array, compiled(*arguments)))
            jax.effects_barrier()
            outcomes.append(results + self.observed)
        return outcomes

    @cached_property
    def expected(self):
        """None if XLA fails on the original, as 0.12 can on a branch that gives only a token."""
        try:
            return self.outcomes(self.text)
        except jax.errors.JaxRuntimeError:
            return None

    def difference(self, text):
        for n, (old, new) in enumerate(zip(self.expected, self.outcomes(text), strict=True)):
            if len(old) != len(new) or not all(map(agree, old, new)):
                return f"on programs.arguments({INPUTS * self.seed + n}):\n{old}\nbecame\n{new}"
        return None


def agree(old, new):
    if (old.dtype, old.shape) != (new.dtype, new.shape):
        return False
    if old.dtype.kind == "f":
        return np.allclose(old, new, rtol=0, atol=1e-4, equal_nan=True)
    return np.array_equal(old, new)


def optimized(batch, costs, options):
    """Each program's module after optimizing."""
    text = "\n".join(program.text for program in batch)
    if costs == "real":
        return parse(optimize(text, **options).text).ops
    return parse(optimize_at_random(text, batch[0].seed, **options).text).ops


def failures(batch, costs, tally, **options):
    """Yields a report for each program that fails, and counts in `tally` those that changed."""
    heading = f"seed {{}}, in the batch of {len(batch)} from {batch[0].seed}, {costs} costs"
    try:
        modules = optimized(batch, costs, options)
    except Exception as error:
        alone = batch if len(batch) > 1 else []
        reports = [r for program in alone for r in failures([program], costs, tally, **options)]
        sources = "".join(program.source for program in batch)
        yield from reports or [f"{heading.format(batch[0].seed)}: {error!r}\n{sources}"]
        return
    for program, module in zip(batch, modules, strict=True):
        if fingerprint(module) == fingerprint(parse(program.text).ops[0]):
            continue
        if program.expected is None:
            tally["unrunnable"] += 1
            continue
        tally[costs] += 1
        text = print_op(module)
        try:
            problem = program.difference(text)
        except (ir.MLIRError, jax.errors.JaxRuntimeError) as error:
            problem = str(error)
        if problem:
            yield "\n".join(
                [f"{heading.format(program.seed)}: {problem}", program.source, program.text, text]
            )


@pytest.fixture(scope="module")
def batch():
    return [Program(seed) for seed in range(PROGRAMS_IN_CI)]


@pytest.mark.parametrize("costs", COSTS)
def test_results_and_effects_stay_the_same(batch, costs):
    tally = Counter()
    assert not list(failures(batch, costs, tally))
    assert tally[costs] >= len(batch) // 2


def test_a_select_with_its_sides_swapped_is_noticed(batch):
    def swapped(program):
        (module,) = parse(program.text).ops
        for op in module.walk():
            if op.name == "stablehlo.select":
                op.operands[1:] = op.operands[:0:-1]
        return print_op(module)

    assert any(program.difference(swapped(program)) for program in batch)


def tally_of(seeds, all_costs, finite_loops):
    batch, tally = [Program(seed) for seed in seeds], Counter()
    for costs in all_costs:
        for report in failures(batch, costs, tally, finite_loops=finite_loops):
            tally["failed"] += 1
            print(f"FAILED {report}", flush=True)
    return tally


def runs_as_it_is(seed):
    return Program(seed).expected is not None


def apart(function, *arguments):
    """In a process of its own, which XLA's compiler may crash. Then the result is None."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool, suppress(BrokenProcessPool):
        return pool.submit(function, *arguments).result()


def survived(seeds, *settings):
    if (tally := apart(tally_of, seeds, *settings)) is not None:
        return tally
    if middle := len(seeds) // 2:
        return survived(seeds[:middle], *settings) + survived(seeds[middle:], *settings)
    if not apart(runs_as_it_is, seeds[0]):
        return Counter(unrunnable=1)
    print(f"FAILED seed {seeds[0]}: XLA crashes on the optimized program", flush=True)
    return Counter(failed=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--costs", action="append", choices=COSTS, help="default: both")
    parser.add_argument("--finite-loops", action="store_true")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    tally = Counter()
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        tally += survived(batch, arguments.costs or COSTS, arguments.finite_loops)
        print(
            f"{start + len(batch)} programs: "
            f"{tally['real']} changed under real costs, {tally['random']} under random costs, "
            f"{tally['unrunnable']} not compared as XLA fails on the original, "
            f"{tally['failed']} failures",
            flush=True,
        )
    return int(tally["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
