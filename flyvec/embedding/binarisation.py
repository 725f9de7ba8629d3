"""From words' dense vectors to what a model stores: bytes, a frame, hashes and boosts."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from flyvec.embedding.anchors import ANCHORS, Neighbours, nearest_anchors
from flyvec.embedding.matching import MOST_UNITS, SPREAD, Matcher
from flyvec.embedding.weights import Factors
from flyvec.numeric.arrays import Array, Bytes, Codes, Floats, row_blocks, unit_length
from flyvec.numeric.bits import code_bytes, pack, top_k, unpack
from flyvec.numeric.kmeans import kmeans
from flyvec.numeric.pca import orthonormal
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
#: In plain top-k, a unit of an earlier hash gets a bonus of so many deviations of the activity.
_LOYAL_DEVIATIONS = 0.6
#: The frame is learned from this many of the most frequent words, in so many steps.
_FRAME_SAMPLE, _ROTATIONS = 4096, 3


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
    units: int,
    hash_length: int,
    rng: np.random.Generator,
    pool: Pool,
    *,
    rank: int | None = None,
    sweeps: int = SWEEPS,
    spread: float = SPREAD,
    matched: int | None = None,
) -> Factors:
    """Hash centred `vectors`, the most frequent words first, in a new space.

    Their first `rank` numbers become the dense vectors. More `sweeps` gain a little, slowly.
    `matching.SPREAD` explains `spread`. Words past the first `matched`, and past the anchors,
    get their plain top k.
    """
    stored = quantised(vectors)
    frame = learn_frame(stored, units, hash_length, rng, pool)
    words, (rows, rest) = unhashed(stored, frame), _matched(np.arange(len(stored)), matched)
    frame = _choose_bits(words, rows, hash_length, sweeps, rng, pool, spread, refit=True)
    _choose_top_k(replace(words, frame=frame), rest, hash_length, 0, pool)
    return replace(words, frame=frame, rank=rank if rank and rank < len(frame) else None)


def unhashed(vectors: NDArray[np.int8], frame: Floats) -> Factors:
    """Weights for words that have no hashes yet."""
    codes = np.zeros((len(vectors), code_bytes(frame.shape[1])), dtype=np.uint8)
    return Factors(vectors, frame, codes, np.zeros(len(vectors), dtype=np.float32))


def rehash(
    factors: Factors,
    hash_length: int,
    rows: Array,
    rng: np.random.Generator,
    pool: Pool,
    loyalty: int = 1,
    spread: float = SPREAD,
    matched: int | None = None,
) -> Factors:
    """`factors` with new hashes and boosts for the sorted `rows`, whose vectors are new.

    The frame and the other words stay. A word keeps each bit of its hash in `factors` unless
    another is better by `loyalty` times a clear margin. A word with a hash of zeros has none yet.
    """
    words = replace(factors, codes=np.array(factors.codes), boosts=np.array(factors.boosts))
    if len(rows):
        rows, rest = _matched(rows, matched)
        _choose_bits(words, rows, hash_length, 1, rng, pool, spread, loyalty=loyalty)
        _choose_top_k(words, rest, hash_length, loyalty, pool)
    return words


def encode_like(factors: Factors, hash_length: int, vectors: Floats, pool: Pool) -> Factors:
    """The weights of more words, which have these `vectors`, in the space of `factors`."""
    anchors = min(len(factors.vectors), ANCHORS)
    joined = factors.of_words(np.pad(np.arange(anchors), (0, len(vectors)), constant_values=-1))
    rows = np.arange(anchors, len(joined.vectors))
    joined.vectors[rows] = quantised(vectors)
    return rehash(joined, hash_length, rows, np.random.default_rng(0), pool).of_words(rows)


def as_factors(activity: Floats, codes: Codes) -> Factors:
    """Weights for words whose vectors are their units' `activity`, and whose hashes are `codes`."""
    frame = np.eye(activity.shape[1], dtype=np.float32)
    words = replace(unhashed(quantised(activity), frame), codes=codes)
    for rows in row_blocks(len(codes), _ROWS):
        _find_boosts(words.full(rows), unpack(codes[rows], len(frame)), words.boosts[rows])
    return words


def by_top_k(words: Factors, hash_length: int) -> Factors:
    """`words` with the plain top k of their activity as hashes, which needs only the margin."""
    blocks = row_blocks(len(words.vectors), 4096)
    codes = np.concatenate([top_k(words.context_activity(rows), hash_length) for rows in blocks])
    return replace(words, codes=codes, boosts=np.full(len(codes), _MARGIN, dtype=np.float32))


