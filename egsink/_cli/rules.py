"""`egsink rules`: list the rules, or print a family's source."""

from __future__ import annotations

import argparse
import sys

from egsink._dialects.registry import Dialects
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
    else:
        rulebook.select([] if family == CORE else [family])  # Refuses an unknown name.
        sys.stdout.write("\n".join(f.source.text for f in rulebook.files if f.family == family))
    return 0


def _list(rulebook: Rulebook) -> None:
    rules = [rule for rule in rulebook.rules if rule.family != CORE]
    families = max((len(rule.family) for rule in rules), default=0)
    names = max((len(rule.name) for rule in rules), default=0)
    for rule in rules:
        print(f"{rule.family:{families}}  {rule.name:{names}}  {equation_of(rule)}")
