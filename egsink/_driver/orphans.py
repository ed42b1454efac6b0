"""Drops the private functions that the optimizer has left without a use."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from egsink._analysis.references import mentions, mentions_in, texts_of
from egsink._analysis.symbols import symbol
from egsink._dialects import marks
from egsink._dialects.registry import Dialects
from egsink_mlir.ir import Module, Op


class Orphans:
    """Make it before the functions change. One that had no use to begin with stays."""

    def __init__(self, module: Module, dialects: Dialects) -> None:
        self._module = module
        self._dialects = dialects
        self._kept: set[Op] = set()
        self._kept = self.unused()

    def unused(self, code_of: Callable[[Op], Op] = lambda op: op) -> set[Op]:
        """`code_of` gives what an op will become. It is asked only about those that are in use."""
        return {op for ops in self._tables(self._module.ops) for op in self._unused(ops, code_of)}

    def drop(self) -> None:
        unused = self.unused()
        for ops in list(self._tables(self._module.ops)):
            ops[:] = [op for op in ops if op not in unused]

    def _tables(self, ops: list[Op]) -> Iterator[list[Op]]:
        pending = [ops]
        while pending:
            yield (ops := pending.pop())
            holders = filter(self._is_holder, ops)
            pending += (b.ops for op in holders for region in op.regions for b in region.blocks)

    def _unused(self, ops: list[Op], code_of: Callable[[Op], Op]) -> set[Op]:
        private = {symbol(op): op for op in ops if op not in self._kept and self._is_private(op)}
        if not private:
            return set()
        pending = [op for op in ops if private.get(symbol(op)) is not op]
        pending += (private.pop(name) for name in self._named_from_outside & private.keys())
        while pending:
            named = mentions(code_of(pending.pop()))
            pending += (private.pop(name) for name in named if name in private)
        return set(private.values())

    def _is_private(self, op: Op) -> bool:
        is_defined = bool(op.regions and op.regions[0].blocks)
        return is_defined and self._dialects.describe(op).function and marks.is_private(op)

    @cached_property
    def _named_from_outside(self) -> set[str]:
        """By an alias, a table's holder, a path such as `@kernels::@f`, or from another table."""
        texts = [*self._module.aliases.values()]
        for op in self._module.walk():
            is_holder = self._is_holder(op)
            texts += (text for text in texts_of(op) if is_holder or "::" in text)
        named = set(mentions_in(texts))
        # A transform script lies in a module of its own, and names the functions of its payload.
        for ops in self._tables(self._module.ops):
            used = {name for op in ops if not self._is_holder(op) for name in mentions(op)}
            named |= used.difference(map(symbol, ops))
        return named

    def _is_holder(self, op: Op) -> bool:
        return bool(op.regions) and not self._dialects.describe(op).function
