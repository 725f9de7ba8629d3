"""From words' dense vectors to what a model stores: bytes, a frame, hashes and boosts."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.model.anchors import ANCHORS, Neighbours, nearest_anchors
from flyvec.model.frame import learn_frame, tight
from flyvec.model.matching import MOST_UNITS, SPREAD, Matcher
from flyvec.model.weights import Factors
from flyvec.numeric.arrays import Array, Bytes, Codes, Floats, Ints, row_blocks, unit_length
from flyvec.numeric.bits import code_bytes, pack, unpack
from flyvec.numeric.winners import winners
from flyvec.runtime.jit import bits_float, float_bits, kernel
from flyvec.runtime.threads import Pool

#: How often the anchors' bits are chosen, each time against the others' latest.
SWEEPS = 2
#: A sweep improves the anchors in so many turns. Fewer lose a little, and more gain nothing.
_TURNS = 20
_ROWS, _SWEPT_ROWS = 512, 256
#: By this much a word's own units lead the rest: far more than any CPU's rounding.
_MARGIN = 1e-4


class Encoded(NamedTuple):
    """What a model stores of each word."""

    vectors: NDArray[np.int8]
    codes: Codes
    boosts: Floats


def quantised(vectors: Array) -> NDArray[np.int8]:
    """Each row scaled to fill a signed byte. Only its direction matters."""
    if vectors.dtype == np.int8:
        return vectors
    result = np.empty(vectors.shape, dtype=np.int8)
    for rows in row_blocks(len(vectors), _ROWS):
        peaks = np.abs(vectors[rows]).max(axis=1, keepdims=True).clip(min=1e-20)
        result[rows] = np.rint(vectors[rows] * (127 / peaks))
    return result


def encode(
    vectors: Array,
    counts: Ints | None,
    units: int,
    hash_length: int,
    rng: np.random.Generator,
    pool: Pool,
    *,
    rank: int | None = None,
    sweeps: int = SWEEPS,
    spread: float = SPREAD,
) -> Factors:
    """Hash centred `vectors`, the most frequent words first, in a new space.

    Their first `rank` numbers become the dense vectors. More `sweeps` gain a little, slowly.
    `matching.SPREAD` explains `spread`.
    """
    stored = quantised(vectors)
    frame = learn_frame(stored, units, hash_length, rng, pool)
    codes = np.zeros((len(stored), code_bytes(units)), dtype=np.uint8)
    words = Encoded(stored, codes, np.empty(len(stored), dtype=np.float32))
    rows = np.arange(len(stored))
    frame = _choose_bits(words, rows, frame, hash_length, sweeps, rng, pool, spread, refit=True)
    return Factors.new(stored, frame, codes, words.boosts, counts, rank)


def rehash(
    factors: Factors,
    hash_length: int,
    rows: Array,
    rng: np.random.Generator,
    pool: Pool,
    loyalty: int = 1,
) -> Factors:
    """`factors` with new hashes and boosts for the rising `rows`, whose vectors are new.

    The frame and the other words stay. A word keeps each bit of its hash in `factors` unless
    another is better by `loyalty` times a clear margin. A word with a hash of zeros has none yet.
    """
    words = Encoded(factors.vectors, np.array(factors.codes), np.array(factors.boosts))
    # A few words hardly change each other's errors.
    sweeps = SWEEPS if 10 * np.searchsorted(rows, ANCHORS) > min(len(words.codes), ANCHORS) else 1
    if len(rows):
        _choose_bits(words, rows, factors.frame, hash_length, sweeps, rng, pool, loyalty=loyalty)
    return replace(factors, codes=words.codes, boosts=words.boosts)


def encode_like(factors: Factors, hash_length: int, vectors: Floats, pool: Pool) -> Encoded:
    """Hash more `vectors` in the space of `factors`."""
    old, new = min(len(factors.vectors), ANCHORS), len(vectors)
    joined = replace(
        factors,
        vectors=np.concatenate([factors.vectors[:old], quantised(vectors)]),
        codes=np.pad(factors.codes[:old], ((0, new), (0, 0))),
        boosts=np.pad(factors.boosts[:old], (0, new)),
    )
    joined = rehash(joined, hash_length, np.arange(old, old + new), np.random.default_rng(0), pool)
    return Encoded(joined.vectors[old:], joined.codes[old:], joined.boosts[old:])


def as_factors(activity: Floats, codes: Codes, counts: Ints | None) -> Factors:
    """Weights for words whose vectors are their units' `activity`, and whose hashes are `codes`."""
    vectors, units = quantised(activity), activity.shape[1]
    boosts = np.empty(len(vectors), dtype=np.float32)
    for rows in row_blocks(len(vectors), _ROWS):
        _find_boosts(unit_length(vectors[rows]), unpack(codes[rows], units), boosts[rows])
    return Factors.new(vectors, np.eye(units, dtype=np.float32), codes, boosts, counts)


