"""Joins users' rule files to the built-in ones, and finds every fault before any rule runs."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from egsink._dialects.registry import Dialects
from egsink._engine import Engine, EngineError
from egsink._rulebook.files import Declaration, Rule, RuleFile, blaming_backwards, plain_name
from egsink._rulebook.format2 import data, syntax
from egsink._rulebook.interface import PUBLIC
from egsink._rulebook.sexp import Expression, Form, head, show
from egsink._rulebook.sorts import check_declaration, check_rule

_SYNTAX = (*syntax.CONSTRUCTS, *data.HEADS, "Text")


def link(files: Sequence[RuleFile], dialects: Dialects) -> tuple[RuleFile, ...]:
    """A given file's names are its own: one that another file has too is qualified with the family.

    So no rule or private relation of a later release can clash with a stored file.
    """
    built_in = [file for file in files if not file.is_given]
    tables = {found.name: found for file in built_in for found in file.declarations}
    rule_names = {rule.name for file in built_in for rule in file.rules}
    renamed: dict[str, str] = {}
    linked: dict[RuleFile, RuleFile] = {}
    for file in (file for file in files if file.is_given):
        _check_names(file)
        for found in file.declarations:
            if found.name in tables:
                renamed[found.name] = f"{found.name}/{len(linked)}"
            tables[found.name] = found
            check_declaration(found, tables)
        for rule in file.rules:
            with blaming_backwards(rule.is_backwards):
                check_rule(rule, tables, dialects)
        declarations = [_renamed_declaration(found, renamed) for found in file.declarations]
        rules = [_renamed_rule(rule, renamed, rule_names) for rule in file.rules]
        rule_names.update(rule.name for rule in rules)
        linked[file] = replace(file, declarations=tuple(declarations), rules=tuple(rules))
    result = tuple(linked.get(file, file) for file in files)
    _ask_egglog(result, list(linked.values()))
    return result


def _check_names(file: RuleFile) -> None:
    source = file.source
    for what, items in (("a rule", file.rules), ("a declaration", file.declarations)):
        first: dict[str, Form] = {}
        for item in items:
            if (earlier := first.setdefault(item.name, item.written)) is not item.written:
                cause = f"{what} on line {source.line(earlier)} is already named '{item.name}'"
                raise source.error(cause, item.written)
    for found in file.declarations:
        if found.name in PUBLIC[source.format] or (source.format > 1 and found.name in _SYNTAX):
            raise source.error(f"egsink already declares '{found.name}'", found.written, found.name)
    for rule in file.rules:
        if rule.phase == "load":
            raise source.error("only egsink's own rules run in 'load'", rule.written, "load")


def _renamed_declaration(found: Declaration, renamed: Mapping[str, str]) -> Declaration:
    name = renamed.get(found.name, found.name)
    columns = tuple(renamed.get(sort, sort) for sort in found.columns)
    output = found.output and renamed.get(found.output, found.output)
    items: list[Expression] = [found.keyword, name, Form(columns), output or "", *found.written[4:]]
    text = show(Form(items[: len(found.written)]))
    return replace(found, name=name, columns=columns, output=output, text=text)


def _renamed_rule(rule: Rule, renamed: Mapping[str, str], taken: Collection[str]) -> Rule:
    def rename(item: Expression) -> Expression:
        if isinstance(item, str):
            return item
        return Form([renamed.get(head(item), head(item)), *map(rename, item[1:])])

    name = rule.name
    while name in taken:
        name = f"{plain_name(rule.family)}/{name}"
    return replace(
        rule,
        name=name,
        pattern=tuple(map(rename, rule.pattern)),
        guards=tuple(tuple(map(rename, guard)) for guard in rule.guards),
        actions=tuple(map(rename, rule.actions)),
    )


def _ask_egglog(files: Sequence[RuleFile], given: Sequence[RuleFile]) -> None:
    """A rule that cannot match is never shown to egglog later, so this is its only check."""
    declarations = [found for file in files for found in file.declarations]
    own = {found for file in given for found in file.declarations}
    rules = [rule for file in given for rule in file.rules]
    used = {name for rule in rules for name in rule.reads | rule.writes}
    commands: list[tuple[Declaration | Rule, str]] = [
        (found, found.text)
        for found in sorted(declarations, key=lambda found: found.keyword != "sort")
        if found.keyword == "sort" or found in own or found.name in used
    ]
    commands += [(rule, rule.text("checked")) for rule in rules]
    engine = Engine()
    engine.run("(ruleset checked)")
    for item, command in commands:
        try:
            engine.run(command)
        except EngineError as error:
            cause = str(error).strip().splitlines()[-1].replace("?", "")
            raise item.source.error(f"egglog refuses this: {cause}", item.written) from None
