"""From words' dense vectors to what a model stores: bytes, a frame, hashes and boosts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.model.frame import learn_frame
from flyvec.model.inhibition import Inhibition
from flyvec.model.weights import Factors
from flyvec.numeric.arrays import Bytes, Codes, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import code_bytes, pack
from flyvec.runtime.jit import bits_float, float_bits, kernel
from flyvec.runtime.threads import Pool

# How contexts count: see `Factors` and `ContextTable`. Each file keeps the values it was made with.
_CONTEXT_WEIGHT, _CONTEXT_WINDOW, _SMOOTHING, _ATTENTION = 1.2, 20, 1e-3, 4
_ROWS = 512
#: By this much a word's own units lead the rest: far more than any CPU's rounding.
_MARGIN = 1e-4


class Encoded(NamedTuple):
    """What a model stores of each word."""

    vectors: NDArray[np.int8]
    codes: Codes
    boosts: Floats


def encode(
    vectors: Floats,
    counts: Ints | None,
    units: int,
    hash_length: int,
    rng: np.random.Generator,
    pool: Pool,
) -> Factors:
    """Hash unit-length `vectors`, whose first rows are the most frequent words."""
    frame = learn_frame(vectors, units, hash_length, rng, pool)
    inhibition = Inhibition(frame, hash_length, vectors[:_ROWS])
    quantised, codes, boosts = _encode_rows(vectors, frame, inhibition, pool)
    weights = quantised, frame, codes, boosts, counts
    return Factors(_CONTEXT_WEIGHT, _CONTEXT_WINDOW, *weights, _SMOOTHING, _ATTENTION)


def encode_like(
    factors: Factors, hash_length: int, vectors: Floats, pool: Pool, start: Codes | None = None
) -> Encoded:
    """Hash more unit-length `vectors` in the space of `factors`, whose own words stay as they are.

    `start` has a hash for each vector to set out from: a bit of it changes only for a clear gain.
    """
    inhibition = Inhibition(factors.frame, hash_length, factors.dense(slice(_ROWS)))
    return _encode_rows(vectors, factors.frame, inhibition, pool)


def _encode_rows(vectors: Floats, frame: Floats, inhibition: Inhibition, pool: Pool) -> Encoded:
    units = frame.shape[1]
    quantised = np.empty(vectors.shape, dtype=np.int8)
    codes = np.empty((len(vectors), code_bytes(units)), dtype=np.uint8)
    boosts = np.empty(len(vectors), dtype=np.float32)

    def encode_rows(rows: slice) -> None:
        peaks = np.abs(vectors[rows]).max(axis=1, keepdims=True).clip(min=1e-20)
        quantised[rows] = np.rint(vectors[rows] * (127 / peaks))
        # From the quantised vectors, which are all that a loaded model has.
        activity = unit_length(quantised[rows]) @ frame
        bits = inhibition.choose(activity)
        _find_boosts(activity, bits, boosts[rows])
        codes[rows] = pack(bits)

    pool.run(encode_rows, row_blocks(len(vectors), _ROWS))
    return Encoded(quantised, codes, boosts)


@kernel
def _find_boosts(activity: Floats, bits: Bytes, boosts: Floats) -> None:
    """How much each row's chosen units need, to become its most active ones."""
    for row in range(activity.shape[0]):
        # Positive floats sort as their bits do, and extremes of integers vectorise.
        weakest, strongest = np.int32(0x7F000000), np.int32(0)
        for unit in range(activity.shape[1]):
            level = float_bits(activity[row, unit] + np.float32(2))
            weakest = min(weakest, level if bits[row, unit] else np.int32(0x7F000000))
            strongest = max(strongest, np.int32(0) if bits[row, unit] else level)
        boosts[row] = max(bits_float(strongest) - bits_float(weakest) + _MARGIN, 0)
