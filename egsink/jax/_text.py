"""A module as text for the optimizer, without what is bulky or changes from run to run."""

from __future__ import annotations

import math
import re
from typing import Any

from jax.extend.mlir import ir
from jax.interpreters import mlir

MOST_ELEMENTS_IN_TEXT = 1024
_MOST_ELEMENTS_SHOWN = 16

# MLIR appends a number to a resource's name if the context already has that name.
_CONSTANT = re.compile(r"dense_resource<egsink_constant_(\d+)_\w*>")
_REAL_POSITION = re.compile(r'^(#loc\d* = loc\()("(?:[^"\\]|\\.)*":\d+:[\d :to]+)\)$', re.M)
POSITION_FILE = "egsink_position"
_POSITION = re.compile(rf'"{POSITION_FILE}":(\d+):0')


class ModuleText:
    """Generic form with locations, where numbers stand for large constants and source positions.

    So the text is short, and stays the same when weights change or a script's lines move.
    """

    def __init__(self, module: Any, *, keep_constants: bool = False) -> None:
        self._context = module.context
        self._constants: list[Any] = []
        self._positions: list[str] = []
        """As MLIR writes them: `"env.py":88:4 to :20`."""
        operation = module.operation if keep_constants else self._without_constants(module)
        text = operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
        if self._constants:
            text = _CONSTANT.sub(lambda found: _placeholder(int(found[1])), text)
        self.text: str = _REAL_POSITION.sub(self._number_position, text)

    def restore(self, text: str) -> Any:
        """The module for a text that was derived from ours. It may copy or drop any op."""
        located = _POSITION.sub(lambda found: self._positions[int(found[1])], text)
        module = ir.Module.parse(located, self._context)
        for op in _large_constants(module.operation) if self._constants else ():
            if found := _CONSTANT.search(_briefly(op)):
                real = self._constants[int(found[1])].clone(ip=ir.InsertionPoint(op))
                op.result.replace_all_uses_with(real.result)
                op.erase()
        return module

    def file_and_line(self, position: int) -> tuple[str, int]:
        quoted, _, numbers = self._positions[position].rpartition('":')
        file = ir.StringAttr(ir.Attribute.parse(f'{quoted}"', self._context))
        return file.value_bytes.decode(errors="replace"), int(numbers.partition(":")[0])

    def _without_constants(self, module: Any) -> Any:
        if not _large_constants(module.operation):
            return module.operation
        copy = module.operation.clone(ip=False)  # A clone shares the data.
        for op in _large_constants(copy.operation):
            if "__elided__" in _briefly(op):
                placeholder = f"{_placeholder(len(self._constants))} : {op.result.type}"
                # The whole op, since the bindings cannot read a value of complex numbers.
                self._constants.append(op.clone(ip=False))
                op.attributes["value"] = ir.Attribute.parse(placeholder, self._context)
        return copy

    def _number_position(self, found: re.Match[str]) -> str:
        self._positions.append(found[2])
        return f'{found[1]}"{POSITION_FILE}":{len(self._positions) - 1}:0)'


def shown(text: str) -> str:
    """The text of a `ModuleText` as JAX would print it, without locations and long constants."""
    module = ir.Module.parse(text, mlir.make_ir_context())
    return str(module.operation.get_asm(large_elements_limit=_MOST_ELEMENTS_SHOWN))


def _placeholder(number: int) -> str:
    return f"dense_resource<egsink_constant_{number}_>"


def _briefly(op: Any) -> str:
    """With the data elided, unless all its elements are equal."""
    alone = op.clone(ip=False)  # In its place, printing would go through the whole function.
    return str(alone.get_asm(large_elements_limit=MOST_ELEMENTS_IN_TEXT))


def _large_constants(operation: Any) -> list[Any]:
    found = []

    def step(op: Any) -> Any:
        is_constant = op.name == "stablehlo.constant"
        if is_constant and math.prod(op.result.type.shape) > MOST_ELEMENTS_IN_TEXT:
            found.append(op)
        return ir.WalkResult.ADVANCE

    operation.walk(step)
    return found
