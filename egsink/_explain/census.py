"""Where each op of the input is in some version of its function, and what it costs there."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from egsink._analysis.frequency import MAX_FREQUENCY, Weights
from egsink._dialects.description import Description
from egsink._explain.model import Fate
from egsink._explain.naming import name_op, name_region
from egsink._extraction.pricing import Prices
from egsink._forms import CountedLoop, body
from egsink_mlir.ir import Block, Op

Key = tuple[int, int]

MAX_WAYS = 2


def key_of(op: Op) -> Key:
    """Every version and copy of an op has its line and column."""
    return op.line, op.column


def tell_apart(functions: Iterable[Op]) -> None:
    """An implied op has its parent's position. This gives each a column of its own."""
    seen: set[Key] = set()
    for op in (op for function in functions for op in function.walk()):
        if key_of(op) in seen:
            op.column = -len(seen)
        seen.add(key_of(op))


@dataclass(frozen=True, eq=False)
class Site:
    op: Op
    owner: Op
    block: Block
    parent: Site | None
    """The owner's site. None in the function's own blocks."""
    cost: float
    facts: Description

    @property
    def home(self) -> Key:
        """A block is known by its terminator, which survives when its op is rewritten."""
        return key_of(self.block.ops[-1])

    def around(self) -> list[Site]:
        """The sites of the ops that hold it, innermost first."""
        sites, site = [], self.parent
        while site is not None:
            sites.append(site)
            site = site.parent
        return sites


Census = dict[Key, list[Site]]


def take_census(function: Op, weights: Weights, prices: Prices) -> Census:
    census: Census = defaultdict(list)

    def visit(owner: Op, parent: Site | None, runs: float) -> None:
        for block in (block for region in owner.regions for block in region.blocks):
            frequency = min(runs * weights.get(block, 0.0), MAX_FREQUENCY)
            for op in block.ops:
                facts, cost = prices.dialects.describe(op), prices.op_cost(op)
                if isinstance(facts.form, CountedLoop):
                    cost += weights.get(body(op), 0.0) * prices.counting(op.name)
                site = Site(op, owner, block, parent, frequency * cost, facts)
                census[key_of(op)].append(site)
                if facts.is_open:
                    visit(op, site, frequency)

    visit(function, None, 1.0)
    return dict(census)


def fate_of(before: list[Site], after: list[Site]) -> Fate:
    if not after:
        return "removed"
    names = {site.op.name for site in before}
    same = [site for site in after if site.op.name in names]
    if not same:
        return "rewritten"
    if {site.home for site in same} != {site.home for site in before if site.op.name in names}:
        return "moved"
    is_alike = set(map(_form, after)) == set(map(_form, before))
    return "stayed" if is_alike and _pieces(after) <= _pieces(before) else "rewritten"


def _pieces(sites: list[Site]) -> int:
    """Copies in different blocks only went along with the op around them."""
    return max(Counter(site.block for site in sites).values())


def _form(site: Site) -> object:
    kept = {k: v for k, v in site.op.properties.items() if k != "operandSegmentSizes"}
    return site.op.name, tuple(sorted(kept.items()))


def describe_change(before: Site, after: list[Site]) -> str:
    """As in `moved out of the scf.for on line 4`, for an op that did not stay."""
    fate = fate_of([before], after)
    if fate == "removed":
        return fate
    same = [site for site in after if site.op.name == before.op.name]
    if fate == "moved":
        return f"{'moved' if len(same) == 1 else 'copied'} {_ways(before, same)}".strip()
    if len(same) == len(after):
        pieces = _pieces(after)
        return f"split in {pieces}" if pieces > 1 else "rewritten with other operands or flags"
    names = ", ".join(dict.fromkeys(site.op.name for site in after))
    return f"rewritten to {names} {_ways(before, after)}".strip()


def _ways(before: Site, after: list[Site]) -> str:
    ways = dict.fromkeys(_way(before, site) for site in after if site.home != before.home)
    owners = {site.owner for site in after}
    if len(ways) > 1 and len(owners) == 1 and len(ways) == len(after[0].owner.regions):
        return f"into each region of {name_op(after[0].owner)}"
    return " and ".join(ways) if len(ways) <= MAX_WAYS else f"into {len(ways)} regions"


def _way(before: Site, after: Site) -> str:
    left = [outer for outer in before.around() if outer.home == after.home]
    if left and key_of(left[0].op) not in [key_of(outer.op) for outer in after.around()]:
        return f"out of {name_op(left[0].op)}"
    facts = after.parent.facts if after.parent else None
    return f"into {name_region(after.owner, after.block, facts)}"
