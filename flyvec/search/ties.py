"""Ordering the rows that a search found equally good. `Overlaps` has the same in NumPy."""

import numpy as np

from flyvec.numeric.arrays import Array, Ints
from flyvec.runtime.jit import allocating_kernel, kernel, prefetch


@allocating_kernel
def tie_keys(
    vectors: Array, frame: Array, weights: Array, words: Ints, best: Ints, scores: Ints, count: int
) -> Array:
    """Keys that sort `best` by score and, down to the `count`th score, then by dense cosine.

    A query's direction is that of its word's vector or, for -1, the weighted sum of the `frame`'s
    rows. All are int8, so the sums are exact. A vector may have more numbers than such a row.
    """
    keys, total = np.empty(best.shape), np.empty(frame.shape[1], np.int32)
    direction, units = np.empty(len(total), np.int8), np.empty(len(frame), np.int64)
    for query in range(len(best)):
        rows, own, wanted = best[query], 0, 0
        while wanted < len(rows) and scores[query, wanted] >= scores[query, count - 1]:
            for start in range(0, len(direction) + 63, 64):
                prefetch(vectors, rows[wanted] * vectors.shape[1] + start)
            wanted += 1
        if words[query] >= 0:
            for axis in range(len(total)):
                direction[axis] = vectors[words[query], np.uint64(axis)]
        else:
            _add_rows(frame, weights[query], units, total, direction)
        for place in range(len(rows)):
            keys[query, place] = -4.0 * scores[query, place]
        for part in direction:
            own += int(np.int64(part) * part)
        for place in range(wanted):
            vector, product, square = vectors[rows[place]], np.int32(0), np.int32(0)
            for axis in range(len(direction)):
                number = np.int32(vector[np.uint64(axis)])
                product = np.int32(product + number * direction[np.uint64(axis)])
                square = np.int32(square + number * number)
            keys[query, place] -= product / np.sqrt(float(square) * own or 1.0)
    return keys


@kernel
def _add_rows(frame: Array, weights: Array, units: Ints, total: Array, direction: Array) -> None:
    """Write `weights @ frame` to `total`, and scaled to int8 to `direction`."""
    active, peak = 0, 1
    for unit in range(len(weights)):  # Without a branch, which would often be mispredicted.
        units[np.uint64(active)] = unit
        active += weights[unit] != 0
    for axis in range(len(total)):
        total[axis] = 0
    for first in range(0, active, 2):  # Two at a time, for half of the stores.
        a, b = units[first], units[min(first + 1, active - 1)]
        x, y, left, right = weights[a], weights[b] * (a != b), frame[a], frame[b]
        for axis in range(len(total)):
            total[axis] += np.int16(x * left[axis] + y * right[axis])
    for number in total:
        peak = max(peak, abs(number))
    for axis in range(len(total)):
        direction[axis] = np.rint(total[axis] * (127 / peak))
