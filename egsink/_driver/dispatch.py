"""Sends the StableHLO functions of a module to the tensor optimizer, and the rest to the core."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from egsink._analysis.symbols import SymbolTable, symbol, symbol_tables
from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._base.garbage import not_collecting
from egsink._driver.obstacles import Obstacles, find_obstacles
from egsink._driver.setup import Setup
from egsink._result import Result
from egsink_mlir.ir import Module, Op

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from egsink._driver.tensor_setup import Variant
    from egsink._interpreter.profile import Profile

Progress = Callable[[int, int], None]
"""Is told how many functions are done, and how many there are."""
_TENSOR_DIALECTS = frozenset(("stablehlo", "chlo", "sdy"))
_SCALAR_DIALECTS = frozenset(("arith", "scf", "cf"))


def optimize_module(
    module: Module,
    setup: Setup,
    result: Result,
    clock: Clock,
    executor: Executor | None = None,
    progress: Progress | None = None,
    *,
    is_part: bool = False,
) -> Obstacles:
    """Changes the module in place, and adds to the reports of `result`."""
    tables = tensor_functions(module, setup)
    own = [function for _, functions in tables for function in functions]
    wanted = [each for each in own if setup.is_wanted(symbol(each))]
    obstacles, profile = None, setup.profile_for(module, is_part=is_part) if own else None
    if not own or any(len(table.functions) > len(functions) for table, functions in tables):
        from egsink._driver.module import optimize_functions

        others = partial(optimize_functions, module, setup, result, clock, executor, progress)
        obstacles = others(is_part=is_part, left_out={*own})
    obstacles = obstacles or find_obstacles(module, own, wanted, setup.dialects)
    if own:
        optimize_tensors(module, setup, result, clock, None, tables, profile)
    result.functions.sort(key=lambda report: report.line)
    return obstacles


def optimize_tensors(
    module: Module,
    setup: Setup,
    result: Result,
    clock: Clock,
    variant: Variant | None,
    tables: list[tuple[SymbolTable, list[Op]]],
    profile: Profile | None,
) -> bool:
    """Whether the module changed."""
    with not_collecting(), deep_recursion():
        from egsink._driver.tensor_setup import DEFAULT
        from egsink._driver.tensors import TensorOptimizer

        optimizer = TensorOptimizer(module, setup, variant or DEFAULT, result, clock)
        return optimizer.optimize(tables, profile)


def tensor_functions(module: Module, setup: Setup) -> list[tuple[SymbolTable, list[Op]]]:
    """Those with StableHLO and no other arithmetic, and those beside them that only make calls.

    Forcing flags and users' extractors are about the core's terms, so the core then takes them all.
    """
    found = []
    for table in symbol_tables(module, setup.dialects):
        functions, has_any = [], False
        for function in () if setup.options.force or setup.options.extractor else table.functions:
            dialects = {op.name.partition(".")[0] for op in function.walk()}
            is_tensors = bool(dialects & _TENSOR_DIALECTS) and not dialects & _SCALAR_DIALECTS
            if len(function.regions[0].blocks) == 1 and (is_tensors or dialects == {"func"}):
                functions.append(function)
                has_any |= is_tensors
        found.append((table, functions if has_any else []))
    return found
