"""Prices each function that is called, from the leaves up, and says what inlining must know."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from egsink._analysis.bodies import Body
from egsink._analysis.definitions import Definitions
from egsink._analysis.environments import Functions
from egsink._analysis.frequency import Weights, absolute
from egsink._analysis.laziness import eager_values
from egsink._analysis.nesting import call_site_depth, region_depth
from egsink._analysis.references import mentions
from egsink._dialects import marks
from egsink._dialects.description import Description
from egsink._driver.setup import Setup
from egsink._driver.subject import reason_to_skip, weights_of
from egsink._extraction.pricing import Prices
from egsink._forms import body
from egsink_mlir.ir import Block, Op

MAX_CALL_COST = 1e15
"""Keeps costs finite under a deep tree of calls."""


def add_bodies(
    functions: Functions, counts_of: Callable[[Op], dict[Block, int] | None], setup: Setup
) -> None:
    table, calls, environments, bodies = functions
    uses: Counter[str] = Counter()
    for holder in table.symbols.values() if calls.leaves_first else ():
        uses.update(mentions(holder))
    done: set[str] = set()
    for name in calls.leaves_first:
        function, ops = table.symbols[name], calls.ops[name]
        ends_recursion = done.issuperset(calls.callees[name])
        done.add(name)
        if function not in environments or reason_to_skip(function, setup.dialects):
            continue
        environment, weights = (
            environments[function],
            weights_of(function, setup, counts_of(function)),
        )
        defined_by = Definitions(ops, environment.index_width)
        eager = eager_values(function, defined_by, bodies)
        prices = setup.prices.within(environment)
        cost, size = prices.of_callee(function, weights, ops)
        inner = (bodies.get(callee) for callee in calls.callees[name])
        effects = environment.callees[name]
        bodies[name] = Body(
            function=replace(function),
            weights=weights,
            cost=min(cost, MAX_CALL_COST),
            size=size + sum(each.size for each in inner if each and each.is_last_use),
            lazy_arguments=frozenset(
                k for k, value in enumerate(body(function).arguments) if value not in eager
            ),
            work_on=_work_on_arguments(function, ops, weights, prices),
            is_last_use=setup.drops_functions and marks.is_private(function) and uses[name] == 1,
            is_pure=not effects.ordered,
            ends_recursion=ends_recursion,
            is_portable=not effects.pinned and _is_portable(function, ops),
            has_affine_ops=any(facts.affine_operands for facts in ops.values()),
            has_loop=max(weights.values()) > 1,
            depth=region_depth(function),
            call_site_depth=call_site_depth(function),
        )


def _work_on_arguments(
    function: Op, ops: dict[Op, Description], weights: Weights, prices: Prices
) -> tuple[float, ...]:
    work = dict.fromkeys(body(function).arguments, 0.0)
    for block, runs in absolute(function, weights).items():
        for op in (op for op in block.ops if ops[op].meaning or ops[op].exclusive or op.successors):
            for argument in work.keys() & op.operands[: 1 if op.successors else None]:
                work[argument] += runs * prices.op_cost(op, ops[op])
    return tuple(work.values())


def _is_portable(function: Op, ops: dict[Op, Description]) -> bool:
    """An alloca would pile up in the caller's loop, and an unknown op may be one."""
    blocks = function.regions[0].blocks
    has_other_end = any(ops[b.ops[-1]].effects or not ops[b.ops[-1]].returns for b in blocks)
    if has_other_end or any(ops[op].stays for block in blocks for op in block.ops):
        return False
    return all(
        facts.described and not facts.stack and not marks.holds_for_one_run(op)
        for op, facts in ops.items()
    )
