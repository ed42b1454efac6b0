"""One function while it is lowered: its values as terms, and its ops without regions."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from egsink._analysis.affine import affine_needs
from egsink._analysis.effects import PURE, Effects, FunctionEffects
from egsink._analysis.footprints import EVERYTHING, PRIVATE, widen
from egsink._analysis.frequency import Weights
from egsink._analysis.identity import all_operands
from egsink._analysis.tensors import TensorUpdates
from egsink._dialects.back_end import unwrapped
from egsink._interpreter.scalars import constant_result
from egsink._lowering.catalog import Catalog, Traits
from egsink._lowering.cells import lasting_memory
from egsink._terms.terms import STATE, TOKEN, Kind, Role, Scope, Tag, Term, Terms, outermost
from egsink_mlir.ir import Op, Value


@dataclass(slots=True)
class Cursor:
    """A point in a scope. The state and the token may be terms of a scope around it."""

    scope: Scope
    state: Term
    token: Term
    """Marks that the last op that may not return has returned."""
    first_token: Term


class Span(NamedTuple):
    """The state and the token before an op, and after it."""

    scope: Scope
    state: Term
    token: Term
    state_after: Term
    token_after: Term


class LoweredFunction:
    def __init__(
        self, op: Op, effects: FunctionEffects, weights: Weights, terms: Terms, catalog: Catalog
    ) -> None:
        self.op = op
        self.effects = effects
        self.weights = weights
        self.terms = terms
        self.catalog = catalog
        self.defined_by = effects.defined_by
        self.vocabulary = effects.environment.vocabulary
        self.held, self.fixed = affine_needs(op, effects)
        self.tensors = TensorUpdates(op, effects)
        self.first_term, self._first_scope = len(terms.all), len(terms.scopes)
        self.root = terms.scope(None, 1.0, op)
        self.exit = terms.none
        self.separates_late_uses = False
        self.enters_payloads = False
        self.shows_statements = False
        """Whether rules match loads and statements, and so may build others."""
        self.spans: dict[Op, Span] = {}
        self.sites: dict[Op, Term] = {}
        """The term of each op that is lowered whole. Both are filled only for such rules."""
        self.scopes: list[Scope] = []
        self.input_terms: list[Term] = []
        self.tokens: dict[Term, Term] = {}
        """The token at each select and loop, for a branch that a rule may put there."""
        self.states: dict[Term, Term] = {}
        """The state at each select."""
        self.tests: dict[Term, list[Term]] = defaultdict(list)
        """The ifs on each condition."""
        self.read_at: dict[Term, int] = defaultdict(int)
        self.read_by_regions: dict[Term, int] = defaultdict(int)
        """The part of that which region ops read. Loads read the rest."""
        self.unread = 0
        """The private memory that is only written."""
        self.constant_ops: dict[object, Op] = {}
        """By type and value; poison by its type."""
        self.uncopyable: Counter[Kind] = Counter()
        self.values: dict[Value, Term] = {}
        self.holds: dict[Value, Term] = {}
        self._attributes: dict[Value, str] = {}
        self._described: set[Term] = set()

    def finish(self, exit: Term) -> None:
        self.exit = exit
        self.scopes = self.terms.scopes[self._first_scope :]
        self.input_terms = self.terms.all[self.first_term :]
        self.terms.rows["part-of"] += [
            (term.scope.id, term.id) for term in self.input_terms if _is_part(term)
        ]
        for term in self.input_terms:
            if term.type == STATE:
                self.terms.state("read-at", term.id, self.read_at.get(term, 0))
                if term.tag is Tag.IN:
                    self.terms.state("enters", term.scope.id, term.id, term.children[0].id, 0)
        for value, shape in lasting_memory(self.effects):
            if (memory := self.values.get(value)) is not None:
                self.terms.state("lasting", memory.id, memory.id)
                for dimension, size in enumerate((*shape, 0)):
                    self.terms.state("extent", memory.id, dimension, size)
        whole = self.effects.with_regions(PURE, self.op)
        self.unread = unread = 0 if self.shows_statements else whole.writes & PRIVATE & ~whole.reads
        if unread:
            for term in self.input_terms:
                if term.type == STATE and term.op and self.effects.own[term.op].writes & unread:
                    self.terms.state("never-read", term.id, unread)

    def define(self, scope: Scope, value: Value, term: Term) -> None:
        self.values[value] = term
        if term.value is None:
            term.value = value
        if value in self.held:
            seen = self.terms.seen_from(scope, term)
            self.holds[value] = self.terms.op(scope, self.catalog.hold, self.terms.none, [seen])

    def read(self, scope: Scope, value: Value) -> Term:
        return self.terms.seen_from(scope, self.values[value])

    def read_late(self, scope: Scope, term: Term) -> Term:
        """A term for a use that stays behind the block's ifs.

        A class is needed from its first use on, so one that an arm reads cannot come out of that
        if as a result. If every op is to enter the arms, a later use gets a class of its own.
        """
        if not self.separates_late_uses or term.scope is not scope or term.op is None:
            return self.terms.seen_from(scope, term)
        alias = self.terms.op(scope, self.catalog.alias(term.type), self.terms.none, [term])
        self.terms.state("may-copy", alias.id)
        return alias

    def operands(self, op: Op, values: list[Value]) -> list[Term]:
        """The terms of an op's operands and captured values, each in the scope that defines it."""
        found = [self.values[value] for value in values]
        if self.holds:
            affine = self.effects.descriptions[op].affine_operands
            for position, value in enumerate(values):
                if position in affine or position >= len(op.operands) or op in self.fixed:
                    found[position] = self.holds.get(value, found[position])
        return found

    def lower_whole(self, op: Op, at: Cursor) -> None:
        """Lowers an op as one term. Its regions, if it has any, are carried as they are."""
        description, effects = self.effects.descriptions[op], self.effects.total[op]
        if description.constant and len(op.results) == 1 and not effects.ordered:
            self._lower_constant(op, at)
            return
        values, meaning = all_operands(op), description.meaning
        spelling = meaning and self.vocabulary.spell(
            *meaning[:2], values[-1].type if values else ""
        )
        stays, is_own = (
            description.stays or op in self.fixed,
            bool(spelling and spelling.name == op.name),
        )
        traits = Traits(description, effects, stays, self.tensors.fates.get(op), is_own)
        kind = self.catalog.kind(op, values, traits)
        if kind.template is op:
            kind.weights = self.weights
        if not kind.copyable:
            self.uncopyable[kind] += 1
        results = self._compute(op, kind, self.operands(op, values), effects, at)
        for value, term in zip(op.results, results, strict=True):
            self.define(at.scope, value, term)
        if kind.role is Role.VALUE and op.operands and op.operands[0] in self._attributes:
            self._state_known_value(op, results)

    def _compute(
        self, op: Op, kind: Kind, operands: list[Term], effects: Effects, at: Cursor
    ) -> list[Term]:
        terms, scope = self.terms, at.scope
        read = terms.seen_from if kind.copyable else self.read_late
        seen = [read(scope, operand) for operand in operands]
        last = 1 if kind.role is Role.LOAD else 2
        facts, token = self.effects.descriptions[op], at.token
        padding = [seen.pop()] if facts.padded and kind.role is Role.LOAD else []
        if len(seen) > last + 1 or (padding and len(seen) == 1):
            seen[last:] = [terms.list_of(seen[last:])]
        seen += padding
        if kind.role is Role.VALUE:
            anchor = terms.none if effects.speculatable else terms.seen_from(scope, at.token)
        else:
            anchor = terms.seen_from(scope, at.state)
        if kind.role is Role.STATEMENT:
            terms.tick()
        term = terms.op(scope, kind, anchor, seen)
        term.op = op
        if self.shows_statements:
            self.sites[op] = term
        if kind.role is Role.LOAD:
            self.read_at[anchor] |= widen(effects.reads)
            self.note_reached(term, at)
        elif kind.computes == "select":
            self.tokens[term], self.states[term] = at.token, at.state
        if len(op.results) == 1 and kind.role is not Role.STATEMENT:
            return [term]
        results = self.unpack(op, term, effects, at)
        if facts.asserts and kind.role is Role.STATEMENT:
            tokens = (terms.seen_from(scope, each).id for each in (token, at.token))
            terms.state("passes-effects", term.id, anchor.id, at.state.id, *tokens)
        return results

    def unpack(self, op: Op, tuple_: Term, effects: Effects, at: Cursor) -> list[Term]:
        """The results of a term that has several. Moves the cursor past it."""

        def result(position: int, type: int) -> Term:
            term = self.terms.result(tuple_, position, type)
            term.op = op
            return term

        if effects.ordered:
            self.advance(at, result(STATE, STATE), effects)
        if not effects.returns:
            at.token = result(TOKEN, TOKEN)
        return [result(k, self.catalog.type(value.type)) for k, value in enumerate(op.results)]

    def advance(self, at: Cursor, state: Term, effects: Effects) -> None:
        before = self.terms.seen_from(at.scope, at.state)
        # A run that stops here shows all of memory as it is.
        reads = widen(effects.reads) if effects.returns else EVERYTHING
        self.terms.state("step", state.id, before.id, widen(effects.writes), reads)
        at.state = state

    def note_reached(self, term: Term, at: Cursor) -> None:
        if at.token is at.first_token:
            self.terms.state("reached", term.id)

    def describe_term(self, term: Term) -> None:
        """States what guards ask about a term that a rule may rebuild in another scope.

        Stating it of every term would double the rows, so a hint asks for it.
        """
        if term in self._described:
            return
        self._described.add(term)
        self.terms.state("made-in", term.id, term.scope.id, term.type)
        if term.op is None or term.op in self.fixed or self.effects.descriptions[term.op].stays:
            return
        effects = self.effects.total[term.op]
        if effects.copyable:
            self.terms.state("may-copy", term.id)
        if not effects.ordered and not effects.reads:
            self.terms.state("has-no-effects", term.id)

    def describe_nesting(self, inner: Scope, outer: Scope) -> None:
        if inner.lies_in(outer):
            self.terms.state("lies-in", inner.id, outer.id)

    def entry_state(self, scope: Scope) -> Term:
        """The state in which a scope starts, even if nothing in it reads memory."""
        start = scope.first_state or scope.outer_state
        assert start is not None
        known = len(self.terms.all)
        first = self.terms.seen_from(scope, start, is_question=True)
        for term in self.terms.all[known:]:
            self.terms.state("enters", term.scope.id, term.id, term.children[0].id, 0)
        return first

    def allow_branch(self, terms: Sequence[Term]) -> None:
        """One that a rule may put before a loop, or at all of these selects on one bit."""
        for term in terms:
            token = self.terms.seen_from(term.scope, self.tokens[term], is_question=True)
            # A select may equal one on another condition, and an arm can assume only one of them.
            tested = term.children[1] if term.tag is Tag.OP else term
            self.terms.state("may-branch", term.id, tested.id, terms[0].id, token.id)
            self.describe_tests(tested, term)

    def describe_tests(self, condition: Term, at: Term) -> None:
        """States if a branch on it runs before `at`, or later with nothing between that stops."""
        token = outermost(self.tokens[at])
        if any(
            at.scope.lies_in(branch.scope)
            and (branch.id < at.id or outermost(branch.children[0]) is token)
            for branch in self.tests.get(outermost(condition), ())
        ):
            self.terms.state("tested-anyway", at.id, condition.id)

    def _lower_constant(self, op: Op, at: Cursor) -> None:
        (result,) = op.results
        if self.defined_by.computing(result, "poison") and not op.attributes:
            term = self.terms.poison(self.root, self.catalog.type(result.type))
            self.constant_ops.setdefault(term.type, op)
        else:
            text = self.defined_by.literal(result)
            term = self.terms.constant(self.root, *self.catalog.literal(op, text))
            self.constant_ops.setdefault((term.type, term.number), op)
            if text and not op.attributes:
                self._attributes[result] = text
        term.op = term.op or op
        self.define(at.scope, result, term)

    def _state_known_value(self, op: Op, results: list[Term]) -> None:
        known = [self._attributes.get(operand, "") for operand in op.operands]
        if not all(known) or op.attributes or len(results) != 1 or results[0].tag is not Tag.OP:
            return
        plain, meaning = op, self.effects.descriptions[op].meaning
        if meaning is not None and meaning.name != op.name:
            # It may be poison for its flags, and any value can stand for that.
            properties = {"predicate": f"{meaning.variant} : i64"} if meaning.predicate else {}
            operands, given = (
                [Value(unwrapped(v.type)) for v in each] for each in (op.operands, op.results)
            )
            plain = Op(meaning.name, operands, given, properties)
        text = constant_result(plain, known, self.defined_by.index_width)
        if text is not None and (scalar := self.catalog.scalar(op.results[0].type, text)):
            self._attributes[op.results[0]] = text
            self.terms.state("evaluates-to", results[0].id, results[0].scope.id, *scalar)


def _is_part(term: Term) -> bool:
    """Whether a copy of its scope needs it, even one that leaves out how the scope ends."""
    first = term.children[0] if term.tag is Tag.CONS else term
    return term.scope.depth > 0 and first.tag is not Tag.EXIT and not term.is_loop_test
