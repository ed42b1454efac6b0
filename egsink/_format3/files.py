"""Rule files of format 3, built in or given."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import Any

from egsink._dialects.registry import Dialects
from egsink._format3.expressions import Expressions
from egsink._format3.patterns import is_pattern
from egsink._format3.rules import KEYWORDS, TensorRule
from egsink._format3.syntax import BuiltInSource, Definition, Syntax
from egsink._rulebook.files import TENSOR_FORMAT
from egsink._rulebook.sexp import Expression, Source, did_you_mean, head

PRELUDE = "prelude"
MAX_DEPTH = 32
_FOLDER = "stablehlo"


def read_rules(family: str, source: Source, dialects: Dialects) -> tuple[TensorRule, ...]:
    rules: dict[str, TensorRule] = {}
    for rule in _commands(family, source, dialects, dict(_prelude())):
        if (other := rules.setdefault(rule.name, rule)) is not rule:
            cause = f"the rule in line {source.line(other.written)} is named '{rule.name}' too"
            raise source.error(cause, rule.written)
    return (*rules.values(),)


def _commands(
    family: str,
    source: Source,
    dialects: Dialects,
    definitions: dict[str, Definition],
    *,
    on_demand: bool = False,
) -> Iterator[TensorRule]:
    for command in source.read()[1:]:
        syntax, keyword = Syntax(source, command, dialects, definitions), head(command)
        if on_demand and keyword in ("rewrite", "refine"):
            yield _OnDemand(Syntax(source, command, dialects, dict(definitions)), family)
        elif keyword in KEYWORDS:
            yield TensorRule(syntax, family)
            if keyword == "birewrite":
                yield TensorRule(syntax, family, backwards=True)
        elif keyword == "define":
            _define(syntax)
        elif command != ["format", str(TENSOR_FORMAT)]:
            known = (*KEYWORDS, "define")
            cause = f"expected one of {', '.join(known)}{did_you_mean(keyword, known)}"
            raise source.error(cause, command, keyword)


class _OnDemand(TensorRule):
    """Is compiled when more than its ops is asked for. Most programs lack those of most rules."""

    def __init__(self, syntax: Syntax, family: str) -> None:
        self._syntax, self.family, self.sinks = syntax, family, False
        self.ops = [*_ops_in(syntax.command[1])]

    def __getattr__(self, name: str) -> Any:
        vars(self).update(vars(TensorRule(self._syntax, self.family)))
        return object.__getattribute__(self, name)


def _ops_in(pattern: Expression) -> Iterator[str | None]:
    """As `Patterns.names` lists them."""
    name = head(pattern)
    if name == "sliced":
        yield from ("stablehlo.reshape", "stablehlo.dynamic_slice")
    elif name not in ("=", "typed") and is_pattern(pattern):
        yield None if name == "op" else name
    for part in pattern[1:] if name else ():
        yield from _ops_in(part)


def _define(syntax: Syntax) -> None:
    """A file's own definition hides one of the prelude, which may gain names."""
    header, body = syntax.expect(syntax.command, "(NAME-AND-PARAMETERS) VALUE")
    if head(header) in ("", "[", "{"):
        raise syntax.error("expected (define (NAME PARAMETER...) VALUE)", syntax.command)
    name, *parameters = map(syntax.name, header)
    if len({*parameters}) < len(parameters):
        raise syntax.error("two parameters have the same name", header)
    expressions = Expressions(syntax)
    code = expressions.code(body, set(parameters))
    if expressions.is_form(name) or expressions.builds_branch:
        cause = (
            "build a branch in the rule itself"
            if expressions.builds_branch
            else "pick another name"
        )
        raise syntax.error(f"'{name}' cannot be defined so; {cause}", header)
    if syntax.depth == MAX_DEPTH:
        raise syntax.error(f"definitions call each other more than {MAX_DEPTH} deep", header)
    syntax.definitions[name] = Definition(tuple(parameters), code, syntax.depth + 1)


@cache
def built_in_source(family: str) -> Source:
    path = resources.files("egsink_rules") / _FOLDER / f"{family}.egg"
    return BuiltInSource(f"rules/{_FOLDER}/{family}.egg", path.read_text(encoding="utf-8"))


@cache
def _prelude() -> dict[str, Definition]:
    definitions: dict[str, Definition] = {}
    tuple(_commands(PRELUDE, built_in_source(PRELUDE), Dialects(), definitions))
    return definitions


@cache
def built_in_rules(family: str) -> tuple[TensorRule, ...]:
    return read_rules(family, built_in_source(family), Dialects())


@cache
def rules_on_demand(family: str) -> tuple[TensorRule, ...]:
    """The same rules, which are quicker to get, but show a mistake only when they are used."""
    source = built_in_source(family)
    return (*_commands(family, source, Dialects(), dict(_prelude()), on_demand=True),)
