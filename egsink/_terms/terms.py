"""The terms of the input program, as Python holds them before egglog does."""

from __future__ import annotations

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, IntEnum

from egsink._dialects.description import Description
from egsink._forms import Form, WhileLoop
from egsink_mlir.errors import Error
from egsink_mlir.ir import Block, Op, Value

# The numbers of types. `iN` is N up to 64 bits, and other types are numbered as they appear.
# STATE and TOKEN are also the positions of those two among results and arguments.
INDEX, STATE, TOKEN, TUPLE = 0, -1, -2, -3

FLOAT_TYPES = ("f16", "bf16", "f32", "f64")
"""Those that rules can name, and whose constants they can read."""

PREDICATES = {name: k for k, name in enumerate("eq ne slt sle sgt sge ult ule ugt uge".split())}  # noqa: SIM905
"""The numbers by which rules know the comparisons of integers."""

FRESH = -1
"""The number of every scope that a rule has made."""
WHOLE_SHARE = 1_000_000
"""Rules give a share of runs in millionths."""

MIN_TERMS = 300_000
TERMS_PER_OP = 40


class Tag(IntEnum):
    """The constructors of `rules/core/terms.egg`."""

    NONE = 0
    CONS = 1
    CONST = 2
    POISON = 3
    ARG = 4
    IN = 5
    OP = 6
    GET = 7
    BRANCH = 8
    GAMMA = 9
    NEST = 10
    EXIT = 11
    USE = 12
    """A row of `may-use`."""
    CARRIED = 13
    FINAL = 14


class Role(Enum):
    """What an op is to the order of its block."""

    VALUE = "value"
    LOAD = "load"
    STATEMENT = "statement"
    TERMINATOR = "terminator"
    HOLD = "hold"
    """Stands for its operand, and keeps it in this scope."""


ROLE_NUMBERS = {Role.VALUE: 0, Role.LOAD: 1, Role.STATEMENT: 2}
"""As rules know them."""


@dataclass(slots=True, eq=False)
class Kind:
    """What ops share when they differ only in operands and location."""

    id: int
    name: str
    type: int
    operand_type: int
    variant: int
    attributes: int
    """0 for none. Below 0, it has only flags, and these are their bits, negated."""
    role: Role
    template: Op | None
    """An op of this kind. None if the name, the variant and the type say it all."""
    copyable: bool = True
    speculatable: bool = False
    movable: bool = False
    computes: str | None = None
    weights: dict[Block, float] = field(default_factory=dict)
    """Has those of the template's blocks."""
    is_made: bool = False
    """A rule spelled it out, by its name and attributes."""


@dataclass(slots=True, eq=False, repr=False)
class Scope:
    """A region or basic block of the input, or one that a rule has made."""

    id: int
    parent: Scope | None
    weight: float
    """Runs for each run of the parent."""
    op: Op | None = None
    block: Block | None = None
    region: int = 0
    form: Form | None = None
    """The form in which its op was lowered, or that a new op would have."""
    facts: Description | None = None
    """Those of its op, if it is the entry of a region inside the function."""
    is_flat: bool = False
    """It lies in a payload, which is to stay free of branches."""
    is_switch_rest: bool = False
    """It holds the remaining cases of a switch, which is lowered as a chain of tests."""
    depth: int = 0
    frequency: float = 1.0
    start: int = 0
    """The clock when its op starts."""
    end: int = 0
    """The clock when its op ends."""
    site: Term | None = None
    """The Branch or Nest that it belongs to. None for a function's blocks."""
    terms: list[Term] = field(default_factory=list)
    """Its terms, in order. Constants, lists and In terms are left out."""
    outer_reads: list[Term] = field(default_factory=list)
    """The parent's terms that it reads."""
    outer_state: Term | None = None
    """The parent's state on entry."""
    first_state: Term | None = None
    """Its own first state, if that is an argument and not the parent's state."""
    size: int = 0
    """The ops in it, at any depth."""

    @property
    def is_fresh(self) -> bool:
        return self.id == FRESH

    @property
    def is_closed(self) -> bool:
        """Values enter it as arguments, and it has constants of its own."""
        return self.facts is not None and self.facts.is_closed

    @property
    def is_loop_arm(self) -> bool:
        """Whether it is the body of a while loop, or the way out of one."""
        return self.site is not None and self.site.is_loop_test

    def lies_in(self, outer: Scope) -> bool:
        """True of the scope itself too."""
        inner = self
        while inner.depth > outer.depth and inner.parent is not None:
            inner = inner.parent
        return inner is outer


