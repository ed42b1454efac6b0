"""Affine maps and sets as functions, and the affine ops that have no regions."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence

from egsink._forms import signed
from egsink._interpreter.faults import Undefined, Unsupported
from egsink._interpreter.memory import usable
from egsink._interpreter.scalars import Meaning
from egsink._interpreter.values import Datum
from egsink_mlir.ir import Op

_TOKEN = re.compile(r"[\w$.]+|[<>=]=|\S")
_DIVISIONS = ("mod", "floordiv", "ceildiv")
_OPERATORS: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "==": (1, operator.eq),
    ">=": (1, operator.ge),
    "<=": (1, operator.le),
    "+": (2, operator.add),
    "-": (2, operator.sub),
    "*": (3, operator.mul),
    "mod": (3, operator.mod),
    "floordiv": (3, operator.floordiv),
    "ceildiv": (3, lambda a, b: -(-a // b)),
    "negate": (4, operator.sub),
}
"""Each with its precedence. `-x` is read as `0 negate x`."""


class AffineMap:
    """A map, or a set, whose results are then 1 for each constraint that holds."""

    def __init__(self, text: str | None, index_width: int) -> None:
        text = text or ""
        parts = re.fullmatch(r"affine_(?:map|set)<(.*?)(?:->|:)\s*\((.*)\)\s*>", text, re.DOTALL)
        if parts is None:
            raise Unsupported(f"the affine map or set {text}")
        self.inputs: list[str] = re.findall(r"[\w$.]+", parts[1])
        self._width, self._mask = index_width, (1 << index_width) - 1
        self._postfix = _to_postfix(_TOKEN.findall(parts[2]))
        self._results = [result.strip() for result in parts[2].split(",") if result.strip()]

    def bare_results(self) -> list[int | None]:
        """For each result, the position of the input that it is, if it is nothing more."""
        return [self.inputs.index(text) if text in self.inputs else None for text in self._results]

    def __call__(self, operands: Sequence[Datum]) -> list[int] | None:
        """The signed results, or None if an operand is poison."""
        if None in operands:
            return None
        return self._evaluate(operands, lambda whole: signed(whole & self._mask, self._width))

    def unwrapped(self, operands: Sequence[Datum]) -> list[Datum]:
        """The results for arrays of loop counters, which are too small to wrap."""
        return self._evaluate(operands, lambda whole: whole)

    def _evaluate(self, operands: Sequence[Datum], wrap: Callable[[Datum], Datum]) -> list[Datum]:
        stack: list[Datum] = []
        for token in self._postfix:
            if token in _OPERATORS:
                right = stack.pop()
                if token in _DIVISIONS and right <= 0:
                    raise Undefined(f"affine {token} by {right}")
                stack.append(wrap(_OPERATORS[token][1](stack.pop(), right)))
            elif token in self.inputs:
                stack.append(wrap(operands[self.inputs.index(token)]))
            else:
                stack.append(int(token))
        return stack

    def indices(self, operands: Sequence[Datum]) -> list[int]:
        results = self(operands)
        if results is None:
            raise Undefined("an index is poison")
        return [result & self._mask for result in results]

    def pick(self, choose: Callable[[list[int]], int], operands: Sequence[Datum]) -> int | None:
        results = self(operands)
        return None if results is None else choose(results) & self._mask


def _to_postfix(tokens: list[str]) -> list[str]:
    postfix: list[str] = []
    waiting = ["("]
    previous = "("
    for token in [*tokens, ")"]:
        if token == "-" and (previous in "(," or previous in _OPERATORS):
            postfix.append("0")
            waiting.append("negate")
        elif token == "(":
            waiting.append(token)
        elif token in _OPERATORS or token in ",)":
            precedence = _OPERATORS[token][0] if token in _OPERATORS else 0
            while waiting[-1] != "(" and _OPERATORS[waiting[-1]][0] >= precedence:
                postfix.append(waiting.pop())
            if token == ")":
                waiting.pop()
            elif token != ",":
                waiting.append(token)
        else:
            postfix.append(token)
        previous = token
    return postfix


def meaning_of_affine_op(op: Op, index_width: int) -> Meaning | None:
    name = op.name.removeprefix("affine.")
    if name not in ("apply", "min", "max", "load", "store"):
        return None
    map = AffineMap(op.get("map"), index_width)
    if name == "load":
        return Meaning(lambda view, *at: usable(view).load(map.indices(at)), True)
    if name == "store":
        return Meaning(lambda value, view, *at: usable(view).store(map.indices(at), value), True)
    return Meaning(lambda *operands: map.pick(max if name == "max" else min, operands))
