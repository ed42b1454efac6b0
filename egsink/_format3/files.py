"""Rule files of format 3, built in or given."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import resources
from typing import Any

from egsink._dialects.registry import Dialects
from egsink._format3.expressions import Expressions
from egsink._format3.patterns import ops_named
from egsink._format3.rules import KEYWORDS, TensorRule
from egsink._format3.syntax import BuiltInSource, Definition, Syntax
from egsink._rulebook.files import TENSOR_FORMAT
from egsink._rulebook.sexp import Source, did_you_mean, head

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
    family: str, source: Source, dialects: Dialects, definitions: dict[str, Definition]
) -> Iterator[TensorRule]:
    for command in source.read()[1:]:
        syntax, keyword = Syntax(source, command, dialects, definitions), head(command)
        if syntax.is_built_in and keyword in ("rewrite", "refine"):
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
    """Is compiled when more than `needs` is asked for. Most programs lack those of most rules."""

    def __init__(self, syntax: Syntax, family: str) -> None:
        self._syntax, self.family, self.sinks = syntax, family, False
        self.needs = {*ops_named(syntax.command[1])}

    def __getattr__(self, name: str) -> Any:
        vars(self).update(vars(TensorRule(self._syntax, self.family)))
        return object.__getattribute__(self, name)

    def __copy__(self) -> TensorRule:
        return TensorRule(self._syntax, self.family)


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
    return (*_commands(family, built_in_source(family), Dialects(), dict(_prelude())),)
