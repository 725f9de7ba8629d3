"""A map's cost and gradient: exact for a few points, and else sparse pulls less a tree's pushes."""

from abc import ABC, abstractmethod

import numpy as np

from flyvec.entropy import costs
from flyvec.entropy.costs import Pairs
from flyvec.entropy.forces import pulls, pushes
from flyvec.numeric.arrays import Array
from flyvec.runtime.threads import Pool

_MOST_EXACT = 200


class Gradient(ABC):
    """For the chances `pairs` among so many `items`."""

    _gaussian: bool

    def __init__(self, pairs: Pairs, items: int, pool: Pool) -> None:
        self._pairs, self._pool = pairs, pool
        self._both = pairs.both_ways(items)
        self._starts = self._both.starts(items)

    @abstractmethod
    def exact(self, points: Array) -> tuple[float, Array]:
        """The cost and its gradient, by their definition."""

    @abstractmethod
    def _repulsion(self, points: Array) -> tuple[float, Array]:
        """The part of both that the normalisation makes, by the tree."""

    def __call__(self, points: Array, exaggeration: float) -> Array:
        """The gradient, with the neighbours' pull multiplied by `exaggeration`."""
        pull = 4 * pulls(self._both, self._starts, points, self._gaussian, self._pool)
        if len(points) <= _MOST_EXACT:
            push = self.exact(points)[1] - pull
        else:
            push = self._repulsion(points)[1]
        gradient: Array = exaggeration * pull + push
        return gradient

    def cost(self, points: Array) -> float:
        if len(points) <= _MOST_EXACT:
            return self.exact(points)[0]
        first, second, p = self._pairs
        squares = np.square(points[first] - points[second]).sum(axis=1)
        attraction = float(p @ (squares if self._gaussian else np.log1p(squares)))
        return attraction + self._repulsion(points)[0]


class GaussianGradient(Gradient):
    """SNE's."""

    _gaussian = True

    def exact(self, points: Array) -> tuple[float, Array]:
        return costs.softmax_of_distances(self._pairs, points)

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        totals, own = pushes(points, np.ones(len(points)), self._gaussian, self._pool)
        totals = totals + 1e-2  # For a point far from all others, the tree's sum is too rough.
        shares = 1 / len(points) / totals
        others = pushes(points, shares, self._gaussian, self._pool)[1]
        return float(np.log(totals).mean()), -2 * (shares[:, None] * own + others)


class StudentGradient(Gradient):
    """t-SNE's."""

    _gaussian = False

    def exact(self, points: Array) -> tuple[float, Array]:
        return costs.student(self._pairs, points)

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        totals, forces = pushes(points, np.ones(len(points)), self._gaussian, self._pool)
        return float(np.log(totals.sum())), -4 * forces / totals.sum()
