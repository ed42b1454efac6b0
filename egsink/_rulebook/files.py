"""One rule file: its declarations, and its rules with their guards kept apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from egsink._dialects.registry import Dialects
from egsink._rulebook.patterns import Expander
from egsink._rulebook.sexp import Expression, Form, Source, form, head, show, split_options

PHASES = ("load", "early", "main", "alone")
_DECLARATIONS = ("sort", "constructor", "relation", "function")
_RULE_OPTIONS = (":name", ":when", ":ruleset")


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    keyword: str
    columns: tuple[str, ...]
    text: str
    source: Source
    written: Form


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    family: str
    phase: str
    pattern: tuple[Expression, ...]
    guards: tuple[tuple[Expression, ...], ...]
    """Each condition under `:when`, expanded."""
    actions: tuple[Expression, ...]
    source: Source
    written: Form

    @property
    def equation(self) -> str:
        return self.source.comment_above(self.written)

    @property
    def written_guards(self) -> list[str]:
        when = split_options(self.written[1:], self.written, self.source, _RULE_OPTIONS)[1]
        return [show(guard) for guard in when.get(":when", ())]

    @cached_property
    def query(self) -> tuple[Expression, ...]:
        return self.pattern + tuple(fact for guard in self.guards for fact in guard)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The tables and the strings that the query mentions."""
        return frozenset(name for fact in self.query for name in _mentions(fact))

    @cached_property
    def writes(self) -> frozenset[str]:
        return frozenset(name for action in self.actions for name in _mentions(action))

    def text(self, ruleset: str) -> str:
        return f'(rule {self._body} :ruleset {ruleset} :name "{self.name}")'

    @cached_property
    def _body(self) -> str:
        query, actions = (" ".join(map(_egglog, part)) for part in (self.query, self.actions))
        return f"({query}) ({actions})"


@dataclass(frozen=True, eq=False)
class RuleFile:
    family: str
    source: Source
    declarations: tuple[Declaration, ...]
    rules: tuple[Rule, ...]


def read_rule_file(family: str, source: Source, dialects: Dialects) -> RuleFile:
    declarations, rules = [], []
    for command in source.read():
        if head(command) in _DECLARATIONS:
            declarations.append(_declaration(command, source))
        elif head(command) in ("rule", "rewrite", "refine"):
            rules.append(_rule(command, family, source, dialects))
        else:
            expected = ", ".join(("rule", "rewrite", "refine", *_DECLARATIONS))
            raise source.error(f"expected one of {expected}", command)
    return RuleFile(family, source, tuple(declarations), tuple(rules))


def _declaration(command: Form, source: Source) -> Declaration:
    keyword = head(command)
    columns = command[2] if len(command) > 2 else Form()
    if len(command) < 2 or not isinstance(command[1], str) or not isinstance(columns, Form):
        raise source.error(f"expected ({keyword} NAME ...)", command)
    return Declaration(
        command[1], keyword, tuple(map(show, columns)), show(command), source, command
    )


def _rule(command: Form, family: str, source: Source, dialects: Dialects) -> Rule:
    keyword = head(command)
    parts, options = split_options(command[1:], command, source, _RULE_OPTIONS)
    when, phase = options.get(":when", Form()), show(options.get(":ruleset", "main"))
    if len(parts) != 2 or (keyword == "rule" and not all(isinstance(p, Form) for p in parts)):
        shape = "(QUERY...) (ACTION...)" if keyword == "rule" else "PATTERN REPLACEMENT"
        raise source.error(f"expected ({keyword} {shape})", command)
    if not isinstance(when, Form) or not all(isinstance(guard, Form) for guard in when):
        raise source.error("expected :when ((GUARD...) ...)", command)
    if phase not in PHASES:
        raise source.error(f"expected :ruleset {', '.join(PHASES[1:])}, not '{phase}'", command)
    name = show(options.get(":name", f"{family}-{source.line(command)}")).strip('"')
    if '"' in name or "\\" in name:
        raise source.error("a rule's name holds no quote or backslash", command)
    expander = Expander(source, dialects)
    query: list[Expression] = list(parts[0])
    actions: list[Expression] = list(parts[1])
    if keyword != "rule":
        root = expander.fresh("root")
        query = [form("=", root, parts[0])]
        actions = [form("union" if keyword == "rewrite" else "may-use", root, parts[1])]

    def with_conditions(expanded: list[Expression]) -> tuple[Expression, ...]:
        conditions, expander.conditions = expander.conditions, []
        return (*expanded, *conditions)

    pattern = with_conditions([expander.query(fact) for fact in query])
    guards = tuple(with_conditions([expander.query(guard)]) for guard in when)
    expanded_actions = tuple(expander.action(action) for action in actions)
    computed = with_conditions([])
    return Rule(name, family, phase, pattern + computed, guards, expanded_actions, source, command)


def _mentions(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        if expression.startswith('"'):
            yield expression
        return
    yield head(expression)
    for item in expression[1:]:
        yield from _mentions(item)


def _egglog(expression: Expression) -> str:
    """Marks variables, so that one may share its name with a table of any other file."""
    if isinstance(expression, str):
        is_variable = expression[0].isalpha() and expression not in ("true", "false")
        return "?" + expression if is_variable else expression
    return f"({' '.join([head(expression), *map(_egglog, expression[1:])])})"
