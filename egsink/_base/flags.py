"""The flags of value ops, which options, dialects, rules and the interpreter all name."""

from collections.abc import Iterable

FAST_MATH = frozenset(("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))
"""What `fast` stands for."""

BITS = {
    flag: 1 << position
    for position, flag in enumerate((*sorted(FAST_MATH), "nsw", "nuw", "exact", "nneg", "disjoint"))
}
"""Rules hold a set of flags as one number."""


def bits_of(flags: Iterable[str]) -> int | None:
    """None if one of them has no bit."""
    each = {one for flag in flags for one in (FAST_MATH if flag == "fast" else [flag])}
    return sum(BITS[flag] for flag in each) if each <= BITS.keys() else None


def flags_in(bits: int) -> list[str]:
    return [flag for flag, bit in BITS.items() if bits & bit]
