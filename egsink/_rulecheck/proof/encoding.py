"""One typed case as formulas: what holds where the rule matches, and what it then claims."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator
from functools import partial

import z3

from egsink._base.flags import BITS, as_properties
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import Datum
from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.sexp import is_variable
from egsink._rulebook.signatures import predicates_of
from egsink._rulecheck.expressions import Tree, argument, constant, sized
from egsink._rulecheck.proof import meanings
from egsink._rulecheck.proof.meanings import NEAREST, NEVER, Formula, Symbolic, resized, sort_of
from egsink._rulecheck.proof.typed import Operation, operations, type_named, types_of_terms
from egsink._rulecheck.proof.unfolding import Atom, Case, NotProvableError

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_LEAST = -(1 << 63)


def _checked(compute: Callable[..., Formula], extra: int) -> Callable[..., tuple[Formula, Formula]]:
    def both(*numbers: Formula) -> tuple[Formula, Formula]:
        wide = compute(*(z3.SignExt(extra, each) for each in numbers))
        return compute(*numbers), z3.SignExt(extra, compute(*numbers)) == wide

    return both


def _log2(a: Formula) -> tuple[Formula, Formula]:
    above = (z3.If(a >= 1 << k, z3.BitVecVal(1, 64), z3.BitVecVal(0, 64)) for k in range(1, 63))
    return z3.Sum(*above), a > 0


def _divides(a: Formula, b: Formula) -> Formula:
    return z3.And(b != 0, z3.Or(a != _LEAST, b != -1))


# Each gives its value, and whether egglog computes one. If not, the rule does not match.
_ARITHMETIC: dict[str, Callable[..., tuple[Formula, Formula]]] = {
    "+": _checked(operator.add, 1),
    "-": _checked(operator.sub, 1),
    "*": _checked(operator.mul, 64),
    "/": lambda a, b: (a / b, _divides(a, b)),
    "%": lambda a, b: (z3.SRem(a, b), _divides(a, b)),
    "<<": lambda a, b: (a << b, z3.ULT(b, 64)),
    ">>": lambda a, b: (a >> b, z3.ULT(b, 64)),
    "&": lambda a, b: (a & b, True),
    "|": lambda a, b: (a | b, True),
    "^": lambda a, b: (a ^ b, True),
    "min": lambda a, b: (z3.If(a < b, a, b), True),
    "max": lambda a, b: (z3.If(a > b, a, b), True),
    "abs": lambda a: (z3.If(a < 0, -a, a), a != _LEAST),
    "not-i64": lambda a: (~a, True),
    "log2": _log2,
}


class Encoding:
    def __init__(self, case: Case, index_width: int) -> None:
        self._index_width = index_width
        self._types = {term: type_named(n) for term, n in types_of_terms(case).items()}
        self._ops = operations(case)
        self._constants = {atom.arguments[-1]: atom for atom in case.named("Const", "Poison")}
        self._constants |= {atom.arguments[0]: atom for atom in case.named("value-of")}
        self._values: dict[str, Symbolic] = {}
        self._made_by: dict[str, Operation] = {}
        self._results: dict[Operation, Symbolic] = {}
        self._flags: dict[Operation, dict[str, Formula]] = {op: {} for op in self._ops}
        self._visiting: set[str] = set()
        self._needed = set(self._cone(t for a in case.named(*CLAIMS) for t in a.arguments[:2]))
        self.premises: list[Formula] = []
        self.claims = [self._claim(atom) for atom in case.named(*CLAIMS)]
        for op in self._ops:
            self._add_op(op)
        for atom in case.atoms:
            self.premises += self._premises(atom)

    def _sort(self, type: str) -> Formula:
        return sort_of(sized(type, self._index_width))

    def _cone(self, terms: Iterator[str]) -> Iterator[Operation]:
        """The ops that these terms read. Another may lie where it never runs."""
        pending = list(terms)
        for term in pending:
            for op in (op for op in self._ops if op.result == term):
                yield op
                pending += (each for each in op.operands if each not in pending)

    def _claim(self, atom: Atom) -> Formula:
        a, b = atom.arguments[:2]
        if self._types[a] != self._types[b]:
            return NEVER
        # A class that holds a constant is emitted as that constant.
        ways = [(a, b), (b, a)] if atom.name == "union" else [(a, b)]
        ways = [way for way in ways if not self._is_constant(way[0])] or ways
        return z3.And(*(_refines(self._value(old), self._value(new)) for old, new in ways))

    def _is_constant(self, term: str) -> bool:
        return term in self._constants and self._constants[term].name != "Poison"

    def _add_op(self, op: Operation) -> None:
        value, result = self._value(op.result), self._result(op)
        if op.is_built:
            self.claims.append(z3.Not(result.is_undefined))
        elif op in self._needed:
            self.premises.append(z3.Not(result.is_undefined))
        if self._made_by.get(op.result) is not op:
            holds = _refines(result, value)
            if not self._is_constant(op.result):
                holds = z3.And(holds, _refines(value, result))
            self.premises.append(z3.Or(result.is_undefined, holds))

    def _value(self, term: str) -> Symbolic:
        if term in self._visiting:
            raise NotProvableError("its pattern holds itself")
        if term not in self._values:
            self._visiting.add(term)
            self._values[term] = self._define(term)
            self._visiting.remove(term)
        return self._values[term]

    def _define(self, term: str) -> Symbolic:
        free = z3.Const(f"bits {term}", self._sort(self._types[term]))
        if atom := self._constants.get(term):
            if atom.name == "Poison":
                return Symbolic(free, z3.BoolVal(True))
            return Symbolic(self._constant(atom, self._types[term])[0])
        for op in self._ops:
            if op.result == term and (op.is_built or op in self._needed):
                self._made_by[term] = op
                return self._result(op)
        return Symbolic(free, z3.Bool(f"poison {term}"))

    def _constant(self, atom: Atom, type: str) -> tuple[Formula, Formula]:
        """Its bits, and whether they are exactly its number."""
        number, sort = _number(atom.arguments[2 if atom.name == "Const" else 1]), self._sort(type)
        if type in FORMATS:
            wide = z3.fpBVToFP(number, z3.Float64())
            bits = z3.fpFPToFP(NEAREST, wide, sort)
            return bits, z3.fpFPToFP(NEAREST, bits, z3.Float64()) == wide
        bits = resized(number, sort.size(), signed=True)
        return bits, resized(bits, 64, signed=True) == number

    def _result(self, op: Operation) -> Symbolic:
        if op not in self._results:
            taken = [self._types[each] for each in op.operands]
            if not op.is_well_typed() or taken != list(map(type_named, op.operand_types())):
                bits = z3.FreshConst(self._sort(type_named(op.type)))
                return Symbolic(bits, NEVER, z3.BoolVal(True))
            operands, variant = list(map(self._value, op.operands)), _number(op.variant)
            has = partial(self._has_flag, op)
            type = sized(type_named(op.type), self._index_width)
            result = meanings.apply(op.name, type, operands, variant, has)
            if result is None:
                raise NotProvableError(f"the solver does not know '{op.name}'")
            if predicates := predicates_of(op.name):
                is_unknown = z3.UGE(variant, len(predicates))
                result = result._replace(is_undefined=is_unknown)
            self._results[op] = result
        return self._results[op]

    def _has_flag(self, op: Operation, flag: str) -> Formula:
        return self._flags[op].setdefault(flag, _flag(op.attributes, flag))

    def _premises(self, atom: Atom) -> Iterator[Formula]:
        name, (*given, value), is_built = atom
        if name in _ARITHMETIC:
            result, is_computed = _ARITHMETIC[name](*map(_number, given))
            yield from (is_computed, _number(value) == result)
        elif name in _TESTS:
            yield _TESTS[name](*map(_number, given))
        elif name == "!=" and not any(each in self._types or each[0] == '"' for each in given):
            yield _number(given[0]) != _number(given[1])
        elif name == "!=" and given[0] == given[1]:
            yield NEVER
        elif name == "value-of" or (name == "Const" and not is_built):
            term = given[0] if name == "value-of" else value
            bits, is_exact = self._constant(atom, self._types[term])
            yield from (is_exact, self._value(term).bits == bits)
        elif name == "opposite":
            a, b = map(self._value, given)
            yield z3.Or(a.is_poison, b.is_poison, a.bits != b.bits)
        elif name == "has-flag":
            ops = (op for op in self._ops if op.kind == given[0])
            yield from (self._has_flag(op, given[1].strip('"')) for op in ops)

    def instance(self, model: Formula) -> tuple[list[Tree], dict[Tree, Datum]]:
        """The matched ops as a program, and its inputs."""
        inputs: dict[Tree, Datum] = {}
        matched = {op.result: op for op in self._ops if not op.is_built}
        evaluate = partial(model.eval, model_completion=True)

        def leaf(term: str) -> Tree:
            type, value = self._types[term], self._value(term)
            number = _datum(evaluate(value.bits), type)
            if self._is_constant(term):
                return constant(number, type, self._index_width)
            if term in self._constants:
                return Tree("ub.poison", type)
            tree = argument(re.sub(r"\W+", "_", term), type)
            inputs[tree] = None if z3.is_true(evaluate(value.is_poison)) else number
            return tree

        def tree(op: Operation) -> Tree:
            operands = (tree(matched[t]) if t in matched else leaf(t) for t in op.operands)
            flags = [flag for flag, on in self._flags[op].items() if z3.is_true(evaluate(on))]
            properties = as_properties(flags)
            if predicates_of(op.name):
                properties["predicate"] = f"{evaluate(_number(op.variant))} : i64"
            return Tree(op.name, type_named(op.type), tuple(operands), tuple(properties.items()))

        return [tree(op) for op in self._ops if not op.is_built], inputs


def _refines(old: Symbolic, new: Symbolic) -> Formula:
    return z3.Or(old.is_poison, z3.And(z3.Not(new.is_poison), old.bits == new.bits))


def _number(name: str) -> Formula:
    is_unknown = is_variable(name) or name[0] == '"'
    return z3.BitVec(name, 64) if is_unknown else z3.BitVecVal(int(name), 64)


def _flag(attributes: str, flag: str) -> Formula:
    """Up to 0, the number holds the bits of the flags. Above, it may stand for any."""
    if attributes == "0":
        return NEVER
    number = _number(attributes)
    return z3.If(number > 0, z3.Bool(f"{flag} in {attributes}"), -number & BITS.get(flag, 0) != 0)


def _datum(value: Formula, type: str) -> int | float:
    if type not in FORMATS:
        return int(value.as_long())
    if value.isNaN():
        return float("nan")
    return FORMATS[type].from_bits(z3.simplify(z3.fpToIEEEBV(value)).as_long())
