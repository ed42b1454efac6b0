"""Generated JAX programs give the same results under XLA before and after egsink.

python tests/xla/test_generated.py --count 2000 --seed 0
"""

import argparse
import copy
import random
import sys
from collections import Counter
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import cached_property
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parent.parent)

import xla.needs_jax  # noqa: F401

# isort: split
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context

from egsink._checking.stablehlo import compare_under_xla
from egsink._driver import tensors
from egsink._format3.files import built_in_rules
from egsink._interpreter.fingerprint import fingerprint
from egsink._tensor import layout
from egsink._tensor import optimizer as tensor_optimizer
from egsink._tensor.trials import Trials
from egsink_mlir import parse, print_op
from optimizing import optimize
from xla import programs

COSTS = ("real", "random", "none")
"""With none, a coin decides on each change, and on whether the batch axis goes last."""
INPUTS = 8
PROGRAMS_IN_CI = 2 * len(programs.THEMES)
BATCH = 25
"""So many programs share a process."""
COMPILER_OPTIONS = {
    "xla_backend_optimization_level": 0,
    "xla_llvm_disable_expensive_passes": True,
    # Otherwise XLA skips the rounding to 16 bits wherever it happens to fuse.
    "xla_allow_excess_precision": False,
}
if jax.__version_info__ < (0, 11):
    # This halves the time, and later versions lack it.
    COMPILER_OPTIONS["xla_cpu_use_fusion_emitters"] = False


class RandomCosts:
    """Any op may be all but free, or very dear."""

    def __init__(self, seed):
        self.seed = seed

    def cost(self, op, default):
        types = [value.type for value in (*op.operands, *op.results)]
        return (default + 1) * 2 ** random.Random(f"{self.seed} {op.name} {types}").uniform(-10, 10)


@contextmanager
def whatever_it_costs(seed):
    """Most changes cannot pay on tensors this small, at any cost of single ops."""
    coin, gain, optimize_graph = random.Random(seed), Trials.gain, tensors.optimize_graph
    lays_out = coin.random() < 0.5

    def tossed(trials, change):
        return None if gain(trials, change) is None else coin.choice([1e30, 1e30, -1.0])

    def optimized(graph, settings, *others):
        settings = replace(settings, caution=0, layout=built_in_rules("layout") * lays_out)
        return replace(optimize_graph(graph, settings, *others), after=0)

    with (
        mock.patch.multiple(Trials, gain=tossed, is_worth_trying=lambda t, _: not t.is_spent),
        mock.patch.object(tensors, "optimize_graph", optimized),
        mock.patch.object(tensor_optimizer, "MIN_HOT_SHARE", -1),
        mock.patch.object(layout, "VECTOR_LANES", 2),
    ):
        yield


class Program:
    def __init__(self, seed):
        self.seed = seed
        self.source = programs.source(seed)
        self.inputs = [programs.arguments(INPUTS * seed + n) for n in range(INPUTS)]
        self.observed, self.passed = [], []
        names = {"observe": lambda *seen: self.observed.extend(map(np.array, seen))}
        exec(self.source, names)
        placement = {"in_shardings": programs.shardings(seed)} if programs.is_sharded(seed) else {}
        self.lowered = jax.jit(names["program"], **placement).lower(*self.inputs[0])
        self.text = self.lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)

    def outcomes(self, text):
        """The results' shardings. And for each input, the results and then what the effects saw."""
        # JAX's own lowering knows the host callbacks and the tokens that the module expects.
        lowered = copy.copy(self.lowered)
        lowered._lowering = copy.copy(lowered._lowering)
        with make_ir_context():
            lowered._lowering._hlo = ir.Module.parse(text)
        compiled = lowered.compile(COMPILER_OPTIONS)
        outcomes = []
        for arguments in self.inputs:
            self.observed.clear()
            results = compiled(*arguments)
            values = list(map(np.array, results))
            jax.effects_barrier()
            outcomes.append(values + self.observed)
        return [each.sharding.devices_indices_map(each.shape) for each in results], outcomes

    @cached_property
    def expected(self):
        """None if XLA fails on the original, as 0.12 can on a branch that gives only a token."""
        try:
            return self.outcomes(self.text)
        except jax.errors.JaxRuntimeError:
            return None

    def difference(self, text):
        (old_places, expected), (new_places, found) = self.expected, self.outcomes(text)
        for n, (old, new) in enumerate(zip(expected, found, strict=True)):
            if len(old) != len(new) or not all(map(agree, old, new)):
                return f"on programs.arguments({INPUTS * self.seed + n}):\n{old}\nbecame\n{new}"
        if old_places != new_places:
            return f"the results' shardings\n{old_places}\nbecame\n{new_places}"
        return None


