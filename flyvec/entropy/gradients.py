"""The loss and gradient of SNE and t-SNE: exact for a few points, and by Barnes-Hut for more.

The gradient has two terms. Attraction runs over the pairs that have a probability, which are few.
Repulsion comes from the normalisation and runs over all pairs, so it is the one to approximate.
"""

from abc import ABC, abstractmethod

import numpy as np

from flyvec.entropy.barnes_hut import attraction, kernel_sums
from flyvec.entropy.losses import sne_loss, tsne_loss
from flyvec.entropy.probabilities import Pairs
from flyvec.numeric.arrays import Array
from flyvec.runtime.threads import Pool

_MOST_EXACT = 200


class Gradient(ABC):
    """The gradient of a map of `items` points, whose affinities are `pairs`."""

    _gaussian: bool

    def __init__(self, pairs: Pairs, items: int, pool: Pool) -> None:
        self._pairs, self._pool = pairs, pool
        self._symmetric = pairs.symmetrised(items)
        self._offsets = self._symmetric.offsets(items)

    @abstractmethod
    def exact(self, points: Array) -> tuple[float, Array]:
        """The loss and its gradient, by their definition."""

    @abstractmethod
    def _repulsion(self, points: Array) -> tuple[float, Array]:
        """The normalisation's term of the loss and of its gradient, by Barnes-Hut."""

    def __call__(self, points: Array, exaggeration: float) -> Array:
        """The gradient at `points`, with the attraction multiplied by `exaggeration`."""
        pull = 4 * attraction(self._symmetric, self._offsets, points, self._gaussian, self._pool)
        if len(points) <= _MOST_EXACT:
            push = self.exact(points)[1] - pull
        else:
            push = self._repulsion(points)[1]
        gradient: Array = exaggeration * pull + push
        return gradient

    def loss(self, points: Array) -> float:
        """The expected loss at `points`."""
        if len(points) <= _MOST_EXACT:
            return self.exact(points)[0]
        first, second, p = self._pairs
        squares = np.square(points[first] - points[second]).sum(axis=1)
        attractive = float(p @ (squares if self._gaussian else np.log1p(squares)))
        return attractive + self._repulsion(points)[0]


class GaussianGradient(Gradient):
    """SNE: a Gaussian kernel, normalised for each point."""

    _gaussian = True

    def exact(self, points: Array) -> tuple[float, Array]:
        return sne_loss(self._pairs, points)

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        totals, own = kernel_sums(points, np.ones(len(points)), self._gaussian, self._pool)
        totals = totals + 1e-2  # For a point far from all others, the tree's sum is too rough.
        # A point is in its own normaliser, and in those of the others, weighted by their inverse.
        shares = 1 / len(points) / totals
        others = kernel_sums(points, shares, self._gaussian, self._pool)[1]
        return float(np.log(totals).mean()), -2 * (shares[:, None] * own + others)


class StudentGradient(Gradient):
    """t-SNE: Student's t kernel, normalised over all pairs."""

    _gaussian = False

    def exact(self, points: Array) -> tuple[float, Array]:
        return tsne_loss(self._pairs, points)

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        totals, forces = kernel_sums(points, np.ones(len(points)), self._gaussian, self._pool)
        return float(np.log(totals.sum())), -4 * forces / totals.sum()
