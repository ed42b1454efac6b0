"""Sets scopes aside for the copies that rules make of a counted loop's body."""

from __future__ import annotations

from egsink._analysis.identity import is_plain
from egsink._dialects.marks import holds_for_one_run
from egsink._forms import CountedLoop
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.terms import Scope, Term


def may_recount(function: LoweredFunction, loop: Term) -> bool:
    """Whether a loop like it can be printed with other bounds, and with a copy of its body."""
    op = loop.op
    if op is None or not loop.regions or not isinstance(loop.regions[0].form, CountedLoop):
        return False
    like = function.vocabulary.counted_loop(like=op.name)
    is_copyable = function.effects.total[op].copyable and not any(map(holds_for_one_run, op.walk()))
    return like is not None and like.name == op.name and is_plain(op) and is_copyable


def set_body_aside(function: LoweredFunction, loop: Term, subject: Term) -> None:
    form = loop.regions[0].form
    assert isinstance(form, CountedLoop)
    is_counter = subject.type >= 0
    if not is_counter or form.counter in (None, function.catalog.type_names[subject.type]):
        function.terms.state("spare-body", loop.id, subject.id, _body(function, loop, 1.0).id)


def set_halves_aside(function: LoweredFunction, loop: Term, test: Term, chance: float) -> None:
    yes, no = (_body(function, loop, share) for share in (chance, 1 - chance))
    function.terms.state("spare-halves", loop.id, test.id, yes.id, no.id)


def _body(function: LoweredFunction, loop: Term, share: float) -> Scope:
    (body,) = loop.regions
    scope = function.terms.spare_scope(loop.scope, body.weight * share, loop.op)
    scope.form = body.form
    return scope
