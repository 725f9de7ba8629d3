"""Finding the hashes that are nearly equal, without comparing all pairs.

The hashes are sorted many times, each time by other bits, and are compared with those that land
beside them (Charikar 2002). Two that differ in few bits do so in some of the sortings.
"""

import numpy as np

from flyvec.numeric.arrays import Codes, Ints, row_blocks
from flyvec.runtime.progress import Report, Stage

#: How many earlier hashes each one keeps. Row r competes for the place `r % _KEPT`.
_KEPT = 8
_SORTINGS, _ROWS_AT_ONCE = 64, 1 << 12
#: A hash is compared with at least so many before it in a sorting, and in a short list with more.
_WINDOW, _WIDEST_WINDOW = 3, 24


def earlier_neighbours(codes: Codes, classes: Ints, least: float, report: Report) -> Ints:
    """For each hash, some earlier rows of its class that overlap by `least` or more, or else -1."""
    count, rng = len(codes), np.random.default_rng(0)
    lanes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 8))).view(np.uint64)
    # Bits tell hashes apart best if an eighth of them are on, so sparser hashes are folded.
    width = min(int(np.bitwise_count(lanes).sum(axis=1).max(initial=8)), codes.shape[1])
    dense = np.array([np.bitwise_or.reduce(codes.T[at::width]) for at in range(width)])
    scattered, row_mask = classes * 0x5851F42D4C957F2D, (1 << count.bit_length()) - 1
    best = np.zeros(count * _KEPT, np.int64)  # An overlap, and below it `count` less the row.
    window = min(max((1 << 16) // max(count, 1), _WINDOW), _WIDEST_WINDOW)
    sortings = _SORTINGS if count > window else 1
    for sorting in Stage(report, "comparing", sortings, "rounds").track(range(sortings)):
        keys = dense[np.resize(rng.permutation(width), 8)].T.copy().view(np.int64)[:, 0] ^ scattered
        order = np.sort(keys & ~row_mask | np.arange(count)) & row_mask
        # In a crowd of near copies, each must also meet the one that came first.
        run = 16 << sorting % 12
        firsts = np.minimum.reduceat(order, np.arange(0, count, run)).repeat(run)
        for block in row_blocks(count, _ROWS_AT_ONCE):
            rows = order[max(block.start - window, 0) : block.stop]
            own, first = lanes.take(rows, 0).T.copy(), firsts[block.stop - len(rows) : block.stop]
            others = [(rows[:-gap], own[:, :-gap]) for gap in range(1, min(window + 1, len(rows)))]
            for other, theirs in [*others, (first, lanes.take(first, 0).T)]:
                gap = len(rows) - len(other)
                shared = np.bitwise_count(own[:, gap:] & theirs).sum(axis=0, dtype=np.uint16)
                near = np.flatnonzero((shared >= least) & (rows[gap:] != other))
                near = near[classes[rows[near + gap]] == classes[other[near]]]
                early, late = np.sort([rows[near + gap], other[near]], axis=0)
                found = shared[near].astype(np.int64) << 32 | count - early
                np.maximum.at(best, late * _KEPT + early % _KEPT, found)
    return np.where(best, count - (best & 0xFFFFFFFF), -1).reshape(count, _KEPT)
