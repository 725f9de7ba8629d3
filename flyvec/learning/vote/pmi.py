"""From a table of votes to a dense vector for each word."""

import numpy as np

from flyvec.errors import nothing_to_learn
from flyvec.learning.vote.table import CooccurrenceTable
from flyvec.numeric.arrays import Floats, row_blocks, unit_length
from flyvec.numeric.pca import principal_components, random_directions
from flyvec.runtime.jit import bits_float, float_bits, float_kernel, inline
from flyvec.runtime.threads import Pool

#: Means, axes and centres come from this many of the most frequent words.
FREQUENT = 20_000
#: Each axis is divided by this power of its eigenvalue; 0.5 would make all axes equal.
_WHITENING = 0.4
_ROWS = 256


def read_out(
    table: CooccurrenceTable, prior: float, rank: int, rng: np.random.Generator, pool: Pool
) -> Floats:
    """Project each word's surprise at its votes on the principal axes of that surprise."""
    words = len(table.low)
    sums = table.column_sums(pool)
    if not sums.any():
        raise nothing_to_learn()
    shares = (sums / sums.sum()).astype(np.float32)

    def surprise(rows: slice) -> Floats:
        counts = table.counts(rows)
        _to_pmi(counts, shares, np.float32(prior))
        return counts

    def moments(rows: slice) -> tuple[Floats, Floats]:
        block = surprise(rows)
        return block.T @ block, block.sum(axis=0)

    frequent = min(words, FREQUENT)
    scatter, total = np.zeros((table.voters,) * 2, dtype=np.float32), np.zeros_like(shares)
    for block_scatter, block_total in pool.map(moments, row_blocks(frequent, 2000)):
        scatter += block_scatter
        total += block_total
    eigenvalues, axes = principal_components(scatter - np.outer(total, total / frequent), rank, rng)
    # With few words for each axis, most axes are noise, which whitening would amplify.
    power = _WHITENING * words / (words + 10 * rank)
    axes *= np.where(eigenvalues > 1e-5 * eigenvalues[0], eigenvalues.clip(min=1e-30) ** -power, 0)
    vectors = np.empty((words, axes.shape[1]), dtype=np.float32)

    def project(rows: slice) -> None:
        vectors[rows] = unit_length(surprise(rows) @ axes)

    pool.run(project, row_blocks(words, _ROWS))
    return centred(vectors, rng, pool)


def centred(vectors: Floats, rng: np.random.Generator, pool: Pool) -> Floats:
    """Centre and normalise in place. Zero rows turn random."""
    mean = vectors[:FREQUENT].mean(axis=0)
    blank = np.empty(len(vectors), dtype=bool)

    def centre(rows: slice) -> None:
        empty = ~vectors[rows].any(axis=1)
        vectors[rows] = unit_length(vectors[rows] - mean)
        blank[rows] = empty | ~vectors[rows].any(axis=1)

    pool.run(centre, row_blocks(len(vectors), 16 * _ROWS))
    vectors[blank] = random_directions(int(blank.sum()), vectors.shape[1], rng)
    return vectors


@inline
def _log(value: np.float32) -> np.float32:
    """The logarithm to 1e-4, in steps that vectorise: the exponent, and a series for the rest."""
    bits = float_bits(value)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # The rest is within sqrt(2) of 1.
    rest = bits_float(np.int32(bits - np.int32(exponent << 23)))
    ratio = (rest - np.float32(1)) / (rest + np.float32(1))
    series = ratio * (np.float32(2) + np.float32(2 / 3) * ratio * ratio)
    return series + np.float32(exponent) * np.float32(0.69314718)  # type: ignore[no-any-return]


@float_kernel
def _to_pmi(counts: Floats, shares: Floats, prior: np.float32) -> None:
    """Replace each count by `log((count + e + prior) / (2e + prior))`, where chance gives e."""
    for row in range(counts.shape[0]):
        total = np.float32(0)
        for voter in range(counts.shape[1]):
            total += counts[row, voter]
        for voter in range(counts.shape[1]):
            expected = total * shares[voter]
            surplus = (counts[row, voter] - expected) / (expected + expected + prior)
            counts[row, voter] = _log(np.float32(1) + surplus)
