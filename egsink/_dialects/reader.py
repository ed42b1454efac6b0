"""Reads a dialect file into entries, and refuses facts that contradict each other."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from egsink._base import toml
from egsink._base.toml import Node
from egsink._dialects.back_end import read_back_end
from egsink._dialects.conditions import CONDITIONS
from egsink._dialects.costfile import MAX_COST
from egsink._dialects.description import (
    Conversion,
    Effect,
    Operation,
    RegionDescription,
    Role,
    Sort,
    Work,
)
from egsink._dialects.entry import Entry
from egsink._dialects.forms import implied_by, read_form, terminators_of
from egsink._dialects.scaling import UNITS, Reduction
from egsink._dialects.selection import Selection, read_selection
from egsink._dialects.signatures import SIGNATURES
from egsink._forms import WhileLoop

FORMAT = 3
_FORMAT_1_KEYS = """operands effects reads writes only_memrefs access access_if returns speculatable
copyable pinned pinned_by constant stack view_of global_symbol callee function affine_operands
regions cost cost_per reduction""".split()  # noqa: SIM905
_FORMAT_3_KEYS: dict[str, Callable[[Node], Any]] = {
    "role": lambda node: node.choice(get_args(Role)),
    "work": lambda node: node.choice(get_args(Work)),
    "takes": lambda node: tuple(item.choice(get_args(Sort)) for item in node.items()),
}
_BY_NAME = ("means", "signature", "computes", *_FORMAT_3_KEYS)
"""These may be tables, with a value for some of the entry's names."""
_IDENTITY = """form exclusive keeps_address distinct signature computes flags predicates
predicate_key role work takes back_end""".split()  # noqa: SIM905
"""What an op is. An entry that replaces a built-in one keeps these unless it states them."""
_BEHAVIOUR = """operands effects reads writes access returns speculatable copyable constant stack
view_of keeps_address global_symbol distinct cost cost_per signature computes predicates""".split()  # noqa: SIM905
"""What an op takes over from the one that it means."""

OP_NAME = re.compile(r"[^\s.*]+\.[^\s*,]+")

Lookup = Callable[[str], Entry | None]


def read_entries(text: str, file: str, built_in: Lookup) -> dict[str, Entry]:
    """The entry of each op that the file names."""
    top = toml.parse(text, file, FORMAT, ("dialect", "back_end", "defaults", "op"))
    reader = _Reader(top, built_in)
    entries: dict[str, Entry] = {}
    for table in top["op"].items() if "op" in top else ():
        members = table.table(["names", *_KEYS])
        if "names" not in members:
            raise table.error("this entry has no 'names'")
        items = members.pop("names").items()
        stated = reader.stated(members, [reader.op_name(item) for item in items])
        for item in items:
            if (name := reader.op_name(item)) in entries:
                raise item.error(f"'{name}' is described twice in this file")
            entries[name] = reader.entry(name, stated, members)
    for entry in list(entries.values()):
        for name, cost in terminators_of(entry.form).items():
            if name not in entries and built_in(name) is None:
                bare = {"speculatable": (), "copyable": True, "properties": frozenset()}
                entries[name] = _completed(bare | {"cost": cost})
    return entries


class _Reader:
    def __init__(self, top: dict[str, Node], built_in: Lookup) -> None:
        self._prefix = _prefix(top["dialect"]) if "dialect" in top else ""
        self._version = top["format"].value
        self._defaults = top["defaults"].table(_KEYS) if "defaults" in top else {}
        self._built_in = built_in
        self._back_end = read_back_end(top["back_end"]) if "back_end" in top else None

    def op_name(self, item: Node) -> str:
        name = self._prefix + item.string().removeprefix(self._prefix)
        if not OP_NAME.fullmatch(name):
            raise item.error(f"expected one op name of the form 'dialect.op', not '{name}'")
        return name

    def stated(self, members: dict[str, Node], names: list[str]) -> dict[str, Any]:
        """The fields of `Entry` that the keys give. Those of `_BY_NAME` are by op."""
        nodes = self._defaults | members
        for key, node in nodes.items():
            if self._version < 3 and key in _FORMAT_3_KEYS:
                raise node.error(f"'{key}' needs 'format = 3'", at_key=True)
            if self._version == 1 and key not in _FORMAT_1_KEYS:
                raise node.error(f"'{key}' needs 'format = 2'", at_key=True)
        stated = {key: _READERS[key](node) for key, node in nodes.items() if key in _READERS}
        if self._version > 1:
            stated.setdefault("properties", frozenset())
            listed = (
                _values(each["values"]) for each in (self._defaults, members) if "values" in each
            )
            stated["values"] = tuple({k: words for pairs in listed for k, words in pairs}.items())
        if "form" in nodes:
            stated["form"] = read_form(nodes["form"], self._any_op_name)
        if "predicate" in nodes:
            stated |= _predicates(nodes["predicate"])
        if self._back_end is not None:
            stated["back_end"] = self._back_end
        for key in nodes.keys() & _BY_NAME:
            stated[key] = self._by_name(nodes[key], names)
        return stated

    def entry(self, name: str, shared: dict[str, Any], members: dict[str, Node]) -> Entry:
        stated = {key: value for key, value in shared.items() if key not in _BY_NAME}
        own = {key: shared[key][name] for key in _BY_NAME if name in shared.get(key, ())}
        if "signature" in own:
            stated["signature"] = SIGNATURES[own["signature"].choice(SIGNATURES)]
        if "computes" in own:
            stated["computes"] = own["computes"].choice(get_args(Operation) + get_args(Conversion))
        stated |= {key: read(own[key]) for key, read in _FORMAT_3_KEYS.items() if key in own}
        replaced = self._built_in(name)
        entry = _completed(stated, {key: getattr(replaced, key) for key in _IDENTITY if replaced})
        meant = own["means"].items() if "means" in own else []
        variants = tuple(self._variant(item, stated) for item in meant)
        # A default that does not apply to this entry is harmless, so only its own keys are checked.
        for key, holds, cause in _requirements(variants[0] if variants else entry):
            if key in members and members[key].value is not False and not holds:
                raise members[key].error(f"'{key}' {cause}", at_key=True)
        return replace(entry, variants=variants, cost=variants[0].cost) if variants else entry

    def _variant(self, item: Node, stated: dict[str, Any]) -> Entry:
        model = self._built_in(item.string())
        if model is None or model.form or model.variants or "unknown" in model.effects:
            raise item.expected('a built-in op without regions, such as "arith.addi"')
        for name in stated.get("predicates", ()):
            if name not in model.predicates:
                raise item.error(f"'{item.value}' has no predicate '{name}'")
        inherited = {key: getattr(model, key) for key in _BEHAVIOUR}
        if model.signature:
            inherited["signature"] = model.signature._replace(operands=model.operands)
        own = {"means": item.value, "predicate_order": tuple(model.predicates)}
        return _completed(stated | own, inherited)

    def _any_op_name(self, item: Node) -> str:
        """A form may name a terminator of another dialect."""
        return item.value if self._built_in(item.string()) else self.op_name(item)

    def _by_name(self, node: Node, names: list[str]) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            return dict.fromkeys(names, node)
        short = [name.removeprefix(self._prefix) for name in names]
        return {self._prefix + key: member for key, member in node.table(short).items()}


