"""Exact nearest neighbours among dense vectors, and smoothing along them."""

import numpy as np

from flyvec.arrays import Floats, Ids, orthonormal, row_blocks, unit_length
from flyvec.hashes.winners import winners
from flyvec.jit import kernel
from flyvec.threads import Pool

_NEIGHBOURS = 8
_AXES = 50
#: The share of itself that a row keeps at each step. Where the data has no structure, the
#: neighbours cancel out and this is all that is left, so smoothing does no harm there.
_KEPT = 0.03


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


def principal_part(vectors: Floats, axes: int, rng: np.random.Generator) -> Floats:
    """Centred `vectors` on about their top principal `axes`, by subspace iteration."""
    if vectors.shape[1] <= axes:
        return vectors
    basis = rng.standard_normal((axes, vectors.shape[1]), dtype=np.float32)
    for _ in range(3):
        basis = orthonormal(basis @ vectors.T @ vectors)
    projected: Floats = vectors @ basis.T
    return projected


def smoothed(vectors: Floats, steps: int, rng: np.random.Generator, pool: Pool) -> Floats:
    """Average each row with its neighbours, `steps` times, so that connected rows draw together."""
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    near, _ = nearest_neighbours(
        unit_length(principal_part(centred, _AXES, rng)), _NEIGHBOURS, pool
    )
    sources = np.repeat(np.arange(len(near), dtype=np.int32), _NEIGHBOURS)
    degrees = (np.bincount(near.ravel(), minlength=len(near)) + _NEIGHBOURS).astype(np.float32)

    def smooth(columns: slice) -> Floats:
        current = own = np.ascontiguousarray(centred[:, columns])
        for _ in range(steps):
            sums = np.zeros_like(own)
            _add_across(current, sources, near.ravel(), sums)
            current = sums * ((1 - _KEPT) / degrees[:, None]) + _KEPT * own
        current -= current.mean(axis=0)
        return current

    return unit_length(np.hstack(list(pool.map(smooth, row_blocks(vectors.shape[1], 64)))) + mean)


@kernel
def _add_across(vectors: Floats, starts: Ids, ends: Ids, sums: Floats) -> None:
    """Add each end of each edge to the sum of the other end."""
    for edge in range(len(starts)):
        for own, other in ((starts[edge], ends[edge]), (ends[edge], starts[edge])):
            for axis in range(vectors.shape[1]):
                sums[own, axis] += vectors[other, axis]
