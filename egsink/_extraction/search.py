"""The default extractor: local search from the input program, with exact prices for each move.

A move gives one class another node, or evicts a class by giving each of its users another. Since
shared values are counted once and only moves that pay are kept, the result never costs more.
"""

from __future__ import annotations

from collections.abc import Callable

from egsink._extraction.branching import open_branch
from egsink._extraction.order import conflict
from egsink._extraction.selection import Mark, Selection
from egsink._extraction.timeline import Alternatives
from egsink._extraction.trees import cheapest_trees, take_tree
from egsink._forms import Branch, WhileLoop
from egsink._terms.graph import Choice, Node, Place
from egsink._terms.terms import TUPLE, Role, Tag

MIN_GAIN = 1e-9
MAX_PASSES = 4
WORK_PER_CLASS = 40
MIN_WORK = 100_000
SMALL_CONE = 64
"""How many new classes a move of one value may need."""
MAX_EVICTED_OPERANDS = 24
MAX_REPAIRS = 200

Check = Callable[[Choice], bool]


class Search:
    def __init__(
        self, alternatives: Alternatives, max_size: float, check: Check | None = None
    ) -> None:
        """`check` is asked about the whole program before each move is kept. It is slow."""
        self._selection = Selection(alternatives)
        self._states = alternatives.states
        self._max_size = max_size
        self._check = check
        self._max_work = MIN_WORK + WORK_PER_CLASS * len(alternatives.nodes)
        self._large_cone = len(alternatives.nodes)
        self.moves = 0
        self.out_of_budget = False

    def run(self) -> Choice:
        selection = self._selection
        order = [c for c in reversed(selection.nodes) if self._is_worth_a_visit(c)]
        # Sinking comes first: an if with empty arms would become a select, and nothing could sink.
        for eclass in order:
            if selection.uses[eclass] and selection.choice[eclass].tag in (Tag.IN, Tag.OP):
                self._improve(eclass, only_sinking=True)
        for eclass, nodes in reversed(selection.nodes.items()):
            if nodes[0].arms and nodes[0].arms[0].scope.is_fresh and not selection.uses[eclass]:
                start = selection.mark()
                self._conclude(start, open_branch(selection, eclass))
        for _ in range(MAX_PASSES):
            before = self.moves
            for eclass in order:
                if selection.uses[eclass]:
                    self._improve(eclass)
                    if selection.work > self._max_work:
                        self.out_of_budget = True
                        return selection.live_choice()
            if self.moves == before or selection.work > self._max_work / 4:
                break
            order.reverse()
        return selection.live_choice()

    def unshare(self) -> Choice:
        """After `run`: tries each expression as its cheapest tree, as if nothing were shared.

        No single move leads from a polynomial that shares its powers to Horner's form.
        """
        selection = self._selection
        trees = cheapest_trees(selection)
        for root in reversed(trees):
            if selection.uses[root] and selection.work <= self._max_work:
                start = selection.mark()
                self._conclude(start, take_tree(selection, trees, root) and self._repair(start))
        return selection.live_choice()

    def _is_worth_a_visit(self, eclass: int) -> bool:
        nodes = self._selection.nodes[eclass]
        return len(nodes) > 1 or nodes[0].tag in (Tag.OP, Tag.GAMMA, Tag.BRANCH, Tag.NEST)

    def _improve(self, eclass: int, *, only_sinking: bool = False) -> None:
        selection = self._selection
        is_view = selection.choice[eclass].tag is Tag.IN
        for node in selection.nodes[eclass] if is_view or not only_sinking else ():
            if node is not selection.choice[eclass]:
                start = selection.mark()
                self._conclude(start, self._try_node(node, start))
                if not selection.uses[eclass]:
                    return  # Putting the effects in order removed its users.
        node = selection.choice[eclass]
        if node.tag in (Tag.BRANCH, Tag.NEST) or _is_statement(node):
            if not only_sinking:
                self._try_without_region_op(eclass)
        elif _is_value(node) and self._is_optional(eclass):
            start = selection.mark()
            self._conclude(start, self._try_without_value(eclass, start))

    def _conclude(self, start: Mark, is_complete: bool) -> bool:
        selection = self._selection
        selection.banned.clear()
        pays = is_complete and selection.cost < -MIN_GAIN
        fits = selection.size <= max(self._max_size, start.size)
        if pays and fits and (self._check is None or self._check(selection.live_choice())):
            selection.commit()
            self.moves += 1
            return True
        selection.roll_back(start)
        return False

    def _try_node(self, node: Node, start: Mark) -> bool:
        selection = self._selection
        if not selection.switch([node], SMALL_CONE) or not self._repair(start):
            return False
        if selection.cost >= -MIN_GAIN and node.tag in (Tag.IN, Tag.USE):
            adds_branch = selection.choice[node.operands[0]].tag is Tag.GAMMA
            self._polish(start, only_sharing=not (adds_branch and node.tag is Tag.USE))
        return True

    def _is_optional(self, eclass: int) -> bool:
        """Whether every user has another node."""
        selection = self._selection
        nodes, uses, choice = selection.nodes, selection.uses, selection.choice
        for reader in selection.readers[eclass]:
            owner = reader.owner
            if len(nodes[owner]) == 1 and uses[owner] and choice[owner] is reader:
                return False
        return True

    def _try_without_value(self, eclass: int, start: Mark) -> bool:
        """Copying a cheap op may lose a little but free a costly operand, so those follow."""
        selection = self._selection
        best = None
        pending = [eclass]
        steps = 0
        for value in pending:
            if not selection.uses[value] or not self._is_optional(value):
                continue
            steps += 1
            if steps > MAX_EVICTED_OPERANDS:
                break
            step, operands = selection.mark(), selection.choice[value].children
            copies = [user.owner for user in selection.users(value) if user.tag is Tag.IN]
            if selection.choice[value].tag is Tag.GAMMA:
                # Another result that yields the same would save nothing.
                selection.banned.update(c for c in operands[1:] if selection.uses[c] == 1)
            if self._evict(value, SMALL_CONE, users_only=True) and self._repair(step):
                pending += copies
                if best is None or selection.cost < best.cost:
                    best = selection.mark()
                if selection.cost < -MIN_GAIN:
                    break
                pending += [c for c in operands if selection.choice[c].tag in (Tag.OP, Tag.GET)]
            else:
                selection.roll_back(step)
                selection.banned.discard(value)
        selection.roll_back(best or start)
        return best is not None

    def _try_without_region_op(self, eclass: int) -> None:
        """Its results have to agree on what replaces it, so each option of one of them is tried.

        One more option is that no result stays: their readers in inner scopes take over the op.
        """
        selection = self._selection
        users = selection.users(eclass)
        results = [user.owner for user in users]
        leader = min(users, key=lambda user: len(selection.nodes[user.owner]))
        options: list[Node | None] = [n for n in selection.nodes[leader.owner] if n is not leader]
        if any(map(self._is_read_elsewhere, results)):
            options.append(None)
        best: tuple[float, Node | None] | None = None
        for option in options:
            start = selection.mark()
            if self._replace_region_op(eclass, option, results, start):
                if len(options) == 1:
                    self._conclude(start, True)
                    return
                if selection.cost < (best[0] if best else 0):
                    best = selection.cost, option
            self._conclude(start, False)
        if best is not None:
            start = selection.mark()
            self._conclude(start, self._replace_region_op(eclass, best[1], results, start))

    def _is_read_elsewhere(self, result: int, depth: int = 2) -> bool:
        """Whether an inner scope that reads it, or a result that it becomes, has another way."""
        selection = self._selection
        return any(
            self._is_read_elsewhere(user.owner, depth)
            if user.tag is Tag.GAMMA
            else len(selection.nodes[user.owner]) > 1
            or (depth > 1 and self._is_read_elsewhere(user.owner, depth - 1))
            for user in selection.users(result)
            if user.tag is Tag.IN or (user.tag is Tag.GAMMA and _is_before_test(user.place))
        )

    def _replace_region_op(
        self, eclass: int, first: Node | None, results: list[int], start: Mark
    ) -> bool:
        selection = self._selection
        selection.banned.add(eclass)
        if first is not None:
            if not selection.switch([first], self._large_cone):
                return False
        elif not all(self._evict_if_possible(result) for result in results):
            return False
        if not self._evict(eclass, self._large_cone) or not self._repair(start):
            return False
        self._polish(start, only_sharing=False)
        return True

    def _evict_if_possible(self, result: int) -> bool:
        """A result that has to stay must have another node."""
        selection = self._selection
        step, banned = selection.mark(), set(selection.banned)
        if self._evict(result, self._large_cone):
            return True
        selection.roll_back(step)
        selection.banned = banned
        return len(selection.nodes[result]) > 1

    def _evict(self, eclass: int, allowance: int, *, users_only: bool = False) -> bool:
        """Gives every user another node. A user that has none is evicted in turn."""
        selection = self._selection
        selection.banned.add(eclass)
        pending = [eclass]
        stubborn = 0
        while pending:
            if not selection.uses[pending[-1]]:
                pending.pop()
                continue
            if pending[-1] == selection.root:
                return False
            user = selection.users(pending[-1])[-1]
            others = [node for node in selection.nodes[user.owner] if node is not user]
            if (
                user.owner not in selection.banned
                and others
                and selection.switch(others, allowance)
            ):
                continue
            stubborn += 1
            too_far = len(pending) > MAX_EVICTED_OPERANDS or stubborn > MAX_REPAIRS
            if users_only or too_far or user.tag is Tag.EXIT:
                return False
            selection.banned.add(user.owner)
            pending.append(user.owner)
        return True

    def _conflict_since(self, start: Mark) -> list[int]:
        touched = self._selection.changes[start.changes :]
        return conflict(self._selection, [c for c, _, _ in touched if c in self._states])

    def _repair(self, start: Mark) -> bool:
        """Where a new effect competes with an old one for a state, the old one has to go."""
        for _ in range(MAX_REPAIRS):
            suspects = self._conflict_since(start)
            if not suspects:
                return True
            new = set(self._revived(start))
            old = [suspect for suspect in suspects if suspect not in new]
            if not old or not self._evict(old[0], self._large_cone):
                return False
        return False

    def _revived(self, start: Mark) -> list[int]:
        selection = self._selection
        return [
            c for c, uses, _ in selection.changes[start.changes :] if not uses and selection.uses[c]
        ]

    def _polish(self, start: Mark, *, only_sharing: bool) -> None:
        """New classes were chosen by estimate, and old ones may now share them."""
        selection = self._selection
        revived = self._revived(start)
        trials = [
            reader
            for eclass in revived
            if selection.choice[eclass].tag is Tag.OP
            for reader in selection.readers[eclass]
            if reader.tag is Tag.IN and selection.uses[reader.owner]
        ]
        # A new loop may do the work of several old ones.
        trials += (
            reader
            for eclass in revived
            if (node := selection.choice[eclass]).tag is Tag.NEST
            or (node.kind and node.kind.is_made and node.type == TUPLE)
            for reader in selection.readers[eclass]
        )
        if not only_sharing:
            changes = selection.changes[start.changes :]
            switched = [c for c, _, _ in changes if selection.choice[c].tag is Tag.USE]
            trials += [n for c in dict.fromkeys(revived + switched) for n in selection.nodes[c]]
        for node in trials:
            if selection.uses[node.owner] and selection.choice[node.owner] is not node:
                step = selection.mark()
                is_possible = selection.switch([node], SMALL_CONE)
                if not is_possible or selection.cost >= step.cost or self._conflict_since(step):
                    selection.roll_back(step)


def _is_statement(node: Node) -> bool:
    return node.kind is not None and node.kind.role is Role.STATEMENT


def _is_value(node: Node) -> bool:
    return node.tag is Tag.OP or (node.tag is Tag.GAMMA and node.type >= 0)


def _is_before_test(place: Place | None) -> bool:
    """Whether it is the first region of a while loop, or an arm of a branch in that."""
    while place is not None and isinstance(place.scope.form, Branch):
        place = place.parent
    return place is not None and isinstance(place.scope.form, WhileLoop) and not place.scope.region
