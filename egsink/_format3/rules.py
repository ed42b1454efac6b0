"""One rule: egglog's query, the tests and guards on a match, and the changes that it offers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakSet

from egsink._dataflow.graph import Graph
from egsink._dataflow.loops import views
from egsink._dataflow.nodes import Node
from egsink._format3.expressions import Expressions, holds
from egsink._format3.patterns import Patterns, Test, is_pattern, ops_named
from egsink._format3.site import (
    MAX_STEPS,
    NODES,
    SITE,
    Code,
    NoMatchError,
    RuleError,
    Site,
    Variables,
)
from egsink._format3.syntax import Syntax, literal
from egsink._format3.watching import WRONG_SORT, place_of
from egsink._rulebook.files import match_limit, rule_name
from egsink._rulebook.sexp import Expression, Form, form, head, show, split_options

KEYWORDS = ("rule", "rewrite", "refine", "birewrite")
ROOT = "matched"
"""The variable for what a `rewrite` matches."""
_OPTIONS = (":name", ":when", ":together", ":skips", ":says", ":limit", ":subsume")
_BINDERS = ("[", "{", "tensor", "Struct", "Splat")


class Claim(NamedTuple):
    old: Node
    new: Node


class TensorRule:
    def __init__(self, syntax: Syntax, family: str, *, backwards: bool = False) -> None:
        """A `birewrite` makes two rules, of which one goes `backwards`."""
        self._syntax, command = syntax, syntax.command
        items = [item for item in command[1:] if item != ":subsume"]
        sides, options = split_options(items, command, syntax.source, _OPTIONS)
        self.family, self.source, self.written = family, syntax.source, command
        self.name = rule_name(options.get(":name"), command, family, syntax.source)
        self.name += "-backwards" * backwards
        self.subsumes = ":subsume" in command
        """Its result replaces what it matches at once, whatever the price."""
        self.limit = match_limit(options.get(":limit"), command, syntax.source)
        self.is_built_in = syntax.is_built_in
        self.says: str = literal(show(options.get(":says", '""')))
        """What it does, in words for the user. `{where}` stands for the op's location."""
        if not isinstance(self.says, str):
            raise syntax.error("expected a string after :says", command, ":says")
        query, actions = self._sides(sides[::-1] if backwards else sides)
        self.written_query = query
        self._bound: set[str] = set()
        self._patterns, self._expressions = Patterns(syntax, self._bound), Expressions(syntax)
        self.needs: set[str] = set()
        self._tests = [self._fact(fact, may_match=True) for fact in query]
        self.pattern_variables = sorted(self._bound - {ROOT})
        self.width, self.query = self._patterns.width, self._patterns.query()
        when = options.get(":when", Form())
        if not isinstance(when, Form) or not all(isinstance(guard, Form) for guard in when):
            raise syntax.error("expected :when ((GUARD...) ...)", command, when)
        self.written_guards = [show(guard) for guard in when]
        self.guards = [self._fact(guard, may_match=False) for guard in when]
        self._together, self._skips = (
            self._expressions.code(options[key], self._bound) if key in options else None
            for key in (":together", ":skips")
        )
        self._too_slow_on: WeakSet[Graph] = WeakSet()
        """It gives up after the first match that takes too many steps."""
        self.sinks = False
        """It says which values may move into an arm, and changes nothing."""
        self.is_one_way = False
        self._actions = [self._action(action) for action in actions]
        self.builds_branch = self._expressions.builds_branch
        if self.sinks and (len(actions) > 1 or self.width > 1):
            raise syntax.error("a rule with 'may-sink' matches one op, and does no more", command)
        if not self.width and not self.sinks:
            raise syntax.error("this rule matches no op", command)
        if self.subsumes and (self.builds_branch or self._together or len(actions) != 1):
            raise syntax.error("a rule with :subsume replaces one value, by no branch", command)

    @property
    def equation(self) -> str:
        return self.source.comment_above(self.written).partition("\n")[0] or self.says

    def _sides(self, sides: list[Expression]) -> tuple[Sequence[Expression], Sequence[Expression]]:
        command, keyword = self.written, head(self.written)
        lists = sides if keyword == "rule" else sides[:1]
        if len(sides) != 2 or not all(isinstance(side, Form) for side in lists):
            shape = "(QUERY...) (ACTION...)" if keyword == "rule" else "(PATTERN) REPLACEMENT"
            raise self._syntax.error(f"expected ({keyword} {shape})", command)
        if keyword == "rule":
            return sides[0], sides[1]
        claim = "may-use" if keyword == "refine" else "union"
        query, action = form("=", ROOT, sides[0]), form(claim, ROOT, sides[1])
        query.offset = action.offset = command.offset
        return [query], [action]

    def _fact(self, written: Expression, *, may_match: bool) -> Code:
        if head(written) == "=" and len(written) == 3:
            left, right = written[1], written[2]
            if may_match and right == "_" and not self._bound:
                bind = self._patterns.data(self._syntax.name(left))
                return lambda variables: bind(variables[NODES][0], variables)
            if may_match and is_pattern(right):
                self.needs.update(ops_named(right))
                test = self._patterns.root(self._syntax.name(left), right)
                return lambda variables: test(None, variables)
            is_new = isinstance(left, str) and left not in self._bound
            if is_new or head(left) in _BINDERS:
                value = self._expressions.code(right, self._bound)
                return _matching(self._patterns.data(left), value)
        return self._expressions.code(written, self._bound)

    def _action(self, written: Expression) -> Code:
        syntax, keyword = self._syntax, head(written)
        if not isinstance(written, Form) or keyword not in ("let", "union", "may-use", "may-sink"):
            raise syntax.error("expected let, union, may-use or may-sink", written)
        if keyword == "may-sink":
            self.sinks = True
            return self._expressions.code(syntax.expect(written, "VALUE")[0], self._bound)
        name, value = syntax.expect(written, "NAME VALUE")
        code = self._expressions.code(value, self._bound, replaces=keyword != "let")
        if keyword == "let":
            self._bound.add(name := syntax.name(name))
            return lambda variables: variables.update({name: code(variables)}) or []
        self.is_one_way |= keyword == "may-use"
        old = self._expressions.code(syntax.name(name), self._bound)
        return lambda variables: _claims(old(variables), code, variables)

    def fit(self, nodes: Sequence[Node], site: Site) -> Variables | None:
        """The variables, if the nodes that egglog found fit the patterns."""
        return self._holding(self._tests, {NODES: nodes, SITE: site})

    def match(self, nodes: Sequence[Node], site: Site) -> Variables | None:
        """The same, if they also pass the guards."""
        variables = self.fit(nodes, site)
        return variables and self._holding(self.guards, variables)

    def _holding(self, facts: list[Code], variables: Variables) -> Variables | None:
        if variables[SITE].graph in self._too_slow_on:
            return None
        with self._blaming(variables):
            return variables if all(holds(fact, variables) for fact in facts) else None
        return None

    @contextmanager
    def _blaming(self, variables: Variables) -> Iterator[None]:
        try:
            yield
        except (NoMatchError, IndexError, ZeroDivisionError, OverflowError):
            return
        except (RuleError, RecursionError, *WRONG_SORT) as error:
            if variables[SITE].steps > MAX_STEPS:
                self._too_slow_on.add(variables[SITE].graph)
            raise _explained(error, place_of(self.written, self.source)) from error

    def build(self, variables: Variables) -> list[Claim]:
        """Nothing if it turns out not to apply."""
        with self._blaming(variables):
            return [claim for action in self._actions for claim in action(variables)]
        return []

    def group(self, variables: Variables) -> object:
        """Matches with the same key pay only together. None or False is no key."""
        with self._blaming(variables):
            key = self._together(variables) if self._together else None
            return None if key is False else _by_class(key)
        return None

    def skipped(self, variables: Variables) -> list[Node]:
        """The values whose work a new branch may skip. Empty if the rule does not say."""
        with self._blaming(variables):
            found = self._skips(variables) if self._skips else ()
            values = found if type(found) is tuple else (found,)
            return [value for value in values if isinstance(value, Node)]
        return []


