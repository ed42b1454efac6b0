"""Reads a dialect file into entries, and refuses facts that contradict each other."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, get_args

from egsink._base import toml
from egsink._base.toml import Node
from egsink._dialects.conditions import CONDITIONS
from egsink._dialects.costfile import MAX_COST
from egsink._dialects.description import Effect, RegionDescription
from egsink._dialects.entry import Entry
from egsink._dialects.scaling import UNITS, Reduction
from egsink._dialects.selection import Selection, read_selection

FORMAT = 2
_SINCE_FORMAT_2 = ("properties", "values", "device", "labels_block")

OP_NAME = re.compile(r"[^\s.*]+\.[^\s*,]+")


def read_entries(text: str, file: str) -> dict[str, Entry]:
    """The entry of each op that the file names."""
    top = toml.parse(text, file, FORMAT, ("dialect", "defaults", "op"))
    prefix = _prefix(top["dialect"]) if "dialect" in top else ""
    version = top["format"].value
    defaults = top["defaults"].table(_READERS) if "defaults" in top else {}
    entries: dict[str, Entry] = {}
    for table in top["op"].items() if "op" in top else ():
        members = table.table(["names", *_READERS])
        if "names" not in members:
            raise table.error("this entry has no 'names'")
        names = members.pop("names")
        entry = _entry(members, defaults, version)
        for item in names.items():
            name = prefix + item.string().removeprefix(prefix)
            if not OP_NAME.fullmatch(name):
                raise item.error(f"expected one op name of the form 'dialect.op', not '{name}'")
            if name in entries:
                raise item.error(f"'{name}' is described twice in this file")
            entries[name] = entry
    return entries


def _prefix(dialect: Node) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", dialect.string()):
        raise dialect.expected('the name of a dialect, such as "arith"')
    return f"{dialect.value}."


def _entry(members: dict[str, Node], defaults: dict[str, Node], version: int) -> Entry:
    stated = {key: _READERS[key](node) for key, node in (defaults | members).items()}
    if version > 1:
        stated.setdefault("properties", frozenset())
        listed = (_values(keys["values"]) for keys in (defaults, members) if "values" in keys)
        stated["values"] = tuple({k: words for pairs in listed for k, words in pairs}.items())
    elif newer := [node for key, node in (defaults | members).items() if key in _SINCE_FORMAT_2]:
        raise newer[0].error(f"'{newer[0].key}' needs 'format = 2'", at_key=True)
    entry = Entry(**(_implied(stated) | stated))
    # A default that does not apply to this entry is harmless, so only its own keys are checked.
    for key, holds, cause in _requirements(entry):
        if key in members and members[key].value is not False and not holds:
            raise members[key].error(f"'{key}' {cause}", at_key=True)
    return entry


def _implied(stated: dict[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = {}
    if stated.get("constant"):
        implied |= {"speculatable": (), "copyable": True, "cost": 0.0}
    if (implied | stated).get("speculatable") is not None:
        implied |= {"effects": frozenset(), "returns": True}
    if stated.get("access") == "load":
        implied |= {"effects": frozenset({"read"}), "reads": Selection((0,))}
    if stated.get("access") == "store":
        implied |= {"effects": frozenset({"write"}), "writes": Selection((1,))}
    if stated.get("function"):
        implied["regions"] = RegionDescription()
    return implied


def _requirements(entry: Entry) -> list[tuple[str, bool, str]]:
    """For each key that depends on others: whether they allow it, and what it needs."""
    effects = entry.effects
    writes = bool(effects & {"write", "free"})
    may_be_free = not effects or (entry.only_memrefs and effects <= {"read", "write"})
    moved = "read" if entry.access == "load" else "write"
    return [
        ("reads", "read" in effects, "needs \"read\" among the 'effects'"),
        ("writes", writes, 'needs "write" or "free" among the \'effects\''),
        ("only_memrefs", bool(entry.reads or entry.writes), "needs 'reads' or 'writes'"),
        ("access", effects == {moved}, f'needs effects = ["{moved}"]'),
        ("access_if", entry.access is not None, "needs 'access'"),
        ("stack", "allocate" in effects, "needs \"allocate\" among the 'effects'"),
        ("constant", not effects, "needs an op without effects"),
        ("speculatable", may_be_free, "needs an op without effects"),
        ("speculatable", entry.returns, "needs an op that returns"),
        ("reduction", entry.cost_per == "iteration", 'needs cost_per = "iteration"'),
    ]


def _conditions(node: Node) -> tuple[str, ...]:
    return tuple(item.choice(CONDITIONS) for item in node.items())


def _speculatable(node: Node) -> tuple[str, ...] | None:
    if isinstance(node.value, bool):
        return () if node.value else None
    if not node.value or not isinstance(node.value, str | list) or node.value in ("true", "false"):
        raise node.expected("true, false or the names of conditions")
    return _conditions(node)


def _region(node: Node) -> RegionDescription:
    members = node.table(("lower", "upper", "isolated"))
    region = RegionDescription(
        members["lower"].count() if "lower" in members else 0,
        members["upper"].count() if "upper" in members else None,
        "isolated" in members and members["isolated"].boolean(),
    )
    if region.upper is not None and region.upper < region.lower:
        raise members["upper"].error(f"'upper' is less than 'lower', which is {region.lower}")
    return region


def _regions(node: Node) -> RegionDescription | tuple[RegionDescription, ...]:
    return tuple(map(_region, node.items())) if isinstance(node.value, list) else _region(node)


def _reduction(node: Node) -> Reduction:
    members = node.table(("operand", "dimensions"))
    if len(members) != 2:
        raise node.error("'reduction' needs both 'operand' and 'dimensions'")
    dimensions = read_selection(members["dimensions"], of_operands=False)
    return Reduction(members["operand"].count(), dimensions)


def _touched(node: Node) -> Selection:
    if node.value == []:
        raise node.error(f"'{node.key}' is empty; leave it out if the op may touch any memory")
    return read_selection(node)


def _values(node: Node) -> tuple[tuple[str, frozenset[str]], ...]:
    def word(item: Node) -> str:
        return str(item.value) if type(item.value) is int else item.string()

    return tuple((key, frozenset(map(word, each.items()))) for key, each in node.table().items())


_READERS: dict[str, Callable[[Node], Any]] = {
    "operands": Node.count,
    "properties": lambda node: frozenset(item.string() for item in node.items()),
    "values": _values,
    "effects": lambda node: frozenset(item.choice(get_args(Effect)) for item in node.items()),
    "reads": _touched,
    "writes": _touched,
    "only_memrefs": Node.boolean,
    "access": lambda node: node.choice(("load", "store")),
    "access_if": _conditions,
    "returns": Node.boolean,
    "speculatable": _speculatable,
    "copyable": Node.boolean,
    "pinned": Node.boolean,
    "pinned_by": lambda node: tuple(item.string() for item in node.items()),
    "constant": Node.boolean,
    "stack": Node.boolean,
    "view_of": Node.count,
    "global_symbol": Node.string,
    "callee": Node.string,
    "function": Node.boolean,
    "device": Node.boolean,
    "labels_block": Node.boolean,
    "affine_operands": read_selection,
    "regions": _regions,
    "cost": lambda node: node.number(MAX_COST),
    "cost_per": lambda node: node.choice(UNITS),
    "reduction": _reduction,
}
