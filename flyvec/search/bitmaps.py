"""The inverted index: for each unit, a bitmap of the rows in which it is active.

The bitmaps are cut into tiles of rows. A tile holds a run of words from each unit's bitmap.
"""

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Codes, Ints, aligned_empty
from flyvec.runtime.jit import allocating_kernel, kernel, trailing_zeros
from flyvec.search.counters import GROUP, Lanes, Terms

#: The uint64 in a cache line.
LINE = 8
#: The uint64 of one unit in a tile. A run of several lines is faster to fetch from memory. With an
#: odd number, the units' first lines spread over all of the cache's sets, and so do their second.
RUN = 5 * LINE
TILE_ROWS = 64 * RUN


def with_room(bitmaps: Lanes | None, rows: int, units: int) -> Lanes:
    """`bitmaps` if they can hold `rows`, or else a larger copy. None stands for empty ones.

    An extra unit stays empty, and pads queries to whole groups.
    """
    tiles, had = -(-rows // TILE_ROWS), 0 if bitmaps is None else len(bitmaps)
    if bitmaps is not None and had >= tiles:
        return bitmaps
    larger = aligned_empty(np.uint64, max(tiles, had * 3 // 2), (units + 1) * RUN)
    larger[had:] = 0
    if bitmaps is not None:
        larger[:had] = bitmaps
    return larger


@kernel
def enter_rows(codes: Codes, first: int, units: int, bitmaps: Lanes) -> None:
    """Set the bits of `codes[first:]` in their units' bitmaps."""
    for row in range(first, codes.shape[0]):
        tile, word, bit = row // TILE_ROWS, row % TILE_ROWS // 64, np.uint64(1 << row % 64)
        for byte in range(0, codes.shape[1], 8):
            left = 0  # Eight bytes at a time, since the end of the loop over bits is mispredicted.
            for step in range(min(8, codes.shape[1] - byte)):
                left |= codes[row, byte + step] * (1 << 8 * step)
            while left:
                unit = 8 * byte + (trailing_zeros(left) ^ 7)
                if unit < units:
                    bitmaps[tile, np.uint64(unit * RUN + word)] |= bit
                left &= left - 1


@allocating_kernel
def list_terms(weights: NDArray[np.int16]) -> tuple[Terms, Ints, int]:
    """The places in a tile of the bitmaps that each query adds, each as often as its weight says.

    Between consecutive bounds lie a query's negative terms, then its positive ones, and so on.
    Each stretch is a whole number of groups. The last result is the most terms of any query.
    """
    queries, units = weights.shape
    room = 2 * GROUP * queries + 1
    for weight in weights.ravel():
        room += abs(np.int64(weight))
    terms, bounds = np.empty(room, dtype=np.uint32), np.zeros(2 * queries + 1, dtype=np.int64)
    length = most_terms = 0
    for part in range(2 * queries):
        own, sign, most = weights[part // 2], 1 if part % 2 else -1, 0
        for unit in range(units):
            most = max(most, sign * own[unit])
        for level in range(most):
            for unit in range(units):  # Without a branch, which would often be mispredicted.
                terms[np.uint64(length)] = unit * RUN
                length += sign * own[unit] > level
        while length % GROUP:
            terms[length] = units * RUN
            length += 1
        bounds[part + 1] = length
        most_terms = max(most_terms, length - bounds[part // 2 * 2])
    return terms, bounds, most_terms
