"""Fits a table of times, so that prices match measurements, and scores how it ranks."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import spearmanr

Table = Mapping[str, float]

STEPS = 3
PULL = 0.1
"""The weight of the first table, where a timing has 1. It holds entries that no timing reads."""
OUTLIER = 0.3
"""An error in the logarithm beyond which a timing counts less and less."""
CLEAR = 1.1
"""Only times that differ by more than this factor have a right order."""


class Timed(NamedTuple):
    name: str
    price: Callable[[Table], float]
    nanoseconds: float


class _Watched(dict[str, float]):
    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> float:
        self.read.add(name)
        return super().__getitem__(name)


def parts(timed: Timed, table: Table) -> np.ndarray:
    """What each entry adds to the price. They sum to it, as it scales with the whole table."""
    whole = timed.price(watched := _Watched(table))
    found = dict.fromkeys(table, 0.0)
    for name in watched.read:
        found[name] = (timed.price({**table, name: table[name] * 1.01}) - whole) * 100
    return np.array([*found.values()])


def fit(timings: Sequence[Timed], first: Table) -> dict[str, float]:
    """The price is linear between the points at which a maximum flips, hence the few steps."""
    start = logs = np.log([*first.values()])
    measured, table = np.log([each.nanoseconds for each in timings]), dict(first)

    def errors(new: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        prices = np.maximum(slopes @ np.exp(new), 1e-9)
        return np.concatenate([np.log(prices) - measured, PULL * (new - start)])

    for _ in range(STEPS):
        slopes = np.array([parts(each, table) for each in timings]) / np.exp(logs)
        logs = least_squares(errors, logs, args=(slopes,), loss="soft_l1", f_scale=OUTLIER).x
        table = {name: float(f"{time:.3g}") for name, time in zip(first, np.exp(logs), strict=True)}
    return table


class Ranking(NamedTuple):
    clear: int
    right: int
    """Of the clear pairs. A tie in price is wrong."""
    correlation: float
    """Spearman's, between the predicted and the measured ratios of all pairs."""


def ranking(pairs: Sequence[tuple[Timed, Timed]], table: Table) -> Ranking:
    prices = {each: each.price(table) for each in {each for pair in pairs for each in pair}}
    predicted = np.log([prices[a] / prices[b] for a, b in pairs])
    measured = np.log([a.nanoseconds / b.nanoseconds for a, b in pairs])
    is_clear = np.abs(measured) > np.log(CLEAR)
    right = is_clear & (predicted * measured > 0)
    return Ranking(int(is_clear.sum()), int(right.sum()), spearmanr(predicted, measured).statistic)
