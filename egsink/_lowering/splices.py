"""Gives a call, or a short loop, a second kind: the code that it runs, written out in its place."""

from __future__ import annotations

from egsink._analysis.bodies import Body
from egsink._analysis.constants import returns_of
from egsink._analysis.identity import is_plain
from egsink._analysis.termination import exact_trips
from egsink._dialects import marks
from egsink._forms import WhileLoop, body
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Splice, Term
from egsink_mlir.ir import Op


def describe_call(function: LoweredFunction, call: Term, callee: Body, gain: float) -> None:
    """States `runs-body`, and what the guards of inlining ask."""
    op, source = call.op, callee.function
    assert op is not None and call.kind is not None
    jump, is_one_block = _plain_jump(function, source), len(source.regions[0].blocks) == 1
    is_outermost = call.scope.op is function.op and not function.may_become_loop
    kind = function.catalog.splice_kind(call.kind, op, Splice(callee.size, gain, callee, jump))
    function.terms.state("runs-body", call.id, kind.id)
    facts = {
        "inlining-allowed": not (marks.forbids_inlining(op) or marks.forbids_inlining(source)),
        "ends-recursion": callee.ends_recursion,
        "fits-in-place": (
            (is_outermost or (is_one_block and not callee.has_affine_ops))
            and (is_one_block or jump is not None)
            and _types_agree(op, source)
        ),
    }
    _state_all(function, call, facts | _callee_facts(function, op, callee))


def describe_tail_call(function: LoweredFunction, call: Term, own: Body) -> None:
    """States `starts-over`. The branches on the way to it will yield the next arguments."""
    op, vocabulary = call.op, function.vocabulary
    assert op is not None and call.kind is not None
    jump = _plain_jump(function, function.op)
    splice = Splice(0, callee=own, jump=jump, is_tail_call=True)
    function.terms.state(
        "starts-over", call.id, function.catalog.splice_kind(call.kind, op, splice).id
    )
    if len(function.op.regions[0].blocks) > 1:
        fits = jump is not None
    else:
        loop = vocabulary.branch and vocabulary.while_loop(like=vocabulary.branch.name)
        pairs = zip(op.operands, body(function.op).arguments, strict=False)
        passed = [new for new, old in pairs if new is not old]
        fits = (
            loop is not None
            and loop.form.forwards
            and loop.form.condition_type == "i1"
            and all(function.catalog.is_selectable(value.type) for value in passed)
            and all(function.catalog.has_zero(value.type) for value in op.results)
        )
    facts = {"fits-in-loop": fits and not own.has_affine_ops and _types_agree(op, function.op)}
    _state_all(function, call, facts | _callee_facts(function, op, own))


def _plain_jump(function: LoweredFunction, code: Op) -> str | None:
    ends = (block.ops[-1] for block in code.regions[0].blocks)
    return next((function.vocabulary.jump(like=end.name) for end in ends if end.successors), None)


def _callee_facts(function: LoweredFunction, call: Op, callee: Body) -> dict[str, bool]:
    return {
        "final-callee": not marks.is_replaceable(callee.function),
        "portable-callee": callee.is_portable,
        "alike-callee": is_plain(call) and marks.is_plain_call(call, callee.function, function.op),
    }


def _state_all(function: LoweredFunction, call: Term, facts: dict[str, bool]) -> None:
    for relation in (relation for relation, holds in facts.items() if holds):
        function.terms.state(relation, call.id)


def _types_agree(call: Op, callee: Op) -> bool:
    returns = returns_of(callee)
    lists = [call.operands, body(callee).arguments, call.results, *(e.operands for e in returns)]
    given, taken, *results = ([value.type for value in values] for values in lists)
    return given == taken and len(results) > 1 and all(each == results[0] for each in results)


def describe_loop(function: LoweredFunction, loop: Term, size: int) -> None:
    """States `repeats` of a while loop that was lowered whole, if its trips are known."""
    op = loop.op
    assert op is not None and loop.kind is not None
    form = function.effects.descriptions[op].form
    if not isinstance(form, WhileLoop):
        return
    if (trips := exact_trips(op, form, function.defined_by)) is not None:
        kind = function.catalog.splice_kind(loop.kind, op, Splice(size, form=form, trips=trips))
        kind.weights = function.weights
        function.terms.state("repeats", loop.id, kind.id)
        if is_plain(op) and not any(map(marks.holds_for_one_run, op.walk())):
            function.terms.state("plain-loop", loop.id)
