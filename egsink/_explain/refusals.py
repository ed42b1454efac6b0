"""Puts each refusal into words, and finds the op or region to blame."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace

from egsink._analysis.effects import Effects
from egsink._explain.census import key_of
from egsink._explain.inputs import Inputs, Located
from egsink._explain.model import Reason
from egsink._explain.naming import line_of_scope, name_op, name_ops, name_scope
from egsink._explain.probes import Refusal
from egsink._explain.reading import Reading
from egsink._explain.writers import Writers
from egsink._rulebook.sexp import Expression, head, show
from egsink._saturation.queries import calls, variables
from egsink._terms.terms import STATE, TOKEN, Scope, Tag, Term
from egsink_mlir.ir import Op

# What it means that a guard fails. `{}` is the first thing that the guard names.
_FAILURES = {
    "runs-at-most-once": "{} may run more than once",
    "runs-at-least-once": "{} may not run at all",
    "reached": "its region may stop or leave before {}",
    "never-runs": "{} may run",
    "speculatable": "it is not safe to run where the input does not",
    "effect-free": "it touches memory or has effects",
    "copyable": "it must not be copied",
    "divides": "it is no division",
    "has-no-effects": "{} touches memory or has effects",
    "may-copy": "{} must not be copied",
    "unpinned": "{} is pinned",
    "without-alloca": "{} may allocate on the stack",
    "never-faults": "a load of this cell may fault where the input has none",
    "never-wraps": "its counter may wrap around",
    "defined": "{} may be poison",
    "opposite": "{} is not the negation of the loop's condition",
    "has-zero": "behind a guard, it would be hidden from later passes",
    "plain-arm": "the branch has attributes, which would be lost",
    "plain-jump": "the jump has attributes, which would be lost",
    "open": "nothing leaves {}",
    "surely-ends": "{} may not end",
    "only-computes": "{} has effects",
    "unseen": "what it stores may be read",
    "Branch": "its twin is not in the other arm of one branch",
}
# For a guard on a region op with all that it holds, which op inside is the cause.
_CULPRITS: dict[str, Callable[[Effects], object]] = {
    "has-no-effects": lambda effects: effects.ordered or effects.reads,
    "may-copy": lambda effects: not effects.copyable,
    "unpinned": lambda effects: effects.pinned,
    "without-alloca": lambda effects: effects.stack,
}
_ABOUT_MEMORY = frozenset(("Cell", "&", "reads-last-state"))

Cause = tuple[str, tuple[int, ...]]


class Refusals:
    def __init__(self, refusals: list[Refusal], inputs: Inputs, reading: Reading) -> None:
        self._inputs = inputs
        self._reading = reading
        self._writers = Writers(inputs)
        self._refusals = refusals
        self._by_table: dict[str, dict[Scope, list[tuple[Refusal, list[Scope]]]]] = {}
        self._by_op: dict[Located, list[tuple[Refusal, Term]]] = defaultdict(list)
        for refusal in refusals:
            # A guard on an op's name alone is part of the pattern, in all but form.
            if _guard_sorts(refusal) == {"String"} or not reading.is_of_interest(refusal.rule):
                continue
            if (term := self._subject(refusal)) is not None and term.op is not None:
                self._by_op[inputs.function_of(term.scope), key_of(term.op)].append((refusal, term))

    def reasons(self, op: Located) -> list[Reason]:
        """Of the refusals of one request, the first that points at the program is the reason."""
        told: set[object] = set()
        reasons: dict[object, Reason] = {}
        for refusal, subject in sorted(self._by_op.get(op, ()), key=lambda p: _is_about_kind(p[0])):
            reason, request = self._reason(refusal, subject), refusal.request or refusal
            if request in told or (told and _is_about_kind(refusal)):
                reason = replace(reason, minor=True)
            if not reason.minor:
                told.add(request)
                reasons[reason.rules, reason.text] = reason
            reasons.setdefault((reason.rules, reason.text), reason)
        return sorted(reasons.values(), key=lambda r: (r.minor, r.blame, r.rules, r.text))

    def _reason(self, refusal: Refusal, subject: Term) -> Reason:
        rule = refusal.rule
        text, blame = self._cause(refusal, subject)
        return Reason(
            kind="guard",
            text=text,
            rules=(rule.name,),
            guard=rule.written_guards[refusal.guard],
            blame=tuple(sorted(set(blame) - {0})),
            minor=refusal.is_answered or not self._reading.is_telling(rule),
        )

    def _things(self, refusal: Refusal, facts: tuple[Expression, ...]) -> list[Term | Scope]:
        """The terms and scopes of the input that these facts name."""
        numbers, terms = self._reading.term_numbers(refusal.rule), self._inputs.terms.all
        things: list[Term | Scope | None] = []
        for name in dict.fromkeys(name for fact in facts for name in variables(fact)):
            value: Hashable = refusal.bindings.get(name)
            if name in numbers and isinstance(value, int) and 0 < value < len(terms):
                things.append(terms[value])
            elif refusal.sorts.get(name) == "Term":
                things.append(self._inputs.term(value))
            elif refusal.sorts.get(name) == "Region":
                things.append(self._inputs.scope(value))
        return [thing for thing in things if thing is not None]

    def _subject(self, refusal: Refusal) -> Term | None:
        """The op that the rule would change: the term to rebuild, or else the first one named."""
        start = refusal.rule.pattern[0]
        numbers = [a for a in start[1:] if show(a) in self._reading.term_numbers(refusal.rule)]
        things = self._things(refusal, (*numbers, *refusal.rule.pattern))
        terms = [thing for thing in things if isinstance(thing, Term)]
        return terms[0] if terms and terms[0].tag is not Tag.CONST else None

    def _cause(self, refusal: Refusal, subject: Term) -> Cause:
        guard = refusal.rule.guards[refusal.guard]
        name, things = head(guard[0]), self._things(refusal, guard)
        if not _ABOUT_MEMORY.isdisjoint(table for table, _ in calls(guard)):
            return self._memory_cause(refusal, subject)
        if name == "reached" and things and isinstance(things[0], Term):
            stops = [t.op for t in things[0].scope.terms if t.type == TOKEN and t.id < things[0].id]
            if stops and stops[-1] is not None:
                return f"{name_op(stops[-1])} comes first and may not return", (stops[-1].line,)
        if name in _CULPRITS and things and (culprit := self._culprit(name, things[0])):
            who = "it" if culprit is subject.op else name_op(culprit)
            return _FAILURES[name].format(who), (culprit.line,)
        if name not in _FAILURES and (deeper := self._deeper(refusal, name, things)):
            return self._cause(deeper, subject)
        named = [(_name(thing), _line(thing)) for thing in things if _line(thing) or _name(thing)]
        if name in _FAILURES:
            first = named[0] if named and "{}" in _FAILURES[name] else ("it", 0)
            return _FAILURES[name].format(first[0]), (first[1],)
        lines = tuple(line for _, line in named)
        if name == "=" and len(named) == 2 and all(isinstance(side, str) for side in guard[0][1:]):
            return f"{named[0][0]} is another value than {named[1][0]}", lines
        numbers = self._reading.term_numbers(refusal.rule)
        plain = (
            f"{variable} = {refusal.bindings[variable]}"
            for variable in dict.fromkeys(variables(refusal.rule.parts.guards[refusal.guard]))
            if refusal.sorts.get(variable) in ("i64", "String") and variable not in numbers
        )
        others = ", ".join([*(text for text, _ in named), *plain])
        failed = f"{refusal.rule.written_guards[refusal.guard]} does not hold"
        return (f"{failed} for {others}" if others else failed), lines

    def _culprit(self, guard: str, thing: Term | Scope) -> Op | None:
        own = self._inputs.function_of(
            thing if isinstance(thing, Scope) else thing.scope
        ).effects.own
        ops = [op for op in thing.op.walk() if op in own] if thing.op else []
        return next((op for op in ops if _CULPRITS[guard](own[op])), thing.op)

    def _deeper(self, refusal: Refusal, table: str, things: list[Term | Scope]) -> Refusal | None:
        """For a fact about scopes that other rules derive, the refusal on the way between them."""
        scopes = [thing for thing in things if isinstance(thing, Scope)]
        for other, named in self._deriving(table).get(scopes[0], ()) if scopes else ():
            if other.rule is not refusal.rule and all(map(scopes[-1].lies_in, named)):
                return other
        return None

    def _deriving(self, table: str) -> dict[Scope, list[tuple[Refusal, list[Scope]]]]:
        """The refusals of rules that add to a table, with the scopes they name, by the first."""
        if table not in self._by_table:
            found = self._by_table[table] = defaultdict(list)
            for refusal in self._refusals:
                if table in map(head, refusal.rule.actions):
                    things = self._things(refusal, refusal.rule.pattern)
                    if named := [thing for thing in things if isinstance(thing, Scope)]:
                        found[named[0]].append((refusal, named))
        return self._by_table[table]

    def _memory_cause(self, refusal: Refusal, subject: Term) -> Cause:
        load = subject.children[0] if subject.tag is Tag.GET else subject
        if not self._writers.is_load(load):
            return "the cell may be read, or hold another value", ()
        things = self._things(refusal, refusal.rule.pattern)
        states = [t for t in things if isinstance(t, Term) and t.type == STATE]
        states = states or [t.outer_state for t in things if isinstance(t, Scope) and t.outer_state]
        own = self._inputs.term(self._inputs.class_of(load.children[0]))
        states.sort(key=lambda state: state.id)
        start = states[-1] if states else None
        stop = min([*states, own or load], key=lambda state: state.id)
        if start is not None and own is not None and own.id < start.id:
            stop = own
        function = self._inputs.function_of(load.scope).op
        ops = [op for op in self._writers.of(load, start, stop) if op is not function]
        if not ops:
            return "the rules could not show, within their reach, that its cell is unchanged", ()
        return f"{name_ops(ops)} may write this cell", tuple(op.line for op in ops)


def _guard_sorts(refusal: Refusal) -> set[str | None]:
    return set(map(refusal.sorts.get, variables(refusal.rule.guards[refusal.guard][0])))


def _is_about_kind(refusal: Refusal) -> bool:
    return _guard_sorts(refusal) == {"OpKind"}


def _name(thing: Term | Scope) -> str:
    if isinstance(thing, Scope):
        return name_scope(thing)
    if thing.op is not None:
        return name_op(thing.op)
    return f"%{thing.value.name}" if thing.value is not None and thing.value.name else ""


def _line(thing: Term | Scope) -> int:
    if isinstance(thing, Scope):
        return line_of_scope(thing)
    return thing.op.line if thing.op is not None else 0
