"""The functions of one symbol table: which calls are seen through, and the callees of fences."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import count

from egsink._analysis.identity import captured_values
from egsink._analysis.symbols import SymbolTable
from egsink._base.functions import function_of
from egsink._dialects import marks
from egsink._dialects.registry import Dialects
from egsink._forms import body
from egsink_mlir.ir import Block, Op, Value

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
            if (
                is_block
                and _is_bare(function)
                and not marks.is_replaceable(function)
                and above <= MAX_DEPTH
            ):
                calls = (op for op in function.walk() if "callee" in op.properties and _is_bare(op))
                inner = [
                    each for each in map(self.callee, calls) if each and each.regions[0].blocks
                ]
                depths = [self._depth(each, above + 1) for each in inner]
                self._depths[function] = 1 + max(depths, default=0)
        return self._depths[function]

    def fence(self, value: Value) -> Op:
        """A call to the identity."""
        if value.type not in self._identities:
            argument = Value(value.type)
            self._identities[value.type] = self._define([argument], [], [argument])
        return _call(self._identities[value.type], value, [Value(value.type)], _NOT_INLINED)

    def one_kernel(self, loop: Op, constants: Mapping[Value, Op]) -> list[Op]:
        """A call to a function that holds the loop, and has copies of the constants in its regions.

        XLA dies if that function has a parameter that it does not read. So it has one, a tuple
        with the loop's first values, without which XLA cannot know what the loop gives.
        """
        from egsink._emission.ops import copy_op

        captured, results = captured_values(loop), loop.results
        passed = [*loop.operands, *(value for value in captured if value not in constants)]
        packed = Value(f"tuple<{', '.join(value.type for value in passed)}>")
        argument = Value(packed.type)
        ops = [
            Op(
                "stablehlo.get_tuple_element",
                [argument],
                [Value(value.type)],
                {"index": f"{k} : i32"},
            )
            for k, value in enumerate(passed)
        ]
        ops += (copy_op(constants[value]) for value in captured if value in constants)
        outer = [*passed, *(value for value in captured if value in constants)]
        inner = {value: op.results[0] for value, op in zip(outer, ops, strict=True)}
        for op in loop.walk():
            op.operands = [inner.get(value, value) for value in op.operands]
        loop.operands = [op.results[0] for op in ops[: len(loop.operands)]]
        loop.results = [Value(result.type) for result in results]
        name = self._define([argument], [*ops, loop], loop.results)
        call = _call(name, packed, results, f"{_NOT_INLINED}, {_ONE_KERNEL}")
        return [Op("stablehlo.tuple", passed, [packed]), call]

    def _define(self, arguments: list[Value], ops: list[Op], results: list[Value]) -> str:
        names = (f"fence_{number}" for number in count(len(self.added)))
        taken = {each.get("sym_name") for each in self.added}
        name = next(n for n in names if f"@{n}" not in self.table.symbols and f'"{n}"' not in taken)
        function = function_of(name, arguments, ops, results)
        function.properties["sym_visibility"] = '"private"'
        self.added.append(function)
        return f"@{name}"


def _is_bare(op: Op) -> bool:
    """Whether a call or function says nothing that inlining would lose."""
    listed = (op.properties.get(key, "") for key in ("arg_attrs", "res_attrs"))
    has_more = op.attributes or any(_IDLE_ATTRIBUTES.sub("", text) for text in listed)
    return not has_more and not marks.forbids_inlining(op)


def _call(name: str, operand: Value, results: list[Value], marked: str) -> Op:
    attributes = {"mhlo.frontend_attributes": f"{{{marked}}}"}
    return Op("func.call", [operand], results, {"callee": name}, attributes)
