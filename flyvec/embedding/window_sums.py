"""The kernel that sums contexts over sliding windows.

It takes four targets and four context words at a time, so that each row that it loads serves four
products, and arithmetic rather than the cache sets its speed.
"""

import numpy as np

from flyvec.embedding.formulas import WindowWeights
from flyvec.numeric.arrays import Floats, Ints
from flyvec.runtime.jit import float_kernel, inline, prefetch

Four = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


@float_kernel
def find_activity(
    words: WindowWeights,
    text: Ints,
    first: int,
    spans: Ints,
    weight: np.float32,
    shares: Floats,
    sums: Floats,
    activity: Floats,
) -> None:
    """Write to row i of `activity` that of `text[first + i]` in its window `text[spans[i]]`.

    `text` has rows of `words`. `shares` (4 x 4) and `sums` (4 rows like `added`) are working space.
    """
    repeats = np.float32(words.repeats)
    for group in range(0, len(spans), 4):
        last = min(group + 3, len(spans) - 1)
        start, stop = spans[group, 0], spans[last, 1]
        targets = _four(text, first + group, first + last)
        sums[:] = 0
        for block in range(start, stop, 4):
            if block < start + 16:  # The next group's four new words, one at a time.
                _prefetch_word(words, text[min(stop + (block - start) // 4, len(text) - 1)])
            around = _four(text, block, stop - 1)
            for j, word in enumerate(around):
                factors = _attention(words, word, targets)
                for i in range(4):
                    place, row = block + j, min(group + i, last)
                    share = factors[i] * (repeats if word == targets[i] else np.float32(1))
                    inside = (spans[row, 0] <= place) & (place < spans[row, 1])
                    shares[i, j] = share if inside & (place != first + row) else np.float32(0)
            _add_products(shares, words.added, around, sums)
        for i in range(last + 1 - group):
            _add_target(words, targets[i], weight, sums[i], activity[group + i])


@inline
def _four(text: Ints, first: int, last: int) -> Four:
    """Four words of `text` from `first` on. Those past `last` repeat it."""
    b, c, d = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return np.uint64(text[first]), np.uint64(text[b]), np.uint64(text[c]), np.uint64(text[d])


@inline
def _prefetch_word(words: WindowWeights, word: int) -> None:
    for column in range(0, words.added.shape[1], 16):
        prefetch(words.added, word * words.added.shape[1] + column)
    for axis in range(0, words.vectors.shape[1], 16):
        prefetch(words.vectors, word * words.vectors.shape[1] + axis)
    for unit in range(0, words.bits.shape[1], 64):
        prefetch(words.bits, word * words.bits.shape[1] + unit)


@inline
def _attention(words: WindowWeights, word: np.uint64, targets: Four) -> tuple[np.float32, ...]:
    """The weight of `word` in each target's context."""
    vectors = words.vectors
    a = b = c = d = np.float32(1)
    for axis in range(vectors.shape[1]):
        a += vectors[word, axis] * vectors[targets[0], axis]
        b += vectors[word, axis] * vectors[targets[1], axis]
        c += vectors[word, axis] * vectors[targets[2], axis]
        d += vectors[word, axis] * vectors[targets[3], axis]
    w = x = y = z = words.weights[word]
    for _ in range(words.attention):
        w, x, y, z = w * a, x * b, y * c, z * d
    return w, x, y, z


@inline
def _add_products(shares: Floats, table: Floats, rows: Four, sums: Floats) -> None:
    """`sums += shares @ table[rows]`, with the shares in registers."""
    a, b, c, d = _values(shares[0]), _values(shares[1]), _values(shares[2]), _values(shares[3])
    for at in range(table.shape[1]):
        w, x, y, z = table[rows[0], at], table[rows[1], at], table[rows[2], at], table[rows[3], at]
        sums[0, at] += a[0] * w + a[1] * x + a[2] * y + a[3] * z
        sums[1, at] += b[0] * w + b[1] * x + b[2] * y + b[3] * z
        sums[2, at] += c[0] * w + c[1] * x + c[2] * y + c[3] * z
        sums[3, at] += d[0] * w + d[1] * x + d[2] * y + d[3] * z


@inline
def _values(row: Floats) -> tuple[np.float32, ...]:
    return row[0], row[1], row[2], row[3]


@inline
def _add_target(
    words: WindowWeights, word: np.uint64, weight: np.float32, context: Floats, activity: Floats
) -> None:
    measured = context[words.length_from :]
    squares = np.float32(1e-37 if len(measured) else 1)
    for at in range(len(measured)):
        squares += measured[at] * measured[at]
    factor, boost = weight / np.sqrt(squares), words.boosts[word]
    for unit in range(len(activity)):
        own = words.own[word, unit] + boost * np.float32(words.bits[word, unit])
        activity[unit] = own + factor * context[unit]
