"""Blending into each word's vector those of the words that are spelled like it."""

import numpy as np

from flyvec.model.subwords import PRIOR, Subwords
from flyvec.numeric.arrays import Floats, Ids, Ints, row_blocks
from flyvec.runtime.jit import kernel, prefetch
from flyvec.runtime.threads import Pool

#: A word seen this often takes half as much from its spelling as a word never seen.
_HALF_COUNT = 300


def blend_spellings(vectors: Floats, subwords: Subwords, counts: Ints, pool: Pool) -> None:
    """Add to each row the sum over its grams, its own share left out: the more, the rarer it is."""

    def lent_along(axes: slice) -> Floats:
        lent = np.zeros(vectors[:, axes].shape, dtype=np.float32)
        grams = subwords.weights, subwords.members, subwords.offsets
        _lend(vectors, axes.start, *grams, PRIOR, np.empty_like(lent[0]), lent)
        return lent

    rank = vectors.shape[1]
    parts = list(pool.map(lent_along, row_blocks(rank, max(-(-rank // pool.workers), 16))))

    def blend(rows: slice) -> None:
        lent = np.hstack([part[rows] for part in parts])
        # A short sum, from few or discordant relatives, stays short.
        lengths = np.sqrt(np.einsum("ij,ij->i", lent, lent)) + 1
        shares = _HALF_COUNT / (_HALF_COUNT + counts[rows]) / lengths
        vectors[rows] += shares.astype(np.float32)[:, None] * lent

    pool.run(blend, row_blocks(len(vectors), 2048))


@kernel
def _lend(
    vectors: Floats,
    first: int,
    weights: Floats,
    members: Ids,
    offsets: Ints,
    prior: float,
    total: Floats,
    lent: Floats,
) -> None:
    """Fill `lent`, which covers the axes of `vectors` from `first` on."""
    for gram in range(len(offsets) - 1):
        sharing = members[offsets[gram] : offsets[gram + 1]]
        if len(sharing) == 1:
            continue
        mass = np.float32(prior)
        total[:] = 0
        for word in sharing:
            for line in range(0, len(total), 16):
                prefetch(lent, word * len(total) + line)
            weight, vector = weights[word], vectors[word, first:]
            mass += weight
            for axis in range(len(total)):
                total[axis] += weight * vector[axis]
        for word in sharing:
            weight, vector = weights[word], vectors[word, first:]
            scale = np.float32(1) / (mass - weight)
            for axis in range(len(total)):
                lent[word, axis] += scale * (total[axis] - weight * vector[axis])
