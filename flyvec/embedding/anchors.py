"""The anchors, which are a model's most frequent words, and the nearest of them to each word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.kmeans import kmeans, nearest
from flyvec.numeric.neighbours import best_matches
from flyvec.numeric.winners import winners
from flyvec.runtime.threads import Pool

#: The first so many words are anchors. Statistics of a vocabulary come from them too.
ANCHORS = 20_000
#: At most 32, as `matching` gives each neighbour a bit of a uint32.
_NEIGHBOURS = 32
#: The approximate search has so many clusters, each with so many anchors as candidates.
_CLUSTERS, _CANDIDATES = 384, 1280
_KMEANS_SAMPLE = 8192
#: Up to this many pairs of a word and an anchor, comparing all is faster than clustering.
_EXACT_PAIRS = 20_000_000
_ROWS = 256


class Neighbours(NamedTuple):
    """A row for each word: its nearest other anchors, in no order, and their cosines with it."""

    anchors: NDArray[np.uint16]
    cosines: Floats

    def at(self, rows: slice) -> "Neighbours":
        return Neighbours(self.anchors[rows], self.cosines[rows])


def nearest_anchors(
    vectors: NDArray[np.int8], rows: Array, rng: np.random.Generator, pool: Pool
) -> Neighbours:
    """The neighbours of the words at `rows`. For many words, nine in ten are the true ones."""
    anchors = unit_length(vectors[:ANCHORS])
    shape = len(rows), min(_NEIGHBOURS, len(anchors) - 1)
    found = Neighbours(np.empty(shape, dtype=np.uint16), np.empty(shape, dtype=np.float32))

    def search(group: tuple[Array, Array]) -> None:
        members, candidates = group
        among = anchors if len(candidates) == len(anchors) else anchors.take(candidates, axis=0)
        for block in row_blocks(len(members), _ROWS):
            places = members[block]
            own = np.searchsorted(candidates, rows[places]).clip(max=len(candidates) - 1)
            own[candidates[own] != rows[places]] = -1
            best, cosines = best_matches(unit_length(vectors[rows[places]]), among, shape[1], own)
            found.anchors[places], found.cosines[places] = candidates[best], cosines

    if len(rows) * len(anchors) > _EXACT_PAIRS and len(anchors) > 2 * _CANDIDATES:
        pool.run(search, _clustered(vectors, rows, anchors, rng, pool))
    elif found.anchors.size:
        places, everyone = np.arange(len(rows)), np.arange(len(anchors))
        pool.run(search, [(places[block], everyone) for block in row_blocks(len(rows), _ROWS)])
    return found


def _clustered(
    vectors: NDArray[np.int8], rows: Array, anchors: Floats, rng: np.random.Generator, pool: Pool
) -> list[tuple[Array, Array]]:
    """Places in `rows`, grouped by k-means, with the anchors nearest to each group's centroid."""
    sample = np.ascontiguousarray(anchors[:: -(-len(anchors) // _KMEANS_SAMPLE)])
    centroids = kmeans(sample, _CLUSTERS, 2, rng, pool)
    marks = pool.map(
        lambda block: winners(centroids[block] @ anchors.T, _CANDIDATES).view(bool),
        row_blocks(_CLUSTERS, 64),
    )
    candidates = [np.flatnonzero(row) for part in marks for row in part]
    owners = nearest(vectors[rows], centroids, pool)
    ends = np.cumsum(np.bincount(owners, minlength=_CLUSTERS))
    members = np.split(np.argsort(owners, kind="stable"), ends[:-1])
    return list(zip(members, candidates, strict=True))
