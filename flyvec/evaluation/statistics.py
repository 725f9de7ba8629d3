"""Correlations and their uncertainty. SciPy is slow to import, so each function imports it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from flyvec.errors import QueryError
from flyvec.numeric.arrays import Array

_RESAMPLES = 1000


def correlations(first: Array, second: Array) -> tuple[Any, Any]:
    """SciPy's results for Pearson's and Spearman's correlation: a coefficient and a p-value."""
    from scipy import stats

    if np.ptp(first) == 0 or np.ptp(second) == 0:
        raise QueryError(
            "the pairs that the model covers all tie, in their scores or in the model's "
            "similarities, so they have no order; add pairs"
        )
    return stats.pearsonr(first, second), stats.spearmanr(first, second)


def spearman(first: Array, second: Array) -> float:
    """Spearman's rank correlation. NaN if either side is constant."""
    from scipy import stats

    if np.ptp(first) == 0 or np.ptp(second) == 0:  # SciPy would warn.
        return np.nan
    return float(stats.spearmanr(first, second).statistic)


def bootstrap(measure: Callable[..., float], *columns: Array) -> tuple[float, float]:
    """The 95% interval of `measure(*columns)` over resampled rows. Always the same resamples."""
    rng, size = np.random.default_rng(0), len(columns[0])
    draws = (rng.integers(size, size=size) for _ in range(_RESAMPLES))
    values = [measure(*(column[rows] for column in columns)) for rows in draws]
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)
