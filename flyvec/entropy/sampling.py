"""Skip-gram's softmax by negative sampling (Mikolov et al. 2013).

A window's words share their negatives (Ji et al. 2016), so these rows are fetched only once.
"""

from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.numeric.arrays import Floats, Ids, Ints
from flyvec.runtime.jit import float_kernel, inline, prefetch, roll

_LIMIT, _STEPS = 8, 64  # Scores are clipped to the limit, and looked up in steps of 1 / 64.
_SIGMOID = (1 / (1 + np.exp(_LIMIT - np.arange(2 * _LIMIT * _STEPS + 1) / _STEPS))).astype("f4")
#: Added to a negated squared distance, which alone could never say "more likely than noise".
#: The softmax does not depend on it.
DISTANCE_BIAS = 4.0


class Sampler(NamedTuple):
    """The tables (the same array twice, if there is one), and how to draw pairs."""

    inputs: Floats
    outputs: Floats
    noise: Ids
    window: int
    negative: int
    by_distance: bool
    #: Whether each window has a random width, so that nearer words count more.
    shrink: bool


def noise_table(counts: Ints) -> Ids:
    """Rows in proportion to their counts to the power of 3/4."""
    shares = np.cumsum(counts**0.75)
    size = max(1 << 22, 16 * len(counts))
    rows: Ints = np.searchsorted(shares, (np.arange(size) + 0.5) * shares[-1] / size)
    return rows.astype(np.int32)


@inline
def _step(
    word: Floats, other: Floats, label: int, by_distance: bool, rate: float, change: Floats
) -> float:
    """Move `other` now, and add `word`'s move to `change`. Return the chance given to `label`."""
    score = np.float32(0)
    if by_distance:
        for axis in range(len(word)):
            score -= (word[axis] - other[axis]) * (word[axis] - other[axis])
        score += np.float32(DISTANCE_BIAS)
    else:
        for axis in range(len(word)):
            score += word[axis] * other[axis]
    level = int((min(max(score, np.float32(-_LIMIT)), np.float32(_LIMIT)) + _LIMIT) * _STEPS + 0.5)
    chance = _SIGMOID[min(np.uint64(level), np.uint64(len(_SIGMOID) - 1))]
    size = np.float32((label - chance) * rate)
    if by_distance:
        for axis in range(len(word)):
            move = (size + size) * (other[axis] - word[axis])
            change[axis] += move
            other[axis] -= move
    else:
        for axis in range(len(word)):
            change[axis] += size * other[axis]
            other[axis] += size * word[axis]
    return float(chance if label else 1 - chance)


@float_kernel
def learn_chunk(
    sampler: Sampler, tokens: Ids, rate: float, draw: int, others: Ids, change: Floats
) -> tuple[float, int]:
    """Learn from the windows of a chunk. Return their summed cost, and their number of pairs."""
    inputs, outputs, noise, window, negative, by_distance, shrink = sampler
    cost, pairs = 0.0, 0
    for at in range(window, len(tokens) - window):
        if tokens[at] == SENTENCE_END:
            continue
        others[0] = tokens[at]
        for place in range(1, negative + 1):
            others[place] = noise[roll(draw + place, len(noise))]
            for line in range(0, outputs.shape[1], 16):
                prefetch(outputs, others[place] * outputs.shape[1] + line)
        width = window - roll(draw, window) * shrink
        draw += negative + 1
        for side in (-1, 1):
            for distance in range(1, width + 1):
                row = tokens[at + side * distance]
                if row == SENTENCE_END:
                    break
                if row == others[0]:
                    continue
                word, chance = inputs[row], 1.0
                change[:] = 0
                for place in range(negative + 1):
                    if place == 0 or (others[place] != others[0] and others[place] != row):
                        other = outputs[others[place]]
                        chance *= _step(word, other, place == 0, by_distance, rate, change)
                for axis in range(len(word)):
                    word[axis] += change[axis]
                cost, pairs = cost - np.log(chance), pairs + 1
    return cost, pairs
