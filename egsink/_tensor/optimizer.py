"""The steps for one block of StableHLO, in their order."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from egsink._base.clock import Clock
from egsink._dataflow.graph import Graph
from egsink._dataflow.loops import tidy_loops
from egsink._dataflow.nodes import Node
from egsink._kernels.dispatch import THREAD_SWITCH, is_handed_over
from egsink._kernels.price import Price
from egsink._passes import fences, unrolling
from egsink._passes.registry import FENCE, UNROLL
from egsink._tensor.branching import Branching
from egsink._tensor.layout import lay_out
from egsink._tensor.saturation import Saturation
from egsink._tensor.search import Search
from egsink._tensor.settings import Decision, Log, Settings
from egsink._tensor.trials import Trials

MIN_HOT_SHARE = 0.002
"""Rules are tried at ops whose kernels take this share of the price."""
MIN_PASS_SHARE = 0.01
MAX_REGRET = 0.03
"""Of the price, what new branches may lose together if they always take their dearest arms."""
CREDIT = 0.4
"""They may also use up this share of what other changes have saved."""
FENCE_PASSES = 3


@dataclass
class Outcome:
    graph: Graph
    before: float
    after: float
    """In nanoseconds."""
    one_kernel: set[Node]
    needs_timing: bool
    """It is a candidate of which the price cannot say whether it pays."""


def simplified(
    graph: Graph, settings: Settings, log: Log, clock: Clock
) -> tuple[Saturation, Price]:
    """The program as XLA would see it, and its price."""
    with clock.timing("saturate"):
        tidy_loops(graph)
        saturation = Saturation(graph, settings, log)
        saturation.run(settings.given_by_xla)
    with clock.timing("price"):
        graph.commit()
        saturation.price = Price(graph, settings.machine)
    return saturation, saturation.price


def optimize_graph(graph: Graph, settings: Settings, log: Log, clock: Clock) -> Outcome:
    saturation, price = simplified(graph, settings, log, clock)
    before, was_handed_over = price.total(), is_handed_over(graph)
    trials, marked = _searched(saturation, price, clock)
    with clock.timing("saturate"):
        is_laid_out = bool(settings.layout) and lay_out(price, settings, log)
    if is_laid_out:
        saturation, price = simplified(graph, settings, log, clock)
        trials, _ = _searched(saturation, price, clock)
    with clock.timing("passes"):
        if UNROLL in settings.passes:
            _unroll(trials, log)
        # A branch stops fusion too, and must not take the credit for that.
        if FENCE in settings.passes:
            _fence(trials, log)
    with clock.timing("extract"):
        max_worst = trials.total + CREDIT * (before - trials.total)
        max_worst += MAX_REGRET * before / max(settings.caution, 0.01)
        branching = Branching(saturation, trials, max_worst)
        branching.open_branches()
        branching.fill_arms()
    with clock.timing("passes"):
        if FENCE in settings.passes:
            _fence(trials, log)
        tidy_loops(graph)
        after, one_kernel = price.total(), price.marked_loops()
        if not was_handed_over and is_handed_over(graph):
            after += THREAD_SWITCH
        fences.hide_zero_divisors(graph)
    if trials.is_spent and log.stopped == "saturated":
        log.stopped = "search limit"
    if one_kernel and marked < before:
        loop = max(sorted(one_kernel, key=lambda node: node.id), key=price.stake)
        more = f" and {len(one_kernel) - 1} more run" if len(one_kernel) > 1 else " runs"
        text = f"the loop at {{where}}{more} as one kernel"
        log.decisions.append(Decision(FENCE.name, text, loop.origin, before - marked))
    names = [each.name for each in log.decisions if each.name in (FENCE.name, UNROLL.name)]
    log.matches.update(names)
    needs_timing = is_laid_out or (settings.machine.marks_every_loop and bool(one_kernel))
    return Outcome(graph, before, after, one_kernel, needs_timing)


def _searched(saturation: Saturation, price: Price, clock: Clock) -> tuple[Trials, float]:
    """Also gives the price ahead of the search, once loops can be made one kernel."""
    settings = saturation.settings
    if FENCE in settings.passes:
        price.mark_loops()
    marked = price.total()
    with clock.timing("saturate"):
        _heat(saturation, price)
        saturation.run(rule for rule in settings.rules if not rule.sinks)
    with clock.timing("extract"):
        trials = Trials(price, settings.caution, may_regroup="reassoc" in settings.fast_math)
        Search(trials, saturation.offers, saturation.log, may_fence=FENCE in settings.passes).run()
    return trials, marked


def _heat(saturation: Saturation, price: Price) -> None:
    least, hot = MIN_HOT_SHARE * price.total(), []
    times = {node: price.kernel_time(node) for node in saturation.graph.live()}
    loops = {node: price.stake(node) for node in times if node.role == "loop"}
    ahead: dict[Node, float] = {}  # The time of the nearest kernel that works for a node alone.
    for node, time in times.items():
        fate, loop = price.fates.get(node), node.scope.loop
        if node.role in ("final", "choice"):
            saturation.egraph.state(node)
            time = price.stake(node.operands[0])
        elif loop and price.stops_one_kernel(node):
            time = loops[loop]
        elif fate is not None:
            time = max([time, *(times.get(kernel, 0.0) for kernel in fate.shares)])
        behind = max((ahead[x] for x in node.operands if len(x.users) == 1), default=0.0)
        ahead[node] = times[node] if times[node] else behind
        if max(time, behind) > least:
            hot.append(node)
    saturation.egraph.heat(hot)


def _unroll(trials: Trials, log: Log) -> None:
    graph, price = trials.graph, trials.price
    loops = unrolling.unrollable_loops(graph)
    for loop in sorted(loops, key=lambda loop: -price.stake(loop)):
        stake = price.stake(loop) if loop.users else 0.0
        if stake < MIN_PASS_SHARE * trials.total or trials.is_spent:
            continue
        gain = trials.gain(partial(unrolling.unroll, graph, loop, loops[loop]))
        if gain is not None and gain > trials.needed(stake):
            trials.keep()
            text = "the loop behind {where} is unrolled into one kernel"
            log.decisions.append(Decision(UNROLL.name, text, loop.origin, gain))
        else:
            trials.drop()


def _fence(trials: Trials, log: Log) -> None:
    graph, price = trials.graph, trials.price
    for _ in range(FENCE_PASSES):
        before = trials.total
        for place in fences.places(price, MIN_PASS_SHARE * trials.total / 2):
            nodes = [
                node
                for node in place.nodes
                if node.users and not any(u.role == "fence" for u in node.users)
            ]
            if not nodes or trials.is_spent:
                continue
            # A reduction's own work is the same behind a fence, and says nothing of the doubt.
            kernels = {kernel: None for node in nodes for kernel in price.fates[node].shares}
            own = (
                price.own_time(k) * price.frequency(k.scope) for k in kernels if k.role == "reduce"
            )
            stake = max(map(price.stake, nodes)) - sum(own)
            gain = trials.gain(partial(place._replace(nodes=nodes).fence, graph))
            if gain is not None and gain > max(
                trials.needed(stake), MIN_PASS_SHARE * trials.total / 4
            ):
                trials.keep()
                how = "with fewer axes, so that its kernel is vectorized"
                how = how if place.flat else "once, and not fused into its readers"
                text = f"the value at {{where}} is stored {how}"
                log.decisions.append(Decision(FENCE.name, text, nodes[0].origin, gain))
            else:
                trials.drop()
        if trials.total == before:
            return
