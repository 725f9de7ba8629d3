"""The loss and gradient of SNE and t-SNE.

The gradient has two terms. Attraction runs over the pairs that have a probability, which are few.
Repulsion comes from the normalisation and runs over all pairs, so Barnes-Hut approximates it.
"""

import numpy as np

from flyvec.entropy.barnes_hut import attract, kernel_sums
from flyvec.entropy.probabilities import Pairs
from flyvec.numeric.arrays import Array, row_blocks
from flyvec.runtime.threads import Pool

#: For so few points, every pair is summed.
_MOST_EXACT = 200


class Gradient:
    """The gradient of a map of `items` points, whose affinities are `pairs`.

    If `gaussian`, the kernel is SNE's `exp(-|v_i - v_j|^2)`, normalised over the j of each i. If
    not, it is t-SNE's `1 / (1 + |v_i - v_j|^2)`, normalised over all pairs.
    """

    def __init__(self, pairs: Pairs, items: int, gaussian: bool, pool: Pool) -> None:
        self._pairs, self._gaussian, self._pool = pairs.symmetrised(items), gaussian, pool
        self._links = self._pairs.offsets(items), self._pairs.second, self._pairs.p

    def __call__(self, points: Array, exaggeration: float) -> Array:
        """The gradient at `points`, with the attraction multiplied by `exaggeration`."""

        def add(rows: slice) -> None:
            attract(points, self._links, self._gaussian, rows.start, pull[rows])

        pull = np.zeros_like(points)
        self._pool.run(add, row_blocks(len(points), 4096))
        return np.asarray(4 * exaggeration * pull + self._repulsion(points)[1])

    def loss(self, points: Array) -> float:
        """The expected loss at `points`."""
        first, second, p = self._pairs
        squares = np.square(points[first] - points[second]).sum(axis=1)
        attractive = float(p @ (squares if self._gaussian else np.log1p(squares)))
        return attractive + self._repulsion(points)[0]

    def _repulsion(self, points: Array) -> tuple[float, Array]:
        """The normalisation's term of the loss, and of its gradient."""
        exact = len(points) <= _MOST_EXACT
        totals, own = kernel_sums(points, np.ones(len(points)), self._gaussian, exact, self._pool)
        if not self._gaussian:
            return float(np.log(totals.sum())), -4 * own / totals.sum()
        # For a point far from all others, the sum underflows, and the tree's is too rough.
        totals = totals + (1e-100 if exact else 1e-2)
        # A point is in its own normaliser, and in those of the others, weighted by their inverse.
        shares = 1 / len(points) / totals
        others = kernel_sums(points, shares, True, exact, self._pool)[1]
        return float(np.log(totals).mean()), -2 * (shares[:, None] * own + others)
