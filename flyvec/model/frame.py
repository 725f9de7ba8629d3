"""The frame: a direction for each unit, such that a hash loses little of its vector."""

import numpy as np

from flyvec.numeric.arrays import Array, Floats, row_blocks, unit_length
from flyvec.numeric.kmeans import kmeans
from flyvec.numeric.pca import orthonormal
from flyvec.numeric.winners import winners
from flyvec.runtime.threads import Pool

_SAMPLE = 8192
_ROTATIONS = 4
_ROWS = 1024


def learn_frame(
    vectors: Array, units: int, hash_length: int, rng: np.random.Generator, pool: Pool
) -> Floats:
    """A rank x `units` matrix for `vectors`, learned from the first of them.

    It starts at k-means centres. Then, as in iterative quantisation (Gong and Lazebnik 2011), it
    becomes the tight frame that best maps the vectors' own hashes back to them.
    """
    sample = unit_length(vectors[:_SAMPLE])
    noise = unit_length(rng.standard_normal((units, vectors.shape[1]), dtype=np.float32))
    frame = tight((kmeans(sample, units, 1, rng, pool) + np.float32(0.1) * noise).T)

    def correlation(rows: slice) -> Floats:
        bits = winners(sample[rows] @ frame, hash_length).astype(np.float32)
        return sample[rows].T @ bits

    # With few vectors, units would come to equal each other.
    for _ in range(_ROTATIONS if len(sample) >= 4 * units else 0):
        frame = tight(sum(pool.map(correlation, row_blocks(len(sample), _ROWS)), 1e-3 * frame))
    return frame


def tight(matrix: Floats) -> Floats:
    """The nearest matrix with orthonormal rows that sum to zero: the polar factor, centred."""
    return orthonormal(matrix - matrix.mean(axis=1, keepdims=True))
