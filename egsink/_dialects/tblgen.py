"""Writes a dialect file from the records that `llvm-tblgen --dump-json` prints.

It claims only what an op's traits promise. Nothing but a constant is speculatable, since upstream
marks trapping ops Pure, and no region gets bounds. hazards.toml overrules the traits.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from egsink._base.toml import quote
from egsink._dialects.hazards import DialectHazards, Hazards, read_hazards
from egsink._dialects.reader import FORMAT, OP_NAME
from egsink._dialects.registry import built_in_entries
from egsink_mlir.errors import Error, SourceError

_Record = dict[str, Any]

_HEADER = f"""\
# Written by `egsink dialect from-tblgen`. Traits do not tell these, so add them yourself:
#   pinned = true        on convergent or cross-lane ops, even if they are marked Pure
#   speculatable = true  on ops that no operand values make undefined
#   regions = [...]      with bounds, to let code move into an op's regions
#   cost = ...           on costly ops
format = {FORMAT}
"""
_HINT = "expected the output of 'llvm-tblgen --dump-json' for a dialect's .td file"


@dataclass(frozen=True)
class _Kind:
    comment: str
    keys: tuple[str, ...] = ()


_FUNCTION = _Kind("Functions, whose bodies are optimized.", ("function = true",))
_CONSTANT = _Kind("Constants.", ("constant = true",))
_VALUE = _Kind(
    "No effects.", ("effects = []", "returns = true", "copyable = true", 'cost_per = "element"')
)
_TERMINATOR = _Kind("Terminators without effects.", ("effects = []", "returns = true", "cost = 0"))
_CONTAINER = _Kind("Only the effects of their regions. They may not end.", ("effects = []",))
_READER = _Kind("These read memory.", ('effects = ["read"]', "returns = true", "cost = 4"))
_WRITER = _Kind("These write memory.", ('effects = ["read", "write"]', "cost = 4"))
_UNKNOWN = _Kind("Their traits promise too little, so these stay as they are.")
_PINNED = _Kind(
    "These may be collective, convergent or atomic, or use hidden state.", ("pinned = true",)
)
_TRUSTED = (_VALUE, _CONTAINER, _READER, _WRITER)
"""On the word of their traits, these move or let other ops pass."""
_KINDS = (_FUNCTION, _CONSTANT, _TERMINATOR, *_TRUSTED, _PINNED, _UNKNOWN)

_READ, _WRITE = "::mlir::MemoryEffects::Read", "::mlir::MemoryEffects::Write"
_ORDINARY_MEMORY = "::mlir::SideEffects::DefaultResource"


class DialectFile(NamedTuple):
    text: str
    warnings: list[str]


class _Op(NamedTuple):
    name: str
    dialect: str
    kind: _Kind
    keys: tuple[str, ...]
    """The lines of its entry, beyond those of its kind."""


def dialect_file(dump: str, file: str) -> DialectFile:
    """The TOML for each op in `dump` that egsink has no description of."""
    hazards = read_hazards()
    try:
        records = json.loads(dump)
        found = [_read_op(key, records, hazards) for key in records["!instanceof"].get("Op", ())]
    except json.JSONDecodeError as error:
        raise SourceError.at(f"not JSON ({error.msg}); {_HINT}", file, dump, error.pos) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise Error(f"{file}: error: these are not TableGen's records; {_HINT}") from None
    if not found:
        raise Error(f"{file}: error: it defines no ops; dump the .td file that holds them")
    # A built-in entry knows more than the traits do, so it must not be overridden.
    by_name = {op.name: op for op in found if op.name not in built_in_entries(op.dialect)}
    ops = [by_name[name] for name in sorted(by_name)]
    unchecked = {op.dialect for op in ops if op.kind in _TRUSTED} - hazards.dialects.keys()
    return DialectFile(_text(ops), [_warning(dialect, file) for dialect in sorted(unchecked)])


def _warning(dialect: str, file: str) -> str:
    return (
        f"{file}: warning: the movable ops of '{dialect}' were not checked for being collective,"
        " convergent or cross-lane, or for using hidden state, which traits do not show. Before you"
        " use the file, move each such op to an entry with 'pinned = true' and no 'effects'."
    )


def _text(ops: list[_Op]) -> str:
    lines = [_HEADER]
    for kind in _KINDS:
        entries: dict[tuple[str, ...], list[str]] = {}
        for op in ops:
            if op.kind is kind:
                entries.setdefault(op.keys, []).append(f"  {quote(op.name)},")
        if entries:
            lines.append(f"# {kind.comment}")
        for keys, names in entries.items():
            lines += ["[[op]]", "names = [", *names, "]", *kind.keys, *keys, ""]
    return "\n".join(lines)


def _read_op(key: str, records: dict[str, Any], hazards: Hazards) -> _Op:
    op = records[key]
    dialect = records[op["opDialect"]["def"]]["name"]
    name = f"{dialect}.{op['opName']}"
    if not (OP_NAME.fullmatch(name) and name.isprintable()):
        raise Error(f"error: the record {key!r} has the op name {name!r}, which is not valid")
    known = hazards.dialects.get(dialect, DialectHazards())
    kind = _classify(op, records)
    if kind in (*_TRUSTED, _UNKNOWN) and known.pins(op["opName"]):
        kind = _PINNED
    keys = _property_keys(sorted(_properties(op, records)), hazards)
    return _Op(name, dialect, kind, (*keys, *(["device = true"] if known.device else ())))


def _properties(op: _Record, records: dict[str, Any]) -> Iterator[str]:
    """The names of the arguments that are no operands."""
    for variable, name in op["arguments"]["args"]:
        argument = records[variable["def"]]
        if "OpVariable" in argument["!superclasses"]:
            argument = records[argument["constraint"]["def"]]
        if name and {"Attr", "Property"}.intersection(argument["!superclasses"]):
            yield name


def _property_keys(declared: list[str], hazards: Hazards) -> Iterator[str]:
    if plain := [name for name in declared if name not in (*hazards.pinned_by, *hazards.refused)]:
        yield f"properties = {_array(plain)}"
    if pinning := [name for name in declared if name in hazards.pinned_by]:
        yield f"pinned_by = {_array(pinning)}"
    # Unlike leaving it out, this also holds where it is written as an attribute.
    yield from (f"values.{name} = []" for name in declared if name in hazards.refused)


def _array(names: Iterable[str]) -> str:
    return f"[{', '.join(map(quote, names))}]"


def _classify(op: _Record, records: dict[str, Any]) -> _Kind:
    traits = list(_traits(op, records))
    names = {str(trait.get("trait", "")).removesuffix("::Trait") for trait in traits}
    regions = op["regions"]["args"]
    if "FunctionOpInterface" in names:
        is_graph = names & {"RegionKindInterface", "HasOnlyGraphRegion", "NoTerminator"}
        is_plain = len(regions) == 1 and "IsIsolatedFromAbove" in names and not is_graph
        return _FUNCTION if is_plain else _UNKNOWN
    effects = _effects(op, traits, records)
    if effects is None or names & {"SymbolOpInterface", "CallOpInterface"}:
        return _UNKNOWN
    if "IsTerminator" in names:
        return _UNKNOWN if effects or regions else _TERMINATOR
    if any(name.startswith("HasParent<") for name in names):
        return _UNKNOWN  # It would be invalid inside a branch.
    if regions:
        return _UNKNOWN if effects else _CONTAINER
    if effects:
        return _WRITER if _WRITE in effects else _READER
    return _CONSTANT if "ConstantLike" in names else _VALUE


def _traits(holder: _Record, records: dict[str, Any]) -> Iterator[_Record]:
    for reference in holder.get("traits", ()):
        trait = records[reference["def"]]
        yield trait
        yield from _traits(trait, records)


def _effects(op: _Record, traits: list[_Record], records: dict[str, Any]) -> set[str] | None:
    """The op's reads and writes of ordinary memory, or None if it may do more."""
    if any(trait.get("cppInterfaceName") == "MemoryEffectOpInterface" for trait in traits):
        return None  # They are computed in C++.
    lists = [trait["effects"] for trait in traits if "MemoryEffects" in trait["!superclasses"]]
    for variable, _ in op["arguments"]["args"] + op["results"]["args"]:
        if decorators := records[variable["def"]].get("decorators"):
            lists.append(decorators)
    is_recursive = any(trait.get("trait") == "HasRecursiveMemoryEffects" for trait in traits)
    if not lists and not is_recursive:
        return None
    effects = [records[reference["def"]] for listed in lists for reference in listed]
    if any(
        effect.get("effect") not in (_READ, _WRITE) or effect.get("resource") != _ORDINARY_MEMORY
        for effect in effects
    ):
        return None
    return {effect["effect"] for effect in effects}
