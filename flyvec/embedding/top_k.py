"""Models whose hashes are the plain top k of their vectors, so that each depends on no other."""

from typing import Any

import numpy as np

from flyvec.embedding.binarisation import quantised
from flyvec.embedding.data import Model
from flyvec.embedding.weights import Factors
from flyvec.numeric.arrays import Array, Codes, Floats, Ints, row_blocks
from flyvec.numeric.bits import code_bytes, top_k
from flyvec.numeric.pca import random_directions
from flyvec.runtime.threads import Pool

#: By this much a key's own units lead the rest: far more than any rounding.
_MARGIN = 1e-4


def top_k_hashes(vectors: Array, frame: Floats, hash_length: int, pool: Pool) -> Codes:
    """The hash of each vector of int8. It is the same in any batch, and on any machine."""
    whole = np.rint(frame.astype(np.float64) * 2**24)  # Sums of whole numbers are exact.
    codes = np.empty((len(vectors), code_bytes(frame.shape[1])), dtype=np.uint8)

    def choose(rows: slice) -> None:
        codes[rows] = top_k((vectors[rows] @ whole).astype(np.float32), hash_length, compiled=True)

    pool.run(choose, row_blocks(len(vectors), 512))
    return codes


def top_k_model(
    frame: Floats,
    length: int,
    pool: Pool,
    keys: list[str],
    counts: Ints,
    vectors: Array,
    **more: Any,
) -> Model:
    """A model of `keys`, with `more` of its fields, and hashes of that `length`."""
    if len(blank := np.flatnonzero(~vectors.any(axis=1))):  # Or they would all share one hash.
        vectors, rng = vectors.copy(), np.random.default_rng(0)
        for rows in row_blocks(len(blank), 4096):
            vectors[blank[rows]] = quantised(random_directions(len(blank[rows]), len(frame), rng))
    codes = top_k_hashes(vectors, frame, length, pool)
    factors = Factors(vectors, frame, codes, np.full(len(keys), _MARGIN, dtype=np.float32))
    return Model.of_factors(keys, counts, factors, length, **more)
