"""The exact expected loss `sum p(i, j) f(v_i, v_j)` of each method, with its gradient in v.

SNE's and t-SNE's take time and memory in the square of the points, so they serve only small maps.
The tests hold the approximations for large ones against them.
"""

import numpy as np

from flyvec.entropy.probabilities import Pairs
from flyvec.numeric.arrays import Array


def walking_loss(pairs: Pairs, v: Array) -> float:
    """The mean of `|v_i| + |v_i - v_j|`: a walk from the origin to item i, and on to item j."""
    legs = v[pairs.first], v[pairs.first] - v[pairs.second]
    return sum(float(pairs.p @ np.linalg.norm(leg, axis=1)) for leg in legs)


def sne_loss(pairs: Pairs, v: Array) -> tuple[float, Array]:
    """Cross-entropy of p with `exp(-|v_i - v_j|^2)`, normalised over the j of each i."""
    loss, in_logits = _cross_entropy(pairs, -_squared_distances(v), axis=1)
    return loss, _chain_rule(-in_logits, v)


def tsne_loss(pairs: Pairs, v: Array) -> tuple[float, Array]:
    """Cross-entropy of p with `1 / (1 + |v_i - v_j|^2)`, normalised over all pairs."""
    denominators = 1 + _squared_distances(v)
    loss, in_logits = _cross_entropy(pairs, -np.log(denominators), axis=None)
    return loss, _chain_rule(-in_logits / denominators, v)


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
