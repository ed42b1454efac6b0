"""What the text of the rules says about their purpose and about their variables."""

from __future__ import annotations

from collections.abc import Iterator

from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE, Rulebook
from egsink._rulebook.sexp import head, show
from egsink._saturation.queries import calls, is_variable

_EVERYWHERE = ("fold", "memory")
"""The rules of these families look at nearly every op, and are nearly always refused."""

_Column = tuple[str, int]


def is_transformation(rule: Rule) -> bool:
    return "=>" in rule.equation or head(rule.written) != "rule"


def changes_program(rule: Rule) -> bool:
    return is_transformation(rule) or not rule.writes.isdisjoint(("union", "may-use"))


class Reading:
    def __init__(self, rulebook: Rulebook) -> None:
        self._declarations = rulebook.declarations
        self._requests = {name for name in rulebook.declarations if name.startswith("try-")}
        own = {d.name for file in rulebook.files if file.family != CORE for d in file.declarations}
        aimed = [rule for rule in rulebook.rules if rule.family not in (CORE, *_EVERYWHERE)]
        known = 0
        while known < (known := len(self._requests)):
            for rule in aimed:
                if not rule.reads.isdisjoint(self._requests):
                    self._requests |= rule.writes & own
        self._term_numbers: dict[Rule, set[str]] = {}
        self._numbered: set[_Column] = {("Input", 0)}
        uses = [list(self._uses(rule)) for rule in rulebook.rules]
        known = 0
        while known < (known := len(self._numbered)):
            for used in uses:
                numbers = {name for name, column in used if column in self._numbered}
                self._numbered.update(column for name, column in used if name in numbers)

    def is_telling(self, rule: Rule) -> bool:
        """Whether its refusal is news: lowering asked for it, or it matches only now and then."""
        is_asked = any(table in self._requests for table, _ in calls(rule.pattern))
        return is_asked or (rule.family not in _EVERYWHERE and changes_program(rule))

    def is_of_interest(self, rule: Rule) -> bool:
        """False for the many rules that only gather facts about values."""
        return rule.family not in _EVERYWHERE or changes_program(rule) or self.is_telling(rule)

    def term_numbers(self, rule: Rule) -> set[str]:
        """The variables that hold the number of an input term: they can reach `Input`."""
        if rule not in self._term_numbers:
            uses = self._uses(rule)
            self._term_numbers[rule] = {name for name, column in uses if column in self._numbered}
        return self._term_numbers[rule]

    def _uses(self, rule: Rule) -> Iterator[tuple[str, _Column]]:
        for table, arguments in calls(rule.query + rule.actions):
            if table in self._declarations:
                for position, argument in enumerate(arguments):
                    if is_variable(argument):
                        yield show(argument), (table, position)
