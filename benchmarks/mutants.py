"""Derives wrong twins of the built-in and example rules, and has `check-rules` judge them.

A twin need not be wrong, so those that pass must be read.
"""

from __future__ import annotations

import argparse
import copy
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import egsink
from egsink._base.errors import InternalError
from egsink._base.garbage import collect_rarely
from egsink._cli.check_rules import MAX_ROWS
from egsink._driver.setup import Setup
from egsink._rulebook.files import Rule, read_rule
from egsink._rulebook.sexp import Expression, Form, head, show
from egsink._rulebook.signatures import predicates_of
from egsink._rulebook.sorts import check_rule
from egsink._rulecheck import check, programs
from egsink._rulecheck.instances import is_value_rule

EXAMPLES = Path(__file__).parent.parent / "examples" / "rules"
KINDS = ("value", "example", "other")
TIMEOUT = 10

_OPERANDS = {"Op": (4, 5), "Gamma": (3, 4), "if": (2, 3), "-": (1, 2), "[": (1, 2)}
"""The positions of two operands, for what is no op by name."""
_COMMUTES = re.compile(r"\.(add|mul|and|or|xor|min|max)")
_OPPOSITES = [
    ("SLT", "SLE"),
    ("ULT", "ULE"),
    ("EQ", "NE"),
    ("slt", "sle"),
    ("ult", "ule"),
    ("eq", "ne"),
]
_OTHER = dict(_OPPOSITES) | {b: a for a, b in _OPPOSITES}


class Mutant(NamedTuple):
    setup: Setup
    original: Rule
    rule: Rule
    change: str

    @property
    def kind(self) -> str:
        is_example = self.original in self.setup.rulebook.own_rules
        return "example" if is_example else "value" if is_value_rule(self.original) else "other"


def with_item(written: Form, position: int, *items: Expression) -> Form:
    changed = Form([*written[:position], *items, *written[position + 1 :]])
    changed.offset, changed.end = written.offset, written.end
    return changed


def changes(written: Form) -> Iterator[tuple[Form, str]]:
    """The form with operands swapped, or with a constant, predicate or signedness changed."""
    first = 1 + bool(predicates_of(head(written)))
    first += len(written) > first and head(written[first]) == "{"
    a, b = (first, first + 1) if "." in head(written) else _OPERANDS.get(head(written), (0, 0))
    differ = b < len(written) and written[a] != written[b] and not _COMMUTES.search(head(written))
    if differ and not re.match(r"[:&]|\(None\)", show(written[b])):
        swapped = with_item(with_item(written, a, written[b]), b, written[a])
        yield swapped, f"{show(written)} becomes {show(swapped)}"
    for position, item in enumerate(written):
        if isinstance(item, Form):
            yield from ((with_item(written, position, new), how) for new, how in changes(item))
            continue
        other = str(int(item) + 1) if re.fullmatch(r"-?\d+", item) else _OTHER.get(item)
        if sign := re.fullmatch(r'("?arith\.\w+)([su])(i"?)', item):
            other = f"{sign[1]}{'u' if sign[2] == 's' else 's'}{sign[3]}"
        if other:
            changed = with_item(written, position, other)
            yield changed, f"{show(written)} becomes {show(changed)}"


def twins(rule: Rule) -> Iterator[tuple[Form, str]]:
    """With a guard dropped, or with one change to what it builds."""
    written, guards = rule.written, rule.parts.guards
    for position, item in enumerate(written):
        for number, guard in enumerate(guards if item is guards else ()):
            fewer = with_item(Form(guards), number)
            yield with_item(written, position, fewer), f"without {show(guard)}"
        if position == 2 and isinstance(item, Form):
            yield from ((with_item(written, position, new), how) for new, how in changes(item))


def mutants() -> Iterator[Mutant]:
    """Those that still load."""
    examples = [[file] for file in sorted(EXAMPLES.glob("*.egg")) if "unsound" not in file.name]
    for files in [[], *examples]:
        dialects = [programs.DIALECT, *EXAMPLES.glob("*.toml")]
        setup = Setup(
            egsink.Options(rules=files, dialects=dialects, max_rows=MAX_ROWS, timeout=TIMEOUT)
        )
        for rule in setup.own_rules or check.checkable_rules(setup.rulebook):
            for written, change in twins(rule):
                try:
                    twin = read_rule(written, rule.family, rule.source, setup.dialects)
                    check_rule(twin, setup.rulebook.declarations, setup.dialects)
                except egsink.SourceError:
                    continue
                yield Mutant(setup, rule, twin, change)


def verdict(mutant: Mutant) -> str:
    setup = copy.copy(mutant.setup)
    setup.rulebook = setup.rulebook.with_rules(lambda r: mutant.rule if r is mutant.original else r)
    try:
        (evidence,) = check.check_rules([mutant.rule], setup, shrinks=False)
    except InternalError:
        return "unsound"  # A miscompile was found, and a core rule is never blamed for one.
    return "proved" if evidence.is_proved else evidence.status


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__)
    parser.add_argument("--kind", choices=KINDS, action="append", help="of rule; default: all")
    parser.add_argument("--sample", type=int, metavar="N", help="of each kind; default: all")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    collect_rarely()
    everything = list(mutants())
    for kind in arguments.kind or KINDS:
        own, tally = [mutant for mutant in everything if mutant.kind == kind], Counter[str]()
        Random(arguments.seed).shuffle(own)
        for mutant in own[: arguments.sample]:
            tally[found := verdict(mutant)] += 1
            print(f"{found:8}  {mutant.rule.name}: {mutant.change}", flush=True)
        counts = ", ".join(f"{count} {name}" for name, count in tally.most_common())
        print(f"{kind} rules: {tally.total()} of {len(own)} twins: {counts}", flush=True)


if __name__ == "__main__":
    main()
