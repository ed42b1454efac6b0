"""One random program in which a rule's left side stands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from egsink._interpreter.values import is_scalar
from egsink._rulebook.files import Rule
from egsink._rulebook.sexp import Expression, Form, form, head, show
from egsink._rulecheck.instances import numbers_in
from egsink._rulecheck.programs import Program, with_index_width
from egsink._rulecheck.staging.facts import HIDDEN, facts_of
from egsink._rulecheck.staging.pattern import Writer
from egsink._rulecheck.staging.sketch import Block, NoRecipeError, Value, names_of
from egsink._rulecheck.staging.unknowns import ELEMENTS, MisfitError, Unknowns, listed
from egsink_mlir import parse, print_module, verify
from egsink_mlir.errors import Error

_CODE = {"op", "result", "typed", "Splat", "if", "for", "do", "Int", "Float", "In", "Gamma", "Op"}
_CODE |= {"sliced", "stacked"}
_INDEX_WIDTHS = (64, 64, 64, 32, 16)


class Pattern(NamedTuple):
    facts: Callable[[Random], list[Expression]]
    """Gives what one program must hold, in the terms of format 2."""
    landmarks: Sequence[int]
    """The rule's own numbers, which are tried as constants and as sizes."""
    writer: type[Writer] = Writer
    elements: Sequence[str] = ELEMENTS


class Staged(NamedTuple):
    program: Program
    values: dict[str, str]
    """What the rule's variables for numbers, lists, types and attributes stand for in it."""
    meets_guards: bool
    """As far as they compare numbers."""


class UnknownOpError(NoRecipeError):
    def __init__(self, name: str, variables: Sequence[str]) -> None:
        super().__init__(f"'{name}'")
        self.variables = variables


def pattern_of(rule: Rule, helpers: Sequence[Rule]) -> Pattern:
    return Pattern(partial(facts_of, rule, helpers), numbers_in(rule.written))


def stage(pattern: Pattern, chance: Random) -> Staged:
    """Raises `MisfitError` if the choices went wrong, and `NoRecipeError` if all would."""
    facts = pattern.facts(chance)
    unknowns = Unknowns(chance, pattern.elements, pattern.landmarks)
    text = " ".join(map(show, facts))
    writer = pattern.writer(unknowns, text, pattern.landmarks)
    is_nested = "(In " in text and "(Gamma " not in text
    outer = writer.top
    writer.top = Block(outer) if is_nested else outer
    _write(writer, facts, unknowns)
    variables = {n: u for n, u in writer.data.variables.items() if HIDDEN not in n}
    if writer.strangers:
        raise UnknownOpError(writer.strangers[0], list(variables))
    if is_nested:
        _nest(writer, outer, unknowns)
    if writer.has_filler:
        buffer = "memref", listed([16]), "i32"
        for type in ("index", "i32", buffer, buffer):
            writer.value("_", outer, type)
    unknowns.solve()
    function = _function(writer.inputs, outer, unknowns)
    if "index" in function:
        function = with_index_width(function, chance.choice(_INDEX_WIDTHS))
    try:
        verify(module := parse(function))
    except Error:
        raise MisfitError from None
    flags = tuple(show(fact[1]).strip('"') for fact in facts if head(fact) == "fast-math")
    meets_guards = writer.data.meets_guards()
    values = {name: unknowns.shown(unknown) for name, unknown in variables.items()}
    return Staged(Program(print_module(module), "@instance", flags), values, meets_guards)


def _is_code(written: Expression) -> bool:
    return head(written) in _CODE or "." in head(written)


def _write(writer: Writer, facts: Sequence[Expression], unknowns: Unknowns) -> None:
    others: list[Form] = []
    for number, fact in enumerate(f for f in facts if isinstance(f, Form)):
        sides = sorted(fact[1:], key=lambda side: isinstance(side, Form))
        if head(fact) != "=" or len(sides) != 2:
            roots = [fact] if _is_code(fact) else filter(_is_code, fact[1:])
            writer.definitions |= {f"{HIDDEN}{number}.{k}": root for k, root in enumerate(roots)}
            others.append(fact)
        elif isinstance(sides[0], str) and _is_code(sides[1]):
            writer.definitions.setdefault(sides[0], sides[1])
        elif head(sides[1]) == "value-of":
            writer.definitions.setdefault(show(sides[1][1]), form("Int", sides[0]))
        elif head(sides[1]) not in ("Scope", "scope-of"):
            others.append(form("=", *sides))
    if not writer.definitions:
        raise NoRecipeError("a query without a pattern")
    has_memory = "(memref." in " ".join(map(show, facts))
    while writer.definitions:
        writer.root(next(iter(writer.definitions)))
        if has_memory and unknowns.chance.random() < 0.3:
            writer.fill(writer.top)
    for fact in others:
        if head(fact[-1]) == "type-of":
            if value := writer.top.find(show(fact[-1][1])):
                unknowns.unify(value.type, writer.data.type(fact[1]))
        elif head(fact) != "=" or not any(writer.top.find(show(side)) for side in fact[1:]):
            writer.data.guard(fact)


def _nest(writer: Writer, outer: Block, unknowns: Unknowns) -> None:
    """Puts the pattern in a branch or a loop, which may never run."""
    inner = writer.top
    if unknowns.chance.random() < 0.5:
        start = f"scf.if {writer.value('_', outer, 'i1').name}"
    else:
        lower, upper, step = (writer.value("_", outer, "index").name for _ in range(3))
        start = f"scf.for %trip = {lower} to {upper} step {step}"

    def line() -> str:
        typed = ((value.name, unknowns.type_text(value.type)) for value in inner.names.values())
        shown = (f"vector.print {name} : {type}" for name, type in typed if is_scalar(type))
        return "\n".join([f"{start} {{", inner.text(), *shown, "}"])

    outer.lines.append(line)


def _function(inputs: Block, body: Block, unknowns: Unknowns) -> str:
    def type_of(value: Value) -> str:
        return unknowns.type_text(value.type)

    code, results = f"{inputs.text()}\n{body.text()}", list(dict.fromkeys(body.names.values()))
    arguments = ", ".join(f"{value.name}: {type_of(value)}" for value in inputs.visible())
    listed_types = ", ".join(map(type_of, results))
    end = f"return {names_of(results)}{' : ' * bool(results)}{listed_types}"
    return f"func.func @instance({arguments}) -> ({listed_types}) {{\n{code}\n{end}\n}}\n"
