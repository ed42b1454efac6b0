"""Changes a module as much as rounding may, to tell how far each of its results can move."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Any

import jax

from egsink._interpreter.symbols import Symbols
from egsink._jaxlib import errors
from egsink._jaxlib.dtypes import array_type, is_inexact
from egsink._jaxlib.freedoms import Freedoms
from egsink_mlir import attributes, parse, print_module, types
from egsink_mlir.ir import Block, Op, Value

RUN = "tensor<ui32>"

_CONTROL_FLOW = {"stablehlo.while", "stablehlo.case", "stablehlo.if"}
_KINDS: dict[str, errors.Kind] = {
    **dict.fromkeys(("dot", "dot_general", "ragged_dot", "convolution"), "dot"),
    **dict.fromkeys(("cholesky", "triangular_solve", "fft"), "factorization"),
}
_REDUCTIONS = {"reduce", "reduce_window", "scatter", "select_and_scatter"}
_ARITHMETIC = {"add", "subtract", "multiply", "divide"}
_APPROXIMATE = {
    *("exponential", "exponential_minus_one", "log", "log_plus_one", "logistic", "power"),
    *("sine", "cosine", "tan", "tanh", "atan2", "rsqrt", "cbrt", "composite"),
}
"""XLA folds these with other code than it runs. So it does the functions of `chlo`."""


def disturbed(generic: str, freedoms: Freedoms) -> str:
    """The module, whose `main` has one more argument: the number of the run, from 0."""
    module = parse(generic)
    symbols = Symbols(module)
    disturber = _Disturber(symbols, freedoms)
    disturber.run(symbols.definitions["main",])
    module.ops[0].regions[0].blocks[0].ops += disturber.helpers
    return print_module(module, generic=True)


class _Disturber:
    def __init__(self, symbols: Symbols, freedoms: Freedoms) -> None:
        self.helpers: list[Op] = []
        self._symbols, self._freedoms = symbols, freedoms
        self._names: dict[Hashable, str] = {}
        self._functions: list[Op] = []
        self._users: dict[Value, set[str]] = defaultdict(set)
        self._new: dict[Value, Value] = {}
        self._run, self._salt = Value(RUN), 0

    def run(self, main: Op) -> None:
        """Each function that is called from control flow is passed the number of the run."""
        self._functions.append(main)
        for function in self._functions:
            for op in function.walk():
                is_last = function is main and op.name == "func.return"
                for operand in () if is_last else op.operands:
                    self._users[operand].add(op.name)
            self._run, block = Value(RUN), function.regions[0].blocks[0]
            self._visit(block)
            block.arguments.append(self._run)
            _, results = types.function(function.get("function_type") or "") or ((), ())
            inputs = [value.type for value in block.arguments]
            function.properties["function_type"] = types.function_text(inputs, results)
            function.properties.pop("arg_attrs", None)
        for function in self._symbols.paths:
            for block in (b for op in function.walk() for r in op.regions for b in r.blocks):
                self._complete_calls(block)

    def _callee(self, op: Op) -> Op | None:
        return self._symbols.find(op.get("callee") or "", op) if op.name == "func.call" else None

    def _complete_calls(self, block: Block) -> None:
        """Those in a body such as that of a reduce, which can read nothing from outside."""
        for op in list(block.ops):
            callee = self._callee(op)
            inputs = callee.regions[0].blocks[0].arguments if callee in self._functions else []
            if len(op.operands) < len(inputs):
                block.ops.insert(0, zero := _constant(0))
                op.operands += zero.results

    def _visit(self, block: Block) -> None:
        originals, block.ops = block.ops, []
        for op in originals:
            op.operands = [self._new.get(value, value) for value in op.operands]
            for region in op.regions if op.name in _CONTROL_FLOW else ():
                self._visit(region.blocks[0])
            if callee := self._callee(op):
                op.operands.append(self._run)
                self._functions += [callee] * (callee not in self._functions)
            self._emit(op, block)

    def _emit(self, op: Op, block: Block) -> None:
        name = op.name.partition(".")[2]
        operands, results = _floats(op.operands), _floats(op.results)
        kind = self._kind(op) if operands and results else None
        if kind:
            moved = iter(self._apply(block, errors.with_errors, (kind,), operands))
            op.operands = [next(moved) if value in operands else value for value in op.operands]
        block.ops.append(op)
        values = results
        if kind and kind not in ("inexact", "multiply"):
            settings = kind, len(operands)
            values = self._apply(block, errors.with_open_results, settings, results, operands)
        is_rounded = self._freedoms.rounding and name in ("sqrt", "convert")
        if results and (name in _APPROXIMATE or op.name.startswith("chlo.") or is_rounded):
            values = self._apply(block, errors.with_errors, ("inexact",), values)
        if any(self._freedoms) and op.name not in _CONTROL_FLOW:
            free = partial(self._apply, block, errors.with_free_values, (self._freedoms,))
            values = [free([value])[0] for value in values]
        self._new.update(zip(results, values, strict=True))

    def _kind(self, op: Op) -> errors.Kind | None:
        name = op.name.partition(".")[2]
        if name in _REDUCTIONS:
            inside = {each.name for each in op.walk() if _floats(each.results)}
            if "stablehlo.multiply" in inside:
                return "product"
            return "sum" if inside & {"stablehlo.add", "func.call"} else None
        if (op.get("call_target_name") or "").startswith(('"lapack_', '"blas_')):
            return "factorization"
        if name in _ARITHMETIC and self._freedoms.rounding:
            return "inexact"
        if name == "multiply":
            unfused = self._users[op.results[0]] <= {"stablehlo.multiply", "stablehlo.divide"}
            return "multiply" if unfused else "fused multiply"
        return _KINDS.get(name)

    def _apply(
        self,
        block: Block,
        error: Callable[..., Any],
        settings: tuple[Hashable, ...],
        values: Sequence[Value],
        context: Sequence[Value] = (),
    ) -> list[Value]:
        """Calls a function of `errors`, and returns what stands in for `values`."""
        key = error, settings, tuple(value.type for value in (*context, *values))
        if key not in self._names:
            self._names[key] = prefix = f"egsink.{len(self._names)}."
            self.helpers += _renamed(_lowered(*key), prefix)
        self._salt += len(values)
        salt, results = _constant(self._salt), [Value(value.type) for value in values]
        operands = [self._run, *salt.results, *context, *values]
        block.ops += [
            salt,
            Op("func.call", operands, results, {"callee": f"@{self._names[key]}main"}),
        ]
        return results


def _floats(values: Sequence[Value]) -> list[Value]:
    arrays = ((value, array_type(value.type)) for value in values)
    return [value for value, array in arrays if array is not None and is_inexact(array.dtype)]


def _constant(number: int) -> Op:
    return Op("stablehlo.constant", [], [Value(RUN)], {"value": f"dense<{number}> : {RUN}"})


@lru_cache(maxsize=1024)
def _lowered(error: Callable[..., Any], settings: tuple[Any, ...], inputs: tuple[str, ...]) -> str:
    with jax.enable_x64():
        jitted = jax.jit(partial(error, *settings), keep_unused=True)
        module: Any = jitted.lower(*map(array_type, (RUN, RUN, *inputs))).compiler_ir()
    return str(module.operation.get_asm(print_generic_op_form=True))


def _renamed(text: str, prefix: str) -> list[Op]:
    """The module's functions, made private."""
    functions = parse(text).ops[0].regions[0].blocks[0].ops
    for function in functions:
        name = attributes.string(function.properties["sym_name"])
        function.properties |= {"sym_name": f'"{prefix}{name}"', "sym_visibility": '"private"'}
        for op in function.walk():
            if op.name == "func.call":
                op.properties["callee"] = f"@{prefix}{op.properties['callee'][1:]}"
    return functions
