"""Spherical k-means: centres of unit length, and membership by inner product."""

import numpy as np

from flyvec.arrays import Array, Floats, Ids, row_blocks, unit_length
from flyvec.jit import kernel
from flyvec.threads import Pool

_ROWS = 512


def nearest(vectors: Floats, centres: Floats, pool: Pool) -> Ids:
    """For each vector, the centre with the largest inner product."""
    found = np.empty(len(vectors), dtype=np.int32)

    def assign(rows: slice) -> None:
        found[rows] = (vectors[rows] @ centres.T).argmax(axis=1)

    pool.run(assign, row_blocks(len(vectors), _ROWS))
    return found


def kmeans(vectors: Floats, count: int, steps: int, rng: np.random.Generator, pool: Pool) -> Floats:
    """`count` centres, started at random vectors. Those that no vector is left for are random."""
    centres = unit_length(rng.standard_normal((count, vectors.shape[1]), dtype=np.float32))
    centres[: len(vectors)] = vectors[rng.permutation(len(vectors))[:count]]
    for _ in range(steps):
        sums = centres * np.float32(1e-3)  # So that a centre without members stays where it is.
        add_rows(vectors, nearest(vectors, centres, pool), sums)
        centres = unit_length(sums)
    return centres


@kernel
def add_rows(vectors: Floats, owners: Ids, sums: Array) -> None:
    """Add each vector to its owner's row of `sums`."""
    for row in range(len(vectors)):
        owner = owners[row]
        for axis in range(vectors.shape[1]):
            sums[owner, axis] += vectors[row, axis]
