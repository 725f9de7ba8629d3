"""The loss and gradient of SNE and t-SNE: exact for a few points, and by Barnes-Hut for more.

The gradient has two terms. Attraction runs over the pairs that have a probability, which are few.
Repulsion comes from the normalisation and runs over all pairs, so it is the one to approximate.
The exact forms take time and memory in the square of the points.
"""

from abc import ABC, abstractmethod

import numpy as np

from flyvec.entropy.barnes_hut import attraction, kernel_sums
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
    """SNE: the kernel `exp(-|v_i - v_j|^2)`, normalised over the j of each i."""

    _gaussian = True

    def exact(self, points: Array) -> tuple[float, Array]:
        loss, in_logits = _cross_entropy(self._pairs, -_squared_distances(points), axis=1)
        return loss, _chain_rule(-in_logits, points)

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        totals, own = kernel_sums(points, np.ones(len(points)), self._gaussian, self._pool)
        totals = totals + 1e-2  # For a point far from all others, the tree's sum is too rough.
        # A point is in its own normaliser, and in those of the others, weighted by their inverse.
        shares = 1 / len(points) / totals
        others = kernel_sums(points, shares, self._gaussian, self._pool)[1]
        return float(np.log(totals).mean()), -2 * (shares[:, None] * own + others)


class StudentGradient(Gradient):
    """t-SNE: the kernel `1 / (1 + |v_i - v_j|^2)`, normalised over all pairs."""

    _gaussian = False

    def exact(self, points: Array) -> tuple[float, Array]:
        denominators = 1 + _squared_distances(points)
        loss, in_logits = _cross_entropy(self._pairs, -np.log(denominators), axis=None)
        return loss, _chain_rule(-in_logits / denominators, points)

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        totals, forces = kernel_sums(points, np.ones(len(points)), self._gaussian, self._pool)
        return float(np.log(totals.sum())), -4 * forces / totals.sum()


def _cross_entropy(pairs: Pairs, logits: Array, axis: int | None) -> tuple[float, Array]:
    """The expected `-log softmax(logits)` along `axis`, and its gradient in the logits."""
    np.fill_diagonal(logits, -np.inf)  # No point is its own neighbour.
    logits -= logits.max(axis=axis, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=axis, keepdims=True))
    p = pairs.matrix(len(logits))
    loss = -float(pairs.p @ logits[pairs.first, pairs.second])
    return loss, np.exp(logits) * p.sum(axis=axis, keepdims=True) - p


def _squared_distances(v: Array) -> Array:
    lengths = (v * v).sum(axis=1)
    squares: Array = lengths[:, None] + lengths - 2 * v @ v.T
    return squares


def _chain_rule(in_squares: Array, v: Array) -> Array:
    """Turn a gradient in the squared distances into the gradient in the points."""
    as_first = in_squares.sum(axis=1)[:, None] * v - in_squares @ v
    as_second = in_squares.sum(axis=0)[:, None] * v - in_squares.T @ v
    gradient: Array = 2 * as_first + 2 * as_second
    return gradient
