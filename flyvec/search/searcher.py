"""Exact search among hashes. A query weighs each unit; a hash scores the sum over its units."""

from collections.abc import Iterator

import numpy as np

from flyvec.numeric.arrays import Array, Codes, Ints, ranked, row_blocks
from flyvec.numeric.bits import overlaps, pack, unpack
from flyvec.runtime.machine import fork_safe_lock
from flyvec.runtime.warmup import Warmup

_SCAN_ROWS = 1 << 13
#: Bounds on the queries in one task. The more it has, the less often the index is read from memory.
_FEWEST_QUERIES, _MOST_QUERIES = 32, 256
#: A batch of more queries times hashes than this waits for the kernels to load.
_LONG_SCAN = 1 << 22
#: Even one tile of an index of more units would be large, so such hashes are scanned.
_MOST_UNITS = 1 << 16
#: A query with larger weights than this, or with fractions, is a scan.
_MOST_WEIGHT = 32

#: Guards every index while it changes. A fork waits for it, so that the child gets whole indexes.
INDEX_LOCK = fork_safe_lock()


def whole_weights(weights: Array) -> Array:
    """`weights` as int16 if they are small whole numbers, which the index can add; else floats."""
    whole = weights.clip(-_MOST_WEIGHT, _MOST_WEIGHT).astype(np.int16)
    return whole if (whole == weights).all() else weights.astype(np.float64)


class Searcher:
    """Finds the best of `codes`: by a scan at first, and then through the inverted index.

    Threads may share it. `codes` may be replaced by an array that starts with the same rows; only
    the new ones are then indexed.
    """

    def __init__(self, codes: Codes, units: int) -> None:
        self.codes, self.units = codes, units
        self.warmup = Warmup()
        self._bitmaps: Array | None = None
        self._indexed_rows = 0

    def scores(self, weights: Array, rows: int | None = None) -> Array:
        """The score of each of the first `rows` hashes, by a scan."""
        codes = self.codes[:rows]
        scores = np.zeros(len(codes), dtype=np.result_type(weights, np.int64))
        levels = set(weights.tolist()) - {0}
        if len(levels) > 8:  # Then it is faster to look up each byte's score by its value.
            padded = np.pad(weights.astype(np.float64), (0, -self.units % 8)).reshape(-1, 8)
            by_byte = padded @ unpack(np.arange(256, dtype=np.uint8)[:, None], 8).T
        for block in row_blocks(len(codes), _SCAN_ROWS):
            if len(levels) > 8:
                scores[block] = by_byte[np.arange(len(by_byte)), codes[block]].sum(axis=1)
            else:
                for level in levels:
                    scores[block] += level * overlaps(codes[block], pack(weights == level))
        return scores

    def scan(self, weights: Array, count: int, rows: int) -> tuple[Ints, Array]:
        """The best `count` of the first `rows` hashes and their scores. Ties go to early rows."""
        scores = self.scores(weights, rows)
        best = ranked(scores, count)
        return best, scores[best]

    def search(
        self, weights: Array, count: int, rows: int | None = None, ties: int = 0
    ) -> tuple[Ints, Array]:
        """What `scan` gives for each row of `weights`. The index serves those of type int16.

        Up to `ties` more columns follow, of which only those that tie with the last one count.
        """
        rows = len(self.codes[:rows])
        wanted, count = count, min(count + ties, rows)
        if not wanted or not rows or not len(weights):
            nothing = np.empty((len(weights), min(wanted, count)), dtype=np.int64)
            return nothing, nothing
        indexable = weights.dtype == np.int16 and self.units == weights.shape[1] <= _MOST_UNITS
        is_long = len(weights) >= _FEWEST_QUERIES and len(weights) * len(self.codes) > _LONG_SCAN
        if indexable and self.warmup.use_kernels(len(weights), wait=is_long):
            from flyvec.search.best import best_rows

            spare = max(count - wanted, 0)
            return best_rows(self._index(), np.ascontiguousarray(weights), rows, count, spare)
        found = [self.scan(query, count, rows) for query in weights]
        return np.stack([best for best, _ in found]), np.stack([score for _, score in found])

    def search_in_parts(
        self, weights: Array, count: int, rows: int, workers: int | None, ties: int = 0
    ) -> Iterator[tuple[slice, Ints, Array]]:
        """`search` on threads. The caller can use each part while the next are searched."""
        from flyvec.runtime.threads import Pool, thread_count

        def search(part: slice) -> tuple[slice, Ints, Array]:
            return part, *self.search(weights[part], count, rows, ties)

        size = -(-len(weights) // (4 * thread_count(workers)))
        parts = list(row_blocks(len(weights), min(max(size, _FEWEST_QUERIES), _MOST_QUERIES)))
        if len(parts) < 2:  # Starting a thread takes longer than one search.
            yield from map(search, parts)
            return
        with Pool(workers, serial_blas=False) as pool:
            yield from pool.map(search, parts)

    def _index(self) -> Array:
        """The inverted index, up to date. Adding rows changes no bit that a search reads."""
        from flyvec.search.bitmaps import enter_rows, with_room

        with INDEX_LOCK:
            codes = self.codes
            bitmaps = self._bitmaps = with_room(self._bitmaps, len(codes), self.units)
            if self._indexed_rows < len(codes):
                enter_rows(codes, self._indexed_rows, self.units, bitmaps)
                self._indexed_rows = len(codes)
            return bitmaps
