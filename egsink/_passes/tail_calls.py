"""The pass `tail-call-to-loop`.

func f(x) { if c { return f(y) } else { return z } }  =>  func f(x) { while c { x = y }; return z }
"""

from __future__ import annotations

from egsink._analysis.effects import FunctionEffects
from egsink._analysis.symbols import symbol
from egsink._analysis.tail_calls import tail_calls
from egsink._dialects.conditions import is_selectable
from egsink._forms import body
from egsink._passes.draft import Draft, Refusal
from egsink._passes.portability import plain_jump, why_not_portable
from egsink._passes.registry import TAIL_CALLS
from egsink._passes.tail_loops import write_loop
from egsink._terms.terms import FLOAT_TYPES
from egsink_mlir import types
from egsink_mlir.ir import Op


def loop_tail_calls(draft: Draft, effects: FunctionEffects) -> None:
    function, environment = draft.function, effects.environment
    own = environment.bodies.get(symbol(function))
    if own is None:
        return
    calls = []
    for call in tail_calls(function, effects.descriptions):
        cause = why_not_portable(call, own, function, environment)
        if cause := cause or _why_no_loop(call, function, effects):
            draft.refused[call] = Refusal(TAIL_CALLS, "guard", cause)
        else:
            calls.append(call)
    if calls:
        jump = plain_jump(function, environment.vocabulary)
        write_loop(function, calls, jump, environment.vocabulary, draft.weights)
        draft.applied.update(dict.fromkeys(calls, TAIL_CALLS))


def _why_no_loop(call: Op, function: Op, effects: FunctionEffects) -> str | None:
    environment, vocabulary = effects.environment, effects.environment.vocabulary
    if any(facts.affine_operands for facts in effects.descriptions.values()):
        return "in a loop, the function's values would be no affine symbols"
    if len(function.regions[0].blocks) > 1:
        if plain_jump(function, vocabulary) is None:
            return "its dialect has no plain jump"
        if environment.may_be_deallocated:
            return "buffer deallocation would refuse the module's first loop of jumps"
        return None
    loop = vocabulary.branch and vocabulary.while_loop(like=vocabulary.branch.name)
    if loop is None or not loop.form.forwards or loop.form.condition_type != "i1":
        return "its dialect has no such loop"
    pairs = zip(call.operands, body(function).arguments, strict=True)
    if not all(is_selectable(new.type) for new, old in pairs if new is not old):
        return "as a loop variable, an argument would be hidden from later passes"
    if not all(_has_zero(result.type) for result in call.results):
        return "until its last trip, the loop would have no result to hand on"
    return None


def _has_zero(type: str) -> bool:
    return type in FLOAT_TYPES or 0 < (types.integer_width(type) or 0) <= 64
