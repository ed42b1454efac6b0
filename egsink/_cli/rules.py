"""`egsink rules`: list the rules and passes, or print a family's source."""

from __future__ import annotations

import argparse
import sys

from egsink._dialects.registry import Dialects
from egsink._passes.registry import PASS_FAMILIES, PASSES
from egsink._rulebook.equations import equation_of
from egsink._rulebook.rulebook import CORE, Rulebook


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["show"], help="print a family's source, to copy and edit"
    )
    parser.add_argument("family", metavar="FAMILY", nargs="?", help=f"a family, or {CORE}")
    parser.add_argument(
        "--rules", metavar="FILE.egg", action="append", default=[], help="add or replace a family"
    )
    parser.add_argument(
        "--dialect", metavar="FILE.toml", action="append", default=[], help="describe more ops"
    )


def run(arguments: argparse.Namespace) -> int:
    rulebook = Rulebook.load(arguments.rules, Dialects(arguments.dialect))
    family = arguments.family
    if arguments.action is None:
        _list(rulebook)
    elif family is None:
        arguments.usage_error(f"show needs a family: {', '.join([*rulebook.families, CORE])}")
    elif family in PASS_FAMILIES and family not in rulebook.families:
        arguments.usage_error(f"'{family}' is a pass, and has no rules to show")
    else:
        rulebook.select([] if family == CORE else [family])  # Refuses an unknown name.
        sys.stdout.write("\n".join(f.source.text for f in rulebook.files if f.family == family))
    return 0


def _list(rulebook: Rulebook) -> None:
    rows = [(r.family, r.name, equation_of(r)) for r in rulebook.rules if r.family != CORE]
    rows += [(each.family, each.name, f"a pass: {each.summary}") for each in PASSES]
    families, names = (max(len(row[column]) for row in rows) for column in (0, 1))
    for family, name, text in rows:
        print(f"{family:{families}}  {name:{names}}  {text}")
