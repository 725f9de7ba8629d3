"""The gradient descent of SNE and t-SNE, with the preparation of its input and starting points."""

import logging
from typing import NamedTuple

import numpy as np

from flyvec.entropy.gradients import Gradient
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.pca import principal_span
from flyvec.numeric.rows import Rows
from flyvec.runtime.progress import Stage

logger = logging.getLogger(__name__)

#: float32 loses the distance between rows whose length is so many times that distance.
_PRECISION = 300


class Method(NamedTuple):
    """A loss, and the settings of its gradient descent."""

    gradient: type[Gradient]
    steps: int
    #: Early exaggeration: the factor on the attraction in the first third of the steps.
    exaggeration: float
    #: The learning rate is the number of points, divided by this and by the exaggeration.
    damping: float
    longest_step: float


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


def descend(points: Array, gradient: Gradient, method: Method, steps: int, stage: Stage) -> Array:
    """Gradient descent with momentum. A coordinate's gain grows until its gradient changes sign."""
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    for step in stage.track(range(steps)):
        exaggeration = method.exaggeration if step < steps // 3 else 1.0
        current = gradient(points, exaggeration)
        gains = np.where(current * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
        rate = len(points) / (method.damping * exaggeration)
        velocity = 0.8 * velocity - rate * gains * current
        velocity = velocity.clip(-method.longest_step, method.longest_step)
        points = points + velocity
    centred: Array = points - points.mean(axis=0)
    return centred
