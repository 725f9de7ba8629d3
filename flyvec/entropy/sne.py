"""SNE (Hinton and Roweis 2002) and t-SNE (van der Maaten and Hinton 2008)."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from bitarray import bitarray

from flyvec.arrays import Array, Floats
from flyvec.callbacks import Listeners
from flyvec.checks import real_number, whole_number
from flyvec.entropy import chances, costs
from flyvec.entropy.costs import Pairs
from flyvec.entropy.forces import pulls, pushes
from flyvec.errors import DataError
from flyvec.hashers.neighbours import principal_axes
from flyvec.hashers.rows import Rows
from flyvec.machine import require_memory
from flyvec.progress import Stage
from flyvec.threads import Pool

logger = logging.getLogger(__name__)

_MOST_EXACT = 200


class _NeighbourEmbedding(ABC):
    """Places the rows of a matrix in 1 to 3 `dimensions`, so that neighbours stay neighbours."""

    #: After `fit`: a point for each row, and the expected cost of that placing.
    embedding_: Floats
    cost_: float

    _gaussian: bool
    _default_steps: int
    #: How much harder neighbours pull in the first third of the steps, and the longest step.
    _exaggeration: float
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
        self.steps = self._default_steps if steps is None else whole_number("steps", steps)
        self.seed = whole_number("seed", seed, 0)
        self.workers, self.callbacks = workers, tuple(callbacks)

    @abstractmethod
    def _exact(self, pairs: Pairs, points: Array) -> tuple[float, Array]:
        """The cost and its gradient, by their definition."""

    @abstractmethod
    def _repulsion(self, points: Array, pool: Pool) -> tuple[float, Array]:
        """The part of both that the normalisation makes, by the tree."""

    def fit(self, X: Any, y: object = None) -> Self:
        """`X` has a vector or a hash in each row. Hashes are as far apart as they differ."""
        if isinstance(X, list | tuple) and X and isinstance(X[0], bitarray):
            X = [bits.tolist() for bits in X]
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
            gradient = _Gradient(self, pairs, rows.count, pool)
            points = self._descend(self._start(vectors), gradient, stage)
            self.cost_ = gradient.cost(points)
        self.embedding_ = points[:, : self.dimensions].astype(np.float32)
        return self

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        return self.fit(X).embedding_

    def _start(self, vectors: Floats) -> Array:
        """The principal axes, shrunk, with a little noise to part equal rows."""
        rng, points = np.random.default_rng(self.seed), np.zeros((len(vectors), 3))
        axes = vectors @ principal_axes(vectors, self.dimensions, rng).T
        points[:, : axes.shape[1]] = 1e-4 * axes / (axes.std() or 1)
        points[:, : self.dimensions] += 1e-6 * rng.standard_normal((len(points), self.dimensions))
        return points

    def _descend(self, points: Array, gradient: "_Gradient", stage: Stage) -> Array:
        """Momentum, and a gain for each coordinate that grows while it keeps its direction."""
        velocity, gains = np.zeros_like(points), np.ones_like(points)
        for step in stage.track(range(self.steps)):
            exaggeration = self._exaggeration if step < self.steps // 3 else 1.0
            slope = gradient(points, exaggeration)
            gains = np.where(slope * velocity < 0, gains + 0.2, gains * 0.8).clip(0.01)
            rate = len(points) / (16 if self._gaussian else 4 * exaggeration)
            velocity = 0.8 * velocity - rate * gains * slope
            points = points + velocity.clip(-self._longest_step, self._longest_step, out=velocity)
        centred: Array = points - points.mean(axis=0)
        return centred


class _Gradient:
    """Exact for a few points, and otherwise sparse pulls less the tree's pushes."""

    def __init__(self, method: _NeighbourEmbedding, pairs: Pairs, items: int, pool: Pool) -> None:
        self._method, self._pairs, self._pool = method, pairs, pool
        self._both = pairs.both_ways(items)
        self._starts = self._both.starts(items)

    def __call__(self, points: Array, exaggeration: float) -> Array:
        method = self._method
        pull = 4 * pulls(self._both, self._starts, points, method._gaussian, self._pool)
        if len(points) <= _MOST_EXACT:
            push = method._exact(self._pairs, points)[1] - pull
        else:
            push = method._repulsion(points, self._pool)[1]
        gradient: Array = exaggeration * pull + push
        return gradient

    def cost(self, points: Array) -> float:
        method, (first, second, p) = self._method, self._pairs
        if len(points) <= _MOST_EXACT:
            return method._exact(self._pairs, points)[0]
        squares = np.square(points[first] - points[second]).sum(axis=1)
        attraction = float(p @ (squares if method._gaussian else np.log1p(squares)))
        return attraction + method._repulsion(points, self._pool)[0]


class SNE(_NeighbourEmbedding):
    """f is `-log softmax_j -|v_i - v_j|^2`. Its light tails crowd a map; `TSNE`'s do not.

    >>> SNE(perplexity=2, steps=10).fit_transform(np.eye(8)).shape
    (8, 2)
    """

    _gaussian, _default_steps, _exaggeration, _longest_step = True, 400, 1.0, 0.2

    def _exact(self, pairs: Pairs, points: Array) -> tuple[float, Array]:
        return costs.softmax_of_distances(pairs, points)

    def _repulsion(self, points: Array, pool: Pool) -> tuple[float, Array]:
        totals, own = pushes(points, np.ones(len(points)), True, pool)
        totals = totals + 1e-2  # For a point far from all others, the tree's sum is too rough.
        shares = 1 / len(points) / totals
        others = pushes(points, shares, True, pool)[1]
        return float(np.log(totals).mean()), -2 * (shares[:, None] * own + others)


class TSNE(_NeighbourEmbedding):
    """f is `-log` of `1 / (1 + |v_i - v_j|^2)`, normalised over all pairs.

    >>> TSNE(perplexity=2, steps=10).fit_transform(np.eye(8)).shape
    (8, 2)
    """

    _gaussian, _default_steps, _exaggeration, _longest_step = False, 750, 12.0, 5.0

    def _exact(self, pairs: Pairs, points: Array) -> tuple[float, Array]:
        return costs.student(pairs, points)

    def _repulsion(self, points: Array, pool: Pool) -> tuple[float, Array]:
        totals, forces = pushes(points, np.ones(len(points)), False, pool)
        return float(np.log(totals.sum())), -4 * forces / totals.sum()
