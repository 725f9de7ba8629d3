"""Exact nearest neighbours among dense vectors, and smoothing along them."""

import numpy as np

from flyvec.numeric.arrays import Floats, Ids, row_blocks, unit_length
from flyvec.numeric.winners import winners
from flyvec.runtime.jit import kernel
from flyvec.runtime.threads import Pool

_NEIGHBOURS = 8
#: The share of itself that a row keeps at each step. Where the data has no structure, the
#: neighbours cancel out and this is all that is left.
_KEPT = 0.05


def nearest_neighbours(vectors: Floats, count: int, pool: Pool) -> tuple[Ids, Floats]:
    """For each row, its `count` nearest other rows (in no order) and their squared distances."""
    vectors = vectors - vectors.mean(axis=0)  # An offset would only cost precision.
    halves = np.einsum("ij,ij->i", vectors, vectors) / 2
    found = np.empty((len(vectors), count), dtype=np.int32)
    distances = np.empty(found.shape, dtype=np.float32)

    def search(rows: slice) -> None:
        closeness = vectors[rows] @ vectors.T
        closeness -= halves
        np.fill_diagonal(closeness[:, rows], -4 * halves.max() - 1)  # Below any other row's.
        places = np.flatnonzero(winners(closeness, count).view(bool)).reshape(-1, count)
        found[rows] = places % len(vectors)
        distances[rows] = 2 * (halves[rows, None] - closeness.take(places)).clip(min=0)

    pool.run(search, row_blocks(len(vectors), max(min(2**22 // len(vectors), 256), 16)))
    return found, distances


def smoothed(vectors: Floats, steps: int, pool: Pool) -> Floats:
    """Average each row with its neighbours, `steps` times, so that connected rows draw together."""
    near = nearest_neighbours(vectors, _NEIGHBOURS, pool)[0].ravel()
    sources = np.repeat(np.arange(len(vectors), dtype=np.int32), _NEIGHBOURS)
    degrees = (np.bincount(near, minlength=len(vectors)) + _NEIGHBOURS).astype(np.float32)
    current = vectors
    for _ in range(steps):
        sums = np.zeros_like(vectors)
        _add_across(current, sources, near, sums)
        current = sums * ((1 - _KEPT) / degrees[:, None]) + _KEPT * vectors
    return unit_length(current - current.mean(axis=0) + vectors.mean(axis=0))


@kernel
def _add_across(vectors: Floats, starts: Ids, ends: Ids, sums: Floats) -> None:
    """Add each end of each edge to the sum of the other end."""
    for edge in range(len(starts)):
        for own, other in ((starts[edge], ends[edge]), (ends[edge], starts[edge])):
            for axis in range(vectors.shape[1]):
                sums[own, axis] += vectors[other, axis]
