"""Clusters of words, which are the columns of the co-occurrence tables."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flyvec.embedding.anchors import ANCHORS
from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.table import MOST_CLUSTERS
from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.kmeans import add_rows, first_centres, lloyd_steps
from flyvec.runtime.threads import Pool

#: The unit-length vectors of the words at some rows.
Vectors = Callable[[Array], Floats]


class Grouping(NamedTuple):
    """A way to cluster words: into `size` clusters, of which the first `single` hold one word."""

    size: int
    single: int = 0
    #: k-means sees this many of the most frequent words, for so many steps.
    sample: int = ANCHORS
    steps: int = 2


#: For the wide window, which tells what a word is about.
TOPICS = Grouping(MOST_CLUSTERS)
#: For the next words on each side, which tell how it is used. Function words stand alone.
CLASSES = Grouping(256, single=64, sample=8192)


def regrouped(
    groupings: dict[Grouping, Clusters],
    rows: Array,
    vectors: Vectors,
    rng: np.random.Generator,
    pool: Pool,
    *,
    only_new: bool = False,
) -> list[Clusters]:
    """Each grouping's clusters, after spherical k-means on `rows`, the most frequent words first.

    Clusters that have members start from them, and so keep their meaning. With `only_new` they
    stay as they are, and only the words without one join the nearest.
    """
    sample = np.concatenate(list(pool.map(lambda b: vectors(rows[b]), _blocks(rows[:ANCHORS]))))
    results = [np.array(clusters) for clusters in groupings.values()]
    centroids = []
    for grouping, clusters in zip(groupings, results, strict=True):
        if clusters.max() < 0:
            clusters[rows[: grouping.single]] = np.arange(grouping.single)
        members = clusters[rows[: grouping.sample]]
        steps = 0 if only_new else grouping.steps
        centroids.append(_centroids(sample[: len(members)], members, grouping, steps, rng, pool))
    places = np.arange(len(rows))
    if only_new:
        places = np.flatnonzero(np.any([clusters[rows] < 0 for clusters in results], axis=0))

    def assign(block: slice) -> None:
        some = places[block]
        found = sample[some] if some[-1] < len(sample) else vectors(rows[some])
        for grouping, clusters, centres in zip(groupings, results, centroids, strict=True):
            before = clusters[rows[some]]
            stays = (before >= 0) & (only_new | (before < grouping.single))
            nearest = grouping.single + (found @ centres.T).argmax(axis=1)
            clusters[rows[some]] = np.where(stays, before, nearest)

    pool.run(assign, _blocks(places))
    return results


def _centroids(
    vectors: Floats,
    members: Clusters,
    grouping: Grouping,
    steps: int,
    rng: np.random.Generator,
    pool: Pool,
) -> Floats:
    """Those of the clusters that are not single words. `members` has each vector's so far."""
    shared = (members < 0) | (members >= grouping.single)
    vectors, owners = vectors[shared], members[shared].astype(np.int32) - grouping.single
    centres = first_centres(vectors, grouping.size - grouping.single, rng) * np.float32(1e-3)
    add_rows(vectors[owners >= 0], owners[owners >= 0], centres)
    return lloyd_steps(vectors, unit_length(centres), steps, pool)


def _blocks(rows: Array) -> list[slice]:
    return list(row_blocks(len(rows), 512))
