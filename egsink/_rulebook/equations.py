"""Says in one line what a rule does."""

from __future__ import annotations

from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.files import Rule
from egsink._rulebook.patterns import is_pattern
from egsink._rulebook.sexp import head, show

MAX_DERIVED = 120


def equation_of(rule: Rule) -> str:
    """The equation in the comment above it, or else its two sides, its comment, or its text."""
    sentences: list[str] = []
    for line in rule.equation.splitlines():
        if sentences and line.startswith(" "):
            sentences[-1] += "  " + line.strip()
        else:
            sentences.append(line)
    if equations := [sentence for sentence in sentences if "=>" in sentence]:
        return equations[0]
    query, _, actions = rule.parts
    when = f"  if {' '.join(rule.written_guards)}" if rule.guards else ""
    if len(actions) == 1 and head(actions[0]) in CLAIMS:
        old, new = actions[0][1], actions[0][2]
        matched = (fact[2] for fact in query if head(fact) == "=" and fact[1] == old)
        if pattern := next(filter(is_pattern, matched), None):
            return f"{show(pattern)}  =>  {show(new)}{when}"
    if sentences:
        return " ".join(sentences)
    facts, effects = (" ".join(map(show, part)) for part in (query, actions))
    derived = f"{facts}  =>  {effects}{when}" if query else effects
    return derived if len(derived) <= MAX_DERIVED else derived[: MAX_DERIVED - 4] + " ..."