def _by_class(key: object) -> object:
    if type(key) is tuple:
        return tuple(map(_by_class, key))
    return ("class", key.leader) if isinstance(key, Node) else key


def _matching(test: Test, value: Code) -> Code:
    return lambda variables: test(value(variables), variables)


def _claims(old: Node, code: Code, variables: Variables) -> list[Claim]:
    """An op with several results is replaced by a list, and so are the views of a variable."""
    site: Site = variables[SITE]
    site.scope, site.expected = old.scope, old.kind.type
    new = code(variables)
    olds = site.graph.results(old) if old.kind.template.name else [old]
    olds = views(old) if old.role == "variable" else olds
    news = new if type(new) is tuple else (new,)
    if len(olds) != len(news) or not all(isinstance(each, Node) for each in news):
        raise RuleError("it must give one tensor for each result of what it replaces")
    for before, after in zip(olds, news, strict=True):
        if before.kind.type is not after.kind.type:
            raise RuleError(f"it put a {after.kind.type.text} for a {before.kind.type.text}")
    return [Claim(*pair) for pair in zip(olds, news, strict=True)]


def _explained(error: Exception, place: str) -> RuleError:
    if isinstance(error, RuleError):
        return RuleError(error.cause, error.place or place)
    if isinstance(error, RecursionError):
        return RuleError("its lists are nested too deep", place)
    return RuleError(f"it computes with a value of the wrong sort ({error})", place)
