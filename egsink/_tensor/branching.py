"""Tries the branches that rules offer, each with all the work that can then sink into its arms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from egsink._dataflow.graph import IllegalMoveError, present
from egsink._dataflow.kinds import VIEWS
from egsink._dataflow.nodes import Node, followers
from egsink._format3.rules import TensorRule
from egsink._format3.site import SITE
from egsink._tensor.saturation import Saturation
from egsink._tensor.search import words_of
from egsink._tensor.settings import Decision
from egsink._tensor.sinking import outer_needs, private_work, sink
from egsink._tensor.trials import Trials
from egsink_mlir.ir import Op

MIN_SKIPPED = 0.02
"""Of the whole price, the work that a new branch must be able to skip."""
GAIN_PER_REGRET = 2.5
"""Its expected gain, against its loss if it always takes its dearest arm."""
MAX_LAYERS = 3


class _Member(NamedTuple):
    rule: TensorRule
    nodes: tuple[Node, ...]

    @property
    def root(self) -> Node:
        return self.nodes[0]


class Branching:
    def __init__(self, saturation: Saturation, trials: Trials, max_worst: float) -> None:
        """`max_worst` bounds the price if every new branch always takes its dearest arm."""
        self._saturation, self._trials, self._max_worst = saturation, trials, max_worst
        self._graph, self._price, self._log = trials.graph, trials.price, saturation.log
        self._sink_rules = [rule for rule in saturation.settings.rules if rule.sinks]

    def _may_sink(self, branch: Node, node: Node) -> bool:
        may_move = self._saturation.settings.may_move
        if may_move and node.origin:
            is_new = branch.regions[0].chance is not None
            holder = branch.origin.op if branch.origin and not is_new else Op("stablehlo.case")
            if not may_move(node.origin.op, holder):
                return False
        for rule in self._sink_rules:
            with self._saturation.evaluating(rule):
                if self._saturation.match(rule, [node]):
                    self._log.matches[rule.name] += 1
                    return True
        return False

    def fill_arms(self) -> None:
        """Sinks work into the branches of the input."""
        trials = self._trials
        for branch in reversed([node for node in self._graph.live() if node.role == "branch"]):
            if not branch.users or trials.is_spent or not self._sink_rules:
                continue
            moved: list[Node] = []
            gain = trials.gain(partial(self._sink_into, branch, moved))
            if moved and gain is not None and gain > trials.needed(0):
                trials.keep()
                text = "work for the conditional at {where} runs only in the branch that needs it"
                self._log.decisions.append(
                    Decision(self._sink_rules[0].name, text, branch.origin, gain)
                )
            else:
                trials.drop()

    def _sink_into(self, branch: Node, moved: list[Node]) -> None:
        for arm in branch.regions:
            moved += sink(self._graph, arm, outer_needs(branch), partial(self._may_sink, branch))

    def open_branches(self) -> None:
        """The last in the program comes first, so that an outer condition encloses an inner one."""
        groups: dict[object, dict[Node, _Member]] = defaultdict(dict)
        for rule, nodes in self._saturation.branches:
            with self._saturation.evaluating(rule):
                if nodes[0].users and (variables := self._saturation.match(rule, nodes)):
                    key = rule.group(variables)
                    groups[nodes[0] if key is None else key].setdefault(
                        nodes[0], _Member(rule, nodes)
                    )
        for group in sorted(groups.values(), key=lambda group: -max(n.position for n in group)):
            by_scope = defaultdict(list)
            for member in group.values():
                by_scope[member.root.scope].append(member)
            for members in by_scope.values():
                self._try_layers(members)

    def _try_layers(self, members: list[_Member]) -> None:
        """Values that need each other cannot come out of one branch."""
        for _ in range(MAX_LAYERS):
            members = [member for member in members if member.root.users]
            if not members or self._trials.is_spent or not self._with_work(members)[0]:
                return
            later = _behind([member.root for member in members])
            self._try([member for member in members if member.root not in later])
            members = [member for member in members if member.root in later]

    def _with_work(self, members: list[_Member]) -> tuple[list[_Member], float]:
        """Those for which there is work to skip, and its time, if that is enough to matter."""
        skipped: dict[_Member, list[Node]] = {}
        for member in members:
            with self._saturation.evaluating(member.rule):
                if variables := self._saturation.match(*member):
                    values = member.rule.skipped(variables) or member.root.operands
                    skipped[member] = [present(value) for value in values]
        if not skipped:
            return [], 0.0
        scope = members[0].root.scope
        work = private_work((value for values in skipped.values() for value in values), scope)
        time = sum(
            self._price.own_time(node) for node in sorted(work, key=_id) if node.scope is scope
        )
        time *= self._price.frequency(scope)
        if time < MIN_SKIPPED * self._trials.caution * self._trials.total:
            return [], 0.0
        return [m for m, values in skipped.items() if any(_computes(v, work) for v in values)], time

    def _try(self, members: list[_Member]) -> None:
        members, work = self._with_work(members)
        if not members:
            return
        trials, (rule, nodes) = self._trials, members[0]
        name, text, origin = rule.name, words_of(rule, nodes[0]), nodes[0].origin
        if not self._saturation.settings.new_branches:
            self._log.decisions.append(
                Decision(name, text, origin, work / 2, "new branches are off")
            )
            return
        worst_before = self._price.worst()
        gain = trials.gain(partial(self._open, members))
        if gain is None:
            trials.drop()
            return
        worst = self._price.worst()
        regret, refused = worst - worst_before, None
        if gain <= trials.needed(0):
            refused = "the branch would cost more than it is expected to skip"
        elif gain < GAIN_PER_REGRET * trials.caution * regret or (
            regret > 0 and worst > self._max_worst
        ):
            refused = "it would lose too much if the work is always needed"
        (trials.drop if refused else trials.keep)()
        self._log.decisions.append(Decision(name, text, origin, gain, refused))

    def _open(self, members: Sequence[_Member]) -> None:
        branches: dict[Node, Node] = {}
        claims = []
        for rule, nodes in members:
            with self._saturation.evaluating(rule):
                if variables := self._saturation.match(rule, nodes):
                    variables[SITE].branches = branches
                    claims += rule.build(variables)
                    self._log.matches[rule.name] += 1
        if not claims:
            raise IllegalMoveError
        for old, new in claims:
            self._graph.replace(old, new)
        for branch in branches.values():
            self._sink_into(branch, [])


def _id(node: Node) -> int:
    return node.id


def _computes(value: Node, work: set[Node]) -> bool:
    while value in work and value.role in VIEWS and value.operands:
        value = value.operands[0]
    return value in work and not value.is_constant


def _behind(roots: list[Node]) -> set[Node]:
    """All up to the last of them that needs one of them."""
    last, found = max(root.position for root in roots), set[Node]()
    pending = [*roots]
    for node in pending:
        for later in followers(node):
            if later.position <= last and later not in found:
                found.add(later)
                pending.append(later)
    return found
