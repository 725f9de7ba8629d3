"""Exact search through an inverted index of one bitmap a unit.

A query reads only its own units' bitmaps, and adds them into bit-sliced `counters`. One comparison
with the worst of the best rows so far then passes over 512 rows at once, nearly always.
"""

import numpy as np
from numpy.typing import NDArray

from flyvec.numeric.arrays import Codes, Ints
from flyvec.runtime.jit import allocating_kernel, kernel, trailing_zeros
from flyvec.search.counters import GROUP, LOW_PLANES, TILE_LANES, Bitmaps, add_bitmaps, exceeding
from flyvec.search.lanes import WIDTH, any_set, filled, load, store

_TILE_ROWS = 64 * TILE_LANES
_ROW_MASK = (1 << 32) - 1
_NO_RESULT = -(1 << 62)


def build_bitmaps(codes: Codes, units: int) -> Bitmaps:
    """Transpose `codes` into tiles. An extra, empty bitmap pads queries to whole groups."""
    shape = (-(-len(codes) // _TILE_ROWS), units + 1, TILE_LANES)
    memory = np.zeros(shape[0] * shape[1] * shape[2] + 8, dtype=np.uint64)
    start = -memory.ctypes.data % 64 // 8  # On a cache line, so that no load spans two.
    bitmaps = memory[start : start + len(memory) - 8].reshape(shape)
    _transpose(codes, units, bitmaps)
    return bitmaps


@allocating_kernel
def best_rows(
    bitmaps: Bitmaps, weights: NDArray[np.int16], rows: int, count: int
) -> tuple[Ints, Ints]:
    """For each row of unit `weights`, the best `count` of the first `rows`, and their scores."""
    heaps = np.full((len(weights), count), _NO_RESULT, dtype=np.int64)
    terms, bounds = _list_terms(weights)
    _search(bitmaps, terms, bounds, rows, np.empty(64 * WIDTH, dtype=np.uint64), heaps)
    best, scores = np.empty_like(heaps), np.empty_like(heaps)
    for query in range(len(heaps)):
        for last in range(count - 1, -1, -1):  # The worst that is left goes last.
            best[query, last] = ~heaps[query, 0] & _ROW_MASK
            scores[query, last] = heaps[query, 0] >> 32
            _replace_least(heaps[query, :last], heaps[query, last])
    return best, scores


@kernel
def _transpose(codes: Codes, units: int, bitmaps: Bitmaps) -> None:
    for row in range(codes.shape[0]):
        tile, lane, bit = row // _TILE_ROWS, row % _TILE_ROWS // 64, np.uint64(1 << row % 64)
        for byte in range(codes.shape[1]):
            left = np.int64(codes[row, byte])
            while left:
                unit = 8 * byte + 7 - trailing_zeros(left)
                if unit < units:
                    bitmaps[tile, unit, lane] |= bit
                left &= left - 1


@allocating_kernel
def _list_terms(weights: NDArray[np.int16]) -> tuple[Ints, Ints]:
    """The places in a tile of the bitmaps to add, each as often as its weight says.

    Between consecutive bounds lie a query's negative terms, then its positive ones, and so on.
    """
    queries, units = weights.shape
    room = 2 * GROUP * queries
    for weight in weights.ravel():
        room += abs(weight)
    terms, bounds = np.empty(room, dtype=np.int64), np.zeros(2 * queries + 1, dtype=np.int64)
    length = 0
    for part in range(2 * queries):
        sign = 1 if part % 2 else -1
        for unit in range(units):
            for _ in range(sign * weights[part // 2, unit]):
                terms[length] = unit * TILE_LANES
                length += 1
        while length % GROUP:
            terms[length] = units * TILE_LANES
            length += 1
        bounds[part + 1] = length
    return terms, bounds


@kernel
def _collect(planes: Bitmaps, depth: int, bias: int, first: int, rows: int, heap: Ints) -> None:
    """Offer to a min-heap the rows that the plane after the last marks."""
    for lane in range(WIDTH):
        marked = planes[depth * WIDTH + lane]
        while marked:
            bit = trailing_zeros(marked)
            marked &= marked - np.uint64(1)
            row, score = first + 64 * lane + bit, 0
            for plane in range(depth):
                score |= (np.int64(planes[plane * WIDTH + lane]) >> bit & 1) << plane
            result = (score - bias) << 32 | (_ROW_MASK - row)  # The earlier row wins a tie.
            if row < rows and result > heap[0]:
                _replace_least(heap, result)


@kernel
def _replace_least(heap: Ints, value: int) -> None:
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= value:
            break
        heap[place] = heap[child]
        place = child
    if len(heap):
        heap[place] = value


@kernel
def _search(
    bitmaps: Bitmaps, terms: Ints, bounds: Ints, rows: int, planes: Bitmaps, best: Ints
) -> None:
    for tile in range(-(-rows // _TILE_ROWS)):
        for query in range(len(best)):
            start, middle, stop = bounds[2 * query], bounds[2 * query + 1], bounds[2 * query + 2]
            # Flipping the planes of the negative terms' sum turns it into `bias` less that sum.
            flipped, depth = 0, LOW_PLANES
            while 1 << flipped <= middle - start:
                flipped += 1
            bias = (1 << flipped) - 1
            while 1 << depth <= bias + stop - middle:
                depth += 1
            for lane in range(0, TILE_LANES, WIDTH):
                at = tile * bitmaps.shape[1] * TILE_LANES + lane
                for plane in range(depth):
                    store(planes, plane * WIDTH, filled(False))
                if flipped:
                    add_bitmaps(bitmaps, at, terms, start, middle, planes, depth)
                    for plane in range(flipped):
                        store(planes, plane * WIDTH, load(planes, plane * WIDTH) ^ filled(True))
                add_bitmaps(bitmaps, at, terms, middle, stop, planes, depth)
                above = exceeding(planes, depth, (best[query, 0] >> 32) + bias)
                if any_set(above):
                    store(planes, depth * WIDTH, above)
                    _collect(planes, depth, bias, tile * _TILE_ROWS + 64 * lane, rows, best[query])
