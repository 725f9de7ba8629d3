"""Skip-gram's stochastic gradient descent, with negative sampling (Mikolov et al. 2013).

The pairs of one window share their negative samples (Ji et al. 2016), so that these vectors are
fetched from memory only once.
"""

from typing import NamedTuple

import numpy as np

from flyvec.corpus.interning import SENTENCE_END
from flyvec.numeric.arrays import Floats, Ids, Ints
from flyvec.runtime.jit import float_kernel, inline, prefetch, roll

#: The sigmoid is a table, of scores from -_LIMIT to _LIMIT in steps of 1 / _STEPS.
_LIMIT, _STEPS = 8, 64
_SIGMOID = (1 / (1 + np.exp(_LIMIT - np.arange(2 * _LIMIT * _STEPS + 1) / _STEPS))).astype("f4")
#: A score by distance is this less the squared distance. Without it no score would be positive, so
#: no pair could be more probable than noise. The softmax that is approximated does not change.
DISTANCE_BIAS = 4.0


class Sampler(NamedTuple):
    """What the kernel needs: the vectors that it trains, and how it draws pairs."""

    #: Each word's vector as a word and as a context. With tied weights, one array is both.
    inputs: Floats
    outputs: Floats
    #: Negative samples are drawn evenly from this table of rows.
    noise: Ids
    window: int
    negative: int
    by_distance: bool
    #: Whether each window has a random width, so that nearer words count more.
    shrink: bool


def noise_table(counts: Ints) -> Ids:
    """word2vec's unigram table: it repeats each row in proportion to its count to the power 3/4."""
    shares = np.cumsum(counts**0.75)
    size = max(1 << 22, 16 * len(counts))
    rows: Ints = np.searchsorted(shares, (np.arange(size) + 0.5) * shares[-1] / size)
    return rows.astype(np.int32)


@inline
def _step(
    word: Floats, other: Floats, label: int, by_distance: bool, rate: float, change: Floats
) -> float:
    """One step of logistic regression on a pair, whose `label` is 1 if it is real and 0 if noise.

    It updates `other`, adds the update of `word` to `change`, and returns the label's probability.
    """
    score = np.float32(0)
    if by_distance:
        for axis in range(len(word)):
            score -= (word[axis] - other[axis]) * (word[axis] - other[axis])
        score += np.float32(DISTANCE_BIAS)
    else:
        for axis in range(len(word)):
            score += word[axis] * other[axis]
    level = int((min(max(score, np.float32(-_LIMIT)), np.float32(_LIMIT)) + _LIMIT) * _STEPS + 0.5)
    probability = _SIGMOID[min(np.uint64(level), np.uint64(len(_SIGMOID) - 1))]
    size = np.float32((label - probability) * rate)
    if by_distance:
        for axis in range(len(word)):
            move = (size + size) * (other[axis] - word[axis])
            change[axis] += move
            other[axis] -= move
    else:
        for axis in range(len(word)):
            change[axis] += size * other[axis]
            other[axis] += size * word[axis]
    return float(probability if label else 1 - probability)


@float_kernel
def learn_chunk(
    sampler: Sampler, tokens: Ids, rate: float, draw: int, others: Ids, change: Floats
) -> tuple[float, int]:
    """Train on the windows of `tokens`, and return the summed loss and the number of pairs.

    `draw` is the position in the random stream. `others` and `change` are scratch space.
    """
    inputs, outputs, noise, window, negative, by_distance, shrink = sampler
    loss, pairs = 0.0, 0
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
                word, likelihood = inputs[row], 1.0
                change[:] = 0
                for place in range(negative + 1):
                    if place == 0 or (others[place] != others[0] and others[place] != row):
                        other = outputs[others[place]]
                        likelihood *= _step(word, other, place == 0, by_distance, rate, change)
                for axis in range(len(word)):
                    word[axis] += change[axis]
                loss, pairs = loss - np.log(likelihood), pairs + 1
    return loss, pairs
