"""The names that a rule file of format 1 can rely on. docs/rules.md describes each."""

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
PUBLIC = frozenset((*SORTS, *TERMS, *NUMBERS, *GUARDS, *HINTS, "may-use"))