@dataclass(slots=True, eq=False, repr=False)
class Term:
    id: int
    tag: Tag
    scope: Scope
    type: int
    children: tuple[Term, ...] = ()
    """In the order of the constructor's columns."""
    number: int = 0
    """A constant's value, the position of an argument or result, or a branch's case."""
    kind: Kind | None = None
    regions: tuple[Scope, ...] = ()
    op: Op | None = None
    value: Value | None = None
    source: Term | None = None
    """For an In, the term behind all of them."""
    time: int = 0
    """The clock when the program computes it. It ticks at statements and around region ops."""
    is_question: bool = False
    """The program does not hold it: it only names a place where a rule is tried."""

    @property
    def is_loop_test(self) -> bool:
        return self.tag is Tag.BRANCH and isinstance(self.regions[0].form, WhileLoop)


Row = tuple[int | str, ...]


class TooLargeError(Error):
    """The terms would grow with the square of the function."""


class Terms:
    """The rows of one e-graph, which may hold several functions."""

    def __init__(self, ops: int) -> None:
        self.max_terms = MIN_TERMS + TERMS_PER_OP * ops
        nowhere = Scope(0, None, 1.0)
        self.none = Term(0, Tag.NONE, nowhere, TUPLE)
        self.all = [self.none]
        self.scopes = [nowhere]
        self.rows: dict[str, list[Row]] = defaultdict(list)
        self.clock = 0
        self._shared: dict[tuple[object, ...], Term] = {}

    def state(self, relation: str, *columns: int | str) -> None:
        self.rows[relation].append(columns)

    def release(self) -> None:
        """Breaks the cycles of terms and scopes, which would wait for the garbage collector."""
        for scope in self.scopes:
            scope.terms, scope.outer_reads = [], []
            scope.site = scope.outer_state = scope.first_state = None
        self.all, self.scopes, self._shared = [], [], {}
        self.rows.clear()

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def scope(self, parent: Scope | None, weight: float, op: Op | None = None) -> Scope:
        scope = Scope(len(self.scopes), parent, weight, op)
        if parent is None:
            self.state("input-root", scope.id)
        else:
            self.state("input-scope", scope.id, parent.id)
            scope.depth = parent.depth + 1
            scope.is_flat = parent.is_flat
            scope.frequency = parent.frequency * weight
        self.scopes.append(scope)
        return scope

    def _add(self, tag: Tag, scope: Scope, type: int, children: tuple[Term, ...] = ()) -> Term:
        term = Term(len(self.all), tag, scope, type, children, time=self.clock)
        self.all.append(term)
        return term

    def _add_listed(self, tag: Tag, scope: Scope, type: int, *children: Term) -> Term:
        term = self._add(tag, scope, type, children)
        scope.terms.append(term)
        return term

    def constant(self, scope: Scope, type: int, number: int) -> Term:
        term = self._shared.get(key := (scope.id, type, number))
        if term is None:
            term = self._shared[key] = self._add(Tag.CONST, scope, type)
            term.number = number
            self.rows["input-const"].append((term.id, scope.id, type, number))
        return term

    def poison(self, scope: Scope, type: int) -> Term:
        term = self._shared.get(key := (scope.id, type, "poison"))
        if term is None:
            term = self._shared[key] = self._add(Tag.POISON, scope, type)
            self.state("input-poison", term.id, scope.id, type)
        return term

    def argument(self, scope: Scope, position: int, type: int) -> Term:
        term = self._add(Tag.ARG, scope, type)
        term.number = position
        self.state("input-arg", term.id, scope.id, position, type)
        return term

    def seen_from(self, scope: Scope, term: Term, *, is_question: bool = False) -> Term:
        """A term of this scope or of one around it, as this scope has it."""
        if term.scope is scope or term.tag is Tag.NONE:
            return term
        if term.tag is Tag.CONST:
            return self.constant(scope, term.type, term.number)
        if term.tag is Tag.POISON:
            return self.poison(scope, term.type)
        term = outermost(term)
        missing = []
        inner = term
        while scope is not term.scope:
            if (found := self._shared.get((scope, term))) is not None:
                inner = found
                break
            missing.append(scope)
            assert scope.parent is not None, "a value is used outside its scope"
            scope = scope.parent
        if len(self.all) > self.max_terms:
            raise TooLargeError("too many of its values are read through too many scopes")
        for scope in reversed(missing):
            outer = inner
            inner = self._shared[scope, term] = self._add(Tag.IN, scope, term.type, (outer,))
            inner.is_question, inner.source = is_question, term
            if not is_question:
                scope.outer_reads.append(outer)
            self.rows["input-in"].append((inner.id, scope.id, outer.id))
        return inner

    def list_of(self, items: list[Term]) -> Term:
        rest = self.none
        for item in reversed(items):
            term = self._shared.get(key := (item, rest))
            if term is None:
                term = self._shared[key] = self._add(Tag.CONS, item.scope, TUPLE, key)
                self.rows["input-cons"].append((term.id, item.id, rest.id))
            rest = term
        return rest

    def op(self, scope: Scope, kind: Kind, anchor: Term, slots: list[Term]) -> Term:
        a, b, c = (*slots, self.none, self.none, self.none)[:3]
        term = self._add_listed(Tag.OP, scope, kind.type, anchor, a, b, c)
        term.kind = kind
        self.rows["input-op"].append((term.id, scope.id, kind.id, anchor.id, a.id, b.id, c.id))
        return term

    def result(self, tuple_: Term, position: int, type: int) -> Term:
        term = self._add_listed(Tag.GET, tuple_.scope, type, tuple_)
        term.number = position
        self.rows["input-get"].append((term.id, tuple_.id, position, type))
        return term

    def branch(self, arms: tuple[Scope, Scope], anchor: Term, selector: Term, case: int) -> Term:
        term = self._add_listed(Tag.BRANCH, selector.scope, TUPLE, anchor, selector)
        term.number = case
        term.regions = arms
        then, otherwise = arms
        then.site = otherwise.site = term
        row = (term.id, then.id, otherwise.id, anchor.id, selector.id, selector.type, case)
        self.rows["input-branch"].append(row)
        return term

    def gamma(self, branch: Term, type: int, then: Term, otherwise: Term) -> Term:
        term = self._add_listed(Tag.GAMMA, branch.scope, type, branch, then, otherwise)
        self.rows["input-gamma"].append((term.id, branch.id, type, then.id, otherwise.id))
        return term

    def nest(self, scope: Scope, kind: Kind, anchor: Term, operands: Term, exits: Term) -> Term:
        term = self._add_listed(Tag.NEST, scope, TUPLE, anchor, operands, exits)
        term.kind = kind
        self.state("input-nest", term.id, scope.id, kind.id, anchor.id, operands.id, exits.id)
        return term

    def exit(self, scope: Scope, state: Term, end: Term, below: Term) -> Term:
        term = self._add(Tag.EXIT, scope, TUPLE, (state, end, below))
        self.state("input-exit", term.id, scope.id, state.id, end.id, below.id)
        return term


def items(term: Term) -> list[Term]:
    """The terms in an operand slot: none, one, or those of a list."""
    found = []
    while term.tag is Tag.CONS:
        item, term = term.children
        found.append(item)
    return found if term.tag is Tag.NONE else [*found, term]


def outermost(term: Term) -> Term:
    """The term behind any number of In."""
    return term.source or term


def float_bits(value: float) -> int:
    """A float constant of any type is held as the bits of the equal `f64`."""
    return int(struct.unpack("q", struct.pack("d", value))[0])


def bits_float(bits: int) -> float:
    return float(struct.unpack("d", struct.pack("q", bits))[0])
