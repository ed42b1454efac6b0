"""What patterns know of the built-in value ops, by name."""

from __future__ import annotations

from egsink._dialects.registry import built_in_entry
from egsink._dialects.signatures import UNKNOWN, Signature


def signature_of(name: str) -> Signature:
    entry = built_in_entry(name)
    if entry is None or entry.signature is None:
        return UNKNOWN
    return entry.signature._replace(operands=entry.operands)


def predicates_of(name: str) -> list[str]:
    """In the order of their numbers. Empty for an op that has none."""
    entry = built_in_entry(name)
    return list(entry.predicates) if entry else []
