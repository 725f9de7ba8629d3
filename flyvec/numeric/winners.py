"""Winner-take-all for many rows at once: `arrays.highest` as a kernel.

It looks for a level that exactly k units pass. Counting them vectorises, where sorting does not.
"""

import numpy as np

from flyvec.numeric.arrays import Bytes, Floats, Ids, highest
from flyvec.runtime.jit import bits_float, float_kernel, inline, subroutine

#: Rows that take their turns together, so that the processor need not wait for each count.
_TOGETHER, _CACHED_FLOATS = 16, 8192
_MOST_GUESSES = 16
#: Until the kernel is loaded, NumPy takes up to so many numbers, so that one query never waits.
_SMALL = 1 << 16
_INFINITY_BITS = 0x7F800000
#: What is known of each row. `_SURPLUS` more than k units pass `_LEVEL`. `_LOW` and `_HIGH` are the
#: nearest levels that let too many and too few pass, by `_EXCESS` and `_LACK` (0: none found yet).
_LEVEL, _SURPLUS, _LOW, _EXCESS, _HIGH, _LACK, _MEAN, _DEVIATION = range(8)


def winners(activity: Floats, k: int) -> Bytes:
    """A 0/1 matrix that marks the `k` most active units of each row. Ties go to low units."""
    if activity.size <= _SMALL and not _mark_winners.signatures:  # type: ignore[attr-defined]
        return highest(activity.astype(np.float32), k).view(np.uint8)
    bits, searches = np.empty(activity.shape, np.uint8), np.zeros((8, _TOGETHER), np.float32)
    queue = np.empty(min(_TOGETHER, _CACHED_FLOATS // (activity.shape[1] + 1) + 1), np.int32)
    _mark_winners(np.ascontiguousarray(activity, dtype=np.float32), k, searches, queue, bits)
    return bits


@inline
def _count_above(values: Floats, level: np.float32) -> int:
    count = np.int32(0)
    for unit in range(len(values)):
        count = np.int32(count + np.int32(values[unit] > level))
    return count  # type: ignore[return-value]


@inline
def _start(searches: Floats, row: int, values: Floats, z_score: np.float32) -> None:
    """The first guess is `z_score` standard deviations above the mean."""
    total = squares = np.float32(0)
    for unit in range(len(values)):
        total += values[unit]
        squares += values[unit] * values[unit]
    mean = total / np.float32(len(values))
    deviation = np.sqrt(abs(squares / np.float32(len(values)) - mean * mean))
    searches[_MEAN, row], searches[_DEVIATION, row] = mean, deviation
    searches[_LEVEL, row] = mean + z_score * deviation
    searches[_EXCESS, row] = searches[_LACK, row] = 0


@inline
def _guess_again(searches: Floats, k: int, boldness: np.float32) -> None:
    """Interpolate between the two bounds, or step on if one is lacking. All rows go at once."""
    for row in range(_TOGETHER):
        level, surplus, zero = searches[_LEVEL, row], searches[_SURPLUS, row], np.float32(0)
        low, excess = searches[_LOW, row], searches[_EXCESS, row]
        high, lack = searches[_HIGH, row], searches[_LACK, row]
        low, excess = level if surplus > zero else low, surplus if surplus > zero else excess
        high, lack = level if surplus < zero else high, -surplus if surplus < zero else lack
        searches[_LOW, row], searches[_EXCESS, row] = low, excess
        searches[_HIGH, row], searches[_LACK, row] = high, lack
        between = low + (high - low) * (excess + np.float32(2)) / (excess + lack + np.float32(4))
        step = boldness * searches[_DEVIATION, row] * surplus / (surplus + np.float32(2 * k))
        guess = between if excess * lack > zero else level + step
        searches[_LEVEL, row] = guess if surplus != zero else level


@float_kernel
def _mark_winners(activity: Floats, k: int, searches: Floats, queue: Ids, bits: Bytes) -> None:
    """The guesses affect only the speed: each is judged by its count."""
    z_score = np.float32(1)
    for first in range(0, len(activity), len(queue)):
        rows = waiting = min(len(queue), len(activity) - first)
        for row in range(rows):
            _start(searches, row, activity[first + row], z_score)
            queue[row] = row
        for guess in range(_MOST_GUESSES):
            for own in queue[:waiting]:
                passing = _count_above(activity[first + own], searches[_LEVEL, own])
                searches[_SURPLUS, own] = passing - k
            _guess_again(searches, k, np.float32(1.5 + 2 * guess))
            waiting = 0
            for row in range(rows):
                queue[np.uint64(waiting)] = row
                waiting += searches[_SURPLUS, row] != 0
            if not waiting:
                break
        found = np.float32(0)
        for row in range(rows):
            values, level, marks = activity[first + row], searches[_LEVEL, row], bits[first + row]
            for unit in range(len(values)):
                marks[unit] = values[unit] > level
            found += (level - searches[_MEAN, row]) / searches[_DEVIATION, row] / np.float32(rows)
        z_score = found if abs(found) < 100 else z_score  # The next rows are probably alike.
        for own in queue[:waiting]:  # Ties, or numbers whose squares float32 cannot hold.
            _mark_by_bisection(activity[first + own], k, bits[first + own])


@subroutine
def _mark_by_bisection(values: Floats, k: int, bits: Bytes) -> None:
    """Find the kth highest value among all float32, which sort as their bits do, but for sign."""
    low, high, kth = -_INFINITY_BITS, _INFINITY_BITS, np.float32(np.inf)
    while low < high:
        middle = (low + high) >> 1
        level = bits_float(abs(middle)) if middle >= 0 else -bits_float(abs(middle))
        if _count_above(values, level) < k:
            high, kth = middle, level
        else:
            low = middle + 1
    spare = k - _count_above(values, kth)
    for unit in range(len(values)):
        tied = (values[unit] == kth) & (spare > 0)
        bits[unit] = (values[unit] > kth) | tied
        spare -= tied
