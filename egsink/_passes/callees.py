"""The functions of one symbol table: which calls are seen through, and the callees of fences."""

from __future__ import annotations

import re
from itertools import count

from egsink._analysis.identity import captured_values
from egsink._analysis.symbols import SymbolTable
from egsink._dialects import marks
from egsink._dialects.registry import Dialects
from egsink._forms import body
from egsink_mlir import types
from egsink_mlir.ir import Block, Op, Region, Value

_IDLE_ATTRIBUTES = re.compile(r'jax\.\w+(?: = (?:"(?:[^"\\]|\\.)*"|true|false))?|[\[\]{}, ]')
"""What JAX says of arguments and results for its own use."""
_NOT_INLINED = 'inlineable = "false"'
_ONE_KERNEL = 'xla_cpu_small_call = "true"'
MAX_DEPTH = 60
"""Of calls. Deeper ones stay calls."""


class Callees:
    def __init__(self, table: SymbolTable, dialects: Dialects) -> None:
        self.table, self._dialects = table, dialects
        self._depths: dict[Op, float] = {}
        self._identities: dict[str, str] = {}
        self.added: list[Op] = []

    def callee(self, call: Op) -> Op | None:
        return self.table.symbols.get(self._dialects.describe(call).callee or "")

    def inlined(self, op: Op) -> Block | None:
        """XLA inlines such a call too, so seeing through it changes nothing."""
        entry = self._dialects.entry(op.name)
        if entry is None or entry.callee is None or not _is_bare(op):
            return None
        callee = self.callee(op)
        return body(callee) if callee and self._depth(callee, 0) <= MAX_DEPTH else None

    def _depth(self, function: Op, above: int) -> float:
        """Of the calls in it. It is infinite for a function that cannot be inlined."""
        if function not in self._depths:
            self._depths[function] = float("inf")
            is_block = len(function.regions) == 1 and len(function.regions[0].blocks) == 1
            if is_block and _is_bare(function) and not marks.is_replaceable(function) and above <= MAX_DEPTH:
                calls = (op for op in function.walk() if "callee" in op.properties and _is_bare(op))
                inner = [each for each in map(self.callee, calls) if each and each.regions[0].blocks]
                depths = [self._depth(each, above + 1) for each in inner]
                self._depths[function] = 1 + max(depths, default=0)
        return self._depths[function]

    def outline(self, op: Op | None, operands: list[Value], is_one_kernel: bool) -> Op:
        """A call that XLA does not inline: to a function that holds the op, or to the identity."""
        if op is None:
            (type,) = (value.type for value in operands)
            if type not in self._identities:
                self._identities[type] = self._define([argument := Value(type)], [], [argument])
            return _call(self._identities[type], operands, [Value(type)], None, _NOT_INLINED)
        operands, results = list(dict.fromkeys(op.operands + captured_values(op))), op.results
        arguments = {value: Value(value.type) for value in operands}
        for inner in op.walk():
            inner.operands = [arguments.get(value, value) for value in inner.operands]
        op.results = [Value(result.type) for result in results]
        name = self._define([*arguments.values()], [op], op.results)
        marked = f"{_NOT_INLINED}, {_ONE_KERNEL}" if is_one_kernel else _NOT_INLINED
        return _call(name, operands, results, op.location, marked)

    def _define(self, arguments: list[Value], ops: list[Op], results: list[Value]) -> str:
        names = (f"fence_{number}" for number in count(len(self.added)))
        taken = {each.get("sym_name") for each in self.added}
        name = next(n for n in names if f"@{n}" not in self.table.symbols and f'"{n}"' not in taken)
        type = types.function_text([v.type for v in arguments], [v.type for v in results])
        properties = {"function_type": type, "sym_name": f'"{name}"', "sym_visibility": '"private"'}
        block = Block(arguments, [*ops, Op("func.return", [*results])])
        self.added.append(Op("func.func", properties=properties, regions=[Region([block])]))
        return f"@{name}"


def _is_bare(op: Op) -> bool:
    """Whether a call or function says nothing that inlining would lose."""
    listed = (op.properties.get(key, "") for key in ("arg_attrs", "res_attrs"))
    has_more = op.attributes or any(_IDLE_ATTRIBUTES.sub("", text) for text in listed)
    return not has_more and not marks.forbids_inlining(op)


def _call(name: str, operands: list[Value], results: list[Value], location: str | None, marked: str) -> Op:
    attributes = {"mhlo.frontend_attributes": f"{{{marked}}}"}
    return Op("func.call", operands, results, {"callee": name}, attributes, location=location)
