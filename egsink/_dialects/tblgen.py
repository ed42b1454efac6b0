"""Writes a dialect file from the records that `llvm-tblgen --dump-json` prints.

It claims only what an op's traits promise. Nothing but a constant is speculatable, since upstream
marks trapping ops Pure, and no region gets bounds.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from egsink._dialects.reader import OP_NAME
from egsink._dialects.registry import built_in_entries
from egsink._toml import quote
from egsink_mlir.errors import Error, SourceError

_Record = dict[str, Any]

_HEADER = """\
# Written by `egsink dialect from-tblgen`. Traits do not tell these, so add them yourself:
#   pinned = true        on convergent or cross-lane ops, even if they are marked Pure
#   speculatable = true  on ops that no operand values make undefined
#   regions = [...]      with bounds, to let code move into an op's regions
#   cost = ...           on costly ops
format = 1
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
_KINDS = (_FUNCTION, _CONSTANT, _VALUE, _TERMINATOR, _CONTAINER, _READER, _WRITER, _UNKNOWN)

_READ, _WRITE = "::mlir::MemoryEffects::Read", "::mlir::MemoryEffects::Write"
_ORDINARY_MEMORY = "::mlir::SideEffects::DefaultResource"


def dialect_file(dump: str, file: str) -> str:
    """The TOML for each op in `dump` that egsink has no description of."""
    try:
        records = json.loads(dump)
        kinds = dict(_classify_all(records))
    except json.JSONDecodeError as error:
        raise SourceError.at(f"not JSON ({error.msg}); {_HINT}", file, dump, error.pos) from None
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        raise Error(f"{file}: error: these are not TableGen's records; {_HINT}") from None
    if not kinds:
        raise Error(f"{file}: error: it defines no ops; dump the .td file that holds them")
    # A built-in entry knows more than the traits do, so it must not be overridden.
    names = sorted(name for name in kinds if name not in built_in_entries(name.partition(".")[0]))
    lines = [_HEADER]
    for kind in _KINDS:
        if listed := [f"  {quote(name)}," for name in names if kinds[name] is kind]:
            lines += [f"# {kind.comment}", "[[op]]", "names = [", *listed, "]", *kind.keys, ""]
    return "\n".join(lines)


def _classify_all(records: dict[str, Any]) -> Iterator[tuple[str, _Kind]]:
    for key in records["!instanceof"].get("Op", ()):
        op = records[key]
        name = f"{records[op['opDialect']['def']]['name']}.{op['opName']}"
        if not (OP_NAME.fullmatch(name) and name.isprintable()):
            raise Error(f"error: the record {key!r} has the op name {name!r}, which is not valid")
        yield name, _classify(op, records)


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
