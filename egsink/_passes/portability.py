"""Whether a callee's code means the same in its call's place. Inlining and tail calls both ask."""

from __future__ import annotations

from egsink._analysis.bodies import Body
from egsink._analysis.constants import returns_of
from egsink._analysis.effects import Environment
from egsink._analysis.identity import is_plain
from egsink._dialects import marks
from egsink._dialects.vocabulary import Vocabulary
from egsink._forms import body
from egsink_mlir.ir import Op


def why_not_portable(call: Op, callee: Body, caller: Op, environment: Environment) -> str | None:
    if marks.is_replaceable(callee.function):
        return "the linker may replace its callee"
    if not callee.is_portable:
        return "its callee has an alloca, an alias scope, or a pinned or undescribed op"
    if not is_plain(call) or not environment.pin_attributes.isdisjoint(call.properties):
        return "its attributes would be lost"
    if not marks.is_plain_call(call, callee.function, caller):
        return "an attribute asks for another target, a copy or a sharding"
    if not _types_agree(call, callee.function):
        return "its types are not those of its callee's code"
    return None


def plain_jump(code: Op, vocabulary: Vocabulary) -> str | None:
    """The op that jumps without a condition, in the dialect of a function's own jumps."""
    ends = (block.ops[-1] for block in code.regions[0].blocks)
    return next((vocabulary.jump(like=end.name) for end in ends if end.successors), None)


def _types_agree(call: Op, callee: Op) -> bool:
    returns = returns_of(callee)
    lists = [call.operands, body(callee).arguments, call.results, *(e.operands for e in returns)]
    given, taken, *results = ([value.type for value in values] for values in lists)
    return given == taken and len(results) > 1 and all(each == results[0] for each in results)
