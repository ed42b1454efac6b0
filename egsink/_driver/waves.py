"""The order in which a module's functions are optimized, and the passes that come before that."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from egsink._base.clock import Clock
from egsink._base.depth import deep_recursion
from egsink._driver.jobs import Task
from egsink._driver.orphans import Orphans
from egsink._driver.setup import Setup
from egsink._driver.subject import weights_of
from egsink._emission.ops import copy_op
from egsink._passes.calls import remove_calls
from egsink._passes.debug_info import DebugInfo
from egsink._passes.registry import INLINE, TAIL_CALLS
from egsink_mlir.ir import Module, Op

MAX_LEAF_OPS = 16


def waves_of(
    module: Module, tasks: list[Task], setup: Setup, orphans: Orphans | None, clock: Clock
) -> Iterator[list[Task]]:
    """Put the results of each wave into the module before asking for the next.

    Small callees that call nothing go first, so that what is inlined is their better code. One of
    the `orphans` waits, since it is needed again only if a caller's result is refused.
    """
    if leaves := [task for task in tasks if INLINE in setup.passes and _is_leaf(task, setup)]:
        yield leaves
    for task in leaves:
        _renew_body(task, setup)
    done = {task.function for task in leaves}
    waiting = {task.function: task for task in tasks if task.function not in done}
    debug_info, drafted = DebugInfo(module.aliases), dict[Op, Task]()

    def with_draft(function: Op) -> Task:
        if function not in drafted:
            with clock.timing("passes"), deep_recursion():
                drafted[function] = _with_draft(waiting[function], setup, debug_info)
        return drafted[function]

    def code_of(op: Op) -> Op:
        draft = with_draft(op).draft if op in waiting else None
        return draft.function if draft else op

    while waiting:
        unused = orphans.unused(code_of) if orphans else set()
        wave = [with_draft(function) for function in waiting if function not in unused]
        if not wave:
            return
        for task in wave:
            del waiting[task.function]
        yield wave


def _with_draft(task: Task, setup: Setup, debug_info: DebugInfo) -> Task:
    """A back end inlines by itself."""
    function, environment, describe = task.function, task.environment, setup.dialects.describe
    if setup.passes.isdisjoint((INLINE, TAIL_CALLS)) or environment.vocabulary.back_end:
        return task
    if not any(describe(op).callee in environment.bodies for op in function.walk()):
        return task
    weights = weights_of(function, setup, task.counts)
    draft = remove_calls(function, weights, environment, setup.passes, setup.prices, debug_info)
    return replace(task, draft=draft if draft.applied else None, refused=draft.refused)


def _is_leaf(task: Task, setup: Setup) -> bool:
    environment, describe = task.environment, setup.dialects.describe
    own = environment.bodies.get(task.name)
    if own is None or own.size > MAX_LEAF_OPS or task.counts or environment.vocabulary.back_end:
        return False
    return not any(describe(op).is_call for op in task.function.walk())


def _renew_body(task: Task, setup: Setup) -> None:
    """Gives its callers the function's code as it now is. A call keeps its price."""
    bodies, code = task.environment.bodies, copy_op(task.function)
    bodies[task.name] = replace(bodies[task.name], function=code, weights=weights_of(code, setup))