def _choose_bits(
    words: Encoded,
    rows: Array,
    frame: Floats,
    hash_length: int,
    sweeps: int,
    rng: np.random.Generator,
    pool: Pool,
    spread: float = SPREAD,
    *,
    refit: bool = False,
    loyalty: int = 1,
) -> Floats:
    """Fill in the hashes and boosts at `rows`. Return the frame, fitted to them if `refit`."""
    anchors, others = np.split(rows, [np.searchsorted(rows, ANCHORS)])
    first, second = (_Chooser(words, some, hash_length, loyalty) for some in (anchors, others))
    pool.run(partial(first.start, frame), first.blocks)
    matcher = None
    if frame.shape[1] <= MOST_UNITS:
        near = nearest_anchors(words.vectors, rows, rng, pool)
        first.neighbours = near.at(slice(len(anchors)))
        second.neighbours = near.at(slice(len(anchors), None))
        for _ in range(sweeps):
            matcher = Matcher(words.vectors, words.codes, frame, hash_length, pool, spread)
            first.sweep(matcher, pool)
        if refit and matcher is not None:
            frame = tight(matcher.drive)
    pool.run(partial(first.boost, frame), first.blocks)

    def finish(block: slice) -> None:
        activity = second.start(frame, block)
        if matcher is not None:
            second.improve(matcher, block)
        second.boost(frame, block, activity)

    pool.run(finish, second.blocks)
    return frame


class _Chooser:
    """The steps that give the words at `rows` their hashes and boosts, a block at a time."""

    neighbours: Neighbours

    def __init__(self, words: Encoded, rows: Array, hash_length: int, loyalty: int) -> None:
        self._words, self._rows, self._hash_length = words, rows, hash_length
        self._earlier, self._loyalty = words.codes[rows], loyalty
        self.blocks = list(row_blocks(len(rows), _ROWS))

    def start(self, frame: Floats, block: slice) -> Floats:
        """Give a word without an earlier hash its top k. Return the block's activity."""
        rows, new = self._rows[block], ~self._earlier[block].any(axis=1)
        activity: Floats = unit_length(self._words.vectors[rows]) @ frame
        self._words.codes[rows[new]] = pack(winners(activity, self._hash_length))[new]
        return activity

    def sweep(self, matcher: Matcher, pool: Pool) -> None:
        """Improve anchors in turns. Those of one turn go at once, and later ones see their bits."""
        for turn in row_blocks(len(self._rows), len(self._rows) // _TURNS + 1):
            starts = range(turn.start, turn.stop, _SWEPT_ROWS)
            blocks = (slice(start, min(start + _SWEPT_ROWS, turn.stop)) for start in starts)
            pool.run(partial(self.improve, matcher), blocks)
            rows = self._rows[turn]
            matcher.replace(rows, self._words.codes[rows])

    def improve(self, matcher: Matcher, block: slice) -> None:
        words, rows, units = self._words, self._rows[block], matcher.drive.shape[1]
        bits, earlier = unpack(words.codes[rows], units), unpack(self._earlier[block], units)
        earlier *= self._loyalty
        matcher.improve(unit_length(words.vectors[rows]), self.neighbours.at(block), earlier, bits)
        words.codes[rows] = pack(bits)

    def boost(self, frame: Floats, block: slice, activity: Floats | None = None) -> None:
        words, rows = self._words, self._rows[block]
        if activity is None:
            activity = unit_length(words.vectors[rows]) @ frame
        boosts = np.empty(len(rows), dtype=np.float32)
        _find_boosts(activity, unpack(words.codes[rows], frame.shape[1]), boosts)
        words.boosts[rows] = boosts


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
