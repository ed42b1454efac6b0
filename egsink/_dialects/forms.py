"""Reads the `form` of an entry, and says which of the entry's other keys it implies."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from egsink._base.toml import Node
from egsink._dialects.description import RegionDescription
from egsink._forms import Branch, CountedLoop, Form, Jump, PlainRegion, Switch, WhileLoop
from egsink_mlir import types

_AT_MOST_ONCE = RegionDescription(upper=1)

# For each kind: the form, its required keys, and its optional ones.
_KINDS: dict[str, tuple[Callable[..., Form], str, str]] = {
    "branch": (Branch, "yield", "condition_type optional_else results"),
    "switch": (Switch, "yield", "cases default_first results"),
    "counted-loop": (
        CountedLoop,
        "yield lower upper",
        "step inclusive counts_down unsigned_by counter",
    ),
    "while-loop": (WhileLoop, "test yield", "condition_type forwards"),
    "region": (PlainRegion, "yield", "kept_by"),
    "jump": (Jump, "", ""),
    "conditional-jump": (lambda: Jump(True), "", ""),
    "table-jump": (lambda **keys: Jump(True, **keys), "cases", "case_sizes"),
}
_SWITCHES = ("optional_else", "results", "default_first", "inclusive", "counts_down", "forwards")


def read_form(node: Node, op_name: Callable[[Node], str]) -> Form:
    members = node.table() if isinstance(node.value, dict) else {"kind": node}
    if "kind" not in members:
        raise node.error(f"'form' needs a 'kind', one of: {', '.join(_KINDS)}")
    kind = members["kind"].choice(_KINDS)
    make, required, optional = _KINDS[kind]
    if isinstance(node.value, dict):
        node.table(["kind", *required.split(), *optional.split()])
    if missing := [key for key in required.split() if key not in members]:
        raise node.error(f"a {kind} needs the key '{missing[0]}' in its 'form'")
    keys: dict[str, Any] = {}
    for key, member in members.items():
        if key in ("yield", "test"):
            keys["end" if key == "yield" else key] = op_name(member)
        elif key in ("lower", "upper", "step") and not isinstance(member.value, str):
            keys[key] = member.count()
        elif key != "kind":
            keys[key] = member.boolean() if key in _SWITCHES else member.string()
    if types.integer_width(keys.get("condition_type", "i1")) not in (None, 1):
        raise members["condition_type"].expected("i1, or a type of the dialect's own")
    form = make(**keys)
    if isinstance(form, CountedLoop) and sorted(form.positions) != [*range(len(form.positions))]:
        raise node.error("the bounds must be the first operands, each at a position of its own")
    return form


def implied_by(form: Form) -> dict[str, Any]:
    implied: dict[str, Any] = {"effects": frozenset(), "returns": True, "copyable": True}
    match form:
        case Branch() | Switch():
            return implied | {"regions": _AT_MOST_ONCE, "exclusive": True, "cost": 2.0}
        case CountedLoop():
            return implied | {"regions": RegionDescription(), "cost": 3.0}
        case WhileLoop():
            return implied | {"regions": (RegionDescription(1), RegionDescription()), "cost": 0.0}
        case PlainRegion():
            return implied | {"regions": RegionDescription(1, 1), "cost": 0.0}
    return implied | {"cost": 2.0 * form.has_selector}


def properties_of(form: Form | None) -> list[str]:
    """Those that the form names."""
    keys = ("cases", "case_sizes", "lower", "upper", "step", "unsigned_by", "kept_by")
    return [name for key in keys if isinstance(name := getattr(form, key, None), str)]


def terminators_of(form: Form | None) -> dict[str, float]:
    """With what each costs, if its file does not describe it."""
    if form is None or isinstance(form, Jump):
        return {}
    return ({form.test: 2.0} if isinstance(form, WhileLoop) else {}) | {form.end: 0.0}
