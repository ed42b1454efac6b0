"""Options, with the files that they name read and checked."""

from __future__ import annotations

from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING

from egsink._base.plugins import carried
from egsink._dialects.costfile import Costs, load_costs
from egsink._dialects.registry import Dialects
from egsink._options import CostModel, Options
from egsink._passes.registry import INLINE, PASS_FAMILIES, PASSES
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import TENSOR_FAMILIES, Rulebook, sort_rule_files
from egsink_mlir.errors import Error
from egsink_mlir.ir import Module, Op

if TYPE_CHECKING:
    from egsink._analysis.effects import Environment
    from egsink._driver.plans import Plan
    from egsink._extraction.pricing import Prices
    from egsink._format3.rules import TensorRule
    from egsink._interpreter.profile import Profile
    from egsink._saturation.live import Budget

MAX_COST = 1e100
"""Times any frequency, and summed over any function, it is still finite."""


class Setup:
    """What only the core needs is imported on first use, so that StableHLO starts sooner."""

    def __init__(self, options: Options) -> None:
        self.options = options
        move_filter = options.move_filter
        self.may_move = None if move_filter is None else partial(carried, move_filter.may_move)
        self.costs = Costs() if options.costs is None else load_costs(options.costs)
        self.dialects = Dialects(options.dialects, costs=self.costs.ops)
        self.scalar_rule_files, given = sort_rule_files(options.rules)
        """Those of formats 1 and 2."""
        self.tensor_rules: dict[str, tuple[TensorRule, ...]] = {}
        """By family, the rules of the user's files of format 3."""
        if given:
            from egsink._format3.files import read_rules

            self.tensor_rules = {f: read_rules(f, text, self.dialects) for f, text in given.items()}
        self.passes = frozenset(each for each in PASSES if self.is_chosen(each.family))
        self.drops_functions = INLINE in self.passes and options.function is None
        self.has_margin = True
        """Whether a function under a back end must gain the back end's margin."""
        if self.scalar_rule_files or options.only or options.disable or options.force:
            self.plans = self._plans()  # A mistake is reported whatever the input.

    @cached_property
    def rulebook(self) -> Rulebook:
        """It takes long to read, and StableHLO does not need it."""
        return Rulebook.load(self.scalar_rule_files, self.dialects)

    @cached_property
    def prices(self) -> Prices:
        from egsink._extraction.pricing import Prices

        return Prices(self.op_cost, self.costs.size_price, self.dialects)

    @cached_property
    def plans(self) -> list[Plan]:
        return self._plans()

    @cached_property
    def crosses_calls(self) -> bool:
        return self._runs("calls")

    @cached_property
    def uses_summaries(self) -> bool:
        return INLINE in self.passes or self.crosses_calls or self._runs("memory")

    def _plans(self) -> list[Plan]:
        from egsink._driver.plans import plans_for

        others = (*PASS_FAMILIES, *TENSOR_FAMILIES, *self.tensor_rules)
        return plans_for(self.options, self.rulebook, others)

    @property
    def budget(self) -> Budget:
        from egsink._saturation.live import Budget

        options = self.options
        is_guarded = bool(self.scalar_rule_files) or options.timeout is not None
        return Budget(options.max_rows, options.timeout, is_guarded)

    @property
    def own_rules(self) -> list[Rule]:
        """Those of the user's files that run."""
        return list({rule: None for each in self.plans for rule in each.rulebook.own_rules})

    @property
    def own_rule_names(self) -> list[str]:
        """In any format."""
        tensors = (rules for family, rules in self.tensor_rules.items() if self.is_chosen(family))
        scalars = self.own_rules if self.scalar_rule_files else []
        return [rule.name for rule in scalars] + [rule.name for rules in tensors for rule in rules]

    def environment(self) -> Environment:
        """What is known of a function before any module is seen."""
        from egsink._analysis.effects import Environment

        options = self.options
        return Environment(
            self.dialects,
            frozenset(options.pin_attributes),
            fast_math=frozenset(options.fast_math),
            finite_loops=options.finite_loops,
            named=self.rulebook.symbols,
        )

    def is_chosen(self, family: str) -> bool:
        options = self.options
        is_listed = options.only is None or family in options.only
        return is_listed and family not in options.disable and not options.force

    def _runs(self, family: str) -> bool:
        return any(family in each.rulebook.families for each in self.plans)

    def is_wanted(self, function: str) -> bool:
        wanted = self.options.function
        return wanted is None or function == "@" + wanted.removeprefix("@")

    def profile_for(self, module: Module, *, is_part: bool) -> Profile | None:
        """`is_part` says that the module is one of several in a file."""
        if self.options.profile is None:
            return None
        from egsink._interpreter.profile import load_profile

        profile = load_profile(self.options.profile)
        try:
            profile.check(module)
        except Error:
            # A profile is recorded from one part, and the others may well reuse its names.
            if not is_part:
                raise
            return None
        return profile

    def op_cost(self, op: Op, default: float) -> float:
        model = self.options.cost_model
        return default if model is None else carried(_modelled_cost, model, op, default)


def _modelled_cost(model: CostModel, op: Op, default: float) -> float:
    cost = model.cost(op, default)
    if not isinstance(cost, Real) or not 0 <= cost <= MAX_COST:
        expected = f"expected a number from 0 to {MAX_COST:g}"
        raise Error(f"error: the cost model gave {cost!r} for '{op.name}'; {expected}")
    return float(cost)
