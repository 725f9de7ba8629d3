"""The expected cost `sum p(i, j) f(v_i, v_j)` and its exact gradient, for each f.

These are the definitions. The softmax ones cost n squared, so large inputs use approximations,
which the tests hold against them.
"""

from typing import NamedTuple

import numpy as np

from flyvec.numeric.arrays import Array


class Pairs(NamedTuple):
    """p: item `second[n]` follows item `first[n]` with the chance `p[n]`. The chances sum to 1."""

    first: Array
    second: Array
    p: Array

    @classmethod
    def summed(cls, first: Array, second: Array, weights: Array, items: int) -> "Pairs":
        """Distinct pairs, in the order of `first`, with chances in proportion to `weights`."""
        cells, places = np.unique(first.astype(np.int64) * items + second, return_inverse=True)
        p = np.bincount(places, weights)
        return cls((cells // items).astype(np.int32), (cells % items).astype(np.int32), p / p.sum())

    def both_ways(self, items: int) -> "Pairs":
        """`(p(i, j) + p(j, i)) / 2`."""
        ends = np.append(self.first, self.second), np.append(self.second, self.first)
        return Pairs.summed(*ends, np.tile(self.p, 2), items)

    def starts(self, items: int) -> Array:
        """Where each item's pairs begin, if they are in the order of `first`."""
        return np.searchsorted(self.first, np.arange(items + 1))

    def matrix(self, items: int) -> Array:
        matrix = np.zeros((items, items))
        np.add.at(matrix, (self.first, self.second), self.p)
        return matrix


def walking(pairs: Pairs, v: Array) -> tuple[float, Array]:
    """f = |v_i| + |v_i - v_j|: from the entrance to one shelf, and on to the next."""
    cost, gradient = 0.0, np.zeros_like(v)
    for start in (None, pairs.second):
        legs = v[pairs.first] - (0 if start is None else v[start])
        lengths = np.linalg.norm(legs, axis=1)
        cost += float(pairs.p @ lengths)
        pulls = legs * (pairs.p / lengths.clip(min=1e-300))[:, None]
        np.add.at(gradient, pairs.first, pulls)
        if start is not None:
            np.subtract.at(gradient, start, pulls)
    return cost, gradient


def softmax_of_products(pairs: Pairs, v: Array, u: Array | None = None) -> tuple[float, Array]:
    """f = -log softmax_j <v_i, u_j>. With two tables, the gradient has v's rows and then u's.

    With one (`u` is None), it serves as both, and no item is its own neighbour.
    """
    other = v if u is None else u
    cost, slopes = _cross_entropy(pairs, v @ other.T, axis=1, one_table=u is None)
    return cost, _joined(slopes @ other, slopes.T @ v, u)


def softmax_of_distances(pairs: Pairs, v: Array, u: Array | None = None) -> tuple[float, Array]:
    """f = -log softmax_j -|v_i - u_j|^2, for one table or two as above. With one, this is SNE."""
    other = v if u is None else u
    cost, slopes = _cross_entropy(pairs, -_squares(v, other), axis=1, one_table=u is None)
    return cost, _joined(*_through_squares(-slopes, v, other), u)


def student(pairs: Pairs, v: Array) -> tuple[float, Array]:
    """f = -log of 1 / (1 + |v_i - v_j|^2), normalised over all pairs: t-SNE."""
    spread = 1 + _squares(v, v)
    cost, slopes = _cross_entropy(pairs, -np.log(spread), axis=None, one_table=True)
    return cost, _joined(*_through_squares(-slopes / spread, v, v), None)


def _cross_entropy(
    pairs: Pairs, scores: Array, axis: int | None, one_table: bool
) -> tuple[float, Array]:
    """The expected `-log softmax(scores)` along `axis`, and its slope in each score."""
    if one_table:
        np.fill_diagonal(scores, -np.inf)
    scores -= scores.max(axis=axis, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=axis, keepdims=True))
    p = pairs.matrix(len(scores))
    cost = -float(pairs.p @ scores[pairs.first, pairs.second])
    return cost, np.exp(scores) * p.sum(axis=axis, keepdims=True) - p


def _squares(v: Array, u: Array) -> Array:
    squares: Array = (v * v).sum(axis=1)[:, None] + (u * u).sum(axis=1) - 2 * v @ u.T
    return squares


def _through_squares(slopes: Array, v: Array, u: Array) -> tuple[Array, Array]:
    """From the slopes in the squared distances to the gradients in `v` and in `u`."""
    in_v = slopes.sum(axis=1)[:, None] * v - slopes @ u
    return 2 * in_v, 2 * (slopes.sum(axis=0)[:, None] * u - slopes.T @ v)


def _joined(in_v: Array, in_u: Array, u: Array | None) -> Array:
    return in_v + in_u if u is None else np.vstack([in_v, in_u])
