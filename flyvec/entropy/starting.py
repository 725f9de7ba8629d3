"""Where SNE and t-SNE start: their input at a safe scale, and the first points."""

import logging

import numpy as np

from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.pca import principal_span
from flyvec.numeric.rows import Rows

logger = logging.getLogger(__name__)

#: float32 loses the distance between rows whose length is so many times that distance.
_PRECISION = 300


def standardised(rows: Rows) -> Floats:
    """The rows, centred, at a scale at which float32 holds their differences and squares."""
    vectors = rows[:]
    peak = max(float(vectors.max()), -float(vectors.min()))
    vectors /= max(peak, 1e-30)
    if peak < 1e-30 or np.ptp(vectors, axis=0).max() < 1 / _PRECISION:
        shifted = rows.exact(slice(None)).astype(np.float64)
        shifted -= shifted[0]
        vectors[:] = shifted / (np.abs(shifted).max() or 1)
    half = len(vectors) // 2
    gaps = np.abs(vectors[:half] - vectors[-half:]).max(axis=1)
    vectors -= vectors.mean(axis=0)
    sizes = np.abs(vectors).max(axis=1)
    if gaps.any() and np.median(sizes) > _PRECISION * np.median(gaps[gaps > 0]):
        logger.warning(
            "row %d lies so far from the rest that their distances are lost in rounding; "
            "remove it, or scale the columns",
            sizes.argmax(),
        )
    return vectors


def starting_points(vectors: Floats, dimensions: int, seed: int) -> Array:
    """Starting points by PCA, scaled down, with a little noise so that equal rows can split."""
    rng, points = np.random.default_rng(seed), np.zeros((len(vectors), 3))
    components = vectors @ principal_span(vectors, dimensions, rng).T
    points[:, : components.shape[1]] = 1e-4 * components / (components.std() or 1)
    points[:, :dimensions] += 1e-6 * rng.standard_normal((len(points), dimensions))
    return points
