"""Wrong twins of a rule of format 3: the rule with one guard less, or with one slip of the pen."""

import copy

from egsink import SourceError
from egsink._format3.rules import TensorRule
from egsink._format3.syntax import Syntax
from egsink._rulebook.sexp import Form


def without_guard(rule, position):
    twin = copy.copy(rule)
    twin.guards = rule.guards[:position] + rule.guards[position + 1 :]
    return twin


def slips(rule):
    """Those in its result come first."""
    syntax, written = rule._syntax, rule.written
    for side in (2, 1):
        for changed in _changes(written[side], rule.pattern_variables):
            command = _with(written, side, changed)
            try:
                yield TensorRule(
                    Syntax(syntax.source, command, syntax.dialects, syntax.definitions), rule.family
                )
            except SourceError:
                continue


def _changes(written, names):
    if isinstance(written, str):
        if written.isdecimal():
            yield str(int(written) + 1)
        elif written in names:
            yield from (name for name in [*names, "_"] if name != written)
        elif written in _OTHER:
            yield _OTHER[written]
        return
    for position in reversed(range(len(written))):
        for changed in _changes(written[position], names):
            yield _with(written, position, changed)


_OTHER = {"stablehlo.multiply": "stablehlo.add", "+": "-", "total": "last"}


def _with(written, position, item):
    changed = Form([*written[:position], item, *written[position + 1 :]])
    changed.offset = written.offset
    return changed
