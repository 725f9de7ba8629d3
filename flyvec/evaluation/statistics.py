"""Correlations and their uncertainty."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flyvec.numeric.arrays import Array

_RESAMPLES = 1000


class Correlation(NamedTuple):
    """As SciPy gives it: the coefficient, and the two-sided p-value of Student's t."""

    statistic: float
    pvalue: float

    @property
    def correlation(self) -> float:
        return self.statistic

    @classmethod
    def of(cls, coefficient: float, size: int) -> "Correlation":
        if size <= 2 or np.isnan(coefficient):
            return cls(coefficient, np.nan)

        def tail(start: float) -> float:
            # Without correlation, arcsin(r) has a density proportional to cos ** (size - 3).
            angles = np.linspace(start, np.pi / 2, 50_001)
            return float(np.trapezoid(np.cos(angles) ** (size - 3), angles))

        return cls(coefficient, tail(np.arcsin(min(abs(coefficient), 1))) / tail(0))


def pearson(first: Array, second: Array) -> float:
    """NaN if either side is constant."""
    first, second = first - first.mean(), second - second.mean()
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread else np.nan


def spearman(first: Array, second: Array) -> float:
    return pearson(_ranks(first), _ranks(second))


def _ranks(values: Array) -> Array:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (np.cumsum(counts) - (counts - 1) / 2)[places]
    return ranks


def bootstrap(measure: Callable[..., float], *columns: Array) -> tuple[float, float]:
    """The 95% interval of `measure(*columns)` over resampled rows. Always the same resamples."""
    rng, size = np.random.default_rng(0), len(columns[0])
    draws = (rng.integers(size, size=size) for _ in range(_RESAMPLES))
    values = [measure(*(column[rows] for column in columns)) for rows in draws]
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)
