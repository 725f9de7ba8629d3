"""Clustering a word's uses into senses, and choosing how many by their stability.

k-means cuts the uses into many small topics. Those are merged while they share the context words
that are related to the target: "daughter" has "married" beside it in every topic, whereas "bank"
has "loan" in some and "shore" in others. All this is done again on resamples of the uses, and
a cluster that they do not find again is no sense (after Hennig 2007).
"""

import itertools
from typing import NamedTuple

import numpy as np

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, unit_length
from flyvec.numeric.kmeans import add_rows, kmeans, nearest
from flyvec.runtime.threads import Pool

_FIRST_CLUSTERS = 40
#: Two clusters are one sense if the sums of their related context words have at least this cosine.
_SAME_SENSE = 0.64
#: A smaller cluster is taken for noise.
_LEAST_SHARE = 0.03
#: The concentration of a sense's von Mises-Fisher distribution: how much a use's cosine with the
#: centroid counts, beside the logarithm of the sense's size.
_CONCENTRATION = 25
#: A resample draws from so many runs of consecutive uses, so that a topic that one stretch of the
#: text dwells on is often missing from it.
_RUNS, _RESAMPLES = 20, 20
#: Just above that of a topic which only one run has.
_LEAST_STABILITY = 0.55
#: A word has several senses only if two have a cosine under `_APART + _SIZE * log(share)`, where
#: the share of uses is the smaller one's. Names and titles give most words a small odd cluster.
_APART, _SIZE = 0.79, 0.15


class Mixture(NamedTuple):
    """The senses' centroids, at unit length, and how many of the vectors each has."""

    centroids: Floats
    sizes: Ints
    concentration: float

    def assign(self, vectors: Floats) -> Ints:
        """The most probable sense of each vector. Zeros go to the largest."""
        scores = self.concentration * (vectors @ self.centroids.T) + np.log(self.sizes)
        senses: Ints = scores.argmax(axis=1)
        return senses


def stable_mixture(
    vectors: Floats, related: Floats, count: int | None, rng: np.random.Generator
) -> tuple[Mixture, Array]:
    """Cluster uses into `count` senses, or into all that are stable, and give each one's stability.

    The uses are in the order of the text. `vectors` are their contexts, and `related` the part of
    each that is related to the target, both at unit length.
    """
    runs = np.array_split(np.arange(len(vectors)), min(_RUNS, len(vectors)))
    # A resample has half of the runs, or more of a word with few uses, whose halves show nothing.
    left_out = max(round(np.clip(len(vectors) / 400, 0.25, 0.5) * len(runs)), 1)
    drawn, resampled = max(len(runs) - left_out, 1), []
    with Pool(1) as pool:
        mixture = _fit(vectors, related, count, rng, pool)
        orders = [rng.permutation(len(runs)) for _ in range(_RESAMPLES // 4)]
        # Each order is turned by quarters, so that every run is left out equally often.
        for order, quarter in itertools.product(orders, range(4)):
            turned = np.roll(order, quarter * len(runs) // 4)
            some = np.concatenate([runs[run] for run in turned[:drawn]])
            resampled.append(_fit(vectors[some], related[some], count, rng, pool).assign(vectors))
    while True:
        labels = mixture.assign(vectors)
        stability = np.mean([_jaccard(labels, len(mixture.sizes), other) for other in resampled], 0)
        if count or len(stability) == 1:
            return mixture, stability
        _, sums, sizes = _totals(related, labels)
        bounds = _APART + _SIZE * np.log(np.minimum.outer(sizes, sizes) / len(labels))
        if stability.min() >= _LEAST_STABILITY and (_cosines(sums, sizes, np.inf) < bounds).any():
            return mixture, stability
        kept = np.arange(len(stability)) != stability.argmin()
        rest = Mixture(mixture.centroids[kept], mixture.sizes[kept], _CONCENTRATION)
        mixture = _refitted(vectors, rest.assign(vectors), _CONCENTRATION)


def _jaccard(labels: Array, clusters: int, others: Array) -> Array:
    """For each cluster of `labels`, its highest Jaccard index with any cluster of `others`."""
    shared = np.zeros((clusters, others.max() + 1))
    np.add.at(shared, (labels, others), 1)
    either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    best: Array = (shared / either.clip(min=1)).max(axis=1)
    return best


def _fit(
    vectors: Floats, related: Floats, count: int | None, rng: np.random.Generator, pool: Pool
) -> Mixture:
    """One clustering of the uses: k-means, merging, and three steps of hard EM."""
    first = min(max(min(_FIRST_CLUSTERS, len(vectors) // 4), 2, 2 * (count or 0)), len(vectors))
    labels = nearest(vectors, kmeans(vectors, first, 10, rng, pool), pool)
    # Given a count, sizes only break ties, or a large sense would swallow its small parts.
    concentration = 1e4 if count else _CONCENTRATION
    mixture = _refitted(vectors, _merged(vectors, related, labels, count), concentration)
    for _ in range(2):
        mixture = _refitted(vectors, mixture.assign(vectors), concentration)
    return mixture


def _refitted(vectors: Floats, labels: Array, concentration: float) -> Mixture:
    _, sums, sizes = _totals(vectors, labels)
    return Mixture(unit_length(sums), sizes, concentration)


def _merged(vectors: Floats, related: Floats, labels: Array, count: int | None) -> Array:
    """Merge the closest two clusters, or dissolve one that is too small, until neither applies."""
    least = max(_LEAST_SHARE * len(vectors), np.clip(len(vectors) / 10, 2, 4))
    while True:
        labels, sums, sizes = _totals(related, labels)
        if len(sizes) <= (count or 1):
            return labels
        cosines = _cosines(sums, sizes, -np.inf)
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        alike = cosines[first, second] >= _SAME_SENSE
        if not alike and sizes.min() < least:
            fits = vectors @ unit_length(_totals(vectors, labels)[1]).T
            fits[:, sizes.argmin()] = -2
            labels = np.where(labels == sizes.argmin(), fits.argmax(axis=1), labels)
        elif alike or count:
            labels[labels == second] = first
        else:
            return labels


def _cosines(sums: Floats, sizes: Ints, diagonal: float) -> Array:
    """The cosines between clusters, given the sums of their unit vectors."""
    products = sums @ sums.T
    # Each vector's product with itself is left out, or small clusters would seem far from all.
    squares = np.maximum(products.diagonal() - sizes, 0.05 * products.diagonal()).clip(min=1e-9)
    cosines: Array = products / np.sqrt(np.outer(squares, squares))
    np.fill_diagonal(cosines, diagonal)
    return cosines


def _totals(vectors: Floats, labels: Array) -> tuple[Ids, Floats, Ints]:
    """The labels renumbered without gaps, and each cluster's sum and size."""
    _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    owners = numbers.astype(np.int32)
    sums = np.zeros((len(sizes), vectors.shape[1]), dtype=np.float32)
    add_rows(vectors, owners, sums)
    return owners, sums, sizes
