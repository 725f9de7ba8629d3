"""Search by Hamming distance in a list of hashes that can grow."""

from collections.abc import Iterator

import numpy as np

from flyvec.numeric.arrays import Array, Codes, row_blocks
from flyvec.numeric.bits import code_bytes, overlaps, unpack
from flyvec.search.searcher import Searcher

#: The queries' units that are unpacked at once.
_BLOCK_CELLS = 1 << 21


class HammingSearch:
    """A list of packed hashes. One thread may append while others search the earlier ones."""

    def __init__(self, units: int) -> None:
        self.units = units
        self._buffer = np.empty((0, code_bytes(units)), dtype=np.uint8)
        self._searcher = Searcher(self._buffer, units)
        #: How many units are active in each hash, and the set of those numbers, without 0.
        self._lengths = np.empty(0, dtype=np.int32)
        self._distinct_lengths: set[int] = set()

    @property
    def codes(self) -> Codes:
        """The hashes so far. Appending leaves this array as it is."""
        return self._searcher.codes

    def append(self, codes: Codes) -> None:
        """Add hashes, at a cost that does not depend on how many there are already."""
        start, lengths = len(self.codes), overlaps(codes, codes)
        self._buffer = _written(self._buffer, start, codes)
        self._lengths = _written(self._lengths, start, lengths)
        self._distinct_lengths.update(lengths[lengths > 0].tolist())
        self._searcher.codes = self._buffer[: start + len(codes)]

    def only(self, rows: Array) -> "HammingSearch":
        """A new list of the hashes that `rows` selects."""
        selected = HammingSearch(self.units)
        selected.append(self.codes[rows])
        return selected

    def nearest(
        self, queries: Codes, count: int, rows: int, workers: int | None
    ) -> Iterator[tuple[list[int], list[int], list[int]]]:
        """For each query, the nearest of the first `rows` hashes, their overlaps and distances.

        Among hashes of one length, those of zeros are nearest only to a query of zeros.
        """
        by_overlap = len(self._distinct_lengths) == 1
        for block in row_blocks(len(queries), max(_BLOCK_CELLS // self.units, 1)):
            bits = unpack(queries[block], self.units).astype(np.int16)
            # With weights of 1 and -1, a hash scores twice the overlap less its own length.
            weights = bits - ~bits.any(axis=1, keepdims=True) if by_overlap else 2 * bits - 1
            for part, best, scores in self._searcher.search_in_parts(weights, count, rows, workers):
                lengths = self._lengths[best]
                shared = scores.clip(min=0) if by_overlap else (scores + lengths) // 2
                distances = bits[part].sum(axis=1, keepdims=True) + lengths - 2 * shared
                yield from zip(best.tolist(), shared.tolist(), distances.tolist(), strict=True)


def _written(buffer: Array, start: int, rows: Array) -> Array:
    """`buffer` with `rows` from `start` on. If it is too small, a copy grown by half."""
    if (stop := start + len(rows)) > len(buffer):
        larger = np.empty((max(stop, start * 3 // 2), *buffer.shape[1:]), dtype=buffer.dtype)
        larger[:start] = buffer[:start]
        buffer = larger
    buffer[start:stop] = rows
    return buffer
