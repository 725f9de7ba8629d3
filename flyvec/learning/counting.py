"""One pass of the vote rule: each context word votes for its voters in its target's row."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.arrays import Ids, Ints
from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.thinning import Thinning, chunks
from flyvec.jit import kernel, prefetch
from flyvec.learning.votes import VoteTable
from flyvec.progress import Stage
from flyvec.threads import Pool

#: For each word, the voters that it votes for; -1 where it has none yet.
Votes = NDArray[np.int16]

_PAIRS_AT_ONCE = 1 << 25
_LOOK_AHEAD = 12


class Ballot(NamedTuple):
    """All that decides the counts of a pass."""

    thinning: Thinning
    votes: Votes
    #: The weight of a vote from distance 1, 2, and so on.
    weights: Ints


def count_pass(
    corpus: SpooledCorpus, ballot: Ballot, table: VoteTable, pool: Pool, stage: Stage
) -> None:
    """Add one pass over `corpus` to `table`."""
    window = len(ballot.weights)
    size = _PAIRS_AT_ONCE // (2 * max(window, 8))
    shares: list[tuple[int, int]] = []
    for tokens in chunks(corpus.thinned(ballot.thinning, pool, stage), size, window):
        shares = shares or _share_rows(tokens, len(table.low), pool.workers)

        # Threads own disjoint rows, and integer sums do not depend on order, so any number of
        # workers gives the same table.
        def count(rows: tuple[int, int], tokens: Ids = tokens) -> list[int]:
            targets = _targets_by_row(tokens, window, *rows)
            return _vote(tokens, targets, ballot.votes, ballot.weights, table.low)

        table.carry(np.fromiter(itertools.chain(*pool.map(count, shares)), dtype=np.int64))


def _share_rows(tokens: Ids, words: int, workers: int) -> list[tuple[int, int]]:
    """Ranges of rows that make about equal work. Rare words cost more: they miss the cache."""
    sample = np.sort(tokens[:: len(tokens) // 4096 + 1]).clip(min=0)
    cost = np.cumsum(1 + np.sqrt(sample / words))
    cuts = sample[np.searchsorted(cost, cost[-1] * np.arange(1, workers) / workers)]
    return list(itertools.pairwise([0, *cuts.tolist(), words]))


@kernel
def _targets_by_row(tokens: Ids, margin: int, first: int, stop: int) -> NDArray[np.uint32]:
    """The positions of the rows from `first` to `stop`, by row: then a row stays in the cache."""
    body, rows = tokens[margin : len(tokens) - margin], np.uint32(stop - first)
    mine = np.empty(len(body) + 1, dtype=np.uint32)
    length = 0
    for at in range(len(body)):
        mine[np.uint64(length)] = at
        length += int(np.uint32(body[at] - first) < rows)
    starts = np.zeros(rows + 1, dtype=np.uint32)
    for at in mine[:length]:
        starts[np.uint32(body[at] - first + 1)] += 1
    for place in range(rows):
        starts[place + 1] += starts[place]
    targets = np.empty(length, dtype=np.uint32)
    for at in mine[:length]:
        row = np.uint32(body[at] - first)
        targets[starts[row]] = at + margin
        starts[row] += 1
    return targets


@kernel
def _vote(
    tokens: Ids, targets: NDArray[np.uint32], votes: Votes, weights: Ints, low: NDArray[np.uint16]
) -> list[int]:
    """Count the windows around `targets` into `low`. Return each cell that wrapped around."""
    wrapped = [0][:0]
    for place in range(len(targets)):
        soon = np.int64(targets[min(place + _LOOK_AHEAD, len(targets) - 1)])
        prefetch(tokens, soon - 8)
        prefetch(tokens, soon + 8)
        at = np.int64(targets[place])
        target = np.uint32(tokens[at])
        for side in (-1, 1):
            for distance in range(len(weights)):
                token = tokens[np.uint64(at + side * (distance + 1))]
                if token == SENTENCE_END:
                    break
                # A word's repeats say nothing of what it means.
                weight = weights[distance] * (token != target)
                for vote in range(votes.shape[1]):
                    voter = votes[np.uint32(token), vote]
                    if voter >= 0:
                        count = low[target, np.uint16(voter)] + weight
                        low[target, np.uint16(voter)] = count
                        if count >> 16:
                            wrapped.append(np.int64(target) * low.shape[1] + voter)
    return wrapped
