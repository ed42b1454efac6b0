"""The names that a rule file can rely on. docs/rules.md describes each."""

SORTS = ("Term", "Region", "OpKind")
TERMS = ("Scope", "Kind", "None", "Const", "Poison", "Arg", "In", "Op", "Branch", "Gamma")
NUMBERS = ("value-of", "integer", "float", "power-of-two", "type-of", "scope-of")
GUARDS = (
    "effect-free",
    "speculatable",
    "copyable",
    "selectable",
    "runs-at-most-once",
    "runs-at-least-once",
    "opposite",
)
HINTS = ("try-sink", "try-hoist")
LISTS = ("Data", "length", "item", "permuted", "identity", "positive")
PUBLIC = {1: frozenset((*SORTS, *TERMS, *NUMBERS, *GUARDS, *HINTS, "may-use"))}
"""By format."""
PUBLIC[2] = PUBLIC[1].union(LISTS, ("pointwise", "fast-math"))
