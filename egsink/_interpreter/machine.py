"""Runs the functions of a module."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

from egsink._dialects.registry import Dialects
from egsink._interpreter.affine import meaning_of_affine_op
from egsink._interpreter.code import Call, Code, Driver, Registers, Segment
from egsink._interpreter.compiler import compile_function
from egsink._interpreter.declared import meant
from egsink._interpreter.faults import Fault, Halted, TooLong, Undefined, Unsupported
from egsink._interpreter.fingerprint import blocks_of, outer_uses
from egsink._interpreter.layouts import layout_of
from egsink._interpreter.memory import View
from egsink._interpreter.memref_ops import allocation, meaning_of_memref_op
from egsink._interpreter.nests import driver_of
from egsink._interpreter.plain import is_plain, require_plain
from egsink._interpreter.scalars import Meaning, meaning_of
from egsink._interpreter.symbols import Symbols, has_body
from egsink._interpreter.tensors.context import MAX_ELEMENTS
from egsink._interpreter.tensors.kernels import Kernel, kernel_of
from egsink._interpreter.tensors.meanings import driver_on_tensors, meaning_on_tensors
from egsink._interpreter.tensors.tensor import is_array
from egsink._interpreter.values import (
    Datum,
    is_scalar,
    parse_scalar,
    printed,
    width_of,
)
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Module, Op, Value
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH, index_widths

MAX_CALL_DEPTH = 200_000
_PUNCTUATION = {"newline": "\n", "comma": ", ", "open": "( ", "close": " )", "no_punctuation": ""}


class Machine:
    """Compiles each function on its first call, and keeps the globals between calls."""

    def __init__(
        self,
        module: Module,
        write: Callable[[str], object] = lambda _: None,
        dialects: Dialects | None = None,
    ) -> None:
        self.write = write
        self.dialects = dialects or Dialects()
        self.symbols = Symbols(module)
        widths = index_widths(module)
        self._index_widths = {
            op: width
            for owner, width in widths.items()
            if width != DEFAULT_INDEX_WIDTH
            for region in owner.regions
            for block in region.blocks
            for op in block.ops
        } | widths
        self.compiled: dict[Op, Code] = {}
        self.globals: dict[Op, View] = {}
        self.steps = 0
        """How many ops the last call ran."""
        self.max_elements = MAX_ELEMENTS
        """A tensor type with more has no values here."""
        self._tensor_work = self._max_tensor_work = 0
        self._bulk_entries: Counter[Block] = Counter()
        self.live_allocas = 0
        self.peak_allocas = 0

    def call(self, function: Op, arguments: Sequence[Datum], max_steps: int) -> list[Datum]:
        """The function's results. Raises a Fault that names the op at which the run stopped."""
        callers: list[tuple[Call, Registers]] = []
        segment, registers = self._start(function, arguments)
        fuel, step = max_steps, None
        self._tensor_work, self._max_tensor_work = 0, max_steps
        self.live_allocas = self.peak_allocas = 0
        try:
            while True:
                segment.entries += 1
                fuel -= segment.weight
                for step in segment.steps:
                    step(registers)
                step = None
                if fuel < 0:
                    raise TooLong(f"still running after {max_steps} ops")
                following = segment.exit(registers)
                if following is not None:
                    segment = following
                    continue
                passed = [registers[number] for number in segment.passed]
                if segment.call:
                    if len(callers) >= MAX_CALL_DEPTH:
                        raise TooLong(f"calls are nested {MAX_CALL_DEPTH} deep")
                    callers.append((segment.call, registers))
                    segment, registers = self._start(segment.call.callee, passed)
                elif callers:
                    call, registers = callers.pop()
                    for number, value in zip(call.results, passed, strict=True):
                        registers[number] = value
                    segment = call.continuation
                else:
                    return passed
        except Fault as fault:
            fault.op = segment.ops[segment.steps.index(step)] if step else segment.exit_op
            raise
        finally:
            self.steps = max_steps - fuel

    def block_counts(self) -> dict[Op, dict[Block, int]]:
        """For each function that ran, how often its blocks were entered."""
        return {
            function: {block: start.entries for block, start in code.blocks.items()}
            | {b: self._bulk_entries[b] for b in blocks_of(function) if b in self._bulk_entries}
            for function, code in self.compiled.items()
        }

    def _start(self, function: Op, arguments: Sequence[Datum]) -> tuple[Segment, Registers]:
        if function not in self.compiled:
            self.compiled[function] = compile_function(function, self)
        code = self.compiled[function]
        registers = code.registers.copy()
        registers[: len(arguments)] = arguments
        return code.entry, registers

    def index_width(self, op: Op) -> int:
        return self._index_widths.get(op, DEFAULT_INDEX_WIDTH)

    def callee(self, op: Op) -> Op | None:
        if op.name in ("func.call", "llvm.call"):
            symbol = op.get("callee") if is_plain(op) else None
        else:
            entry = self.dialects.entry(op.name)
            is_call = (
                entry and entry.callee and not op.regions and self.dialects.describe(op).callee
            )
            symbol = op.get(entry.callee or "") if entry and is_call else None
        function = self.symbols.find(symbol, op) if symbol else None
        if function is None or not has_body(function):
            return None
        # A variadic callee is passed more values than it has arguments.
        fits = len(function.regions[0].blocks[0].arguments) == len(op.operands)
        return function if fits else None

    def driver(self, op: Op) -> Driver | None:
        if not is_plain(op) or self.tensor_meaning(op):
            return None
        return driver_of(op, self.index_width(op)) or driver_on_tensors(
            op, self, self.index_width(op)
        )

    def holds(self, type: str) -> bool:
        return is_array(type, self.max_elements)

    def kernel(self, op: Op, index_width: int) -> Kernel | None:
        op = meant(op, self.dialects)
        return kernel_of(op, index_width, self.charge) if is_plain(op) else None

    def charge(self, work: int) -> None:
        self._tensor_work += work
        if self._tensor_work > self._max_tensor_work:
            raise TooLong(f"the work on tensors is that of over {self._max_tensor_work} ops")

    def count_entries(self, block: Block, entries: int) -> None:
        self._bulk_entries[block] += entries

    def tensor_meaning(self, op: Op) -> Meaning | None:
        """It applies to `outer_uses(op)`."""
        width = self.index_width(op)
        if meaning := meaning_on_tensors(op, self, width):
            return meaning
        twin = meant(op, self.dialects)
        return None if twin is op else meaning_on_tensors(twin, self, width)

    def undefined_value(self, type: str) -> Datum:
        """What an op such as `llvm.mlir.undef` gives: any value, but not poison."""
        return parse_scalar("0", type)

    def meaning(self, op: Op) -> tuple[Meaning, Sequence[Value]]:
        if meaning := self.known_meaning(op):
            return meaning, op.operands
        if meaning := self.tensor_meaning(op):
            return meaning, outer_uses(op)
        require_plain(meant(op, self.dialects))
        if op.name == "func.call":
            raise Unsupported(f"a call to {op.get('callee')}, which has no body")
        types = dict.fromkeys(value.type for value in (*op.operands, *op.results))
        raise Unsupported(f"{op.name} on {', '.join(types)}" if types else op.name)

    def known_meaning(self, op: Op) -> Meaning | None:
        entry, index_width, user = self.dialects.entry(op.name), self.index_width(op), op
        if entry and entry.undef and len(op.results) == 1 and is_scalar(op.results[0].type):
            return Meaning(lambda *_: self.undefined_value(user.results[0].type))
        op = meant(op, self.dialects)
        if not is_plain(op):
            return None
        match op.name:
            case "ub.poison":
                return Meaning(lambda: None)
            case "cf.assert":
                return _assertion(op)
            case "vector.print":
                return self._printing(op)
            case "memref.alloca":
                return Meaning(allocation(op, "stack", index_width), sees_poison=True)
            case "memref.get_global":
                definition = self.symbols.find(op.get("name") or "", user)
                return Meaning(lambda: self.global_view(definition)) if definition else None
        if op.name.startswith("memref."):
            return meaning_of_memref_op(op, index_width)
        if op.name.startswith("affine."):
            return meaning_of_affine_op(op, index_width)
        return meaning_of(op, index_width)

    def global_view(self, definition: Op) -> View:
        if definition not in self.globals:
            layout = layout_of(definition.get("type") or "")
            sizes = [size or 0 for size in layout.shape]
            view = layout.allocate(sizes, "constant" if definition.get("constant") else "global")
            initial = definition.get("initial_value") or "unit"
            if initial != "unit":
                values = _dense_values(initial, layout.element, self.index_width(definition))
                view.buffer.cells.background = lambda position: values[position % len(values)]
            self.globals[definition] = view
        return self.globals[definition]

    def _printing(self, op: Op) -> Meaning | None:
        if not all(is_scalar(value.type) for value in op.operands):
            return None
        if literal := op.get("stringLiteral"):
            return Meaning(lambda: self.write(attributes.string(literal) or ""))
        ending = _PUNCTUATION[re.findall(r"\w+", op.get("punctuation") or "newline")[-1]]
        if not op.operands:
            return Meaning(lambda: self.write(ending))
        type = op.operands[0].type
        return Meaning(lambda value: self.write(printed(value, type) + ending), sees_poison=True)


def _assertion(op: Op) -> Meaning:
    def check(holds: int | None) -> None:
        if holds is None:
            raise Undefined("assertion on poison")
        if not holds:
            raise Halted(f"assertion failed: {op.get('msg')}")

    return Meaning(check, sees_poison=True)


@lru_cache(maxsize=64)
def _dense_values(attribute: str, element: str, index_width: int) -> list[Datum]:
    """The elements of a `dense<...>`, or just one if it is a splat."""
    values = attributes.dense_elements(attribute)
    if values is None or not is_scalar(element):
        raise Unsupported(f"the initial value {attribute[:40]}")
    width = width_of(element, index_width)
    return [value if width is None else int(value) % (1 << width) for value in values]
