"""Search by Hamming distance among hashes that keep coming."""

from collections.abc import Iterator

import numpy as np

from flyvec.numeric.arrays import Codes, row_blocks
from flyvec.numeric.bits import code_bytes, overlaps, unpack
from flyvec.search.searcher import Searcher

#: The queries' units that are unpacked at once.
_BLOCK_CELLS = 1 << 21


class HammingSearch:
    """A list of packed hashes. One thread may append while others search the earlier ones."""

    def __init__(self, units: int) -> None:
        self.units = units
        self._room = np.empty((0, code_bytes(units)), dtype=np.uint8)
        self._searcher = Searcher(self._room, units)
        #: The numbers of active units that occur.
        self._hash_lengths: set[int] = set()

    @property
    def codes(self) -> Codes:
        """The hashes so far. Appending leaves this array as it is."""
        return self._searcher.codes

    def append(self, codes: Codes) -> None:
        """Add hashes. The room grows by half when it is full, so that few are ever copied."""
        start, stop = len(self.codes), len(self.codes) + len(codes)
        if stop > len(self._room):
            self._room = np.empty((max(stop, start * 3 // 2), codes.shape[1]), dtype=np.uint8)
            self._room[:start] = self.codes
        self._room[start:stop] = codes
        self._hash_lengths.update(overlaps(codes, codes).tolist())
        self._searcher.codes = self._room[:stop]

    def nearest(
        self, queries: Codes, count: int, rows: int, workers: int | None
    ) -> Iterator[tuple[list[int], list[int], list[int]]]:
        """For each query, the nearest of the first `rows` hashes, their overlaps and distances."""
        by_overlap = len(self._hash_lengths) == 1
        for block in row_blocks(len(queries), max(_BLOCK_CELLS // self.units, 1)):
            bits = unpack(queries[block], self.units).astype(np.int16)
            # With weights of 1 and -1, a hash scores the query's length less their distance.
            weights = bits if by_overlap else 2 * bits - 1
            for part, best, _ in self._searcher.search_in_parts(weights, count, rows, workers):
                found, asked = self.codes[best], queries[block][part, None]
                differing = found ^ asked
                counts = overlaps(found, asked), overlaps(differing, differing)
                yield from zip(best.tolist(), *(each.tolist() for each in counts), strict=True)
