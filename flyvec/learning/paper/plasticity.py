"""One batch of the published rule (Liang et al., ICLR 2021), over the sparse inputs.

Only a window's winner learns: `dW = u - <W, u> W`. The second term rescales the winner's whole
centroid, so each centroid keeps a scale of its own, and a batch touches only its own words.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import SENTENCE_END
from flyvec.numeric.arrays import Floats, Ids, Ints, row_blocks
from flyvec.runtime.jit import allocating_kernel, inline, kernel
from flyvec.runtime.threads import Pool

Doubles = NDArray[np.float64]


class Centroids(NamedTuple):
    """Unit k's centroid is `scales[k] * weights[:, k]`: V context rows, then V target rows."""

    weights: Floats
    scales: Doubles
    #: For each unit, at least its largest absolute entry in `weights`.
    peaks: Doubles

    @classmethod
    def of(cls, weights: Floats) -> "Centroids":
        peaks = np.maximum(weights.max(axis=0), -weights.min(axis=0)).astype(np.float64)
        return cls(weights, np.ones(weights.shape[1]), peaks)

    def settled(self) -> Floats:
        """Multiply the scales into the weights, and return these."""
        np.multiply(self.weights, self.scales.astype(np.float32), out=self.weights)
        self.peaks[:] *= np.abs(self.scales)
        self.scales[:] = 1
        return self.weights


def learn_batch(
    centroids: Centroids,
    tokens: Ids,
    targets: Ints,
    window: int,
    rarity: Doubles,
    rate: float,
    pool: Pool,
) -> None:
    """Learn from the windows around `targets`. `rarity` is 1 over each word's frequency."""
    inputs = np.empty((len(targets), 2 * window + 1), dtype=np.int32)
    winners = np.empty(len(targets), dtype=np.int32)

    def compete(part: slice) -> None:
        _list_inputs(tokens, targets[part], len(rarity), inputs[part])
        _find_winners(centroids.weights, centroids.scales, inputs[part], winners[part])

    pool.run(compete, row_blocks(len(targets), -(-len(targets) // pool.workers)))
    order = np.argsort(winners, kind="stable")
    starts = np.searchsorted(winners[order], np.arange(len(centroids.scales) + 1))
    ends, rows, pulls = _sum_pulls(inputs[order], starts, rarity)
    _update(*centroids, ends, rows, pulls, rate)


@kernel
def _list_inputs(tokens: Ids, targets: Ints, words: int, inputs: Ids) -> None:
    """Each window's active inputs, filled up with -1. A word counts once in a context."""
    for place, at in enumerate(targets):
        inputs[place] = -1
        inputs[place, 0], length = words + tokens[at], 1
        for side in (-1, 1):
            for distance in range(1, inputs.shape[1] // 2 + 1):
                token = tokens[at + side * distance]
                if token == SENTENCE_END:
                    break
                repeated = False
                for earlier in range(length):
                    repeated |= inputs[place, earlier] == token
                if not repeated:
                    inputs[place, length] = token
                    length += 1


@allocating_kernel
def _find_winners(weights: Floats, scales: Doubles, inputs: Ids, winners: Ids) -> None:
    activity = np.empty(weights.shape[1], dtype=np.float32)
    for place in range(len(inputs)):
        activity[:] = 0
        for column in range(inputs.shape[1]):
            row = inputs[place, column]
            for unit in range(len(activity) if row >= 0 else 0):
                activity[unit] += weights[row, unit]
        best = -np.inf
        for unit in range(len(activity)):
            if activity[unit] * scales[unit] > best:
                best, winners[place] = activity[unit] * scales[unit], unit


@allocating_kernel
def _sum_pulls(inputs: Ids, starts: Ints, rarity: Doubles) -> tuple[Ints, Ids, Doubles]:
    """Each unit's sum of u over the windows that it won, as rows and values between `ends`."""
    ends = np.zeros(len(starts), dtype=np.int64)
    rows, pulls = np.empty(inputs.size, dtype=np.int32), np.zeros(inputs.size)
    places = np.full(2 * len(rarity), -1, dtype=np.int32)
    length = 0
    for unit in range(len(starts) - 1):
        for row in inputs[starts[unit] : starts[unit + 1]].ravel():
            if row >= 0:
                if places[row] < ends[unit]:
                    places[row], rows[length] = length, row
                    length += 1
                pulls[places[row]] += rarity[row % len(rarity)]
        ends[unit + 1] = length
    return ends, rows, pulls


@inline
def _largest_untouched(weights: Floats, unit: int, touched: Ids) -> float:
    column = np.abs(weights[:, unit])
    for row in touched:
        column[row] = 0
    return float(column.max())


@allocating_kernel
def _update(
    weights: Floats,
    scales: Doubles,
    peaks: Doubles,
    ends: Ints,
    rows: Ids,
    pulls: Doubles,
    rate: float,
) -> None:
    """Apply the batch's update, divided by its largest absolute entry and multiplied by `rate`."""
    fits, touched_peaks = np.zeros(len(scales)), np.zeros(len(scales))
    largest = 0.0
    for unit in range(len(scales)):
        for at in range(ends[unit], ends[unit + 1]):
            fits[unit] += scales[unit] * weights[rows[at], unit] * pulls[at]
        for at in range(ends[unit], ends[unit + 1]):
            weight = weights[rows[at], unit]
            largest = max(largest, abs(pulls[at] - fits[unit] * scales[unit] * weight))
            touched_peaks[unit] = max(touched_peaks[unit], abs(weight))
    for unit in range(len(scales)):
        decay = abs(fits[unit] * scales[unit])
        if decay * peaks[unit] > largest:  # Only then is it worth reading the whole centroid.
            untouched = _largest_untouched(weights, unit, rows[ends[unit] : ends[unit + 1]])
            largest = max(largest, decay * untouched)
            peaks[unit] = max(untouched, touched_peaks[unit])
    step = rate / largest if largest > 0 else 0.0
    for unit in range(len(scales)):
        scales[unit] *= 1 - step * fits[unit]
        if not 1e-3 < abs(scales[unit]) < 1e3:
            for row in range(len(weights)):
                weights[row, unit] *= scales[unit]
            peaks[unit], scales[unit] = peaks[unit] * abs(scales[unit]), 1.0
        for at in range(ends[unit], ends[unit + 1]):
            weights[rows[at], unit] += step * pulls[at] / scales[unit]
            peaks[unit] = max(peaks[unit], abs(weights[rows[at], unit]))
