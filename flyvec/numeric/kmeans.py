"""Spherical k-means: centres of unit length, and membership by inner product."""

import numpy as np

from flyvec.numeric.arrays import Array, Floats, Ids, row_blocks, unit_length
from flyvec.runtime.jit import kernel
from flyvec.runtime.threads import Pool

_ROWS = 512


def nearest(vectors: Array, centres: Floats, pool: Pool) -> Ids:
    """For each vector, the centre with the largest inner product."""
    found = np.empty(len(vectors), dtype=np.int32)

    def assign(rows: slice) -> None:
        found[rows] = (vectors[rows] @ centres.T).argmax(axis=1)

    pool.run(assign, row_blocks(len(vectors), _ROWS))
    return found


def first_centres(vectors: Floats, count: int, rng: np.random.Generator) -> Floats:
    """`count` of the vectors at random, and random directions if there are too few."""
    centres = unit_length(rng.standard_normal((count, vectors.shape[1]), dtype=np.float32))
    centres[: len(vectors)] = vectors[rng.permutation(len(vectors))[:count]]
    return centres


def member_sums(vectors: Floats, centres: Floats, pool: Pool) -> tuple[Floats, Array]:
    """For each centre, the sum and the number of the vectors that it is nearest to."""
    owners, sums = nearest(vectors, centres, pool), np.zeros_like(centres)
    add_rows(vectors, owners, sums)
    return sums, np.bincount(owners, minlength=len(centres))


def kmeans(vectors: Floats, count: int, steps: int, rng: np.random.Generator, pool: Pool) -> Floats:
    """`count` centres of unit length. One without members stays where it is."""
    return lloyd_steps(vectors, first_centres(vectors, count, rng), steps, pool)


def lloyd_steps(vectors: Floats, centres: Floats, steps: int, pool: Pool) -> Floats:
    """`centres`, each moved to the mean direction of its members, `steps` times."""
    for _ in range(steps):
        centres = unit_length(member_sums(vectors, centres, pool)[0] + np.float32(1e-3) * centres)
    return centres


@kernel
def add_rows(vectors: Floats, owners: Ids, sums: Array) -> None:
    """Add each vector to its owner's row of `sums`."""
    for row in range(len(vectors)):
        owner = owners[row]
        for axis in range(vectors.shape[1]):
            sums[owner, axis] += vectors[row, axis]
