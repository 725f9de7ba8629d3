"""One pass of the vote rule: each context word votes for its voter in its target's row."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.subsampling import Subsampling, chunks
from flyvec.learning.vote.table import CooccurrenceTable
from flyvec.numeric.arrays import Array, Ids, Ints
from flyvec.runtime.jit import allocating_kernel, kernel, prefetch
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: For each word, the voter that it votes for, or -1 if it has none yet.
Votes = NDArray[np.int16]
Unsigned = NDArray[np.uint32]
Carries = list[tuple[np.int64, np.int64]]

_CHUNK = 1 << 21
_LOOK_AHEAD = 12


class Ballot(NamedTuple):
    """All that decides the counts of a pass."""

    subsampling: Subsampling
    votes: Votes
    #: The weight of a vote from distance 1, 2, and so on.
    weights: Ints


def count_pass(
    corpus: SpooledCorpus, ballot: Ballot, table: CooccurrenceTable, pool: Pool, stage: Stage
) -> None:
    """Add one pass over `corpus` to `table`."""
    window = len(ballot.weights)
    # Small enough that a chunk's votes for one cell fit in 32 bits.
    size = min(_CHUNK, 2**30 // int(ballot.weights.sum()))
    # Words without a voter vote for a spare one.
    votes = np.where(ballot.votes < 0, table.voters, ballot.votes).astype(np.uint16)
    weights = ballot.weights.astype(np.uint32)
    shares: list[tuple[int, int]] = []
    for tokens in chunks(corpus.subsampled(ballot.subsampling, pool, stage), size, window):
        shares = shares or _share_rows(tokens, len(table.low), pool.workers)

        # Threads own disjoint rows, and integer sums do not depend on order, so any number of
        # workers gives the same table.
        def count(rows: tuple[int, int], tokens: Ids = tokens) -> Carries:
            return _vote(tokens, *_targets_by_row(tokens, window, *rows), votes, weights, table.low)

        carries = list(itertools.chain.from_iterable(pool.map(count, shares)))
        table.carry(*np.array(carries, dtype=np.int64).reshape(-1, 2).T)


def _share_rows(tokens: Ids, words: int, workers: int) -> list[tuple[int, int]]:
    """Ranges of rows that make about equal work. Rare words cost more: they miss the cache."""
    sample = np.sort(tokens[:: len(tokens) // 4096 + 1]).clip(min=0)
    cost = np.cumsum(1 + np.sqrt(sample / words))
    cuts = sample[np.searchsorted(cost, cost[-1] * np.arange(1, workers) / workers)]
    return list(itertools.pairwise([0, *cuts.tolist(), words]))


@allocating_kernel
def _targets_by_row(tokens: Ids, margin: int, first: int, stop: int) -> tuple[Unsigned, Unsigned]:
    """The positions of the rows from `first` to `stop`, sorted by row, and the rows' bounds."""
    body, rows = tokens[margin : len(tokens) - margin], np.uint32(stop - first)
    mine = np.empty(len(body) + 1, dtype=np.uint32)
    length = 0
    for at in range(len(body)):
        mine[np.uint64(length)] = at
        length += int(np.uint32(body[at] - first) < rows)
    bounds = np.zeros(rows + 2, dtype=np.uint32)
    for at in mine[:length]:
        bounds[np.uint32(body[at] - first + 2)] += 1
    for place in range(rows + 1):
        bounds[place + 1] += bounds[place]
    targets = np.empty(length, dtype=np.uint32)
    for at in mine[:length]:
        row = np.uint32(body[at] - first + 1)
        targets[bounds[row]] = at + margin
        bounds[row] += 1
    return targets, bounds[:-1]


@allocating_kernel
def _vote(
    tokens: Ids, targets: Unsigned, bounds: Unsigned, votes: Array, weights: Unsigned, low: Array
) -> Carries:
    """Count the windows around `targets` into `low`. Return the cells that carry, and how often."""
    carries = [(np.int64(0), np.int64(0))][:0]
    sums = np.zeros(low.shape[1] + 1, dtype=np.uint32)
    for place in range(len(bounds) - 1):
        start, stop = bounds[place], bounds[place + 1]
        if stop == start:
            continue
        row = tokens[targets[start]]
        for line in range(0, low.shape[1], 32):
            prefetch(low, row * low.shape[1] + line)
        _sum_votes(tokens, targets, start, stop, votes, weights, sums)
        any_bits = np.uint32(0)
        for voter in range(low.shape[1]):
            sums[voter] += low[row, voter]
            low[row, voter] = sums[voter]
            any_bits = np.uint32(any_bits | sums[voter])
        for voter in range(low.shape[1] if any_bits >> 16 else 0):
            if sums[voter] >> 16:
                carries.append((row * low.shape[1] + voter, np.int64(sums[voter] >> 16)))
        for voter in range(len(sums)):
            sums[voter] = 0
    return carries


@kernel
def _sum_votes(
    tokens: Ids,
    targets: Unsigned,
    start: int,
    stop: int,
    votes: Array,
    weights: Unsigned,
    sums: Unsigned,
) -> None:
    """Add up the votes around `targets[start:stop]`, which are all one word."""
    for place in range(start, stop):
        soon = np.int64(targets[np.uint64(min(place + _LOOK_AHEAD, len(targets) - 1))])
        prefetch(tokens, soon - 8)
        prefetch(tokens, soon + 8)
        at = np.int64(targets[np.uint64(place)])
        target = tokens[np.uint64(at)]
        for side in (-1, 1):
            for distance in range(len(weights)):
                token = tokens[np.uint64(at + side * (distance + 1))]
                if token == SENTENCE_END:
                    break
                if token != target:  # A word's repeats say nothing of what it means.
                    sums[votes[np.uint32(token)]] += weights[distance]