def _completed(stated: dict[str, Any], inherited: dict[str, Any] | None = None) -> Entry:
    entry = Entry(**((inherited or {}) | _implied(stated) | stated))
    # Whether a while loop ends is found out for each one.
    return replace(entry, returns=False) if isinstance(entry.form, WhileLoop) else entry


def _prefix(dialect: Node) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", dialect.string()):
        raise dialect.expected('the name of a dialect, such as "arith"')
    return f"{dialect.value}."


def _implied(stated: dict[str, Any]) -> dict[str, Any]:
    implied: dict[str, Any] = implied_by(stated["form"]) if "form" in stated else {}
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
        ("padded", entry.access == "load", 'needs access = "load"'),
        ("stack", "allocate" in effects, "needs \"allocate\" among the 'effects'"),
        ("constant", not effects, "needs an op without effects"),
        ("speculatable", may_be_free, "needs an op without effects"),
        ("speculatable", entry.returns, "needs an op that returns"),
        ("form", not effects, "needs an op without effects of its own"),
        (
            "computes",
            bool(entry.signature) or entry.computes not in get_args(Operation),
            "needs 'signature'",
        ),
        (
            "distinct",
            bool(entry.global_symbol or entry.access),
            "needs 'global_symbol' or 'access'",
        ),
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
    members = node.table(("lower", "upper", *_REGION_MODES))
    region = RegionDescription(
        members["lower"].count() if "lower" in members else 0,
        members["upper"].count() if "upper" in members else None,
        *(mode in members and members[mode].boolean() for mode in _REGION_MODES),
    )
    if region.upper is not None and region.upper < region.lower:
        raise members["upper"].error(f"'upper' is less than 'lower', which is {region.lower}")
    return region


def _regions(node: Node) -> RegionDescription | tuple[RegionDescription, ...]:
    return tuple(map(_region, node.items())) if isinstance(node.value, list) else _region(node)


def _reduction(node: Node) -> Reduction:
    members = node.table(("operand", "dimensions", "property", "list"))
    if members.keys() == {"operand", "property", "list"}:
        operand, property, name = (members[key] for key in ("operand", "property", "list"))
        return Reduction(operand.count(), Selection(), property.string(), name.string())
    if members.keys() != {"operand", "dimensions"}:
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


def _string_lists(node: Node) -> dict[str, tuple[str, ...]]:
    return {key: tuple(i.string() for i in each.items()) for key, each in node.table().items()}


def _predicates(node: Node) -> dict[str, Any]:
    """A list numbers them in the property `predicate`. A table gives each one's text."""
    if isinstance(node.value, dict):
        texts = {key: member.string() for key, member in node.table().items()}
    else:
        texts = {item.string(): f"{k} : i64" for k, item in enumerate(node.items())}
    key, implied = texts.pop("property", "predicate"), texts.pop("implied", None)
    return {"predicate_key": key, "implied_key": implied, "predicates": texts}


_REGION_MODES = ("isolated", "closed", "concurrent", "payload")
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
    **dict.fromkeys(
        ("pinned_by", "promises"), lambda node: tuple(item.string() for item in node.items())
    ),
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
    "flags": _string_lists,
    "pinned_unless": _string_lists,
    **dict.fromkeys(("fuses", "elementwise", "pointwise"), Node.boolean),
    **dict.fromkeys(("on_bits", "padded", "asserts"), Node.boolean),
    **dict.fromkeys(
        ("exclusive", "allocation_scope", "stays", "keeps_address", "distinct", "undef", "blank"),
        Node.boolean,
    ),
}
_KEYS = (*_READERS, *_BY_NAME, "form", "predicate")