def agree(old, new):
    if (old.dtype, old.shape) != (new.dtype, new.shape):
        return False
    if not jnp.issubdtype(old.dtype, jnp.floating):
        return np.array_equal(old, new)
    old, new = old.astype(np.float64), new.astype(np.float64)
    # An element of a derivative may be what is left of terms as large as its neighbours.
    scale = np.max(abs(old), initial=1, where=abs(old) < 1e4)
    return np.allclose(new, old, rtol=1e-5, atol=1e-4 * scale, equal_nan=True)


def failure(program, costs, tally, *, on_edges=False, **options):
    """What goes wrong, if anything does. `tally` counts the programs that changed."""
    heading = f"seed {program.seed}, {costs} costs"
    try:
        model = RandomCosts(program.seed) if costs == "random" else None
        with whatever_it_costs(program.seed) if costs == "none" else nullcontext():
            result = optimize(program.text, cost_model=model, generic=True, **options)
    except Exception as error:
        return f"{heading}: {error!r}\n{program.source}"
    for function in result.functions:
        if function.stopped in ("iteration limit", "row limit"):
            return f"{heading}: {function.name} stopped at its {function.stopped}\n{program.source}"
    if fingerprint(parse(result.text).ops[0]) == fingerprint(parse(program.text).ops[0]):
        return None
    if result.text in program.passed:
        tally[costs] += 1
        return None
    if program.expected is None:
        tally["unrunnable"] += 1
        return None
    tally[costs] += 1
    try:
        problem = program.difference(result.text)
    except (ir.MLIRError, jax.errors.JaxRuntimeError) as error:
        problem = str(error)
    if on_edges and not problem:
        verdict = compare_under_xla(program.text, result.text)
        problem = verdict.report if verdict.status == "differs" else None
    program.passed += [result.text] * (not problem)
    return problem and "\n".join(
        [f"{heading}: {problem}", program.source, program.text, result.text]
    )


@pytest.mark.parametrize(
    "seeds", [range(k, PROGRAMS_IN_CI, 2) for k in (0, 1)], ids=["even", "odd"]
)
def test_results_effects_and_shardings_stay_the_same(seeds):
    tally = Counter()
    for program in map(Program, seeds):
        for costs in COSTS:
            assert not (report := failure(program, costs, tally)), report
    assert all(tally[costs] for costs in COSTS) and not tally["unrunnable"]


def altered(program, name, alter):
    (module,) = parse(program.text).ops
    for op in module.walk():
        if op.name == name:
            alter(op)
    return program.difference(print_op(module))


def test_a_select_with_its_sides_swapped_is_noticed():
    def swap(op):
        op.operands[1:] = op.operands[:0:-1]

    assert any(altered(Program(seed), "stablehlo.select", swap) for seed in range(5))


def test_a_result_that_loses_its_sharding_is_noticed():
    def replicate(op):
        if op.get("sym_name") == '"main"':
            ranks = [value.type.count("4x") for value in op.regions[0].blocks[0].ops[-1].operands]
            whole = (f"#sdy.sharding<@mesh, [{', '.join(['{}'] * rank)}]>" for rank in ranks)
            op.properties["res_attrs"] = f"[{', '.join(f'{{sdy.sharding = {s}}}' for s in whole)}]"

    assert "shardings" in altered(Program(programs.THEMES.index("devices")), "func.func", replicate)


def tally_of(seeds, all_costs, options):
    tally = Counter()
    for seed in seeds:
        try:
            program = Program(seed)
        except TypeError:  # JAX 0.10 cannot trace some derivatives.
            tally["unrunnable"] += 1
            continue
        for costs in all_costs:
            if report := failure(program, costs, tally, **options):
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
    parser.add_argument("--costs", action="append", choices=COSTS, help="default: all")
    parser.add_argument("--finite-loops", action="store_true")
    parser.add_argument(
        "--edges", action="store_true", help="also compare as `opt --verify` does, bit for bit"
    )
    arguments = parser.parse_args()
    options = {"finite_loops": arguments.finite_loops, "on_edges": arguments.edges}
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    tally = Counter()
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        tally += survived(batch, arguments.costs or COSTS, options)
        print(
            f"{start + len(batch)} programs: "
            f"{tally['real']} changed under real costs, {tally['random']} under random costs, "
            f"{tally['none']} under none, "
            f"{tally['unrunnable']} not compared as JAX fails on the original, "
            f"{tally['failed']} failures",
            flush=True,
        )
    return int(tally["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
