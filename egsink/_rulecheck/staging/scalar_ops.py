"""Recipes for ops on scalars and buffers."""

from __future__ import annotations

from collections.abc import Callable

from egsink._base.flags import as_properties
from egsink._rulebook.signatures import predicates_of, signature_of
from egsink._rulecheck.instances import can_give, can_take
from egsink._rulecheck.staging.sketch import Call, Line, Value, names_of
from egsink._rulecheck.staging.unknowns import (
    FLOATS,
    INTEGERS,
    SCALARS,
    MisfitError,
    Unknown,
    listed,
)

_KINDS = {"integer": INTEGERS, "float": FLOATS, None: SCALARS}


def arithmetic(call: Call) -> Line:
    """Its attributes are `predicate`, and `flags` as one text."""
    signature, u, result = signature_of(call.name), call.unknowns, call.result
    operands = list(call.operands)
    if len(operands) != signature.operands:
        raise MisfitError
    if signature.shape == "select":
        u.restrict(operands.pop(0).type, frozenset({"bit"}))
    u.unify(*(value.type for value in operands))
    taken = u.known(operands[0].type)
    if signature.shape in ("uniform", "select"):
        u.unify(result.type, taken)
    elif isinstance(taken, tuple):
        u.unify(result.type, (*taken[:2], Unknown()))
    is_index = call.name.startswith("index.") and signature.shape != "cast"
    u.restrict(taken, frozenset({"index"}) if is_index else _KINDS[signature.takes])
    is_test = signature.shape == "compare"
    u.restrict(result.type, frozenset({"bit"}) if is_test else _KINDS[signature.gives])
    predicates = predicates_of(call.name)
    predicate = predicates and u.choose(call.attribute("predicate") or Unknown(), predicates)

    def properties() -> dict[str, str]:
        source, target = call.type(operands[0]), call.type(result)
        if not can_give(call.name, target, len(call.operands)):
            raise MisfitError
        if signature.shape == "cast" and not can_take(call.name, source, target):
            raise MisfitError
        flags = u.known(call.attribute("flags"))
        stated = as_properties(flags.split() if isinstance(flags, str) else ())
        return stated | ({"predicate": f"{predicates.index(predicate)} : i64"} if predicate else {})

    return call.generic(properties)


def _access(call: Call, element: Value, start: int, kind: str) -> Line:
    """The operands from `start` on are a buffer or tensor, and indices."""
    if len(call.operands) <= start:
        raise MisfitError
    u, (whole, *indices) = call.unknowns, call.operands[start:]
    sizes = [Unknown() for _ in indices]
    u.unify(whole.type, (kind, listed(sizes), element.type))
    u.unify("index", *(each.type for each in indices))
    u.restrict(element.type, SCALARS)
    for size in sizes:
        u.choose_later(size, lambda: [4, 4, 8, 2, 16, *[-1] * (kind == "memref")], is_open=True)
    return lambda: f"{whole.name}[{names_of(indices)}] : {call.type(whole)}"


def _read(call: Call) -> Line:
    place = _access(call, call.result, 0, call.name.partition(".")[0])
    return lambda: f"{call.result.name} = {call.name} {place()}"


def _store(call: Call) -> Line:
    place = _access(call, call.operands[0], 1, "memref")
    return lambda: f"memref.store {call.operands[0].name}, {place()}"


def _insert(call: Call) -> Line:
    place = _access(call, call.operands[0], 1, "tensor")
    call.unknowns.unify(call.result.type, call.operands[1].type)
    return lambda: f"{call.result.name} = tensor.insert {call.operands[0].name} into {place()}"


def _copy(call: Call) -> Line:
    a, b = call.operands
    call.unknowns.unify(a.type, b.type, ("memref", Unknown(), Unknown()))
    return lambda: f"memref.copy {a.name}, {b.name} : {call.type(a)} to {call.type(b)}"


def _print(call: Call) -> Line:
    return lambda: f"vector.print {call.typed(call.operands)}"


STATEMENTS: dict[str, Callable[[Call], Line]] = {
    "memref.store": _store,
    "memref.copy": _copy,
    "vector.print": _print,
}
"""These have no result."""
RECIPES = STATEMENTS | {"memref.load": _read, "tensor.extract": _read, "tensor.insert": _insert}
