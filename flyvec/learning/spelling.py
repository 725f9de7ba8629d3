"""Blending into each word's vector those of the words that are spelled like it."""

import numpy as np

from flyvec.arrays import Floats, Ids, Ints, row_blocks
from flyvec.jit import kernel, prefetch
from flyvec.subwords import PRIOR, Subwords
from flyvec.threads import Pool

#: A word seen this often takes half as much from its spelling as a word never seen.
_HALF_COUNT = 300
# Each part of the grams has sums of its own. Their number is fixed, as it decides the rounding.
_PARTS = 2


def blend_spellings(vectors: Floats, subwords: Subwords, counts: Ints, pool: Pool) -> None:
    """Add to each row the sum over its grams, its own share left out: the more, the rarer it is."""
    offsets = subwords.offsets

    def lent_by(grams: slice) -> Floats:
        lent = np.zeros_like(vectors)
        bounds = offsets[grams.start : grams.stop + 1]
        _lend(vectors, subwords.weights, subwords.members, bounds, lent)
        return lent

    parts = list(pool.map(lent_by, row_blocks(len(offsets) - 1, len(offsets) // _PARTS + 1)))

    def blend(rows: slice) -> None:
        lent = sum((part[rows] for part in parts), np.zeros_like(vectors[rows]))
        # A short sum, from few or discordant relatives, stays short.
        lengths = np.sqrt(np.einsum("ij,ij->i", lent, lent)) + 1
        shares = _HALF_COUNT / (_HALF_COUNT + counts[rows]) / lengths
        vectors[rows] += shares.astype(np.float32)[:, None] * lent

    pool.run(blend, row_blocks(len(vectors), 2048))


@kernel
def _lend(vectors: Floats, weights: Floats, members: Ids, offsets: Ints, lent: Floats) -> None:
    rank = vectors.shape[1]
    total = np.empty(rank, dtype=np.float32)
    for gram in range(len(offsets) - 1):
        start, stop = offsets[gram], offsets[gram + 1]
        if stop - start == 1:
            continue
        mass = np.float32(PRIOR)
        total[:] = 0
        for at in range(start, stop):
            word = members[at]
            for line in range(0, rank, 16):
                prefetch(lent, word * rank + line)
            weight = weights[word]
            mass += weight
            for axis in range(rank):
                total[axis] += weight * vectors[word, axis]
        for at in range(start, stop):
            word = members[at]
            weight = weights[word]
            scale = np.float32(1) / (mass - weight)
            for axis in range(rank):
                lent[word, axis] += scale * (total[axis] - weight * vectors[word, axis])
