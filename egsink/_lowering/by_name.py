"""States what holds for every op of one name, for the ops that rules build and the input lacks."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from egsink._dialects.entry import UNKNOWN_REGION, Entry
from egsink._dialects.signatures import UNKNOWN
from egsink._dialects.vocabulary import Vocabulary
from egsink._lowering.catalog import Catalog
from egsink._lowering.lowered import LoweredFunction
from egsink._lowering.spellings import EVERY_OP

_MET_BY_ONE_SHAPE = frozenset(("static-shapes", "shapes-agree"))
_CONVERSIONS = {"convert": "converts", "spread": "spreads", "not": "negates"}


def state_by_name(functions: Sequence[LoweredFunction], named: Collection[str]) -> None:
    """For the ops that rules name, and those of the input, whose names a rule may reuse."""
    terms, catalog = functions[0].terms, functions[0].catalog
    dialects = functions[0].effects.environment.dialects
    vocabularies = {function.vocabulary for function in functions}
    names = {name[1:-1] for name in named if name[0] == '"' and "." in name}
    for name in sorted(names | catalog.spellings.names):
        if (entry := dialects.entry(name)) is None:
            continue
        facts = set.intersection(*({*_facts(each)} for each in (entry, *entry.variants)))
        if facts and entry.computes in _CONVERSIONS:
            facts.add(_CONVERSIONS[entry.computes])
        if facts and EVERY_OP in named and _is_own_spelling(name, entry, vocabularies):
            facts.update(_operands(entry))
        for fact in sorted(facts - _denied(name, catalog)):
            terms.state("by-name", name, fact)
        if "effect-free" in facts and "spelled" in named:
            for key in sorted((entry.properties or frozenset()).difference(entry.properties_read)):
                terms.state("inert-property", name, key)


def _facts(entry: Entry) -> Iterator[str]:
    is_placed = entry.pinned or entry.stays or entry.affine_operands or entry.constant
    has_regions = entry.form or entry.regions != UNKNOWN_REGION
    if entry.effects or not entry.returns or entry.pinned_unless or is_placed or has_regions:
        return
    yield "effect-free"
    if entry.copyable:
        yield "copyable"
    if entry.speculatable is not None and _MET_BY_ONE_SHAPE.issuperset(entry.speculatable):
        yield "speculatable-on-one-shape" if entry.speculatable else "speculatable"
    if entry.computes == "divide":
        yield "divides"
    if (
        entry.pointwise or (entry.signature or UNKNOWN).shape != "unknown"
    ) and not entry.only_memrefs:
        yield "pointwise"


def _is_own_spelling(name: str, entry: Entry, vocabularies: Collection[Vocabulary]) -> bool:
    """Whether a `Kind` of this name is printed as this very op in each function."""
    return entry.means is None and all(v.spell(name) == (name, {}) for v in vocabularies)


def _operands(entry: Entry) -> Iterator[str]:
    """Nothing unless a `Kind` says the type of each."""
    shape = (entry.signature or UNKNOWN).shape
    if shape in ("uniform", "cast") and entry.operands:
        yield from (shape, f"takes-{entry.operands}")


def _denied(name: str, catalog: Catalog) -> set[str]:
    """An op of the input may mean this one, and yet be described with less."""
    denied: set[str] = set()
    for kind in catalog.plain_kinds.get(name, ()):
        if not kind.copyable:
            denied.add("copyable")
        if not kind.speculatable:
            denied.update(("speculatable", "speculatable-on-one-shape"))
    return denied
