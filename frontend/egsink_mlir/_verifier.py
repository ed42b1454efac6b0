"""Checks dominance, terminators and types. It refuses nothing that mlir-opt accepts."""

from __future__ import annotations

from collections.abc import Iterator

from . import _literals, types
from ._brackets import Fault
from ._dialects import syntax_of
from ._flows import FLOWS, Flow, function_type
from ._forms import type_list
from ._syntax import Syntax
from ._type_rules import may_be_equal
from .dominators import Dominators
from .errors import SourceError
from .ir import Block, Module, Op, Region, Value

_OTHER_FUNCTIONS = ("llvm.func", "gpu.func")
"""Ops without declared syntax whose one block is known to run in order."""

_Task = Iterator["_Task"]
"""Checks something, and yields what must be checked before it goes on."""

_INDEXED = {
    "memref.load": "memref",
    "memref.store": "memref",
    "tensor.extract": "source",
    "tensor.insert": "dest",
}
"""The ops on one element, each with the operand that holds it."""


def verify(root: Module | Op, *, text: str | None = None) -> None:
    """Raises SourceError at the first fault, quoting its line if given the whole file's `text`.

    A declared op that is not isolated may read values from outside itself.
    """
    verifier = _Verifier()
    try:
        verifier.run(root)
    except Fault as fault:
        op = next((op for op in reversed(verifier.path) if op.line), Op("", line=1, column=1))
        lines = (text or "").split("\n", op.line)
        excerpt = lines[op.line - 1].rstrip("\r") if op.line <= len(lines) else ""
        file = root.file if isinstance(root, Module) else "<string>"
        raise SourceError(fault.cause, file, op.line, op.column, excerpt) from None


class _Visit:
    """How far the check has come in one of the regions around the current op."""

    __slots__ = ("block", "depth", "dominators", "index", "is_ordered")

    def __init__(self, region: Region, depth: int) -> None:
        self.depth = depth
        self.dominators = Dominators(region) if len(region.blocks) > 1 else None
        self.block = region.blocks[0]
        self.index = 0
        self.is_ordered = False
        """Whether definitions must dominate the uses in this block."""


