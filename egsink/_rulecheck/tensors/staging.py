"""Programs that are written from a rule's patterns, as far as format 2 can spell those."""

from __future__ import annotations

from itertools import islice

from egsink._dataflow.kinds import REGIONS
from egsink._dialects.registry import Dialects
from egsink._format3.patterns import is_pattern
from egsink._format3.rules import TensorRule
from egsink._rulebook.files import read_rule
from egsink._rulebook.sexp import Expression, Form, Source, head, show
from egsink._rulecheck.programs import Program
from egsink._rulecheck.staging.variety import Variety
from egsink_mlir.errors import SourceError

STAGED_PROGRAMS = 100
"""The guards are not known to the writer, so the rule may fire on few of them."""


def staged_programs(rule: TensorRule, dialects: Dialects, seed: int) -> list[Program]:
    names = (name for name in rule.ops if name is not None)
    if rule.sinks or not all(name.startswith("stablehlo.") or name == "result" for name in names):
        return []
    query = " ".join(show(_in_format_2(fact)) for fact in rule.written_query if is_pattern(fact))
    source = Source(rule.source.file, f"(format 2) (rule ({query}) ())")
    try:
        stand_in = read_rule(source.read()[1], rule.family, source, dialects)
    except SourceError:
        return []
    staged = islice(Variety(stand_in, (), seed).programs(), STAGED_PROGRAMS)
    return [each.program for each in staged]


def _in_format_2(written: Expression) -> Expression:
    """A pattern that matches at least as much."""
    if isinstance(written, str):
        return written
    if head(written) == "Float" or (head(written) == "=" and head(written[-1]) == "="):
        return _in_format_2(written[-1])
    items = [*map(_in_format_2, written)]
    if head(written) == "{" and REGIONS in items[1::2]:
        at = 1 + 2 * items[1::2].index(REGIONS)
        items[at : at + 2] = []
        items += [] if "&" in items else ["&", "_"]
    return Form(items)
