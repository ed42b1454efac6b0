"""Runs a user's rules of formats 1 and 2 on StableHLO, in the core, once calls are inlined."""

from __future__ import annotations

import copy
from dataclasses import replace
from itertools import count

from egsink._analysis.symbols import SymbolTable
from egsink._base.clock import Clock
from egsink._base.functions import function_of
from egsink._driver.module import optimize_functions
from egsink._driver.setup import Setup
from egsink._forms import body
from egsink._result import Result
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE
from egsink_mlir.ir import Block, Module, Op

_VALUE_FOLDS = ("identities", "constants", "casts", "comparisons", "chains")
"""Users' patterns count on these. The core's other rules would disturb what XLA does."""


def with_own_rules(
    block: Block, place: Op, table: SymbolTable, module: Module, setup: Setup, result: Result
) -> tuple[Block, list[str]]:
    """The block as they leave it, and those that matched. `place` is its function."""
    name = next(n for k in count() if f"@{(n := f'inlined_{k}')}" not in table.symbols)
    *ops, end = block.ops
    function = function_of(name, block.arguments, ops, end.operands)
    function.line, function.column = place.line, place.column
    own, report = {*setup.own_rules}, Result(text="")

    def kept(rule: Rule) -> Rule | None:
        is_fold = rule.source.file in [f"rules/fold/{each}.egg" for each in _VALUE_FOLDS]
        return rule if rule in own or rule.family == CORE or is_fold else None

    narrow = copy.copy(setup)
    narrow.options = replace(setup.options, function=name, profile=None)
    narrow.plans = [replace(plan, rulebook=plan.rulebook.with_rules(kept)) for plan in setup.plans]
    narrow.passes, narrow.drops_functions, narrow.has_margin = frozenset(), False, False
    optimize_functions(Module([function, *table.ops], module.file), narrow, report, Clock())
    result.matches += report.matches
    result.rule_seconds |= report.rule_seconds
    result.warnings += (
        w.replace(f"@{name}", f"@{(place.get('sym_name') or '')[1:-1]}") for w in report.warnings
    )
    *ops, last = body(function).ops
    left = Block(body(function).arguments, [*ops, replace(end, operands=last.operands)], block.name)
    return left, [rule.name for rule in setup.own_rules if report.matches[rule.name]]
