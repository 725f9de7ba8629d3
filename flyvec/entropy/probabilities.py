"""The probabilities p(i, j) of pairs of items, from records or from the neighbours of vectors.

`SkipGram` does not store them: it draws its pairs from the text as it goes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from flyvec.numeric.arrays import Array, Floats, Ids, Ints, offsets_of, row_blocks
from flyvec.numeric.neighbours import nearest_neighbours
from flyvec.runtime.threads import Pool

_MOST_PARTNERS, _MOST_PAIRS = 100, 1 << 23
#: Pairs as a CSR matrix, for kernels: where each item's begin, their second items, and their p.
Links = tuple[Ints, Ids, Array]


class Pairs(NamedTuple):
    """A sparse distribution over ordered pairs: `(first[n], second[n])` has probability `p[n]`."""

    first: Array
    second: Array
    p: Array

    @classmethod
    def summed(cls, first: Array, second: Array, weights: Array, items: int) -> "Pairs":
        """Add up the `weights` of equal pairs, normalise them to 1, and sort by `first`."""
        cells, places = np.unique(first.astype(np.int64) * items + second, return_inverse=True)
        p = np.bincount(places, weights)
        return cls((cells // items).astype(np.int32), (cells % items).astype(np.int32), p / p.sum())

    def symmetrised(self, items: int) -> "Pairs":
        """The distribution `(p(i, j) + p(j, i)) / 2`."""
        ends = np.append(self.first, self.second), np.append(self.second, self.first)
        return Pairs.summed(*ends, np.tile(self.p, 2), items)

    def offsets(self, items: int) -> Array:
        """Where each item's pairs begin, as in a CSR matrix. They must be sorted by `first`."""
        return np.searchsorted(self.first, np.arange(items + 1))


def of_records(records: Sequence[Sequence[int]], items: int, rng: np.random.Generator) -> Pairs:
    """The probability of drawing an entry of any record, and then another of the same record.

    An entry that is alone is paired with itself. In a long record each entry is paired with a
    sample of the others, so that the work does not grow as the square of its length.
    """
    sizes = np.array(list(map(len, records)))
    entries = np.concatenate(records).astype(np.int32)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    # Each record is shuffled, and an entry's partners are those that follow it, round the end.
    entries = entries[np.lexsort((rng.random(len(entries)), owners))]
    most = int(np.clip(_MOST_PAIRS // len(entries), 2, _MOST_PARTNERS))
    starts, sizes = offsets_of(sizes)[owners], sizes[owners]
    partners = np.clip(sizes - 1, 1, most)
    first = np.repeat(np.arange(len(entries)), partners)
    steps = np.arange(len(first)) - offsets_of(partners)[first] + 1
    second = starts[first] + (first - starts[first] + steps) % sizes[first]
    return Pairs.summed(entries[first], entries[second], 1 / partners[first], items)


def highest_perplexity(rows: int) -> float:
    """The highest perplexity that `rows` vectors allow: each needs 3 times as many neighbours."""
    return max((rows - 1) / 3, 1)


def of_neighbourhoods(vectors: Floats, perplexity: float, pool: Pool) -> Pairs:
    """SNE's affinities: the probability of drawing any vector, and then one of its neighbours.

    Neighbours are drawn by a Gaussian of their distance, whose width gives that `perplexity`.
    """
    count = min(int(3 * perplexity), len(vectors) - 1)
    neighbours, squares = nearest_neighbours(vectors, count, pool)
    blocks = row_blocks(len(vectors), 1024)
    p = np.vstack(list(pool.map(lambda rows: _gaussians(squares[rows], perplexity), blocks)))
    first = np.repeat(np.arange(len(vectors), dtype=np.int32), count)
    return Pairs(first, neighbours.ravel(), p.ravel() / len(vectors))


def _gaussians(squares: Array, perplexity: float) -> Array:
    """Turn each row of squared distances into probabilities, by bisecting for its precision."""
    squares = (squares - squares.min(axis=1, keepdims=True)).astype(np.float64)
    squares /= squares.mean(axis=1, keepdims=True).clip(min=1e-300)
    log_precision = np.zeros((len(squares), 1))
    for step in 16 / 2 ** np.arange(22):
        exponents = squares * np.exp(log_precision)
        p: Array = np.exp(-exponents)
        totals = p.sum(axis=1, keepdims=True)
        p /= totals
        entropies = np.log(totals) + (p * exponents).sum(axis=1, keepdims=True)
        log_precision += np.where(entropies > np.log(perplexity), step, -step)
    return p
