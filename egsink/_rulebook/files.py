"""One rule file: its declarations, and its rules with their guards kept apart."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from egsink._dialects.registry import Dialects
from egsink._rulebook.sexp import (
    Expression,
    Form,
    Source,
    did_you_mean,
    form,
    head,
    is_variable,
    show,
    split_options,
)
from egsink_mlir.errors import SourceError

if TYPE_CHECKING:  # StableHLO needs none of what expands rules, so that is imported on use.
    from egsink._rulebook.format2 import Translation

FORMAT = 2
"""The newest version of the core's rules. A file without `(format N)` has version 1."""
TENSOR_FORMAT = 3
PHASES = ("load", "early", "main", "alone")
ROOT = "root~0"
"""The variable for what a `rewrite` or `refine` matches."""
BACKWARDS = "-backwards"
NO_REMOVAL = (
    "is only in format 3, since the input's op must stay in this e-graph to fall back on; leave it"
    " out, and the cheaper side is kept. `refine` never goes back, and `:limit N` stops growth"
)

_OWN_SUBSUME = r"\(\s*(relation|constructor)\s+subsume\s"
_RULES = ("rule", "rewrite", "refine", "birewrite")
_DECLARATIONS = {
    "sort": "NAME",
    "relation": "NAME (SORT...)",
    "constructor": "NAME (SORT...) SORT",
    "function": "NAME (SORT...) SORT :merge HOW",
}
_RULE_OPTIONS = (":name", ":when", ":ruleset", ":limit")
_SUGAR = re.compile(r"[._;+*/%]|[A-Z]{2}|<<|>>|[(\s]-[\s(]|Int|Float|abs|log2")
"""A rule without a pattern, a wildcard, a named number or arithmetic is plain egglog already."""
_Facts = tuple[Expression, ...]
_UNFIT_FOR_NAMES = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029]')


@dataclass(frozen=True, eq=False)
class Declaration:
    name: str
    keyword: str
    columns: tuple[str, ...]
    output: str | None
    """The sort of what a constructor or function gives."""
    text: str
    source: Source
    written: Form


class Parts(NamedTuple):
    """A rule as it is written. For a `rewrite` or `refine`, the two sides are wrapped."""

    query: list[Expression]
    guards: list[Expression]
    actions: list[Expression]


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
    parts: Parts
    translation: Translation
    """Its parts in the language of format 1."""
    limit: int | None = None
    """The matches in one e-graph after which it is held back, if it states a number."""
    is_backwards: bool = False
    """It is the second half of a `birewrite`."""
    reads: frozenset[str] = field(init=False)
    """The tables and the strings that the query mentions."""
    writes: frozenset[str] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "reads", _mentions(self.query))
        object.__setattr__(self, "writes", _mentions(self.actions))

    @property
    def equation(self) -> str:
        """The comment above the rule."""
        return self.source.comment_above(self.written)

    @property
    def written_guards(self) -> list[str]:
        return [show(guard) for guard in self.parts.guards]

    @property
    def query(self) -> tuple[Expression, ...]:
        return sum(self.guards, self.pattern)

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
    is_given: bool = False
    """It is a user's, and may replace a built-in family."""


def read_rule_file(family: str, source: Source, dialects: Dialects) -> RuleFile:
    declarations, rules = [], []
    for position, command in enumerate(source.read()):
        keyword = head(command)
        if keyword == "birewrite":
            rules += _both_ways(command, family, source, dialects)
        elif keyword in _RULES:
            rules.append(read_rule(command, family, source, dialects))
        elif keyword in _DECLARATIONS:
            declarations.append(_declaration(command, source))
        elif keyword == "format":
            _check_format(command, position, source)
        else:
            known = (*_RULES, *_DECLARATIONS)
            cause = f"expected one of {', '.join(known)}{did_you_mean(keyword, known)}"
            raise source.error(cause, command, keyword)
    return RuleFile(family, source, tuple(declarations), tuple(rules))


