"""Blending by n-grams: a word's vector takes in those of all words that share its letters."""

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.binarisation import quantised
from flyvec.embedding.subwords import PRIOR, Subwords
from flyvec.numeric.arrays import Array, Floats, Ids, Ints, row_blocks
from flyvec.runtime.jit import float_kernel, prefetch
from flyvec.runtime.threads import Pool

#: The sums are int16, in which this stands for 1. A word has under 200 n-grams, so none wraps.
_ONE = 160


class Ngrams(Subwords):
    """An n-gram stands for the weighted mean of the other words that have it, at unit length."""

    def blend(self, vectors: NDArray[np.int8], rows: Array, shares: Floats, pool: Pool) -> None:
        """Add to the vector at each of `rows` its share of the sum over its n-grams."""
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        scales = 1 / lengths.clip(min=1)
        weights = self.weights * (lengths > 0)
        places = np.full(len(vectors), -1, dtype=np.int32)
        places[rows] = np.arange(len(rows))

        def sums_along(axes: slice) -> NDArray[np.int16]:
            sums = np.zeros((len(rows), axes.stop - axes.start), dtype=np.int16)
            ngrams = self.members, self.offsets
            total = np.empty(sums.shape[1], dtype=np.float32)
            _sum_ngrams(vectors, axes.start, scales, weights, *ngrams, PRIOR, places, total, sums)
            return sums

        # Whole vector registers, which also round alike however the axes are shared out.
        step = -(-vectors.shape[1] // (32 * pool.workers)) * 32
        parts = list(pool.map(sums_along, row_blocks(vectors.shape[1], step)))

        def blend(block: slice) -> None:
            sums = np.hstack([part[block] for part in parts], dtype=np.float32)
            # A short sum, from few or discordant relatives, stays short.
            sums *= (shares[block] / (np.sqrt(np.einsum("ij,ij->i", sums, sums)) + _ONE))[:, None]
            sums += vectors[rows[block]] * scales[rows[block], None]
            vectors[rows[block]] = quantised(sums)

        pool.run(blend, row_blocks(len(rows), 1024))


@float_kernel
def _sum_ngrams(
    vectors: NDArray[np.int8],
    first: int,
    scales: Floats,
    weights: Floats,
    members: Ids,
    offsets: Ints,
    prior: float,
    places: Ids,
    total: Floats,
    sums: NDArray[np.int16],
) -> None:
    """Fill `sums` for the axes from `first` on. `places` has each word's row in it, or -1."""
    width, ahead = len(total), 0
    for ngram in range(len(offsets) - 1):
        start, stop = offsets[ngram], offsets[ngram + 1]
        while ahead < min(stop + 8, len(members)):
            prefetch(vectors, members[ahead] * vectors.shape[1] + first)
            prefetch(vectors, members[ahead] * vectors.shape[1] + first + width - 1)
            ahead += 1
        wanted = False
        for at in range(start, stop if stop - start > 1 else start):
            if places[members[at]] >= 0:
                wanted = True
                for line in range(0, width, 32):
                    prefetch(sums, places[members[at]] * width + line)
        if not wanted:
            continue
        mass = np.float32(prior)
        for axis in range(width):
            total[axis] = 0
        for word in members[start:stop]:
            weight, vector = weights[word] * scales[word], vectors[word, first:]
            mass += weights[word]
            for axis in range(width):
                total[axis] += weight * np.float32(vector[axis])
        for word in members[start:stop]:
            weight, vector = weights[word] * scales[word], vectors[word, first:]
            scale, place = np.float32(_ONE) / (mass - weights[word]), places[word]
            for axis in range(width if place >= 0 else 0):
                others = total[axis] - weight * np.float32(vector[axis])
                sums[place, axis] += np.int32(np.rint(scale * others))
