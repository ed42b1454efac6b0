"""States where rules may copy a counted loop's body."""

from __future__ import annotations

from egsink._analysis.identity import is_plain
from egsink._dialects.marks import holds_for_one_run
from egsink._forms import CountedLoop
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import WHOLE_SHARE, Term


def may_recount(function: LoweredFunction, loop: Term) -> bool:
    """Whether a loop like it can be printed with other bounds, and with a copy of its body."""
    op = loop.op
    if op is None or not loop.regions or not isinstance(loop.regions[0].form, CountedLoop):
        return False
    like = function.vocabulary.counted_loop(like=op.name)
    is_copyable = function.effects.total[op].copyable and not any(map(holds_for_one_run, op.walk()))
    return like is not None and like.name == op.name and is_plain(op) and is_copyable


def allow_recount(function: LoweredFunction, loop: Term, subject: Term) -> None:
    form = loop.regions[0].form
    assert isinstance(form, CountedLoop)
    is_counter = subject.type >= 0
    if not is_counter or form.counter in (None, function.catalog.type_names[subject.type]):
        function.terms.state("may-recount", loop.id, subject.id)


def allow_split(function: LoweredFunction, loop: Term, test: Term, chance: float) -> None:
    function.terms.state("may-split", loop.id, test.id, round(chance * WHOLE_SHARE))
