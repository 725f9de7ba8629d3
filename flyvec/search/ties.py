"""Ordering the rows that a search found equally good. `Overlaps` has the same in NumPy."""

import numpy as np

from flyvec.numeric.arrays import Array, Ints
from flyvec.runtime.jit import kernel, prefetch


@kernel
def fill_keys(
    vectors: Array, directions: Array, best: Ints, scores: Ints, count: int, keys: Array
) -> None:
    """Lower the `keys` of the rows that reach a query's `count`th score, by their cosines with it.

    `vectors` and `directions` are int8, so the sums are exact. A vector may have more numbers.
    """
    for query in range(len(best)):
        direction, rows, own, wanted = directions[query], best[query], 0, 0
        while wanted < len(rows) and scores[query, wanted] >= scores[query, count - 1]:
            for start in range(0, len(direction) + 63, 64):
                prefetch(vectors, rows[wanted] * vectors.shape[1] + start)
            wanted += 1
        for number in direction:
            own += np.int32(number) * number
        for place in range(wanted):
            vector, product, square = vectors[rows[place]], np.int32(0), np.int32(0)
            for axis in range(len(direction)):
                number = np.int32(vector[np.uint64(axis)])
                product = np.int32(product + number * direction[np.uint64(axis)])
                square = np.int32(square + number * number)
            keys[query, place] -= product / np.sqrt(float(square) * own or 1.0)