def _check_format(command: Form, position: int, source: Source) -> None:
    """A family's files, joined into one, repeat it."""
    is_placed = not position or (source.format > 1 and command[-1] == str(source.format))
    if not is_placed or len(command) != 2 or not re.fullmatch("[1-9][0-9]{0,8}", show(command[1])):
        raise source.error(f"expected (format {FORMAT}), as the file's first command", command)
    if (version := int(show(command[1]))) > FORMAT:
        cause = f"this egsink reads up to {TENSOR_FORMAT}; upgrade it"
        if version == TENSOR_FORMAT:
            cause = "this command takes only formats 1 and 2"
        raise source.error(f"this file has format {version}, and {cause}", command, command[1])


def _declaration(command: Form, source: Source) -> Declaration:
    keyword = head(command)
    shape = _DECLARATIONS[keyword]
    columns = command[2] if len(command) > 2 else Form()
    atoms = [*command[1:2], *columns, *command[3:5]]
    if (
        len(command) != 1 + len(shape.split())
        or not isinstance(columns, Form)
        or not all(isinstance(atom, str) for atom in atoms)
        or command[4:5] not in ([], [":merge"])
    ):
        raise source.error(f"expected ({keyword} {shape})", command)
    output = show(command[3]) if len(command) > 3 else None
    sorts = tuple(map(show, columns))
    return Declaration(show(command[1]), keyword, sorts, output, show(command), source, command)


def _both_ways(command: Form, family: str, source: Source, dialects: Dialects) -> list[Rule]:
    """A `birewrite` is two rewrites, which both stand at its place in the file."""
    sides, options = _sides_and_options(command, source)
    if len(sides) != 2 or not all(isinstance(side, Form) for side in sides):
        cause = "expected (birewrite (PATTERN) (PATTERN)); if a side is a variable, write `rewrite`"
        raise source.error(cause, command)

    def one_way(old: Expression, new: Expression, given: dict[str, Expression]) -> Rule:
        written = form("rewrite", old, new, *(item for pair in given.items() for item in pair))
        written.offset, written.end = command.offset, command.end
        return read_rule(written, family, source, dialects)

    forwards = one_way(sides[0], sides[1], options)
    with blaming_backwards(True):
        backwards = one_way(
            sides[1], sides[0], options | {":name": f'"{forwards.name}{BACKWARDS}"'}
        )
    return [forwards, replace(backwards, is_backwards=True)]


@contextmanager
def blaming_backwards(is_backwards: bool) -> Iterator[None]:
    """A fault in the second half of a `birewrite` makes no sense when it is read forwards."""
    try:
        yield
    except SourceError as error:
        if not is_backwards:
            raise
        cause = f"from right to left, {error.cause}; for one direction, write `rewrite`"
        raise SourceError(cause, error.file, error.line, error.column, error.excerpt) from None


def _sides_and_options(
    command: Form, source: Source
) -> tuple[list[Expression], dict[str, Expression]]:
    if ":subsume" in command:
        raise source.error(f"':subsume' {NO_REMOVAL}", command, ":subsume")
    return split_options(command[1:], command, source, _RULE_OPTIONS)


def match_limit(given: Expression | None, command: Form, source: Source) -> int | None:
    if given is not None and not re.fullmatch("[1-9][0-9]{0,17}", show(given)):
        raise source.error("':limit' takes a number of matches, from 1 on", command, given)
    return None if given is None else int(show(given))


