"""Random code for what a pattern calls `run`: it reads, writes, prints and may divide by zero."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from random import Random

from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import attribute_text, is_scalar, width_of
from egsink._rulecheck.staging.unknowns import MisfitError

Typed = tuple[str, str]
"""A value's name and type."""

_BUFFER = re.compile(r"memref<[?\d]+x(\w+)>")
_ON_INTEGERS = ("addi", "addi", "subi", "muli", "xori", "divui")


class Filler:
    def __init__(self, chance: Random, serial: Iterator[int], visible: Sequence[Typed]) -> None:
        """`visible` has the innermost values first, such as a loop's counter."""
        self.lines: list[str] = []
        self._chance, self._serial, self._visible = chance, serial, visible
        self._scalars = [each for each in visible if is_scalar(each[1])]
        self._buffers = [each for each in visible if _BUFFER.fullmatch(each[1])]

    def statements(self) -> None:
        for _ in range(self._chance.choice([1, 1, 2])):
            if self._chance.random() < 0.2:
                name, type = self._scalar()
                self.lines.append(f"vector.print {name} : {type}")
            else:
                place, element = self._cell()
                self.lines.append(f"memref.store {self.value(element, may_load=True)}, {place}")

    def value(self, type: str, *, may_load: bool) -> str:
        if not is_scalar(type):
            fitting = [name for name, other in self._visible if other == type]
            if not fitting:
                raise MisfitError
            return self._chance.choice(fitting)
        a, b = (self._converted(*self._operand(may_load), type) for _ in range(2))
        name = self._chance.choice(("addf", "subf", "mulf") if type in FORMATS else _ON_INTEGERS)
        return self._add(f"arith.{name} {a}, {b} : {type}")

    def _add(self, text: str) -> str:
        name = f"%c{next(self._serial)}"
        self.lines.append(f"{name} = {text}")
        return name

    def _constant(self, number: int, type: str) -> str:
        return self._add(f"arith.constant {attribute_text(number, type)}")

    def _scalar(self) -> Typed:
        return self._chance.choice(self._scalars[: self._chance.choice([2, 3, len(self._scalars)])])

    def _operand(self, may_load: bool) -> Typed:
        if not may_load or self._chance.random() < 0.5:
            return self._scalar()
        place, element = self._cell()
        return self._add(f"memref.load {place}"), element

    def _cell(self) -> Typed:
        """Neighbouring trips of a loop often touch the same one."""
        buffer, type = self._chance.choice(self._buffers)
        index = self._converted(*self._scalars[0], "index")
        if self._chance.random() < 0.2:
            index = self._constant(self._chance.randrange(2), "index")
        elif self._chance.random() < 0.5:
            index = self._add(f"arith.addi {index}, {self._constant(1, 'index')} : index")
        if self._chance.random() < 0.5:
            index = self._add(f"arith.andi {index}, {self._constant(3, 'index')} : index")
        return f"{buffer}[{index}] : {type}", _BUFFER.sub(r"\1", type)

    def _converted(self, name: str, source: str, target: str) -> str:
        if source == target:
            return name
        if source in FORMATS:
            test = self._add(f"arith.cmpf ogt, {name}, {self._constant(1, source)} : {source}")
            return self._converted(test, "i1", target)
        if target in FORMATS:
            return self._add(
                f"arith.sitofp {self._converted(name, source, 'i32')} : i32 to {target}"
            )
        cast = "extui" if (width_of(source) or 0) < (width_of(target) or 0) else "trunci"
        cast = "index_castui" if "index" in (source, target) else cast
        return self._add(f"arith.{cast} {name} : {source} to {target}")