class _Verifier:
    def __init__(self) -> None:
        self.path: list[Op] = []
        """The current op and those around it."""
        self._visible: dict[Value, tuple[_Visit, Block, int]] = {}
        self._barrier = 0
        """The depth of the innermost isolated region."""
        self._outside: set[Value] = set()
        self._functions: dict[str, Op] = {}
        """Those of the innermost module, by symbol."""

    def run(self, root: Module | Op) -> None:
        if isinstance(root, Module):
            top = Op("builtin.module", regions=[Region([Block(ops=root.ops)])])
        else:
            top = root
            self._outside = _read_from_outside(root)
        self.path.append(top)
        syntax = syntax_of(top.name)
        if syntax:
            self._check_declared(top, syntax, None)
        tasks = [self._regions(top, syntax)]
        while tasks:
            inner = next(tasks[-1], None)
            if inner is None:
                tasks.pop()
            else:
                tasks.append(inner)

    def _regions(self, op: Op, syntax: Syntax | None) -> _Task:
        barrier, functions = self._barrier, self._functions
        if (syntax and syntax.isolated) or op.name in _OTHER_FUNCTIONS:
            self._barrier = len(self.path)
        # Any unknown op may have a symbol table of its own.
        if syntax is None or op.name == "builtin.module":
            self._functions = _functions_in(op) if syntax else {}
        for region in op.regions:
            if region.blocks:
                yield self._region(region, op, syntax)
        self._barrier, self._functions = barrier, functions

    def _region(self, region: Region, parent: Op, syntax: Syntax | None) -> _Task:
        visit = _Visit(region, len(self.path))
        defined = self._define(region, visit)
        is_strict = visit.dominators is not None or (
            not syntax.unterminated if syntax else parent.name in _OTHER_FUNCTIONS
        )
        targets = set(region.blocks[1:])
        for block in region.blocks:
            if is_strict and not block.ops:
                raise Fault(f"a block of '{parent.name}' is empty, so it has no terminator")
            visit.block = block
            visit.is_ordered = block in visit.dominators.position if visit.dominators else is_strict
            self.path.append(parent)
            for visit.index, op in enumerate(block.ops):
                self.path[-1] = op
                own = syntax_of(op.name)
                for value in op.operands:
                    self._check_use(value)
                if op is block.ops[-1]:
                    _check_last(op, own, is_strict, targets)
                elif op.successors or (own and own.terminator):
                    raise Fault(f"'{op.name}' must be the last op of its block")
                if own:
                    self._check_declared(op, own, parent)
                if op.regions:
                    yield self._regions(op, own)
            self.path.pop()
        for value in defined:
            del self._visible[value]

    def _define(self, region: Region, visit: _Visit) -> list[Value]:
        before = len(self._visible)
        defined = []
        for block in region.blocks:
            for index, values in enumerate(
                [block.arguments, *(op.results for op in block.ops)], -1
            ):
                for value in values:
                    self._visible[value] = visit, block, index
                    defined.append(value)
        if len(self._visible) != before + len(defined):
            raise Fault("a value in this op is defined twice")
        return defined

    def _check_use(self, value: Value) -> None:
        definition = self._visible.get(value)
        if definition is None:
            if self._barrier or value not in self._outside:
                raise Fault(f"{_name(value)} is not defined in a region around this op")
            return
        visit, block, index = definition
        if visit.depth < self._barrier:
            raise Fault(f"{_name(value)} is defined outside the isolated region that reads it")
        if visit.is_ordered and not (
            index < visit.index
            if block is visit.block
            else visit.dominators and visit.dominators.dominates(block, visit.block)
        ):
            raise Fault(f"the definition of {_name(value)} does not dominate this use")

    def _check_declared(self, op: Op, syntax: Syntax, parent: Op | None) -> None:
        groups = syntax.split(op)
        for property in syntax.required:
            text = op.get(property.name)
            if text is None or not property.kind.allows(text):
                raise Fault(f"'{op.name}' needs a valid '{property.name}'")
        for group, declared, actual in syntax.surprises(groups):
            # Shapes that differ may still be compatible.
            if "<" not in declared or "<" not in actual:
                raise Fault(f"'{group}' of '{op.name}' must have type {declared}, not {actual}")
        if op.name in _INDEXED:
            _check_indices(op, groups)
        if flows := FLOWS.get(op.name):
            for flow in flows(op, groups, parent):
                _check_flow(op, flow)
        elif op.name == "func.call" and (callee := self._functions.get(op.get("callee") or "")):
            inputs, results = function_type(callee)
            _check_flow(op, Flow("the callee", inputs, op.operands))
            _check_flow(op, Flow("the callee's result", results, op.results))


def _check_last(op: Op, syntax: Syntax | None, is_strict: bool, targets: set[Block]) -> None:
    if is_strict and syntax and not syntax.terminator:
        raise Fault(f"the block ends with '{op.name}', which is not a terminator")
    if not targets.issuperset(op.successors):
        raise Fault(f"'{op.name}' branches to an entry block, or out of its region")


def _check_indices(op: Op, groups: dict[str, list[Value]]) -> None:
    (whole,), count = groups[_INDEXED[op.name]], len(groups["indices"])
    found = types.shaped(whole.type)
    if found and found.shape is not None and len(found.shape) != count:
        raise Fault(f"'{op.name}' needs one index for each dimension of {whole.type}, not {count}")


def _check_flow(op: Op, flow: Flow) -> None:
    receiver, wanted, given = flow
    if len(wanted) != len(given) or not all(map(may_be_equal, wanted, (v.type for v in given))):
        raise Fault(
            f"'{op.name}' has ({type_list(given)}), but {receiver} needs ({', '.join(wanted)})"
        )


def _name(value: Value) -> str:
    return f"%{value.name}" if value.name else f"a value of type {value.type}"


def _functions_in(module: Op) -> dict[str, Op]:
    ops = (op for region in module.regions for block in region.blocks for op in block.ops)
    functions = {}
    for op in ops:
        name = op.get("sym_name")
        if op.name == "func.func" and name and name.startswith('"'):
            functions[_literals.symbol("@" + name)] = op
    return functions


def _read_from_outside(root: Op) -> set[Value]:
    syntax = syntax_of(root.name)
    if syntax is None or syntax.isolated:
        return set()
    values = {value for op in root.walk() for value in op.operands}
    for op in root.walk():
        values.difference_update(op.results, *(b.arguments for r in op.regions for b in r.blocks))
    return values
