"""The flags of value ops, which options, dialects, rules and the interpreter all name."""

from collections.abc import Iterable

FAST_MATH = frozenset(("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))
"""What `fast` stands for."""
OVERFLOW = ("nsw", "nuw")

LISTING_PROPERTIES = {"overflowFlags": ("overflow", OVERFLOW), "fastmath": ("fastmath", FAST_MATH)}
"""Each with the name of its `#arith` attribute, and the flags that it may list."""
UNIT_PROPERTIES = {"isExact": "exact", "nonNeg": "nneg", "isDisjoint": "disjoint"}
FLAG_PROPERTIES = (*LISTING_PROPERTIES, *UNIT_PROPERTIES)

BITS = {
    flag: 1 << position
    for position, flag in enumerate((*sorted(FAST_MATH), *OVERFLOW, *UNIT_PROPERTIES.values()))
}
"""Rules hold a set of flags as one number."""


def bits_of(flags: Iterable[str]) -> int | None:
    """None if one of them has no bit."""
    each = _expanded(flags)
    return sum(BITS[flag] for flag in each) if each <= BITS.keys() else None


def flags_in(bits: int) -> list[str]:
    return [flag for flag, bit in BITS.items() if bits & bit]


def as_properties(flags: Iterable[str]) -> dict[str, str]:
    """As an `arith` op spells them."""
    each = _expanded(flags)
    properties = {key: "unit" for key, flag in UNIT_PROPERTIES.items() if flag in each}
    for key, (attribute, known) in LISTING_PROPERTIES.items():
        if listed := sorted(each.intersection(known)):
            properties[key] = f"#arith.{attribute}<{', '.join(listed)}>"
    return properties


def _expanded(flags: Iterable[str]) -> set[str]:
    return {one for flag in flags for one in (FAST_MATH if flag == "fast" else [flag])}
