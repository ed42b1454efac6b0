"""The settings of the tensor optimizer, for the default answer and for other candidates."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from egsink._base.releases import jaxlib_release
from egsink._format3.files import built_in_rules
from egsink._kernels.tables import Machine
from egsink._options import Options
from egsink._passes.registry import FENCE, UNROLL
from egsink._rulebook.rulebook import TENSOR_FAMILIES
from egsink._tensor.settings import Settings

if TYPE_CHECKING:
    from egsink._driver.setup import Setup
    from egsink_mlir.ir import Op

TUNED_ON_CPU = frozenset(("lanes", "movement", "kernels", "order", UNROLL.family, FENCE.family))
FIRST_RECENT_JAXLIB = 0, 12


class Variant(NamedTuple):
    label: str
    without: frozenset[str] = frozenset()
    """Families."""
    caution: float = 1.0
    new_branches: bool | None = None
    """None leaves it to the options."""
    is_for_any_platform: bool = False
    lays_out: bool = False
    marks_every_loop: bool = False


DEFAULT = Variant("the default")


def variants(platform: str) -> list[Variant]:
    """Those that differ from the default in a large decision, the most promising first."""
    last = "with the batch axis last"
    if platform != "cpu":
        unfenced = frozenset([FENCE.family])
        anywhere = partial(Variant, is_for_any_platform=True)
        return [
            anywhere("with new conditionals", TUNED_ON_CPU - {"lanes"}, new_branches=True),
            anywhere("with data movement sunk", TUNED_ON_CPU - {"movement"}),
            anywhere("with small ops written out", unfenced),
            anywhere(last, unfenced, lays_out=True),
        ]
    return [
        Variant("with doubtful changes too", caution=0.1),
        Variant("with each loop as one kernel", marks_every_loop=True),
        Variant("with doubtful changes and one-kernel loops", caution=0.1, marks_every_loop=True),
        Variant(last, lays_out=True),
        Variant("without new conditionals", new_branches=False),
        Variant("without fences and unrolling", frozenset((FENCE.family, UNROLL.family))),
        Variant("without small ops written out", frozenset(["kernels"])),
        Variant("with only the clearest changes", caution=3.0),
    ]


def settings_of(setup: Setup, variant: Variant, margin: float) -> Settings:
    options, given = setup.options, setup.tensor_rules
    off = set(variant.without)
    if options.platform != "cpu" and not variant.is_for_any_platform:
        off |= TUNED_ON_CPU.difference(options.only or ())

    def runs(family: str) -> bool:
        return setup.is_chosen(family) and family not in off

    built_in = [family for family in TENSOR_FAMILIES if family not in given]
    rules = [
        r
        for family in built_in
        if family not in ("fold", "layout") and runs(family)
        for r in built_in_rules(family)
    ]
    rules += (rule for family, own in given.items() if runs(family) for rule in own)
    # Other families need these to see their patterns, so only `--disable` turns them off.
    folds = "fold" in built_in and "fold" not in options.disable
    lays_out = variant.lays_out and "layout" in built_in and runs("layout")
    has_own_costs = options.cost_model is not None or bool(setup.costs.ops)
    jaxlib = jaxlib_release(options.jaxlib)
    machine = Machine(
        is_recent=jaxlib >= FIRST_RECENT_JAXLIB,
        marks_every_loop=variant.marks_every_loop,
        trip_count=setup.costs.trip_count,
        adjust=partial(_own_cost, setup) if has_own_costs else None,
    )
    return Settings(
        tuple(rules),
        built_in_rules("fold") if folds else (),
        frozenset(each for each in (UNROLL, FENCE) if runs(each.family)),
        machine,
        frozenset(options.fast_math),
        jaxlib,
        _may_add_branches(options, variant),
        margin * min(variant.caution, 1.0),
        variant.caution,
        setup.may_move,
        options.max_rows,
        options.timeout,
        built_in_rules("layout") if lays_out else (),
    )


def _may_add_branches(options: Options, variant: Variant) -> bool:
    if variant.new_branches is None or options.new_branches is False:
        return options.may_add_branches
    return variant.new_branches


def _own_cost(setup: Setup, op: Op, default: float) -> float:
    if setup.dialects.given_cost(op.name) is not None:
        default = setup.dialects.describe(op).cost
    return setup.op_cost(op, default)
