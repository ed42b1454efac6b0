"""An interpreter that leaves to XLA the StableHLO ops that it lacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from egsink._interpreter.faults import Unsupported
from egsink._interpreter.fingerprint import outer_uses
from egsink._interpreter.machine import Machine
from egsink._interpreter.scalars import Meaning
from egsink._jaxlib.installed import ADVICE, has_jax
from egsink_mlir.ir import Op, Value

DIALECTS = ("stablehlo.", "chlo.")
_ANNOTATIONS = ("sdy.sharding_constraint", "sdy.reshard")


class MachineWithXla(Machine):
    def is_foreign(self, op: Op) -> bool:
        if not op.name.startswith(DIALECTS) or not op.results:
            return False
        return not (self.dialects.describe(op).form or self.tensor_meaning(op))

    def meaning(self, op: Op) -> tuple[Meaning, Sequence[Value]]:
        if op.name in _ANNOTATIONS:
            return Meaning(lambda value: value, sees_poison=True), op.operands
        if not self.is_foreign(op):
            return super().meaning(op)
        if not has_jax():
            raise Unsupported(f"{op.name} without JAX; {ADVICE}")
        from egsink._jaxlib.single_ops import SingleOp

        captured = dict.fromkeys(outer_uses(op)[len(op.operands) :])
        if not captured.keys() <= self._constants.keys():
            raise Unsupported(f"{op.name}, whose region reads a value from outside")
        constants = [replace(self._constants[value], location=None) for value in captured]
        return Meaning(SingleOp(op, self.symbols, constants), sees_poison=True), op.operands

    @cached_property
    def _constants(self) -> dict[Value, Op]:
        ops = (op for function in self.symbols.paths for op in function.walk())
        return {op.results[0]: op for op in ops if op.name == "stablehlo.constant"}
