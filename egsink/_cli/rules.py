"""`egsink rules`: list the rules and passes, or print a family's source."""

from __future__ import annotations

import argparse
import sys

from egsink._driver.setup import Setup
from egsink._format3.files import PRELUDE, built_in_rules, built_in_source
from egsink._format3.rules import TensorRule
from egsink._options import Options
from egsink._passes.registry import PASS_FAMILIES, PASSES
from egsink._rulebook.equations import equation_of
from egsink._rulebook.rulebook import CORE, TENSOR_FAMILIES

_FOR_TENSORS = "stablehlo/"
"""In front of a family, it asks for the rules on StableHLO, where the family has others too."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=["show"], help="print a family's source, to copy and edit"
    )
    parser.add_argument(
        "family",
        metavar="FAMILY",
        nargs="?",
        help=f"a family, {_FOR_TENSORS}FAMILY, {CORE} or {PRELUDE}",
    )
    parser.add_argument(
        "--rules", metavar="FILE.egg", action="append", default=[], help="add or replace a family"
    )
    parser.add_argument(
        "--dialect", metavar="FILE.toml", action="append", default=[], help="describe more ops"
    )


def run(arguments: argparse.Namespace) -> int:
    setup = Setup(Options(rules=arguments.rules, dialects=arguments.dialect))
    rulebook, family = setup.rulebook, arguments.family
    tensors = {name: built_in_rules(name) for name in TENSOR_FAMILIES} | setup.tensor_rules
    if arguments.action is None:
        _list(setup, [rule for rules in tensors.values() for rule in rules])
    elif family is None:
        names = dict.fromkeys([*rulebook.families, *tensors, CORE, PRELUDE])
        arguments.usage_error(f"show needs a family: {', '.join(names)}")
    elif family in (CORE, *rulebook.families):
        sys.stdout.write("\n".join(f.source.text for f in rulebook.files if f.family == family))
    elif family == PRELUDE:
        sys.stdout.write(built_in_source(PRELUDE).text)
    elif rules := tensors.get(family.removeprefix(_FOR_TENSORS)):
        sys.stdout.write(rules[0].source.text)
    elif family in PASS_FAMILIES:
        arguments.usage_error(f"'{family}' is a pass, and has no rules to show")
    else:
        rulebook.select([family], others=tensors)  # Refuses an unknown name.
    return 0


def _list(setup: Setup, tensor_rules: list[TensorRule]) -> None:
    rows = [(r.family, r.name, equation_of(r)) for r in setup.rulebook.rules if r.family != CORE]
    rows += [(rule.family, rule.name, rule.equation) for rule in tensor_rules]
    rows += [(each.family, each.name, f"a pass: {each.summary}") for each in PASSES]
    families, names = (max(len(row[column]) for row in rows) for column in (0, 1))
    for family, name, text in rows:
        print(f"{family:{families}}  {name:{names}}  {text}")
