"""The time of a whole program. It follows the graph's changes, and is taken back with them."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import Kind
from egsink._dataflow.loops import variables
from egsink._dataflow.nodes import Node, Scope
from egsink._kernels.bills import Charge, bill
from egsink._kernels.frequency import chance_of, expected_trips
from egsink._kernels.fusion import UNUSED, Fate, fate_of
from egsink._kernels.libraries import is_beyond_rules
from egsink._kernels.tables import Machine
from egsink._kernels.traits import Traits, traits_of, update_traits
from egsink._kernels.vectors import Code, Load, branches_in, code_of
from egsink_mlir.ir import Op

MAX_TINY_LOOP_BYTES = 512
"""What a loop may carry for the older XLA to make one kernel of it unasked."""
MIN_LAUNCH_SHARE = 0.15
"""A loop is asked to be one kernel only if that saves this much, since it then has one thread."""
MAX_KERNELS_IN_ONE = 512
"""XLA makes one kernel of no larger loop, which LLVM would take very long to compile."""
MAX_SURE_KERNELS = 120
"""With a branch in it, the newer XLA has left a loop of about 300 as it was."""
MAX_REACH = 16
MAX_FREQUENCY = 1e15
_NO_LOAD = Load()
_NO_TRAITS = Traits()


class Total(NamedTuple):
    """Of one run of a scope, with all inside it."""

    apart: float
    together: float
    """The time if its kernels are started one by one, and if it lies in one kernel."""
    libraries: int
    doubts: int
    kernels: float
    """In its code, however often they run."""
    scatters: int
    stalls: float

    @property
    def as_one(self) -> float:
        """The time if it is the body of the outermost loop of one kernel."""
        return self.together + self.stalls * (self.scatters and self.kernels <= MAX_SURE_KERNELS)


_NOTHING = Total(0.0, 0.0, 0, 0, 0.0, 0, 0.0)


class Price:
    """In nanoseconds."""

    def __init__(self, graph: Graph, machine: Machine) -> None:
        self.graph, self.machine = graph, machine
        self.fates: dict[Node, Fate] = {}
        self._marks_loops = False
        self._traits: dict[object, Traits] = {}
        self._loads: dict[Node, Load] = {}
        self._bills: dict[Node, list[Charge]] = {}
        self._sums: dict[Scope, Total] = {}
        self._holders: dict[Scope, tuple[Node, ...]] = {}
        self._homes: dict[Node, Scope | None] = {}
        self._totals: dict[Scope, tuple[Total, Total] | None] = {}
        """The expected one, and that if each new branch always takes its dearest arm."""
        self._trips: dict[Node, float] = {}
        self._branch = machine.adjusted(Op("stablehlo.case"), machine.times["branch"])
        self.work = 0
        """How often a node has been looked at."""
        graph.touched.update(dict.fromkeys(node for node in graph.nodes if node.users))
        self.refresh()
        graph.commit()

    def traits(self, node: Node) -> Traits:
        found = self._traits.get(node.kind)
        if found is not None:
            return found
        if node.role != "stacked":
            return self.traits_of(node.kind)
        if (key := (node.kind, node.operands[2].kind.type)) not in self._traits:
            update_traits(node.kind.type, key[1], traits := Traits(), self.machine)
            traits.reads = [None, *traits.reads]
            self._traits[key] = traits
        return self._traits[key]

    def traits_of(self, kind: Kind) -> Traits:
        if kind not in self._traits:
            self._traits[kind] = traits_of(kind, self.machine) if kind.template.name else _NO_TRAITS
        return self._traits[kind]

    # Following changes

    def _put(self, table: dict[Any, Any], key: object, value: object) -> None:
        undo = (table.__setitem__, key, table[key]) if key in table else (table.pop, key)
        self.graph.trail.append(undo)
        table[key] = value

    def refresh(self) -> None:
        queued, fates = self.graph.touched, self.fates
        unbilled = dict(queued)
        shifted: dict[Node, None] = {}
        queue = [(-node.position, node.id, node) for node in queued]
        heapq.heapify(queue)
        while queue:
            node = heapq.heappop(queue)[2]
            del queued[node]
            self.work += 1
            old, new = fates.get(node, UNUSED), fate_of(node, fates, self.traits)
            if new == old:
                continue
            self._put(fates, node, new)
            if new.is_stored != old.is_stored:
                unbilled[node] = None
            traits = self.traits(node)
            if traits.vector or traits.spreads or traits.is_outlined:
                self._shift_loads(old, new, traits, shifted)
            for operand in node.operands if traits.reads else ():
                if operand not in queued and operand.role not in ("constant", "argument"):
                    queued[operand] = None
                    heapq.heappush(queue, (-operand.position, operand.id, operand))
        for node in unbilled | shifted:
            self._rebill(node)

    def _shift_loads(self, old: Fate, new: Fate, traits: Traits, shifted: dict[Node, None]) -> None:
        for sign, shares, others in ((-1, old.shares, new.shares), (1, new.shares, old.shares)):
            for kernel, share in shares.items():
                if others.get(kernel) != share:
                    vector, scalar, branches, ops, spreads = self._loads.get(kernel, _NO_LOAD)
                    vector += sign * (share.vector * traits.vector + share.scalar * traits.scalar)
                    scalar += sign * (share.vector + share.scalar) * traits.scalar
                    branches += sign * branches_in(kernel, share, traits)
                    ops += sign * share.indices * (traits.vector > 0)
                    spreads += sign * traits.spreads * share.indices
                    if kernel not in shifted:
                        shifted[kernel] = None
                        self._put(self._loads, kernel, _NO_LOAD)
                    self._loads[kernel] = Load(
                        vector if vector > 1e-6 else 0.0, scalar, branches, ops, spreads
                    )

    def _rebill(self, node: Node) -> None:
        if node.regions and (home := node.scope if node.users else None) is not self._homes.get(
            node
        ):
            self._rehouse(node, home)
        load, old = self._loads.get(node, _NO_LOAD), self._bills.get(node, [])
        new = bill(node, self.fates, load, self.traits(node), self.machine)
        if old == new:
            return
        self._put(self._bills, node, new)
        times = self.machine.times
        for sign, charges in ((-1, old), (1, new)):
            for scope, time, kernels, libraries, doubts, outside, scatters, stalls in charges:
                old_sum = self._sums.get(scope, _NOTHING)
                new_sum = Total(
                    old_sum.apart + sign * (time + outside + kernels * times["launch"]),
                    old_sum.together + sign * (time + kernels * times["inner_launch"]),
                    old_sum.libraries + sign * libraries,
                    old_sum.doubts + sign * doubts,
                    old_sum.kernels + sign * kernels,
                    old_sum.scatters + sign * scatters,
                    old_sum.stalls + sign * stalls,
                )
                self._put(self._sums, scope, new_sum)
                self._forget_total(scope)

    def _rehouse(self, holder: Node, home: Scope | None) -> None:
        if old := self._homes.get(holder):
            self._put(self._holders, old, tuple(h for h in self._holders[old] if h is not holder))
            self._forget_total(old)
        if home:
            self._put(self._holders, home, (*self._holders.get(home, ()), holder))
            self._forget_total(home)
        self._put(self._homes, holder, home)

    def _forget_total(self, scope: Scope | None) -> None:
        while scope is not None and self._totals.get(scope):
            self._put(self._totals, scope, None)
            scope = scope.parent

    # Totals

    def total(self) -> float:
        self.refresh()
        return self._total(self.graph.root)[0].apart

    def worst(self) -> float:
        """If each branch that a rule made always takes its dearest arm."""
        self.refresh()
        return self._total(self.graph.root)[1].apart

    def _total(self, scope: Scope) -> tuple[Total, Total]:
        if found := self._totals.get(scope):
            return found
        totals = []
        for case in (0, 1):
            parts = [self._sums.get(scope, _NOTHING)]
            parts += (self._of_holder(holder, case) for holder in self._holders.get(scope, ()))
            totals.append(_sum(parts))
        self._put(self._totals, scope, found := (totals[0], totals[1]))
        return found

    def _of_holder(self, holder: Node, case: int) -> Total:
        regions = [self._total(region)[case] for region in holder.regions]
        whole, times = _sum(regions), self.machine.times
        if holder.role == "loop":
            trips = self.trips(holder)
            each = whole.as_one if self._is_one_kernel(holder, whole) else whole.apart
            apart = trips * each + 2 * times["launch"]
            return whole._replace(
                apart=apart, together=trips * whole.together, stalls=trips * whole.stalls
            )
        if case and holder.regions[0].chance is not None:
            apart, together = max(regions)[:2]
        else:
            chances = [chance_of(region, self.machine) for region in holder.regions]
            apart = sum(p * region.apart for p, region in zip(chances, regions, strict=True))
            together = sum(p * region.together for p, region in zip(chances, regions, strict=True))
        inner = self._branch * times["inner_launch"] / times["launch"]
        return whole._replace(apart=apart + self._branch, together=together + inner)

    def _is_one_kernel(self, loop: Node, body: Total) -> bool:
        if body.libraries or body.kernels > MAX_KERNELS_IN_ONE:
            return False
        return self.machine.is_recent or _is_tiny(loop) or self._is_marked(body)

    def _is_marked(self, body: Total) -> bool:
        if not self._marks_loops or body.libraries or body.kernels > MAX_KERNELS_IN_ONE:
            return False
        if self.machine.marks_every_loop:
            # The newer XLA ignores a mark that it cannot follow. The older one fails to compile.
            return self.machine.is_recent or not body.doubts
        least = MAX_SURE_KERNELS if self.machine.is_recent else 0
        pays = body.together < (1 - MIN_LAUNCH_SHARE) * body.apart
        return pays and not body.doubts and body.kernels > least

    def mark_loops(self) -> None:
        """From here on, XLA is taken to be told to make one kernel of loops where it may not."""
        self._marks_loops = True
        self._totals.clear()

    def marked_loops(self) -> set[Node]:
        """The outermost ones."""
        found: set[Node] = set()
        pending = [self.graph.root]
        for holder in (holder for scope in pending for holder in self._holders.get(scope, ())):
            body = _sum(self._total(region)[0] for region in holder.regions)
            if holder.role == "loop" and self._is_marked(body):
                found.add(holder)
            else:
                pending += holder.regions
        return found

    # What the search goes by

    def trips(self, loop: Node) -> float:
        if loop not in self._trips:
            self._trips[loop] = expected_trips(loop, self.machine)
        return self._trips[loop]

    def frequency(self, scope: Scope) -> float:
        runs = 1.0
        while (holder := scope.holder) is not None:
            runs *= self.trips(holder) if holder.role == "loop" else chance_of(scope, self.machine)
            scope = holder.scope
        return min(runs, MAX_FREQUENCY)

    def kernel_time(self, kernel: Node) -> float:
        """Over the whole run."""
        launch = self.machine.times["launch"]
        charges = self._bills.get(kernel, ())
        return sum(
            self.frequency(c.scope) * (c.time + c.outside + c.kernels * launch) for c in charges
        )

    def stake(self, node: Node) -> float:
        """The time of the kernels that compute it."""
        if node.role in ("result", "final"):
            node = node.operands[0]
        if node.regions:
            return self.frequency(node.scope) * self._of_holder(node, 0).apart
        return sum(map(self.kernel_time, self.fates.get(node, UNUSED).shares or [node]))

    def reach(self, node: Node) -> float:
        """The same, with the time of the nearest kernels that work for it alone."""
        pending, time = [node], self.stake(node)
        for each in pending:
            for operand in each.operands if len(pending) < MAX_REACH else ():
                if len(operand.users) == 1 and operand.scope is node.scope and not operand.regions:
                    if self.fates.get(operand, UNUSED).is_stored:
                        time += self.kernel_time(operand)
                    else:
                        pending.append(operand)
        return time

    def own_time(self, node: Node) -> float:
        """For one run of its scope, without that of the ops that are fused into it."""
        if node.regions:
            return self._of_holder(node, 0).apart
        traits, fate = self.traits(node), self.fates.get(node, UNUSED)
        time = sum(n * traits.vector if n > 0 else -n * traits.scalar for n in fate.uses.values())
        if fate.is_stored and node.kind.template.name:
            time += (
                traits.fixed + self.machine.storing(traits.written) + self.machine.times["launch"]
            )
        return time

    def code(self, kernel: Node) -> Code:
        return code_of(kernel, self._loads.get(kernel, _NO_LOAD), self.fates)

    def stops_one_kernel(self, node: Node) -> bool:
        """Whether it is among what keeps its loop from being one kernel, which it could be."""
        charges = self._bills.get(node.operands[0] if node.role == "result" else node, ())
        stops = any(c.libraries or (c.doubts and not self.machine.is_recent) for c in charges)
        return stops and node.scope.loop not in self._hopeless_loops

    @cached_property
    def _hopeless_loops(self) -> set[Node | None]:
        ops = (node for node in self._bills if node.kind.template.name)
        scopes = {op.scope for op in ops if is_beyond_rules(op.kind)}
        return {outer.holder for scope in scopes for outer in scope.outward()}


def _sum(totals: Iterable[Total]) -> Total:
    return Total(*map(sum, zip(*totals, strict=True)))


def _is_tiny(loop: Node) -> bool:
    carried = (variable.arguments[0].kind.type.bytes for variable in variables(loop))
    return sum(carried) < MAX_TINY_LOOP_BYTES
