"""One pass over the corpus, which counts each word's co-occurrences with its contexts."""

import itertools
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flyvec.corpus.interning import SENTENCE_END
from flyvec.corpus.reading import SpooledCorpus
from flyvec.corpus.subsampling import CONTEXT_ONLY, Subsampling, chunks
from flyvec.learning.shares import ReadCorpus
from flyvec.learning.vote.table import Row, Table, add_count, add_row, copy_row, flush
from flyvec.numeric.arrays import Array, Ids, Ints
from flyvec.runtime.jit import inline, kernel, prefetch
from flyvec.runtime.progress import Stage
from flyvec.runtime.threads import Pool

#: For each word, the column in which it counts as a context, or -1 if it has none.
Clusters = NDArray[np.int16]
Unsigned = NDArray[np.uint32]

#: Each chunk rewrites the table, so it has this many tokens for each word, within these bounds.
_TOKENS_A_WORD, _CHUNK = 40, (1 << 21, 1 << 23)
_LOOK_AHEAD = 24


class Windows(NamedTuple):
    """All that decides the counts of a pass."""

    subsampling: Subsampling
    #: Rows past its end have no cluster.
    clusters: Clusters
    #: What a context word counts from the distance 1, 2, and so on.
    weights: Ints
    #: The table's columns.
    columns: int
    #: A context word on the right is counted so many columns after its cluster.
    right_offset: int = 0


def count(corpus: ReadCorpus, windows: Windows, pool: Pool, stage: Stage) -> Table:
    """The counts of one pass. Integer sums do not depend on order, so nor do these on workers."""
    tables = corpus.map_shares(partial(count_share, windows), pool, stage)
    return reduce(lambda total, table: total.plus(table, pool), tables)


def count_share(
    windows: Windows, share: SpooledCorpus, position: int, pool: Pool, stage: Stage
) -> Table:
    """The counts of the part of a corpus that starts at the token `position`."""
    words, margin = len(windows.subsampling[0]), len(windows.weights)
    subsampling = windows.subsampling._replace(stream=windows.subsampling.stream + position)
    size = int(np.clip(_TOKENS_A_WORD * len(windows.clusters), *_CHUNK))
    # A context without a cluster is counted past the table's columns, which spares a branch.
    columns = np.full(words, windows.columns + 64, dtype=np.uint16)
    np.copyto(columns[: len(windows.clusters)], windows.clusters, "unsafe", windows.clusters >= 0)
    ranges: list[tuple[int, int]] = []
    zeros = partial(Table.zeros, columns=windows.columns)
    parts: list[Callable[[], Table]] = [partial(zeros, words)]
    # A thread that is done with its rows goes on to subsample the next chunk.
    for tokens in chunks(share.subsampled(subsampling, pool, stage), size, margin):
        if not ranges:  # Each thread keeps the same rows for the whole pass.
            ranges = _share_rows(tokens, words, pool.workers)
            parts = [partial(zeros, stop - first) for first, stop in ranges]
        parts = [
            pool.start(partial(_counted, part(), tokens, rows[0], columns, windows))
            for part, rows in zip(parts, ranges, strict=True)
        ]
    tables = [part() for part in parts]
    del parts
    return Table.stacked(tables)


def _share_rows(tokens: Ids, words: int, workers: int) -> list[tuple[int, int]]:
    """Ranges of rows that make about equal work. Rare words cost more: they miss the cache."""
    sample = np.sort(tokens[:: len(tokens) // 4096 + 1]).clip(min=0)
    sample = sample[sample < CONTEXT_ONLY]
    cost = np.cumsum(1 + 4 * np.sqrt(sample / words))
    cuts = sample[np.searchsorted(cost, cost[-1] * np.arange(1, workers) / workers)]
    return list(itertools.pairwise([0, *cuts.tolist(), words]))


def _counted(before: Table, tokens: Ids, first: int, columns: Array, windows: Windows) -> Table:
    """`before`, which holds the rows from `first` on, plus their windows in `tokens`."""
    margin, bounds = len(windows.weights), np.zeros(before.rows + 2, dtype=np.uint32)
    places = np.empty(len(tokens), dtype=np.uint32)
    targets = np.empty(_find_targets(tokens, margin, first, places, bounds), dtype=np.uint32)
    _sort_targets(tokens, first, places, bounds, targets)
    del places
    added = np.minimum(2 * margin * np.diff(bounds[:-1]).astype(np.int64), before.columns).sum()
    lower_digits = min(int(windows.weights.sum()) * len(targets) // 64, 8 * added)
    after = before.with_room(len(before.cells) + 2 * added + lower_digits)
    how = columns, windows.right_offset, windows.weights
    _count_rows(tokens, targets, bounds, *how, before.as_input(), before.new_row(), after)
    return after.trimmed()


@kernel
def _find_targets(tokens: Ids, margin: int, first: int, places: Unsigned, bounds: Unsigned) -> int:
    """List in `places` the tokens of the rows from `first` on, and count row r in `bounds[r+2]`."""
    rows, length = np.uint32(len(bounds) - 2), 0
    for at in range(margin, len(tokens) - margin):
        places[np.uint64(length)] = at
        length += int(np.uint32(tokens[np.uint64(at)] - first) < rows)
    for at in places[:length]:
        bounds[np.uint32(tokens[at] - first + 2)] += 1
    return length


@kernel
def _sort_targets(
    tokens: Ids, first: int, places: Unsigned, bounds: Unsigned, targets: Unsigned
) -> None:
    """Finish a counting sort, after which row r has `targets[bounds[r] : bounds[r + 1]]`."""
    for row in range(len(bounds) - 1):
        bounds[row + 1] += bounds[row]
    for at in places[: len(targets)]:
        own = np.uint32(tokens[at] - first + 1)
        targets[bounds[own]] = at
        bounds[own] += 1


@kernel
def _count_rows(
    tokens: Ids,
    targets: Unsigned,
    bounds: Unsigned,
    columns: NDArray[np.uint16],
    right_offset: int,
    weights: Ints,
    before: Table,
    row: Row,
    after: Table,
) -> None:
    """Fill `after` with each row of `before` plus the windows around that row's `targets`."""
    for number in range(len(bounds) - 2):
        length = after.offsets[number]
        if bounds[number] == bounds[number + 1]:
            after.offsets[number + 1] = copy_row(before, number, after.cells, length)
            continue
        add_row(before, number, row)
        for place in range(bounds[number], bounds[number + 1]):
            soon = np.int64(targets[np.uint64(min(place + _LOOK_AHEAD, len(targets) - 1))])
            prefetch(tokens, soon - len(weights))
            prefetch(tokens, soon + len(weights))
            at = np.int64(targets[np.uint64(place)])
            _add_side(tokens, at, -1, columns, 0, weights, row)
            _add_side(tokens, at, 1, columns, right_offset, weights, row)
        after.offsets[number + 1] = flush(row, after, length)


@inline
def _add_side(
    tokens: Ids, at: Any, step: int, columns: Array, offset: int, weights: Ints, row: Row
) -> None:
    target = tokens[np.uint64(at)]
    for distance in range(len(weights)):
        token = tokens[np.uint64(at + step * (distance + 1))]
        if token == SENTENCE_END:
            break
        word = token & CONTEXT_ONLY - 1
        if word != target:  # A word's repeats say nothing of what it means.
            add_count(row, columns[np.uint32(word)] + offset, weights[distance])
