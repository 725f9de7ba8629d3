"""Where p(i, j) comes from: records, or the neighbourhoods of vectors.

`SkipGram` draws its pairs from windows as it goes, and so never holds p.
"""

from collections.abc import Sequence

import numpy as np

from flyvec.entropy.costs import Pairs
from flyvec.numeric.arrays import Array, Floats, offsets_of, row_blocks
from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.runtime.threads import Pool

_MOST_PARTNERS, _MOST_PAIRS = 100, 1 << 23


def of_records(records: Sequence[Sequence[int]], items: int, rng: np.random.Generator) -> Pairs:
    """Pick an entry of any record, and then another of the same one (itself, if it is alone).

    In a long record each entry meets only a sample of the others, so it never costs its square.
    """
    sizes = np.array(list(map(len, records)))
    entries = np.concatenate(records).astype(np.int32)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    entries = entries[np.lexsort((rng.random(len(entries)), owners))]
    most = int(np.clip(_MOST_PAIRS // len(entries), 2, _MOST_PARTNERS))
    starts, sizes = offsets_of(sizes)[owners], sizes[owners]
    partners = np.clip(sizes - 1, 1, most)
    first = np.repeat(np.arange(len(entries)), partners)
    steps = np.arange(len(first)) - offsets_of(partners)[first] + 1
    second = starts[first] + (first - starts[first] + steps) % sizes[first]
    return Pairs.summed(entries[first], entries[second], 1 / partners[first], items)


def highest_perplexity(rows: int) -> float:
    """The most that `rows` vectors allow: a neighbourhood holds three times as many."""
    return max((rows - 1) / 3, 1)


def of_neighbourhoods(vectors: Floats, perplexity: float, pool: Pool) -> Pairs:
    """Pick any vector, and then a near one, by a Gaussian whose width gives `perplexity`."""
    count = min(int(3 * perplexity), len(vectors) - 1)
    neighbours, squares = nearest_neighbours(vectors, count, pool)
    blocks = row_blocks(len(vectors), 1024)
    p = np.vstack(list(pool.map(lambda rows: _gaussians(squares[rows], perplexity), blocks)))
    first = np.repeat(np.arange(len(vectors), dtype=np.int32), count)
    return Pairs(first, neighbours.ravel(), p.ravel() / len(vectors))


def _gaussians(squares: Array, perplexity: float) -> Array:
    """Bisect for each row's sharpness, on a log scale."""
    squares = (squares - squares.min(axis=1, keepdims=True)).astype(np.float64)
    squares /= squares.mean(axis=1, keepdims=True).clip(min=1e-300)
    log_sharpness = np.zeros((len(squares), 1))
    for step in 16 / 2 ** np.arange(22):
        eigenvalues = squares * np.exp(log_sharpness)
        p: Array = np.exp(-eigenvalues)
        totals = p.sum(axis=1, keepdims=True)
        p /= totals
        entropies = np.log(totals) + (p * eigenvalues).sum(axis=1, keepdims=True)
        log_sharpness += np.where(entropies > np.log(perplexity), step, -step)
    return p