def read_rule(command: Form, family: str, source: Source, dialects: Dialects) -> Rule:
    from egsink._rulebook.format2 import Translation, translate

    keyword = head(command)
    sides, options = _sides_and_options(command, source)
    when, phase = options.get(":when", Form()), show(options.get(":ruleset", "main"))
    lists = sides if keyword == "rule" else sides[:1]
    if len(sides) != 2 or not all(isinstance(side, Form) for side in lists):
        shape = "(QUERY...) (ACTION...)" if keyword == "rule" else "(PATTERN) REPLACEMENT"
        raise source.error(f"expected ({keyword} {shape})", command)
    if not isinstance(when, Form) or not all(isinstance(guard, Form) for guard in when):
        raise source.error("expected :when ((GUARD...) ...)", command, when)
    if phase not in PHASES:
        cause = f"expected :ruleset {', '.join(PHASES[1:])}, not '{phase}'"
        raise source.error(cause, command, options[":ruleset"])
    if keyword == "rule":
        parts = Parts(list(sides[0]), when, list(sides[1]))
        for action in parts.actions:
            if head(action) == "subsume" and not re.search(_OWN_SUBSUME, source.text):
                raise source.error(f"'subsume' {NO_REMOVAL}", command, action)
    else:
        claim = "union" if keyword == "rewrite" else "may-use"
        parts = Parts([form("=", ROOT, sides[0])], when, [form(claim, ROOT, sides[1])])
        for wrapper in (*parts.query, *parts.actions):
            assert isinstance(wrapper, Form)
            wrapper.offset = command.offset
    plain = Translation(parts.query, [[guard] for guard in parts.guards], [], parts.actions)
    if source.format > 1:
        plain = translate(*parts, command, source, dialects)
    if source.format > 1 or _SUGAR.search(source.text, command.offset, command.end):
        query, guards, actions = _expand(plain, command, source, dialects)
    else:
        query, guards, actions = tuple(parts.query), tuple(zip(when)), tuple(parts.actions)
    name = rule_name(options.get(":name"), command, family, source)
    limit = match_limit(options.get(":limit"), command, source)
    return Rule(name, family, phase, query, guards, actions, source, command, parts, plain, limit)


def _expand(
    parts: Translation, command: Form, source: Source, dialects: Dialects
) -> tuple[_Facts, tuple[_Facts, ...], _Facts]:
    from egsink._rulebook.actions import Actions, TypeClashError
    from egsink._rulebook.queries import Query

    query = Query(source, dialects)
    pattern = query.expand(parts.query)
    guards = tuple([query.expand(guard) for guard in parts.guards])
    pattern += query.expand(parts.conditions)
    try:
        actions = tuple(map(Actions(query).expand, parts.actions))
    except TypeClashError as clash:
        cause = "this rule can never apply: it puts a value where another type belongs"
        raise source.error(cause, clash.args[0] or command) from None
    return (*pattern, *query.take_conditions()), guards, actions


def rule_name(given: Expression | None, command: Form, family: str, source: Source) -> str:
    if given is None:
        name = f"{plain_name(family)}-{source.line(command)}"
        before = source.text[source.text.rfind("\n", 0, command.offset) + 1 : command.offset]
        return f"{name}-{len(before) + 1}" if before.strip() else name
    name = show(given).removeprefix('"').removesuffix('"')
    if isinstance(given, Form) or not name or _UNFIT_FOR_NAMES.search(name):
        cause = "a rule's name is a string without quotes, backslashes or control characters"
        raise source.error(cause, command, given)
    return name


def plain_name(family: str) -> str:
    """A file's name, made fit to be part of a name in egglog."""
    return re.sub(r"[^\w-]", "-", family)


def _mentions(expressions: Iterable[Expression]) -> frozenset[str]:
    found = set()
    pending = [item for item in expressions if isinstance(item, Form)]
    for call in pending:
        found.add(name := head(call))
        for item in call:
            if type(item) is Form:
                pending.append(item)
            # A string that must differ need not be in the program.
            elif item[0] == '"' and name != "!=":
                found.add(show(item))
    return frozenset(found)


def _egglog(expression: Expression) -> str:
    """Marks variables, so that one may share its name with a table of any other file."""
    if isinstance(expression, str):
        return "?" + expression if is_variable(expression) else expression
    return f"({' '.join([head(expression), *map(_egglog, expression[1:])])})"
