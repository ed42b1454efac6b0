"""`egsink check-rules`: look for a counterexample to rules."""

from __future__ import annotations

import argparse
from collections import Counter
from functools import partial

from egsink._base.garbage import collect_rarely
from egsink._cli.inputs import read_mlir
from egsink._driver.setup import Setup
from egsink._options import Options
from egsink._rulecheck import programs
from egsink._rulecheck.check import GENERATED_PROGRAMS, can_prove, check_rules, checkable_rules
from egsink._rulecheck.findings import Evidence, count
from egsink._rulecheck.tensors.check import TensorEvidence, check_tensor_rules
from egsink_mlir.errors import Error

MAX_ROWS = 40_000
"""Test programs are small, so a rule that explodes can be stopped early."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE.egg", nargs="*", help="default: the built-in rules")
    parser.add_argument(
        "--on", metavar="FILE.mlir", action="append", default=[], help="run on this program too"
    )
    parser.add_argument(
        "--dialect", metavar="FILE.toml", action="append", default=[], help="describe more ops"
    )
    parser.add_argument(
        "--programs",
        metavar="N",
        type=_natural,
        default=GENERATED_PROGRAMS,
        help=f"how many to generate (default: {GENERATED_PROGRAMS})",
    )
    parser.add_argument(
        "--fast-math",
        metavar="FLAGS",
        action="append",
        default=[],
        help="grant these flags to every float op of the programs",
    )
    parser.add_argument("--seed", metavar="N", type=_natural, default=0, help="default: 0")
    parser.add_argument(
        "--verbose", action="store_true", help="list the built-in rules that pass, too"
    )


def run(arguments: argparse.Namespace) -> int:
    files = arguments.files
    for file in files:
        if file.endswith(".mlir"):
            arguments.usage_error(f"'{file}' is no rule file; write --on {file}")
    collect_rarely()
    dialects = [programs.DIALECT, *arguments.dialect]
    setup = Setup(
        Options(
            rules=files,
            dialects=dialects,
            fast_math=arguments.fast_math,
            max_rows=MAX_ROWS,
            strict=True,
        )
    )
    own = set(setup.own_rules)
    rules = [r for r in checkable_rules(setup.rulebook) if not files or r in own]
    if not rules and not any(setup.tensor_rules.values()):
        raise Error(f"{files[0]}: error: it holds no rule to check")
    given = [p for on in arguments.on for p in programs.given(*read_mlir(on), setup.dialects)]
    scalar = partial(check_rules, rules, setup, given, generated=arguments.programs)
    found: list[Evidence | TensorEvidence] = [*scalar(seed=arguments.seed)] if rules else []
    found += check_tensor_rules(setup, given, seed=arguments.seed)
    for evidence in found:
        if files or arguments.verbose or evidence.status != "passed":
            print(evidence)
        if evidence.warning:
            print(evidence.warning)
    totals = Counter(evidence.status for evidence in found)
    listed = ", ".join(f"{totals[status]} {status}" for status in ("passed", "unsound", "untested"))
    proved = f"; {sum(each.is_proved for each in found)} proved" if can_prove() else ""
    print(f"{count(len(found), 'rule')}: {listed}{proved}")
    return int(totals["passed"] < len(found))


def _natural(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not '{text}'")
    return int(text)
