"""SNE (Hinton and Roweis 2002) and t-SNE (van der Maaten and Hinton 2008)."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from flyvec.callbacks import Listeners
from flyvec.entropy import chances
from flyvec.entropy.gradients import GaussianGradient, Gradient, StudentGradient
from flyvec.errors import DataError
from flyvec.numeric.arrays import Array, Floats
from flyvec.numeric.pca import principal_span
from flyvec.numeric.rows import Rows
from flyvec.runtime.checks import real_number, whole_number
from flyvec.runtime.machine import require_memory
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

logger = logging.getLogger(__name__)


class _Method(NamedTuple):
    """A cost, and how to descend it."""

    gradient: type[Gradient]
    steps: int
    #: How much harder neighbours pull in the first third of the steps.
    exaggeration: float
    #: The learning rate is the number of points over this and the exaggeration.
    damping: float
    longest_step: float


class _NeighbourEmbedding:
    """Places the rows of a matrix in 1 to 3 `dimensions`, so that neighbours stay neighbours."""

    #: After `fit`: a point for each row, and the expected cost of that placing.
    embedding_: Floats
    cost_: float

    _method: _Method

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
        self.steps = self._method.steps if steps is None else whole_number("steps", steps)
        self.seed = whole_number("seed", seed, 0)
        self.workers, self.callbacks = workers, tuple(callbacks)

    def fit(self, X: Any, y: object = None) -> Self:
        """`X` has a vector or a hash in each row. Hashes are as far apart as they differ."""
        rows = Rows(X)
        if rows.count < 3:
            raise DataError(f"a map of {rows.count} rows has no neighbourhoods; give at least 3")
        needed = rows.count * (12 * rows.width + 400 * int(min(self.perplexity, rows.count)))
        require_memory(needed, f"a map of {rows.count:,} rows", "take a sample, or narrower rows")
        perplexity = min(self.perplexity, chances.highest_perplexity(rows.count))
        if perplexity < self.perplexity:
            logger.warning("perplexity is lowered to %.1f, as there are so few rows", perplexity)
        stage = Stage(Listeners(self, self.callbacks).report, "mapping", self.steps, "steps")
        vectors = rows[:]
        vectors /= max(float(vectors.max()), -float(vectors.min())) or 1  # No square overflows.
        vectors -= vectors.mean(axis=0)
        with Pool(self.workers) as pool:
            pairs = chances.of_neighbourhoods(vectors, perplexity, pool)
            gradient = self._method.gradient(pairs, rows.count, pool)
            points = self._descend(self._start(vectors), gradient, stage)
            self.cost_ = gradient.cost(points)
        self.embedding_ = points[:, : self.dimensions].astype(np.float32)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        return self.fit(X).embedding_

    def _start(self, vectors: Floats) -> Array:
        """The principal axes, shrunk, with a little noise to part equal rows."""
        rng, points = np.random.default_rng(self.seed), np.zeros((len(vectors), 3))
        axes = vectors @ principal_span(vectors, self.dimensions, rng).T
        points[:, : axes.shape[1]] = 1e-4 * axes / (axes.std() or 1)
        points[:, : self.dimensions] += 1e-6 * rng.standard_normal((len(points), self.dimensions))
        return points

    def _descend(self, points: Array, gradient: Gradient, stage: Stage) -> Array:
        """Momentum, and a gain for each coordinate that grows while it keeps its direction."""
        method = self._method
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        for step in stage.track(range(self.steps)):
            exaggeration = method.exaggeration if step < self.steps // 3 else 1.0
            slope = gradient(points, exaggeration)
            gains = np.where(slope * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
            rate = len(points) / (method.damping * exaggeration)
            velocity = 0.8 * velocity - rate * gains * slope
            velocity = velocity.clip(-method.longest_step, method.longest_step)
            points = points + velocity
        centred: Array = points - points.mean(axis=0)
        return centred


class SNE(_NeighbourEmbedding):
    """f is `-log softmax_j -|v_i - v_j|^2`. Its light tails crowd a map; `TSNE`'s do not.

    >>> SNE(perplexity=2, steps=10).fit_transform(np.eye(8)).shape
    (8, 2)
    """

    _method = _Method(GaussianGradient, steps=400, exaggeration=1, damping=16, longest_step=0.2)


class TSNE(_NeighbourEmbedding):
    """f is `-log` of `1 / (1 + |v_i - v_j|^2)`, normalised over all pairs.

    >>> TSNE(perplexity=2, steps=10).fit_transform(np.eye(8)).shape
    (8, 2)
    """

    _method = _Method(StudentGradient, steps=750, exaggeration=12, damping=4, longest_step=5)
