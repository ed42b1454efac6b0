"""The values that are tried for a type: all of them if it is small, else those at its edges."""

from __future__ import annotations

import math
from functools import cache
from random import Random

from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import width_of

EXHAUSTIVE_WIDTH = 4


@cache
def numbers_of(type: str) -> tuple[int | float, ...]:
    """Plain ones come first, because the first counterexample is the one that is shown."""
    if format := FORMATS.get(type):
        sizes = [1.0, 2.0, 0.0, 0.5, 3.0, format.round(0.1), format.round(1 / 3), 4096.0]
        sizes += [format.largest, format.from_bits(1), math.inf]
        return (*(size * sign for size in sizes for sign in (1, -1)), math.nan)
    width = width_of(type) or 1
    top = 1 << (width - 1)
    if width <= EXHAUSTIVE_WIDTH:
        chosen = sorted(range(-top, top), key=lambda n: (abs(n), -n))
    else:
        chosen = [0, 1, -1, 2, -2, 3, -3, 4, 5, 7, 8, -8, 10, 16, width - 1, width, 255, 256]
        chosen += [top - 1, -top, 1 - top, top - 2, top >> 1, -top >> 1, 1 << width // 2]
        chosen += [(1 << width // 2) - 1, top // 3]
    return tuple(dict.fromkeys(number % (1 << width) for number in chosen))


def any_number(type: str, chance: Random) -> int | float:
    """With all of its bits drawn, or only the low ones."""
    if format := FORMATS.get(type):
        return format.from_bits(chance.getrandbits(format.width))
    width = width_of(type) or 1
    return chance.getrandbits(chance.choice((width, chance.randint(1, width))))
