"""Clusters of words, which are the columns of the co-occurrence tables."""

from typing import NamedTuple

import numpy as np

from flyvec.learning.vote.counting import Clusters
from flyvec.learning.vote.pmi import MOST_CLUSTERS
from flyvec.numeric.arrays import Array, unit_length
from flyvec.numeric.kmeans import add_rows, first_centres, lloyd_steps, nearest
from flyvec.runtime.threads import Pool


class Grouping(NamedTuple):
    """A way to cluster words: into `size` clusters, of which the first `single` hold one word."""

    size: int
    single: int = 0
    #: k-means sees this many of the most frequent words.
    sample: int = 20_000


#: For the wide window, which tells what a word is about.
TOPICS = Grouping(MOST_CLUSTERS)
#: For the next words on each side, which tell how it is used. Function words stand alone.
CLASSES = Grouping(256, single=64, sample=8192)


def cluster(
    vectors: Array,
    before: Clusters,
    grouping: Grouping,
    steps: int,
    rng: np.random.Generator,
    pool: Pool,
) -> Clusters:
    """The cluster of each of `vectors`, the most frequent first, by spherical k-means.

    `before` has each one's cluster so far, or -1. A cluster that has members starts from them, and
    so keeps its meaning.
    """
    before, single = np.array(before), grouping.single
    if before.max() < 0:
        before[:single] = np.arange(single)
    is_single = (before >= 0) & (before < single)
    shared = np.flatnonzero(~is_single[: grouping.sample])
    sample, owners = unit_length(vectors[shared]), before[shared].astype(np.int32) - single
    centres = first_centres(sample, grouping.size - single, rng) * np.float32(1e-3)
    add_rows(sample[owners >= 0], owners[owners >= 0], centres)
    centres = lloyd_steps(sample, unit_length(centres), steps, pool)
    return np.where(is_single, before, single + nearest(vectors, centres, pool)).astype(np.int16)
