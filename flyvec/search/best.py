"""The best rows for each query, from the inverted index.

A query reads only its own units' `bitmaps`, and adds them into bit-sliced `counters`. These start
below zero by the score that a row needs to get among the best so far, so their signs tell at once
whether any of hundreds of rows does. Nearly always, none does.

The best so far are a min-heap of results. A result has the score in its upper half and the
inverted row in its lower, so that the earlier row wins a tie. A heap may have `spare` places below
the wanted ones, for the rows that tie with the last of these.
"""

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Ints
from flyvec.runtime.jit import allocating_kernel, inline, kernel, prefetch, trailing_zeros
from flyvec.search.bitmaps import LINE, RUN, TILE_ROWS, list_terms
from flyvec.search.counters import (
    GROUP,
    WIDTH,
    Lanes,
    Terms,
    add_group,
    any_not_negative,
    inverted,
    start_counters,
    store_counters,
)
from flyvec.search.heaps import KEPT_SORTED, replace_least, sort_best_first

Weights = NDArray[np.int16]

_ROW_MASK = (1 << 32) - 1
#: So many queries read most of a tile between them.
_MANY_QUERIES = 8
#: The numbers of planes for which the search is compiled, each at its first use.
_DEPTHS = (8, 12, 24)


def best_rows(
    bitmaps: Lanes, weights: Weights, rows: int, count: int, spare: int
) -> tuple[Ints, Ints]:
    """For each row of unit `weights`, the best `count` of the first `rows`, and their scores.

    Of the last `spare` of them, only those that tie with the one before these can be relied on.
    """
    spare *= count <= KEPT_SORTED  # Only a sorted heap shows where the wanted places end.
    for depth in _DEPTHS:
        best, scores = _best_rows(bitmaps, weights, rows, count, spare, (0,) * depth)
        if len(best):
            break
    return best, scores


@allocating_kernel
def _best_rows(
    bitmaps: Lanes, weights: Weights, rows: int, count: int, spare: int, depth: tuple[int, ...]
) -> tuple[Ints, Ints]:
    """`best_rows`, or no rows if counters of `len(depth)` planes could overflow.

    It does all in one call, as a thread that came back between steps would wait for the GIL.
    """
    terms, bounds, most_terms = list_terms(weights)
    queries = len(weights) if most_terms < 1 << len(depth) - 1 else 0
    best, scores = np.empty((queries, count), np.int64), np.empty((queries, count), np.int64)
    seeds = np.empty((queries, len(depth)), np.uint64)
    if queries:
        planes = np.empty(len(depth) * WIDTH, np.uint64)
        _search(bitmaps, terms, bounds, rows, spare, depth, seeds, planes, scores)
    for query in range(queries):
        sort_best_first(scores[query])
        for place, result in enumerate(scores[query]):
            best[query, place], scores[query, place] = ~result & _ROW_MASK, result >> 32
    return best, scores


@kernel
def _search(
    bitmaps: Lanes,
    terms: Terms,
    bounds: Ints,
    rows: int,
    spare: int,
    depth: tuple[int, ...],
    seeds: Lanes,
    planes: Lanes,
    heaps: Ints,
) -> None:
    """Fill each query's heap. All queries scan a few rows before any goes on, for the cache."""
    queries, tile_words = len(heaps), bitmaps.shape[1]
    for query in range(queries):
        for place in range(heaps.shape[1]):  # Below any score.
            heaps[query, place] = (bounds[2 * query] - bounds[2 * query + 1] - 1) << 32
        _seed(seeds[query], _bar(heaps[query], spare), bounds[2 * query + 1] > bounds[2 * query])
    lines_a_turn = tile_words // RUN * WIDTH // LINE // queries + 1
    for first in range(0, rows, 64 * WIDTH):
        tile, word = first // TILE_ROWS, first % TILE_ROWS // 64
        piece, ahead = bitmaps[tile, word:], (tile + 1) * tile_words + word * (tile_words // RUN)
        for query in range(queries):
            start, middle, stop = bounds[2 * query], bounds[2 * query + 1], bounds[2 * query + 2]
            if queries >= _MANY_QUERIES:  # Fetch the whole next tile, a little at each turn.
                for _ in range(lines_a_turn):
                    prefetch(bitmaps, ahead)
                    ahead += LINE
            elif word % LINE == 0:
                for term in terms[start:stop]:
                    prefetch(piece, tile_words + term)
            counters = start_counters(seeds[query], depth)
            if middle > start:  # Inverting the counters afterwards subtracts these terms.
                for term in range(start, middle, GROUP):
                    counters = add_group(counters, piece, terms, term)
                counters = inverted(counters)
            for term in range(middle, stop, GROUP):
                counters = add_group(counters, piece, terms, term)
            if any_not_negative(counters):
                store_counters(counters, planes)
                _collect(planes, depth, first, rows, heaps[query], spare)
                _seed(seeds[query], _bar(heaps[query], spare), middle > start)


@inline
def _bar(heap: Ints, spare: int) -> int:
    """The score that a row must beat to belong in the heap."""
    return int(max(heap[0] >> 32, (heap[spare] >> 32) - 1))


@inline
def _seed(seeds: Lanes, bar: int, subtracts: bool) -> None:
    """Start the counters so that they end at 0 or more only for rows that beat the `bar`."""
    start = bar if subtracts else ~bar
    for plane in range(len(seeds)):
        seeds[plane] = -(start >> plane & 1)


@kernel
def _collect(
    planes: Lanes, depth: tuple[int, ...], first: int, rows: int, heap: Ints, spare: int
) -> None:
    """Offer to the heap the rows whose counters are not negative."""
    lowest, sign_plane = _bar(heap, spare) + 1, len(depth) - 1
    for lane in range(WIDTH):
        marked, risen = ~planes[sign_plane * WIDTH + lane], _bar(heap, spare) - lowest
        if marked and risen >= 0:  # Earlier lanes have raised the bar: keep the counters above it.
            above = np.uint64(0)
            for plane in range(sign_plane):
                bits = planes[plane * WIDTH + lane]
                above = bits & above if risen >> plane & 1 else bits | above
            marked &= above
        while marked:
            bit = trailing_zeros(marked)
            marked &= marked - np.uint64(1)
            row, score = first + 64 * lane + bit, lowest
            for plane in range(sign_plane):
                score += (np.int64(planes[plane * WIDTH + lane]) >> bit & 1) << plane
            result = score << 32 | (_ROW_MASK - row)
            if row < rows and result > heap[0]:
                replace_least(heap, result)
