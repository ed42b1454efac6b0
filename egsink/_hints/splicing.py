"""Where inlining and unrolling are worth trying, and what inlining may gain."""

from __future__ import annotations

from egsink._analysis.bodies import Body
from egsink._analysis.laziness import eager_values
from egsink._analysis.unrolling import unrolled_size
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._lowering.splices import describe_call, describe_loop, describe_tail_call
from egsink._terms.terms import Tag, Term
from egsink_mlir.ir import Op, Value

MAX_COPIED_CALLEE = 200
"""A larger function is inlined only at its last use."""
MIN_SHARE = 0.1
"""Of the callee's cost. A copy must promise to save this much."""
MIN_SHARE_OF_LAST = 0.01
"""The same at the last use of a loop, which LLVM would first unroll and then simplify again."""
FOLDED_SHARE = 0.25
"""Of the ops that read a constant argument, how many are taken to fold."""
SMALL_CALLEE = 16
"""Outside loops, a copy of a larger one saves little for the rounds that it takes. So it is tried
only while the function has grown by less than `MAX_COPIED_CALLEE`."""
MAX_LAZY_OPS = 64
"""How far back the work is priced that only some runs of a callee need."""


def state_splices(function: LoweredFunction, limits: Limits, wanted: frozenset[str]) -> None:
    bodies, defined_by = function.effects.environment.bodies, function.defined_by
    eager, grown = eager_values(function.op, defined_by, bodies), limits.grown
    for term in function.input_terms:
        if term.tag is not Tag.OP or term.op is None:
            continue
        callee = bodies.get(defined_by.descriptions[term.op].callee or "")
        if callee is not None and term.op in function.tail_calls:
            describe_tail_call(function, term, callee)
            function.terms.state("try-loop", term.id)
        elif callee is not None and "try-inline" in wanted:
            gain = _lazy_work(function, term.op, callee, eager, limits) / 2
            if not function.vocabulary.back_end:
                gain += FOLDED_SHARE * _work_on_constants(function, term.op, callee)
            if not _pays(function, term.op, callee, gain, limits):
                continue
            if _is_cold_copy(function, term, callee) and grown + callee.size > MAX_COPIED_CALLEE:
                limits.exhausted = True
            elif limits.spend(callee.size):
                grown += callee.size
                describe_call(function, term, callee, gain)
                function.terms.state("try-inline", term.id)
        elif term.op in function.unrollable and "try-unroll" in wanted:
            size = unrolled_size(term.op, defined_by, bodies) or 0
            if limits.spend(size):
                describe_loop(function, term, size)
                function.terms.state("try-unroll", term.id)


def _pays(function: LoweredFunction, call: Op, callee: Body, gain: float, limits: Limits) -> bool:
    if not callee.is_last_use and callee.size > MAX_COPIED_CALLEE:
        return False
    if back_end := function.vocabulary.back_end:
        # It inlines by itself, so only a condition that comes into sight is a gain.
        return gain > max(back_end.kernel / 4, MIN_SHARE * callee.cost)
    saved = limits.op_cost(call) - callee.cost + gain
    share = MIN_SHARE_OF_LAST * callee.has_loop if callee.is_last_use else MIN_SHARE
    return saved > share * callee.cost


def _is_cold_copy(function: LoweredFunction, call: Term, callee: Body) -> bool:
    is_cold = call.scope.frequency <= 1 and not function.vocabulary.back_end
    return is_cold and not callee.is_last_use and callee.size > SMALL_CALLEE


def _work_on_constants(function: LoweredFunction, call: Op, callee: Body) -> float:
    """Without those that every call passes, which the callee folds by itself."""
    name = function.defined_by.descriptions[call].callee or ""
    known = function.effects.environment.constants.get(name)
    given = known.given if known and known.all_calls_known else ()
    return sum(
        work
        for k, (value, work) in enumerate(zip(call.operands, callee.work_on, strict=False))
        if function.defined_by.computing(value, "constant") and not any(given[k : k + 1])
    )


def _lazy_work(
    function: LoweredFunction, call: Op, callee: Body, eager: set[Value], limits: Limits
) -> float:
    """The cost of what is computed only for operands that the callee may not read."""
    work: dict[Op, None] = {}
    pending = [value for k, value in enumerate(call.operands) if k in callee.lazy_arguments]
    while pending and len(work) < MAX_LAZY_OPS:
        value = pending.pop()
        op = function.defined_by.get(value)
        if op and value not in eager and op not in work and not function.effects.total[op].ordered:
            work[op] = None
            pending += op.operands
    return sum(map(limits.op_cost, work))
