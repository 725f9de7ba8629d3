"""The one top-k. Ties go to the earlier place. `winners` is its compiled form."""

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Ints


def highest(values: Array, k: int) -> NDArray[np.bool_]:
    """Mark the `k` highest of a vector, or of each row; all of them, if there are no more."""
    if not 0 < k < values.shape[-1]:
        return np.full(values.shape, k > 0)
    kth = np.partition(values, -k, axis=-1)[..., -k, None]
    above, tied = values > kth, values == kth
    spare = k - above.sum(axis=-1, keepdims=True)
    marked: NDArray[np.bool_] = above | (tied & (tied.cumsum(axis=-1) <= spare))
    return marked


def ranked(values: Array, k: int) -> Ints:
    """The places of the `k` highest of a vector, the highest first."""
    places = np.flatnonzero(highest(values, k))
    return places[np.argsort(-values[places], kind="stable")]
