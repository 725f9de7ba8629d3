"""Exact nearest neighbours among dense vectors, and smoothing along them."""

import numpy as np

from flyvec.numeric.arrays import Array, Bytes, Floats, Ids, row_blocks, unit_length
from flyvec.numeric.winners import winners
from flyvec.runtime.jit import kernel
from flyvec.runtime.threads import Pool

_NEIGHBOURS = 8
#: The share of itself that a row keeps at each step. Where the data has no structure, the
#: neighbours cancel out and this is all that is left.
_KEPT = 0.05


def best_matches(
    queries: Floats,
    candidates: Floats,
    count: int,
    own: Array | None = None,
    penalties: Floats | None = None,
) -> tuple[Ids, Floats]:
    """For each query, the sorted rows of the `count` best `candidates`, and their scores.

    The score is the inner product of unit vectors, or that of any vectors less `penalties`, which
    are half the candidates' squared lengths. A query never finds its `own` row, which is -1 if it
    has none. All scores are held at once, so pass the queries in blocks.
    """
    scores = queries @ candidates.T
    if penalties is not None:
        scores -= penalties
    if own is not None:  # Below all others but near them, which keeps `winners` fast.
        lowest = -1.5 if penalties is None else -4 * penalties.max() - 1
        scores[np.flatnonzero(own >= 0), own[own >= 0]] = lowest
    rows = np.empty((len(queries), count), dtype=np.int32)
    list_marked(winners(scores, count), rows)
    return rows, np.take_along_axis(scores, rows, axis=1)


@kernel
def list_marked(marks: Bytes, columns: Array) -> None:
    """Fill each row of `columns` with the places of the 1s in `marks`, which has as many."""
    for row in range(len(marks)):
        length = column = 0
        while length < columns.shape[1]:  # Always written and kept if marked, to spare a branch.
            columns[row, np.uint64(length)] = column
            length += marks[row, np.uint64(column)]
            column += 1


def nearest_neighbours(vectors: Floats, count: int, pool: Pool) -> tuple[Ids, Floats]:
    """For each row, its `count` nearest other rows (in no order) and their squared distances."""
    vectors = vectors - vectors.mean(axis=0)  # An offset would only cost precision.
    halves = np.einsum("ij,ij->i", vectors, vectors) / 2
    found = np.empty((len(vectors), count), dtype=np.int32)
    distances = np.empty(found.shape, dtype=np.float32)

    def search(rows: slice) -> None:
        own = np.arange(rows.start, rows.stop)
        found[rows], closeness = best_matches(vectors[rows], vectors, count, own, halves)
        distances[rows] = 2 * (halves[rows, None] - closeness).clip(min=0)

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
