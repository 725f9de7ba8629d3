"""SNE (Hinton and Roweis 2002) and t-SNE (van der Maaten and Hinton 2008)."""

import logging
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from flyvec.callbacks import Listeners
from flyvec.entropy import probabilities
from flyvec.entropy.gradients import Gradient
from flyvec.entropy.starting import standardised, starting_points
from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.rows import Rows
from flyvec.runtime.checks import real_number, whole_number
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

logger = logging.getLogger(__name__)


class _NeighbourEmbedding:
    """What SNE and t-SNE share: the affinities, the starting points and the gradient descent."""

    embedding_: Floats
    cost_: float

    _gaussian: bool
    _steps: int
    #: Early exaggeration: the factor on the attraction in the first third of the steps.
    _exaggeration: float
    #: The learning rate is the number of points, divided by this and by the exaggeration.
    _damping: float
    _longest_step: float

    def __init__(
        self,
        dimensions: int = 2,
        *,
        perplexity: float = 30,
        steps: int | None = None,
        seed: int = 1,
        workers: int | None = None,
        callbacks: Iterable[object] = (),
    ) -> None:
        self.dimensions = whole_number("dimensions", dimensions, most=3)
        self.perplexity = real_number("perplexity", perplexity, 1)
        self.steps = self._steps if steps is None else whole_number("steps", steps)
        self.seed = whole_number("seed", seed, 0)
        self.workers, self.callbacks = workers, tuple(callbacks)

    def fit(self, X: Any, y: object = None) -> Self:
        """Find a point for each row, and keep them in `embedding_`.

        Args:
            X: A dense or sparse matrix, or a list of hashes. Distances are Euclidean.
            y: Ignored, as by scikit-learn's `TSNE`.

        Returns:
            This object.

        Raises:
            DataError: If `X` has fewer than 3 rows, or is not a matrix of finite float32 numbers.
            SettingsError: If the map would not fit in memory.
        """
        rows = Rows(X)
        if rows.count < 3:
            raise DataError(f"a map of {rows.count} rows has no neighbourhoods; give at least 3")
        needed = rows.count * (12 * rows.width + 400 * int(min(self.perplexity, rows.count)))
        require_memory(needed, f"a map of {rows.count:,} rows", "take a sample, or narrower rows")
        perplexity = min(self.perplexity, probabilities.highest_perplexity(rows.count))
        if perplexity < self.perplexity:
            logger.warning("perplexity is lowered to %.1f, as there are so few rows", perplexity)
        vectors = standardised(rows)
        with Pool(self.workers) as pool:
            pairs = probabilities.of_neighbourhoods(vectors, perplexity, pool)
            gradient = Gradient(pairs, rows.count, self._gaussian, pool)
            start = starting_points(vectors, self.dimensions, self.seed)
            points = self._descend(start, gradient)
            self.cost_ = gradient.loss(points)
        self.embedding_ = points[:, : self.dimensions].astype(np.float32)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """Find a point for each row, and return them.

        Args:
            X: A dense or sparse matrix, or a list of hashes. Distances are Euclidean.
            y: Ignored, as by scikit-learn's `TSNE`.

        Returns:
            A matrix with a row for each row of `X`, and `dimensions` columns.

        Raises:
            DataError: If `X` has fewer than 3 rows, or is not a matrix of finite float32 numbers.
            SettingsError: If the map would not fit in memory.
        """
        return self.fit(X).embedding_

    def _descend(self, points: Array, gradient: Gradient) -> Array:
        """Gradient descent with momentum. A coordinate's gain grows until its gradient turns."""
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        stage = Stage(Listeners(self, self.callbacks).report, "mapping", self.steps, "steps")
        for step in stage.track(range(self.steps)):
            exaggeration = self._exaggeration if step < self.steps // 3 else 1.0
            current = gradient(points, exaggeration)
            gains = np.where(current * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
            rate = len(points) / (self._damping * exaggeration)
            velocity = 0.8 * velocity - rate * gains * current
            velocity = velocity.clip(-self._longest_step, self._longest_step)
            points = points + velocity
        return np.asarray(points - points.mean(axis=0))


class SNE(_NeighbourEmbedding):
    """Stochastic neighbour embedding: a map of a matrix's rows that keeps neighbours together.

    The loss of a pair is `-log softmax_j(-|v_i - v_j|^2)`. This Gaussian has light tails, which
    crowd clusters together, so `TSNE` usually draws the better map.

    Args:
        dimensions: The coordinates of a point, from 1 to 3.
        perplexity: About how many neighbours of each row count. It is lowered, with a warning, to
            a third of the rows.
        steps: The steps of gradient descent. The default is 400.
        seed: Seeds the starting points.
        workers: How many threads to use. The default is all cores. The result is the same.
        callbacks: Objects whose `on_progress` hears of each step.

    Attributes:
        embedding_: After `fit`, a point for each row.
        cost_: After `fit`, the expected loss of these points.

    Raises:
        SettingsError: If an argument is out of range.

    >>> SNE(perplexity=2, steps=10).fit_transform(np.eye(8)).shape
    (8, 2)
    """

    _gaussian, _steps, _exaggeration, _damping, _longest_step = True, 400, 1, 16, 0.2


class TSNE(_NeighbourEmbedding):
    """t-SNE: a map of a matrix's rows that keeps neighbours together, and clusters apart.

    The loss of a pair is `-log` of `1 / (1 + |v_i - v_j|^2)`, normalised over all pairs.

    Args:
        dimensions: The coordinates of a point, from 1 to 3.
        perplexity: About how many neighbours of each row count. It is lowered, with a warning, to
            a third of the rows.
        steps: The steps of gradient descent. The default is 750.
        seed: Seeds the starting points.
        workers: How many threads to use. The default is all cores. The result is the same.
        callbacks: Objects whose `on_progress` hears of each step.

    Attributes:
        embedding_: After `fit`, a point for each row.
        cost_: After `fit`, the expected loss of these points.

    Raises:
        SettingsError: If an argument is out of range.

    >>> TSNE(perplexity=2, steps=10).fit_transform(np.eye(8)).shape
    (8, 2)
    """

    _gaussian, _steps, _exaggeration, _damping, _longest_step = False, 750, 12, 4, 5
