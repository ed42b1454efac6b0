"""The inputs of one trial. Each is a function of its label, so two programs see the same ones."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from egsink._interpreter.floats import FORMATS, Format
from egsink._interpreter.values import Datum, numbers, width_of
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op

SPLAT = re.compile(r"dense<(true|false|-?[0-9][\w.+-]*)> : .*")


@dataclass(frozen=True, slots=True)
class Landmarks:
    """A function's own constants, near which its branches change direction."""

    integers: tuple[int, ...]
    floats: tuple[float, ...]
    sizes: tuple[int, ...]
    """The static ones of its tensors, which a dynamic one may have to match."""

    @classmethod
    def of(cls, function: Op) -> Landmarks:
        integers, floats, sizes = {0}, {1.0}, set[int]()
        for op in function.walk():
            text = op.get("value") or ""
            if splat := SPLAT.fullmatch(text):
                text = splat[1]
            tensors = (types.shaped(v.type) for v in op.operands if v.type.startswith("tensor<"))
            sizes.update(size for each in tensors if each for size in each.shape or () if size)
            if (integer := attributes.integer(text)) is not None:
                integers.add(integer)
            elif (real := attributes.floating(text)) is not None and real == real:
                floats.add(real)
            integers.update(numbers(op, "cases"))
            if cases := op.get("case_values"):
                integers.update(map(int, attributes.dense_elements(cases) or ()))
        return cls(tuple(sorted(integers)), tuple(sorted(floats)), tuple(sorted(sizes)))


@dataclass(frozen=True, slots=True)
class _Mood:
    """The shares of each kind of value. The rest are small, which keeps most runs defined."""

    near_landmark: float = 0.0
    edge: float = 0.0
    poison: float = 0.0
    extreme: float = 0.0
    """The minimum and -1, which together overflow a division."""


_MOODS = (
    _Mood(),
    _Mood(near_landmark=0.5),
    _Mood(near_landmark=0.2, edge=0.3),
    _Mood(near_landmark=0.2, poison=0.15),
    _Mood(near_landmark=0.85, edge=0.1),
    _Mood(near_landmark=0.15, edge=0.75, poison=0.03),
    _Mood(poison=0.4),
    _Mood(extreme=0.9),
    _Mood(near_landmark=0.2, edge=0.2, extreme=0.4),
)


class Arbitrary:
    def __init__(self, landmarks: Landmarks, seed: int, trial: int, is_round: bool = False) -> None:
        self.landmarks = landmarks
        self.identity = (seed, trial)
        self.mood = _MOODS[trial % len(_MOODS)]
        self.has_round_floats = is_round
        """Every float is a small whole number or a half, so that sums and products are exact."""
        self.was_consulted = False
        """If not, every other trial would go the same way."""

    def source(self, *label: object) -> Random:
        self.was_consulted = True
        return Random(ascii((self.identity, label)))

    def scalar(self, type: str, *label: object) -> Datum:
        source = self.source(*label)
        return None if source.random() < self.mood.poison else self.number(source, type)

    def number(self, source: Random, type: str) -> int | float:
        if type in FORMATS:
            return self._float(source, FORMATS[type])
        width = width_of(type) or 1
        return source.getrandbits(1) if width == 1 else self._integer(source, width) % (1 << width)

    def tensor_shape(self, sizes: Sequence[int | None], *label: object) -> tuple[int, ...]:
        """Most trials have one size for all dynamic dimensions, as code may need them to match."""
        if None not in sizes:
            return tuple(size or 0 for size in sizes)
        common, own = self.source("tensor size"), self.source("tensor sizes", *label)
        roll, choices = common.random(), [common.choice((2, 2, 3, 3, 3, 4, 5, 8, 1, 0))]
        if roll < 0.25:
            choices = [2, 3]
        elif roll < 0.6 and self.landmarks.sizes:
            choices = [common.choice(self.landmarks.sizes) for _ in range(2)]
        return tuple(own.choice(choices) if size is None else size for size in sizes)

    def _integer(self, source: Random, width: int) -> int:
        roll = source.random()
        if roll < self.mood.near_landmark:
            return source.choice(self.landmarks.integers) + source.choice((-1, 0, 0, 1))
        if roll < self.mood.near_landmark + self.mood.edge:
            top, bit = 1 << (width - 1), 1 << source.randrange(width)
            edges = (0, -1, -1, -2, -7, top, top, top - 1, top - 1, top + 1, top - 2, bit, bit - 1)
            return source.choice((*edges, source.getrandbits(width), source.getrandbits(width)))
        if roll >= 1 - self.mood.extreme:
            return source.choice((1 << (width - 1), -1))
        return source.choice((0, 0, 1, 1, 2, 2, 3, 3, 5, 7))

    def _float(self, source: Random, format: Format) -> float:
        if self.has_round_floats:
            sizes = (0, 1, 1, 2, 2, 3) if format.width > 16 else (0, 1, 1, 1, 2)
            halves = (0.5, 0.5, 1.5, 4) if self.identity[1] % 4 == 2 else ()
            return source.choice([*map(float, sizes), *halves]) * source.choice((1.0, -1.0))
        roll = source.random()
        if roll < self.mood.near_landmark:
            landmark = source.choice(self.landmarks.floats)
            return format.round(landmark * source.choice((1, 1, -1, 0.99, 1.01)))
        if roll < self.mood.near_landmark + self.mood.edge:
            anything = format.from_bits(source.getrandbits(format.width))
            edges = (0.0, 0.0, math.inf, math.nan, format.largest, format.from_bits(1), anything)
            return source.choice(edges) * source.choice((1, -1))
        return format.round(source.choice((0.0, 1.0, 2.0, -1.0, source.uniform(-4, 4))))