def learn_frame(
    vectors: Array, units: int, hash_length: int, rng: np.random.Generator, pool: Pool
) -> Floats:
    """A direction for each unit, as columns, such that a hash loses little of its vector.

    It starts at k-means centres. Then, as in iterative quantisation (Gong and Lazebnik 2011), it
    becomes the tight frame that best maps the vectors' own hashes back to them.
    """
    sample = unit_length(vectors[:_FRAME_SAMPLE])
    noise = unit_length(rng.standard_normal((units, vectors.shape[1]), dtype=np.float32))
    frame = tight((kmeans(sample, units, 1, rng, pool) + np.float32(0.1) * noise).T)

    def correlation(rows: slice) -> Floats:
        bits = winners(sample[rows] @ frame, hash_length).astype(np.float32)
        return sample[rows].T @ bits

    # With few vectors, units would come to equal each other.
    for _ in range(_ROTATIONS if len(sample) >= 4 * units else 0):
        frame = tight(sum(pool.map(correlation, row_blocks(len(sample), 1024)), 1e-3 * frame))
    return frame


def tight(matrix: Floats) -> Floats:
    """The nearest matrix with orthonormal rows that sum to zero: the polar factor, centred."""
    return orthonormal(matrix - matrix.mean(axis=1, keepdims=True))


def _matched(rows: Array, most: int | None) -> list[Array]:
    """The sorted `rows` whose bits are matched, as those of all anchors must be, and the rest."""
    return np.split(rows, [len(rows) if most is None else max(most, ANCHORS)])


def _choose_top_k(words: Factors, rows: Array, hash_length: int, loyalty: int, pool: Pool) -> None:
    """Give the words at `rows` their most active units, after a bonus for those that they have."""
    units = words.frame.shape[1]
    bonus = np.float32(loyalty * _LOYAL_DEVIATIONS / np.sqrt(units))

    def choose(block: slice) -> None:
        some, boosts = rows[block], np.full(len(rows[block]), _MARGIN, dtype=np.float32)
        activity = words.full(some) @ words.frame
        favoured = activity + bonus * unpack(words.codes[some], units) if bonus else activity
        bits = winners(favoured, hash_length)
        if bonus:
            _find_boosts(activity, bits, boosts)
        words.codes[some], words.boosts[some] = pack(bits), boosts

    pool.run(choose, row_blocks(len(rows), _ROWS))


def _choose_bits(
    words: Factors,
    rows: Array,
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
    frame = words.frame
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

    def __init__(self, words: Factors, rows: Array, hash_length: int, loyalty: int) -> None:
        self._words, self._rows, self._hash_length = words, rows, hash_length
        self._earlier, self._loyalty = words.codes[rows], loyalty
        self.blocks = list(row_blocks(len(rows), _ROWS))

    def start(self, frame: Floats, block: slice) -> Floats:
        """Give a word without an earlier hash its top k. Return the block's activity."""
        rows, new = self._rows[block], ~self._earlier[block].any(axis=1)
        activity: Floats = self._words.full(rows) @ frame
        self._words.codes[rows[new]] = top_k(activity, self._hash_length, compiled=True)[new]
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
        matcher.improve(words.full(rows), self.neighbours.at(block), earlier, bits)
        words.codes[rows] = pack(bits)

    def boost(self, frame: Floats, block: slice, activity: Floats | None = None) -> None:
        words, rows = self._words, self._rows[block]
        if activity is None:
            activity = words.full(rows) @ frame
        boosts = np.empty(len(rows), dtype=np.float32)
        _find_boosts(activity, unpack(words.codes[rows], frame.shape[1]), boosts)
        words.boosts[rows] = boosts


@kernel
def _find_boosts(activity: Floats, bits: Bytes, boosts: Floats) -> None:
    """Write to `boosts` how much each row's `bits` need to become its most active units."""
    for row in range(activity.shape[0]):
        # Positive floats sort as their bits do, and extremes of integers vectorise.
        weakest, strongest = np.int32(0x7F000000), np.int32(0)
        for unit in range(activity.shape[1]):
            level = float_bits(activity[row, unit] + np.float32(2))
            weakest = min(weakest, level if bits[row, unit] else np.int32(0x7F000000))
            strongest = max(strongest, np.int32(0) if bits[row, unit] else level)
        boosts[row] = max(bits_float(strongest) - bits_float(weakest) + _MARGIN, 0)
