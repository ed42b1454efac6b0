"""Gives the terms of a case types, in every way that its matched ops allow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from egsink._dialects.signatures import Signature
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import width_of
from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.sexp import is_variable
from egsink._rulebook.signatures import signature_of
from egsink._rulecheck.instances import can_give, can_take
from egsink._rulecheck.proof.unfolding import Atom, Case, NotProvableError
from egsink._terms.terms import INDEX

USUAL_TYPES = ("i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64")
_FLOATS = {f'"{name}"': name for name in FORMATS}
"""A float type has no fixed number, so its name stands for that."""


def type_named(number: str) -> str:
    if number not in _FLOATS and not INDEX <= int(number) <= 64:
        raise NotProvableError("it names a type that is not a scalar")
    return _FLOATS.get(number) or ("index" if int(number) == INDEX else f"i{number}")


def _number_of(type: str) -> str:
    return f'"{type}"' if type in FORMATS else str(INDEX) if type == "index" else type[1:]


class Operation:
    """An `Op` atom along with its kind."""

    def __init__(self, atom: Atom, case: Case) -> None:
        _, self.kind, _, *slots, self.result = atom.arguments
        kinds = (kind.arguments for kind in case.named("Kind"))
        parts = next((each for each in kinds if each[-1] == self.kind), None)
        if parts is None or is_variable(parts[0]):
            raise NotProvableError("it does not say which op it matches")
        self.name = parts[0].strip('"')
        self.type, self.last_type, self.variant, self.attributes = parts[1:5]
        self.is_built = atom.is_built
        self.signature: Signature = signature_of(self.name)
        if self.signature.shape == "unknown" or self.signature.operands is None:
            raise NotProvableError(f"the solver does not know '{self.name}'")
        self.operands = slots[: self.signature.operands]

    def operand_types(self) -> list[str]:
        first = ["1"] if self.signature.shape == "select" else []
        return first + [self.last_type] * (len(self.operands) - len(first))

    def is_well_typed(self) -> bool:
        """As far as its types are known."""
        if is_variable(self.type) or is_variable(self.last_type):
            return True
        type, last = type_named(self.type), type_named(self.last_type)
        if self.signature.shape in ("uniform", "select"):
            return type == last and can_give(self.name, type, len(self.operands))
        return can_give(self.name, type, len(self.operands)) and can_take(self.name, last, type)


def operations(case: Case) -> list[Operation]:
    return [Operation(atom, case) for atom in case.named("Op")]


def types_of_terms(case: Case) -> dict[str, str]:
    return {atom.arguments[0]: atom.arguments[1] for atom in case.named("type-of")}


def typed_cases(case: Case, among: Sequence[str], index_width: int) -> Iterator[Case]:
    """In each, a `type-of` atom gives every term that matters a literal type."""
    stated = list(_stated_types(case))
    unstated = (term for term in _terms(case) if term not in dict(stated))
    stated += ((term, f"type~~~{term}") for term in dict.fromkeys(unstated))
    types = dict(stated)
    equal = [(types[term], type) for term, type in stated]
    for op in operations(case):
        if not op.is_built and op.signature.shape in ("uniform", "select"):
            equal.append((op.type, op.last_type))
    atoms = (*case.atoms, *(Atom("type-of", pair) for pair in types.items()))
    if (linked := Case(atoms).equating(equal)) is not None:
        widths = (atom.arguments[1] for atom in case.named("integer"))
        named = (f"i{n}" for n in widths if n.isdecimal() and 0 < int(n) <= 64)
        numbers = list(map(_number_of, dict.fromkeys((*among, *named))))
        yield from _assigned(linked, numbers, index_width)


def _stated_types(case: Case) -> Iterator[tuple[str, str]]:
    for op in operations(case):
        yield op.result, op.type
        if not op.is_built:
            yield from zip(op.operands, op.operand_types(), strict=True)
    for _, arguments, _ in case.named("Const", "Poison"):
        yield arguments[-1], arguments[1]
    for _, arguments, _ in case.named("type-of"):
        yield arguments[0], arguments[1]
    for _, arguments, _ in case.named("opposite"):
        yield from ((term, "1") for term in arguments[:2])


def _terms(case: Case) -> Iterator[str]:
    for op in operations(case):
        yield from op.operands
    for name, arguments, _ in case.named("value-of", *CLAIMS):
        yield from arguments[: 1 if name == "value-of" else 2]


def _assigned(case: Case, numbers: list[str], index_width: int) -> Iterator[Case]:
    ops = operations(case)
    if not all(op.is_built or op.is_well_typed() for op in ops) or not _fits_tests(case):
        return
    tested = (atom.arguments[0] for atom in case.named("integer", "float"))
    types = (*types_of_terms(case).values(), *(op.last_type for op in ops), *tested)
    if (variable := next(filter(is_variable, types), None)) is None:
        widths = [
            (atom.arguments[1], str(width_of(type_named(atom.arguments[0]), index_width)))
            for atom in case.named("integer")
        ]
        yield from filter(None, [case.equating(widths)])
        return
    for number in numbers:
        if (narrower := case.equating([(variable, number)])) is not None:
            yield from _assigned(narrower, numbers, index_width)


def _fits_tests(case: Case) -> bool:
    types = types_of_terms(case)
    for name, (subject, *_), _ in case.named("integer", "float", "value-of"):
        type = types[subject] if name == "value-of" else subject
        if not is_variable(type) and (type in _FLOATS) != (name == "float"):
            return False
    return True
