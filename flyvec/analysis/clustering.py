"""Clustering context vectors into senses, without being told how many there are.

k-means makes too many clusters. Two are then merged if their centroids are alike, or if many uses
of one have their nearest neighbours in the other: the topics of one sense shade into each other,
and senses do not.
"""

from typing import NamedTuple

import numpy as np

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, unit_length
from flyvec.numeric.kmeans import add_rows, kmeans, nearest
from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.runtime.threads import Pool

_FIRST_CLUSTERS, _NEIGHBOURS = 40, 10
#: Two clusters with at least this `_linkage` are one sense.
_SAME_SENSE = 0.66
#: A smaller cluster is taken for noise.
_LEAST_SHARE = 0.03
#: The concentration of a sense's von Mises-Fisher distribution: how much a use's cosine with the
#: centroid counts, beside the logarithm of the sense's size.
_CONCENTRATION = 25


class Mixture(NamedTuple):
    """The senses' centroids, at unit length, and how many of the vectors each has."""

    centroids: Floats
    sizes: Ints
    concentration: float = _CONCENTRATION

    def assign(self, vectors: Floats) -> Ints:
        """The most probable sense of each vector. Zeros go to the largest."""
        scores = self.concentration * (vectors @ self.centroids.T) + np.log(self.sizes)
        senses: Ints = scores.argmax(axis=1)
        return senses


def fit_mixture(vectors: Floats, count: int | None, rng: np.random.Generator) -> Mixture:
    """Cluster unit vectors into `count` senses, or into as many as they show."""
    labels: Array = np.zeros(len(vectors), dtype=np.int32)
    if len(vectors) > 1:
        with Pool(1) as pool:
            first = max(min(_FIRST_CLUSTERS, len(vectors) // 4), 2, 2 * (count or 0))
            centres = kmeans(vectors, min(first, len(vectors)), 10, rng, pool)
            near, _ = nearest_neighbours(vectors, min(_NEIGHBOURS, len(vectors) // 20 or 1), pool)
            labels = _merged(vectors, nearest(vectors, centres, pool), near, count)
    for _ in range(3):
        labels, sums, sizes = _totals(vectors, labels)
        # Given a count, sizes only break ties, or a large sense would swallow its small parts.
        mixture = Mixture(unit_length(sums), sizes, 1e4 if count else _CONCENTRATION)
        labels = mixture.assign(vectors)
    return mixture


def _merged(vectors: Floats, labels: Array, near: Ids, count: int | None) -> Array:
    """Merge the closest two clusters, or dissolve one that is too small, until neither applies."""
    least = max(_LEAST_SHARE * len(vectors), np.clip(len(vectors) / 10, 2, 4))
    while True:
        labels, sums, sizes = _totals(vectors, labels)
        if len(sizes) <= (count or 1):
            return labels
        linkage = _linkage(sums, sizes, labels, near)
        first, second = np.unravel_index(linkage.argmax(), linkage.shape)
        alike = linkage[first, second] >= _SAME_SENSE
        if not alike and sizes.min() < least:
            cosines = vectors @ unit_length(sums).T
            cosines[:, sizes.argmin()] = -2
            labels = np.where(labels == sizes.argmin(), cosines.argmax(axis=1), labels)
        elif alike or count:
            labels[labels == second] = first
        else:
            return labels


def _totals(vectors: Floats, labels: Array) -> tuple[Ids, Floats, Ints]:
    """The labels renumbered without gaps, and each cluster's sum and size."""
    _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    owners = numbers.astype(np.int32)
    sums = np.zeros((len(sizes), vectors.shape[1]), dtype=np.float32)
    add_rows(vectors, owners, sums)
    return owners, sums, sizes


def _linkage(sums: Floats, sizes: Ints, labels: Ids, near: Ids) -> Array:
    """For each two clusters: their centroids' cosine, plus how much they touch.

    That is the number of nearest-neighbour links between them, over the number inside the smaller.
    """
    products = sums @ sums.T
    # Each vector's product with itself is left out, or small clusters would seem far from all.
    squares = np.maximum(products.diagonal() - sizes, 0.05 * products.diagonal()).clip(min=1e-9)
    links = np.zeros(products.shape)
    np.add.at(links, (labels[:, None], labels[near]), 1)
    links += links.T
    inner = links.diagonal() + 1
    cosines = products / np.sqrt(np.outer(squares, squares))
    linkage: Array = cosines + links / np.minimum.outer(inner, inner)
    np.fill_diagonal(linkage, -np.inf)
    return linkage
